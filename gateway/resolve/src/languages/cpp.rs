//! Resolves C++ names. Include paths are unknown, so every header counts as included, and a name is
//! found by its namespace.

use std::sync::Arc;

use itertools::Itertools;
use xerj_proto::uses::{FactKind, Import, Operator};

use super::unresolved::{includes, is_linkable, is_translation_unit};
use super::{LanguageRules, Profile};
use crate::conversions::Fit;
use crate::definition::join_names;
use crate::namespaces::enclosing_namespaces;
use crate::reach::Form;
use crate::signature::{ListItem, Signature};
use crate::standard::StandardLibrary;
use crate::target::{Receiver, Target, Targets, Wanted, definitions, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef};

pub(crate) const C_LANGUAGES: &[&str] = &["cpp", "c", "objc"];

/// The cost of passing a pointer as `void *`. It is worse than passing it as a base class.
const VOID_POINTER_COST: u32 = 10;
const POINTER_TO_BOOL_COST: u32 = 20;

static STANDARD_LIBRARY: StandardLibrary =
    StandardLibrary::new("cpp", include_str!("../standard/cpp.stub"));

static PROFILE: Profile = Profile {
    name: "cpp",
    languages: C_LANGUAGES,
    has_overloads: true,
    constructor_names: &[""],
    standard_library: Some(&STANDARD_LIBRARY),
    builtin_synonyms: &[("array", "pointer")],
    numeric_types: &["bool", "char", "short", "int", "long", "size_t", "float", "double"],
    tuple_types: &["pair", "tuple"],
    operators: &[
        (Operator::Element, "begin.operator*"),
        (Operator::Index, "operator[]"),
        (Operator::Deref, "operator->.operator*"),
        (Operator::Deref, "operator*"),
    ],
    ..Profile::PLAIN
};

pub(super) struct Cpp;

impl LanguageRules for Cpp {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// Tries the global namespace, the file's `using` declarations, and then macros.
    fn free_name(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        if name == "std" {
            return vec![Target::Package(name.into())];
        }
        let mut found = resolver.in_namespace("", name, wanted);
        found.extend(
            file.imports_named(name)
                .flat_map(|import| self.imported(resolver, file, import, wanted)),
        );
        found.extend(
            resolver
                .in_wildcards(file, file.wildcards(), name, wanted)
                .into_iter()
                .filter(Target::is_located),
        );
        if !found.is_empty() {
            return found;
        }
        let named = resolver.all_definitions(name);
        let macros = definitions(named.iter().filter(|def| def.kind() == "macro").cloned());
        let others = named.iter().filter(|def| !def.is_constructor());
        let is_one_type = name.starts_with(char::is_uppercase)
            && !named.is_empty()
            && others.clone().all(|def| def.is_type() && !def.is_member())
            && others.map(SymbolDef::namespace).all_equal();
        match wanted {
            _ if !macros.is_empty() => macros,
            // A `using` in a header may import the type. If only one has the name, that is it.
            _ if is_one_type && resolver.standard_name(name).is_none() => {
                definitions(named.into_iter().filter(|def| def.is_type()))
            }
            // A macro may open the namespace, and an argument's namespace is searched too.
            _ if named.iter().any(|def| !def.is_member() || def.is_type()) => unknown(),
            Wanted::Type => vec![Target::Package(name.into())],
            _ => Vec::new(),
        }
    }

    /// A method that is defined outside its class also sees what is around the class.
    fn in_scope(
        &self,
        resolver: &Resolver<'_>,
        owner: &Target,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let namespace = match owner {
            Target::Instance(class) => {
                let mut outer = class.def().and_then(SymbolDef::parent).filter(SymbolDef::is_type);
                let mut found = resolver.declared_or_inherited(
                    &Receiver::instance(class.clone()),
                    name,
                    wanted,
                );
                while let Some(class) = outer.filter(|_| found.is_empty()) {
                    found = resolver.declared_or_inherited(
                        &Receiver::instance(Head::Defined(class.clone()).into()),
                        name,
                        wanted,
                    );
                    outer = class.parent().filter(SymbolDef::is_type);
                }
                match class.indexed_def() {
                    Some(def) if found.is_empty() && def.name() == name => {
                        return definitions([def.clone()]);
                    }
                    Some(def) if found.is_empty() => def.namespace(),
                    _ => return found,
                }
            }
            Target::Definition(found) if found.def.kind() == "module" => {
                found.def.symbol().qualified_name()
            }
            Target::Package(namespace) => namespace.to_string(),
            _ => return Vec::new(),
        };
        let mut found = resolver.in_enclosing_namespaces(&namespace, name, wanted);
        found.retain(|target| !target.def().is_some_and(is_test_case));
        found
    }

    fn choose_outside_scopes(
        &self,
        _resolver: &Resolver<'_>,
        found: Targets,
        inherited: Targets,
        _wanted: Wanted,
    ) -> Targets {
        let is_in_unknown_class = inherited.iter().any(|target| matches!(target, Target::Unknown));
        if found.is_empty() {
            inherited
        } else if is_in_unknown_class {
            [found, unknown()].concat()
        } else {
            found
        }
    }

    /// Resolves the namespace of a `using` declaration, which may be relative to those around it.
    fn module(&self, resolver: &Resolver<'_>, file: &Arc<SourceFile>, import: &Import) -> Targets {
        let path = file.name(import.module).trim_start_matches("::").replace("::", ".");
        let first = path.split('.').next().unwrap_or_default();
        let around = file.module_at(import.line);
        let outer = enclosing_namespaces(&around)
            .find(|outer| !resolver.in_namespace(outer, first, Wanted::Type).is_empty());
        resolver.resolve_path(&join_names(outer.unwrap_or_default(), &path), Wanted::Type)
    }

    fn in_package(
        &self,
        resolver: &Resolver<'_>,
        namespace: &str,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let path = join_names(namespace, name);
        let found = resolver.in_namespace(namespace, name, wanted);
        if !found.is_empty() {
            return found;
        }
        if resolver.is_standard_path(&path) {
            return resolver.external(&path);
        }
        // The name may be in an inline namespace, or be imported by a `using` in another file.
        let is_defined = resolver.has_definition(name, |def| {
            def.kind() != "module"
                && (!def.is_member() || def.is_type() || path.contains(def.owner_name()))
        });
        if is_defined { unknown() } else { vec![Target::Package(path.into())] }
    }

    fn narrow_to_visible(&self, file: &SourceFile, mut targets: Targets) -> Targets {
        // In `typedef struct Cart Cart`, the alias adds nothing to the struct.
        if targets.iter().filter_map(Target::def).any(|def| def.kind() == "struct") {
            let is_redundant = |def: &SymbolDef| {
                def.kind() == "type"
                    && def
                        .fact(FactKind::Type)
                        .is_none_or(|aliased| def.file.name_of(aliased) == def.name())
            };
            targets.retain(|target| !target.def().is_some_and(is_redundant));
        }
        let is_private = |def: &SymbolDef| {
            is_translation_unit(def.file.path())
                && def.file.path() != file.path()
                && !includes(file, &def.file)
        };
        let is_shared = |target: &Target| target.def().is_some_and(|def| !is_private(def));
        let has_prototype = targets
            .iter()
            .filter_map(Target::def)
            .any(|def| !is_private(def) && def.kind() == "prototype");
        if targets.iter().any(is_shared) && (is_translation_unit(file.path()) || has_prototype) {
            // What another source file defines can only be reached through a prototype.
            let is_reachable = |def: &SymbolDef| {
                !is_private(def)
                    || (has_prototype && def.kind() == "function" && is_linkable(def, file))
                    || (def.is_member() && !def.is_type())
            };
            targets.retain(|target| target.def().is_none_or(is_reachable));
        } else if targets.iter().any(is_shared) {
            targets
                .retain(|target| target.def().is_none_or(|def| !is_private(def) || !def.is_type()));
        } else {
            targets.retain(|target| target.def().is_none_or(|def| is_linkable(def, file)));
        }
        targets
    }

    fn is_standard_root(&self, root: &str) -> bool {
        root == "std"
    }

    /// A member may be defined outside its class, in any file.
    fn declared_members(
        &self,
        resolver: &Resolver<'_>,
        owner: &Type,
        name: &str,
    ) -> Vec<SymbolDef> {
        let Some(class) = owner.def() else { return Vec::new() };
        let mut members = class.members_named(name);
        members.retain(|member| member.parent().as_ref() == Some(class));
        if !class.file.is_standard()
            && (members.is_empty() || members.iter().any(|member| member.kind() == "prototype"))
        {
            let is_own = |member: &SymbolDef| {
                let is_outside = member.parent().is_none_or(|parent| parent.name() != class.name());
                is_outside && (member.is_type() || !members.is_empty()) && {
                    let written = resolver.owner_of(member);
                    written.is_unknown()
                        || written.alternatives().iter().any(|written| written.head == owner.head)
                }
            };
            let elsewhere: Vec<_> = resolver
                .sources
                .members_by_owner(C_LANGUAGES, class.name(), name)
                .into_iter()
                .filter(is_own)
                .collect();
            members.extend(elsewhere);
        }
        members
    }

    fn conversion(
        &self,
        resolver: &Resolver<'_>,
        argument: &Type,
        parameter: &Type,
    ) -> Option<Fit> {
        let is_number = |of: &Type| {
            matches!(of.head, Head::Builtin(_))
                && !of.is_builtin("pointer")
                && !of.is_builtin("null")
                && !of.is_builtin("void")
        };
        let is_enum = argument.def().is_some_and(|def| def.kind() == "enum");
        if argument == parameter && is_number(argument) {
            Some(Fit::Yes(0))
        } else if (is_number(argument) || is_enum) && is_number(parameter) {
            // Many names for numbers are aliases of each other.
            Some(Fit::Maybe(Fit::STEP))
        } else if argument.is_builtin("pointer") {
            pointer_conversion(resolver, &argument.argument(0), parameter)
        } else {
            (argument.head == Head::Function).then_some(Fit::Maybe(0))
        }
    }

    /// Any class may have a converting constructor or a conversion operator, and 0 is a pointer.
    fn may_convert(&self, argument: &Type, parameter: &Type) -> bool {
        let has_member = |of: &Type, test: &dyn Fn(&SymbolDef) -> bool| {
            of.indexed_def().is_some_and(|def| def.children().any(|member| test(&member)))
        };
        let takes_one = |member: &SymbolDef| {
            member.is_constructor()
                && Signature::of(member)
                    .is_none_or(|signature| signature.accepts(&[ListItem::default()]))
        };
        argument.is_builtin("int")
            || argument.is_external()
            || parameter.is_external()
            || parameter.is_standard()
            || has_member(parameter, &takes_one)
            || has_member(argument, &|member| member.name().starts_with("operator "))
    }

    fn is_visible(&self, def: &SymbolDef, file: &SourceFile) -> bool {
        is_linkable(def, file)
    }

    fn suits_form(&self, def: &SymbolDef, _file: &SourceFile, form: Form) -> bool {
        form != Form::Member || def.is_member() || def.kind() == "macro"
    }

    /// The default values are on the prototype, so a definition may take fewer arguments.
    fn accepts_arguments(
        &self,
        def: &SymbolDef,
        signature: Signature<'_>,
        arguments: &[ListItem<'_>],
        _form: Form,
    ) -> bool {
        let is_only_declaration = def.kind() == "prototype"
            || def.parent().is_some_and(|parent| parent.is_type() && !def.has(FactKind::Owner));
        let lacks_arguments = is_only_declaration && signature.has_too_few(arguments);
        !signature.has_too_many(arguments) && !lacks_arguments
    }
}

/// Returns how well a pointer to `pointee` fits a parameter that is a pointer or a `bool`.
fn pointer_conversion(resolver: &Resolver<'_>, pointee: &Type, parameter: &Type) -> Option<Fit> {
    if parameter.is_builtin("bool") {
        return Some(Fit::Yes(POINTER_TO_BOOL_COST));
    }
    let expected = parameter.is_builtin("pointer").then(|| parameter.argument(0))?;
    Some(match resolver.fit(pointee, &expected) {
        fit if fit != Fit::Yes(0) && expected.is_builtin("void") => Fit::Yes(VOID_POINTER_COST),
        Fit::Maybe(Fit::UNLIKELY..) => Fit::No,
        fit => fit,
    })
}

/// Returns whether a definition comes from a macro such as `TEST(Suite, Name)`. It is outlined as
/// `Suite.Name`, but no code can call it by that name.
fn is_test_case(def: &SymbolDef) -> bool {
    let is_in_class = def.parent().is_some_and(|parent| parent.name() == def.owner_name());
    def.is_function() && def.is_member() && !is_in_class && !def.has(FactKind::Owner)
}
