//! Resolves Java names. Each file declares its package, so paths play no part.

use std::iter;
use std::sync::Arc;

use xerj_proto::uses::FactKind;

use crate::resolve::family::LanguageFamily;
use crate::resolve::resolver::{Resolver, Target, Targets, definitions};
use crate::resolve::source::{SourceFile, SymbolDef};

/// Resolves an unbound name. It tries the members of the enclosing classes, explicit imports, the
/// file's package and wildcard imports, in that order.
pub(crate) fn unbound_name(
    resolver: &Resolver<'_>,
    source: &Arc<SourceFile>,
    name: &str,
    line: u32,
) -> Targets {
    let enclosing: Vec<_> =
        iter::successors(source.enclosing_def(line), SymbolDef::parent).collect();
    for outer in &enclosing {
        // The methods of an anonymous class are stored under the method or field that creates it.
        let mut found = definitions(source.children(outer, name).filter(SymbolDef::is_function));
        // In the header of a class, the name is one of its supertypes and not a member.
        if outer.is_type() && line > outer.symbol().line && !is_supertype(outer, name) {
            found = resolver.member_of_type(outer, name);
        }
        found.retain(|target| {
            target.definition().is_none_or(|def| def.constructed_class().is_none())
        });
        if !found.is_empty() {
            return found;
        }
    }
    let imports = source.uses.imports.iter().filter(|import| source.name(import.name) == name);
    let mut found: Targets = imports.flat_map(|import| resolver.imported(source, import)).collect();
    if found.is_empty() {
        found = in_package(resolver, source.package(), name);
    }
    for import in source.wildcards() {
        if found.is_empty() {
            found = class(resolver, &format!("{}.{name}", source.name(import.module)));
            found.retain(|target| target.definition().is_some());
        }
    }
    found
}

/// Returns whether `class` lists `name` among its direct supertypes.
fn is_supertype(class: &SymbolDef, name: &str) -> bool {
    let mut facts = class.facts(FactKind::Supertype);
    facts.any(|fact| class.source.name_of(fact.object) == name)
}

/// Returns the top-level definitions of `name` in a package.
fn in_package(resolver: &Resolver<'_>, package: &str, name: &str) -> Targets {
    let named = resolver.cache.definitions_in_namespace(LanguageFamily::Java, name, package);
    definitions(named.into_iter().filter(|def| def.symbol().container.is_empty()))
}

/// Resolves a qualified name such as `a.b.Class.member`. The result is empty for the name of a
/// package.
pub(crate) fn class(resolver: &Resolver<'_>, dotted: &str) -> Targets {
    let names: Vec<_> = dotted.split('.').collect();
    let Some(class_position) = names.iter().position(|name| name.starts_with(char::is_uppercase))
    else {
        return Vec::new();
    };
    let mut targets =
        in_package(resolver, &names[..class_position].join("."), names[class_position]);
    // Kotlin and Groovy classes are not searched, so only the platform's own classes are certain to
    // be external.
    if targets.is_empty() && matches!(names[0], "java" | "javax") {
        return vec![Target::External];
    }
    for name in &names[class_position + 1..] {
        targets = targets.iter().flat_map(|target| resolver.member(target, name)).collect();
    }
    targets
}
