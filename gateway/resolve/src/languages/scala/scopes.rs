//! Searches Scala's scopes in order: the classes and imports around a name from the innermost
//! outwards, the packages of the file, and the standard library.

use xerj_proto::path::folder_of;
use xerj_proto::uses::{FactKind, Operator, SymbolExpr, SymbolExprId};

use super::is_scala_path;
use super::{Scala, implicits};
use crate::definition::{join_names, last_name};
use crate::languages::java::outside_class;
use crate::languages::jvm::{self, Dialect, Search, members, own_type};
use crate::target::{Found, Receiver, Target, Targets, Wanted, definitions, instances, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef};

impl Dialect for Scala {
    fn search_scopes(&self, search: &mut Search<'_>, scopes: &[SymbolExprId]) {
        let file = search.file;
        // A wildcard import cannot hide a named import or a definition in the same file.
        let is_top_level = |def: SymbolDef| {
            def.parent().is_none() && (search.wanted != Wanted::Type || def.is_type())
        };
        let skips_wildcards =
            scopes.iter().any(|scope| named_import(search, *scope).is_some_and(|expr| expr != 0))
                || file.named(search.name).any(is_top_level);
        if !skips_wildcards {
            // The path of each import depends on the earlier ones. This order keeps the recursion
            // flat.
            for owner in scopes.iter().rev().filter_map(|scope| wildcard_import(file, *scope)) {
                search.resolver.evaluate(file, owner, Wanted::Value);
            }
        }
        for &scope in scopes {
            if search.is_done() {
                return;
            }
            match (named_import(search, scope), wildcard_import(file, scope)) {
                (Some(0), _) => {}
                (Some(imported), _) => search_named_import(search, imported),
                (None, Some(owner)) if !skips_wildcards => search_scope(search, owner, true),
                _ if matches!(file.uses.expr(scope), SymbolExpr::Record(_)) => {}
                _ => search_scope(search, scope, false),
            }
            search.stop_at_any_candidate();
        }
        if !search.is_done() {
            search_file(search);
        }
    }

    fn search_owner(&self, search: &mut Search<'_>, owner: &Target) {
        let resolver = search.resolver;
        let name = search.name;
        match owner {
            Target::Instance(of) => search_instance(search, of),
            Target::Definition(class) if class.def.kind() == "object" => {
                search_instance(search, &own_type(resolver, class))
            }
            Target::Definition(module) if module.def.kind() == "module" => {
                search.offer(in_package(search, &module.def.namespace_with_name()))
            }
            // This is a Java class, an enum, or a case class whose companion is not written.
            Target::Definition(class) if class.def.is_type() => {
                search.offer(static_members(resolver, class, name))
            }
            Target::Package(package) => {
                search.offer(in_package(search, package));
                if !search.has_candidates() {
                    search.offer(outside_package(search, package));
                }
            }
            Target::Type(class) => {
                search.add_fallback(resolver.missing(&class.clone().exact(true), name))
            }
            Target::External(path)
                if search.wanted == Wanted::Type || name.starts_with(char::is_uppercase) =>
            {
                search.offer(resolver.external(&join_names(path, name)))
            }
            Target::External(path) => {
                search_instance(search, &Type::from(Head::External(path.clone())).exact(true))
            }
            _ => {}
        }
    }

    /// Each import is a scope.
    fn max_scopes(&self) -> usize {
        256
    }

    fn call_operator(&self) -> &'static str {
        "apply"
    }
}

/// Returns the member that a scope imports under the searched name. It is 0 if the name is hidden.
fn named_import(search: &Search<'_>, scope: SymbolExprId) -> Option<SymbolExprId> {
    let uses = &search.file.uses;
    let SymbolExpr::Record(selectors) = uses.expr(scope) else { return None };
    uses.items(selectors).find_map(|selector| match uses.expr(selector) {
        SymbolExpr::Named(name, member) if search.file.name(name) == search.name => Some(member),
        _ => None,
    })
}

/// Returns the owner of which a scope imports all members.
fn wildcard_import(file: &SourceFile, scope: SymbolExprId) -> Option<SymbolExprId> {
    let SymbolExpr::Record(selectors) = file.uses.expr(scope) else { return None };
    file.uses.items(selectors).find_map(|selector| match file.uses.expr(selector) {
        SymbolExpr::Unary(Operator::Spread, owner) => Some(owner),
        _ => None,
    })
}

fn search_named_import(search: &mut Search<'_>, imported: SymbolExprId) {
    let SymbolExpr::Member(owner, _) = search.file.uses.expr(imported) else { return };
    let owners = path_value(search, owner);
    let found = jvm::search_each(&Scala, &search.restarted(), &owners);
    let outside = found.into_iter().map(|target| match target {
        Target::Missing(class, name) if name.starts_with(char::is_uppercase) => {
            Target::External(join_names(class.name(), &name).into())
        }
        other => other,
    });
    search.offer(outside.collect());
}

/// Evaluates the path of an import.
fn path_value(search: &Search<'_>, path: SymbolExprId) -> Targets {
    search.resolver.evaluate_value(search.file, path)
}

/// Offers the members of a class around the name, or of the owner of a wildcard import.
fn search_scope(search: &mut Search<'_>, scope: SymbolExprId, is_import: bool) {
    let resolver = search.resolver;
    let mut found = Vec::new();
    for owner in path_value(search, scope) {
        let of = match &owner {
            Target::Instance(of) => of.clone(),
            Target::Definition(class) if class.def.kind() == "object" => own_type(resolver, class),
            Target::Definition(module) if module.def.kind() == "module" => {
                found.extend(in_package(search, &module.def.namespace_with_name()));
                continue;
            }
            Target::Definition(class) if class.def.is_type() => {
                found.extend(static_members(resolver, class, search.name));
                continue;
            }
            Target::Package(package) => {
                found.extend(in_package(search, package));
                continue;
            }
            Target::Unknown => {
                search.add_fallback(Target::Unknown);
                continue;
            }
            _ => continue,
        };
        found.extend(members(resolver, &Receiver::instance(of.clone()), search.name));
        if resolver.is_open(&of) && (!is_import || of.indexed_def().is_some()) {
            search.add_fallback(resolver.missing(&of, search.name));
        }
    }
    search.offer(found);
}

fn static_members(resolver: &Resolver<'_>, class: &Found, name: &str) -> Targets {
    let receiver = Receiver { of: own_type(resolver, class).exact(true), is_instance: false };
    let mut found = members(resolver, &receiver, name);
    let is_static = |def: &SymbolDef| {
        def.file.language() != "scala" || def.kind() == "variant" || def.is_type()
    };
    found.retain(|member| member.def().is_some_and(is_static));
    found
}

/// Offers the members of a value, and then those that extensions add to it.
fn search_instance(search: &mut Search<'_>, of: &Type) {
    let resolver = search.resolver;
    let position = search.name.strip_prefix('_').and_then(|digits| digits.parse::<usize>().ok());
    if let Some(position) = position.filter(|position| *position > 0 && of.is_builtin("tuple")) {
        return search.offer(instances(of.argument(position - 1)));
    }
    let described = if of.is_builtin("array") {
        resolver.builtin_type("Seq").with_arguments(of.arguments.iter().cloned())
    } else {
        of.clone()
    };
    search.offer(members(resolver, &Receiver::instance(described), search.name));
    // The cases of an enum are members of its companion.
    if let Some(object) = of.def().filter(|def| def.kind() == "object" && !search.has_found()) {
        let classes = object.file.named(object.name()).filter(|class| class.kind() == "enum");
        search.offer(
            classes
                .flat_map(|class| static_members(resolver, &class.into(), search.name))
                .collect(),
        );
    }
    if !search.has_found() && search.wanted != Wanted::Type {
        implicits::search(search, of);
    }
    search.add_fallback(jvm::missing_member(resolver, of, search.name));
}

/// Returns each package that the file opens, with the innermost first and the root last.
fn open_packages(file: &SourceFile) -> Vec<String> {
    let mut packages = vec![String::new()];
    for clause in file.facts(FactKind::Package) {
        let outer = packages.last().map_or("", String::as_str);
        packages.push(join_names(outer, file.name_of(clause.subject)));
    }
    packages.reverse();
    packages
}

/// Returns the members of a package, whose path may be relative to one that the file opens.
fn in_package(search: &Search<'_>, package: &str) -> Targets {
    if search.resolver.sources.files_defining(search.name).is_empty() {
        return Vec::new();
    }
    let paths = open_packages(search.file).into_iter().map(|outer| join_names(&outer, package));
    let mut found = paths.map(|path| in_absolute_package(search, &path));
    found.find(|found| !found.is_empty()).unwrap_or_default()
}

/// Returns the members of a package, including those that its package object inherits.
fn in_absolute_package(search: &Search<'_>, package: &str) -> Targets {
    let resolver = search.resolver;
    let mut found = resolver.in_namespace(package, search.name, Wanted::Any);
    found.retain(|target| {
        target.def().is_none_or(|def| def.parent().is_none_or(|parent| parent.kind() == "module"))
    });
    if !found.is_empty() || package.is_empty() {
        return found;
    }
    let objects = resolver.look_up_once(format!("package object {package}"), Wanted::Type, || {
        let named = resolver.definitions_where(last_name(package), is_scala_path).into_iter();
        definitions(
            named.filter(|def| def.kind() == "module" && def.namespace_with_name() == package),
        )
    });
    let inherited = objects.iter().filter_map(Target::def).flat_map(|object| {
        let receiver = Receiver::instance(Type::from(Head::Defined(object.clone())).exact(true));
        members(resolver, &receiver, search.name)
    });
    inherited.filter(|member| member.def().is_some_and(|def| !def.file.is_standard())).collect()
}

/// Returns the target for a name that the index does not have in a package. The path may also be
/// relative to an imported package, so a definition under a longer path may be meant.
fn outside_package(search: &Search<'_>, package: &str) -> Targets {
    let resolver = search.resolver;
    let suffix = format!(".{package}");
    let is_under_longer_path = |def: &SymbolDef| def.namespace().ends_with(&suffix);
    // Only Scala's files may be in a directory that is not named after their package.
    let folder = package.replace('.', "/");
    let may_be_inside = |path: &str| is_scala_path(path) || folder_of(path).ends_with(&folder);
    if !resolver.is_standard_path(package)
        && resolver.definitions_where(search.name, may_be_inside).iter().any(is_under_longer_path)
    {
        unknown()
    } else if search.name.starts_with(char::is_uppercase) {
        outside_class(resolver, package, search.name)
    } else {
        vec![Target::Package(join_names(package, search.name).into())]
    }
}

/// Returns whether `name` starts the path of a package, as far as the file shows.
pub(super) fn is_root(file: &SourceFile, name: &str) -> bool {
    matches!(name, "com" | "java" | "javax" | "org" | "scala")
        || file.package().split('.').next() == Some(name)
}

fn search_file(search: &mut Search<'_>) {
    let resolver = search.resolver;
    let file = search.file;
    let name = search.name;
    if !file.is_standard() {
        search.offer(in_package(search, ""));
        search.stop_at_any_candidate();
    }
    if let Some(builtin) =
        jvm::builtin_named(resolver, name).filter(|_| name == "Array" || !name.ends_with("Array"))
    {
        search.offer(vec![Target::Type(builtin)]);
    }
    search.offer(resolver.standard_name(name).unwrap_or_default());
    if search.has_candidates() {
        return;
    }
    let starts_import = || {
        file.uses
            .imports
            .iter()
            .any(|import| file.name(import.module).split('.').next() == Some(name))
    };
    let is_member = || resolver.has_definition(name, SymbolDef::is_member);
    if name == "_root_" {
        search.offer(vec![Target::Package("".into())]);
    } else if name.starts_with(char::is_uppercase) {
        // A file with several packages in braces has a wrong package name.
        let is_misplaced = |def: &SymbolDef| {
            def.file.facts(FactKind::Package).count() > 1
                || file.facts(FactKind::Package).count() > 1
        };
        if resolver.has_definition(name, |def| def.parent().is_none() && is_misplaced(def))
            || search.may_be_anything()
        {
            search.add_fallback(Target::Unknown);
        } else {
            search.offer(vec![Target::External(name.into())]);
        }
    } else if search.wanted != Wanted::Callable
        && (is_root(file, name) || starts_import() && !is_member())
    {
        search.offer(vec![Target::Package(name.into())]);
    }
}

impl SymbolDef {
    /// Returns the package that a package object defines the members of.
    fn namespace_with_name(&self) -> String {
        join_names(&self.namespace(), self.name())
    }
}
