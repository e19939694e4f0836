//! Java's packages, which files declare.

use std::iter;
use std::sync::Arc;

use xerj_proto::uses::FactKind;

use crate::resolve::resolver::{Resolver, Target, Targets, definitions};
use crate::resolve::source::{Def, Family, Source};

/// A member of a class around the line, or else a class of the package or of a wildcard import.
pub(crate) fn free(
    resolver: &Resolver<'_>,
    source: &Arc<Source>,
    name: &str,
    line: u32,
) -> Targets {
    let around: Vec<_> = iter::successors(source.around(line), Def::parent).collect();
    for outer in &around {
        // The methods of an anonymous class stand under the method or the field that makes it.
        let mut found = definitions(source.children(outer, name).filter(Def::is_function));
        // In a class's own head, its supertypes are what is being looked up.
        if outer.is_type() && line > outer.symbol().line && !is_supertype(outer, name) {
            found = resolver.member_of_type(outer, name);
        }
        found.retain(|it| it.definition().is_none_or(|def| def.constructed().is_none()));
        if !found.is_empty() {
            return found;
        }
    }
    let imports = source.uses.imports.iter().filter(|import| source.name(import.name) == name);
    let mut found: Targets = imports.flat_map(|it| resolver.imported(source, it)).collect();
    if found.is_empty() {
        found = in_package(resolver, source.package(), name);
    }
    for import in source.wildcards() {
        if found.is_empty() {
            found = class(resolver, &format!("{}.{name}", source.name(import.module)));
            found.retain(|it| it.definition().is_some());
        }
    }
    found
}

fn is_supertype(class: &Def, name: &str) -> bool {
    let mut facts = class.facts(FactKind::Supertype);
    facts.any(|fact| class.source.name_of(fact.object) == name)
}

fn in_package(resolver: &Resolver<'_>, package: &str, name: &str) -> Targets {
    let named = resolver.library.definitions_in_namespace(Family::Java, name, package);
    definitions(named.into_iter().filter(|def| def.symbol().container.is_empty()))
}

/// What `a.b.Class.member` stands for; nothing for a package.
pub(crate) fn class(resolver: &Resolver<'_>, dotted: &str) -> Targets {
    let names: Vec<_> = dotted.split('.').collect();
    let Some(at) = names.iter().position(|name| name.starts_with(char::is_uppercase)) else {
        return Vec::new();
    };
    let mut targets = in_package(resolver, &names[..at].join("."), names[at]);
    // A Kotlin or Groovy class is not looked for, so only the platform's own are surely outside.
    if targets.is_empty() && matches!(names[0], "java" | "javax") {
        return vec![Target::Outside];
    }
    for name in &names[at + 1..] {
        targets = targets.iter().flat_map(|it| resolver.member(it, name)).collect();
    }
    targets
}
