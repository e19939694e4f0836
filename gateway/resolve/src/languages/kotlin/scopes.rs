//! Searches Kotlin's scopes in order: the implicit receivers from the innermost outwards, explicit
//! imports, the file's package, wildcard imports and the standard library.

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Import, SymbolExpr, SymbolExprId};

use super::lambdas::{search_lambda, search_parameters, search_unknown_receiver};
use super::{Kotlin, extensions};
use crate::definition::{join_names, last_name};
use crate::languages::java::{is_package_root, outside_class};
use crate::languages::jvm::{self, Dialect, Search, is_extension, members, own_type};
use crate::signature::Signature;
use crate::target::{Receiver, Target, Targets, Wanted, definitions, or_unknown, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef};

impl Dialect for Kotlin {
    fn search_scopes(&self, search: &mut Search<'_>, scopes: &[SymbolExprId]) {
        let is_class_name = search.name.starts_with(char::is_uppercase);
        for &scope in scopes {
            if search.is_done() {
                return;
            }
            match search.file.uses.expr(scope) {
                // The receiver of a lambda does not bring its nested classes into scope.
                SymbolExpr::Parameter(..) | SymbolExpr::Unknown
                    if search.wanted == Wanted::Type => {}
                SymbolExpr::Parameter(expected, _) => search_lambda(search, expected),
                SymbolExpr::Unknown => search_unknown_receiver(search, false),
                SymbolExpr::Record(parameters) => search_parameters(search, parameters),
                _ => search_receivers(search, &search.resolver.evaluate_value(search.file, scope)),
            }
        }
        if !search.is_done() {
            search_file(search, is_class_name);
        }
    }

    fn search_owner(&self, search: &mut Search<'_>, owner: &Target) {
        let resolver = search.resolver;
        match owner {
            Target::Instance(of) => search_instance(search, of, false),
            Target::Definition(class) if class.def.kind() == "object" => {
                search_instance(search, &own_type(resolver, class), true)
            }
            Target::Definition(class) if class.def.is_type() => {
                search_class(search, &own_type(resolver, class))
            }
            Target::Type(class) => search_class(search, class),
            Target::External(path) if search.wanted != Wanted::Type => {
                // An imported constant, unlike a class, may hold a value of any type.
                let last = last_name(path);
                if last.starts_with(char::is_uppercase) {
                    search_class(search, &resolver.external_type(path));
                }
            }
            Target::Package(package) => {
                let found = in_package(resolver, package, search.name);
                search.offer(found);
                if !search.has_found() {
                    search.offer(resolver.member(owner, search.name, Wanted::Type));
                }
            }
            Target::Unknown => extensions::search_scope_functions(search),
            _ => search.offer(resolver.member(owner, search.name, search.wanted)),
        }
    }

    fn max_scopes(&self) -> usize {
        32
    }

    fn call_operator(&self) -> &'static str {
        "invoke"
    }

    fn component(&self, resolver: &Resolver<'_>, of: &Type, position: usize) -> Targets {
        let declared = resolver.call_chain(of, &format!("component{}", position + 1));
        if declared.is_empty() { resolver.item(of, position) } else { declared }
    }
}

/// Offers the members of a value, and then its extensions.
fn search_instance(search: &mut Search<'_>, of: &Type, includes_static: bool) {
    let resolver = search.resolver;
    let receiver = Receiver::instance(of.clone());
    let mut found = members(resolver, &receiver, search.name);
    found.retain(|member| {
        member.def().is_some_and(|def| {
            is_member_for(search, def) && (includes_static || !def.has(FactKind::Static))
        })
    });
    if found.is_empty() && search.wanted != Wanted::Type && !search.has_arguments() {
        found = java_getters(resolver, &receiver, search.name);
        if search.wanted == Wanted::Value {
            let values = found.iter().filter_map(Target::found);
            found = values.flat_map(|getter| resolver.held_value(getter)).collect();
        }
    }
    search.offer(found);
    if search.wanted != Wanted::Type && !search.is_done() {
        extensions::search(search, of);
    }
    // A smart cast that was not followed may have given the value any other member.
    let is_implicit = includes_static && of.def().is_none_or(|def| def.kind() != "object");
    if resolver.is_open(of) || !is_implicit {
        search.add_fallback(jvm::missing_member(resolver, of, search.name));
    }
}

/// Returns whether a member can be meant. A function cannot be read like a property, and a property
/// is not called by the name of its getter.
fn is_member_for(search: &Search<'_>, def: &SymbolDef) -> bool {
    let is_method = def.is_function() && !def.has(FactKind::Getter);
    (def.name() == search.name || def.is_type()) && !(search.wanted == Wanted::Value && is_method)
}

/// Returns the Java methods that Kotlin reads as the property `name`.
fn java_getters(resolver: &Resolver<'_>, receiver: &Receiver, name: &str) -> Targets {
    let mut letters = name.chars();
    let capitalized: String =
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    let getter = if name.starts_with("is") { name.to_owned() } else { format!("get{capitalized}") };
    let mut getters = members(resolver, receiver, &getter);
    let is_getter = |def: &SymbolDef| {
        def.is_function() && Signature::of(def).is_some_and(|list| list.0.is_empty())
    };
    getters.retain(|getter| getter.def().is_some_and(is_getter));
    getters
}

/// Offers what follows the name of a class: a static member, a member of its companion, or any
/// member in a reference such as `Cart::total`.
fn search_class(search: &mut Search<'_>, class: &Type) {
    let resolver = search.resolver;
    let receiver = Receiver { of: class.clone(), is_instance: false };
    let mut found = members(resolver, &receiver, search.name);
    found.retain(|member| member.def().is_some_and(|def| is_member_for(search, def)));
    let is_static = |member: &Target| {
        member.def().is_some_and(|def| {
            def.has(FactKind::Static) || def.is_type() || def.kind() == "variant"
        })
    };
    if (search.has_arguments() || search.wanted == Wanted::Value) && found.iter().any(is_static) {
        found.retain(is_static);
    }
    search.offer(found);
    if search.wanted != Wanted::Type && !search.is_done() {
        extensions::search(search, class);
    }
    if let Some(member) = enum_member(class, search.name) {
        search.add_fallback(Target::Instance(member));
    } else if class.indexed_def().is_none() {
        search.add_fallback(
            resolver.missing(&class.clone().exact(search.has_arguments()), search.name),
        );
    }
}

/// Returns the member that the compiler gives to every enum under this name.
fn enum_member(class: &Type, name: &str) -> Option<Type> {
    let entry = class.clone().exact(false);
    match name {
        _ if class.def()?.kind() != "enum" => None,
        "entries" => Some(Type::builtin("array", [entry])),
        "values" => Some(Type::new(Head::Function, [Type::builtin("array", [entry])])),
        "valueOf" => Some(Type::new(Head::Function, [entry])),
        _ => None,
    }
}

/// Offers the members of an implicit receiver, which may have any of these values.
pub(super) fn search_receivers(search: &mut Search<'_>, receivers: &[Target]) {
    let resolver = search.resolver;
    match receivers {
        [Target::Instance(of)] => search_instance(search, of, true),
        // This is the header of a class, which sees its nested classes and its companion.
        [Target::Definition(class)] if class.def.is_type() => {
            let own =
                resolver.declared_members(&Head::Defined(class.def.clone()).into(), search.name);
            let is_static = |def: &SymbolDef| {
                def.name() == search.name && (def.is_type() || def.has(FactKind::Static))
            };
            search.offer(definitions(own.into_iter().filter(is_static)));
        }
        _ if search.wanted == Wanted::Type => {}
        _ => search_unknown_receiver(search, true),
    }
}

/// Returns the definitions that are directly in a package, other than extensions.
fn in_package(resolver: &Resolver<'_>, package: &str, name: &str) -> Targets {
    let mut found = resolver.in_namespace(package, name, Wanted::Any);
    found.retain(|target| {
        target.def().is_some_and(|def| def.parent().is_none() && !is_extension(def))
    });
    found
}

/// Returns the definitions of `name` in the package or the class that an import reads from.
pub(super) fn imported_names(
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    import: &Import,
    name: &str,
) -> Targets {
    let mut found = Vec::new();
    for module in or_unknown(resolver.module_of(file, import)) {
        match &module {
            Target::Package(package) => found.extend(in_package(resolver, package, name)),
            Target::Definition(class) if class.def.is_type() => {
                let receiver = Receiver { of: own_type(resolver, class), is_instance: false };
                found.extend(members(resolver, &receiver, name));
            }
            _ if import.is_wildcard => {}
            _ => found.extend(resolver.member(&module, name, Wanted::Type)),
        }
    }
    let module = file.name(import.module);
    if !found.is_empty()
        || import.is_wildcard
        || !extensions::imported(resolver, file, import).is_empty()
    {
        found
    } else if resolver.module_of(file, import).iter().any(Target::is_located) {
        unknown()
    } else if name.starts_with(char::is_uppercase) {
        outside_class(resolver, module, name)
    } else {
        resolver.external(&join_names(module, name))
    }
}

fn search_file(search: &mut Search<'_>, is_class_name: bool) {
    let resolver = search.resolver;
    let file = search.file;
    let name = search.name;
    let offer = |search: &mut Search<'_>, mut found: Targets| {
        found.retain(|target| {
            target.def().is_none_or(|def| is_member_for(search, def) && !is_extension(def))
        });
        search.offer(found);
    };
    if !file.is_standard() {
        let imports = file.imports_named(name).filter(|import| import.alias == 0);
        offer(
            search,
            imports.flat_map(|import| imported_names(resolver, file, import, name)).collect(),
        );
        if !search.is_done() {
            offer(search, in_package(resolver, file.package(), name));
        }
        if !search.is_done() && !resolver.sources.files_defining(name).is_empty() {
            offer(
                search,
                file.wildcards()
                    .flat_map(|import| imported_names(resolver, file, import, name))
                    .collect(),
            );
        }
    }
    if let Some(builtin) = jvm::builtin_named(resolver, name) {
        search.offer(vec![Target::Type(builtin)]);
    }
    offer(search, resolver.standard_name(name).unwrap_or_default());
    if search.has_candidates() {
        return;
    }
    if is_class_name && name.contains(char::is_lowercase) && !search.may_be_anything()
        || is_class_name && search.wanted == Wanted::Type
    {
        let has_other_library =
            file.wildcards().any(|import| !resolver.is_standard_path(file.name(import.module)));
        search.offer(outside_class(resolver, if has_other_library { "" } else { "kotlin" }, name));
    } else if search.wanted != Wanted::Callable && (name == "kotlin" || is_package_root(file, name))
    {
        search.offer(vec![Target::Package(name.into())]);
    }
}
