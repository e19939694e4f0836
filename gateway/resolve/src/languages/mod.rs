//! The rules of each language, behind one trait.
//!
//! A language's module implements [`LanguageRules`]. Its [`Profile`] states the properties that the
//! shared code needs, and it overrides the methods whose defaults do not suit it. Most of a module
//! is about where a name is looked up if its own file does not bind it.

mod cpp;
mod csharp;
mod go;
mod java;
mod jvm;
mod kotlin;
mod php;
mod profile;
mod python;
mod rust;
mod scala;
mod script;
mod unresolved;

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Import, SymbolExprId, UseSite};

pub(crate) use self::cpp::C_LANGUAGES;
pub(crate) use self::profile::Profile;
use crate::calls::parameter_at;
use crate::conversions::Fit;
use crate::definition::join_names;
use crate::parameter_lists::declares;
use crate::reach::Form;
use crate::signature::{ListItem, Signature};
use crate::target::{Found, Receiver, Target, Targets, Wanted, or_unknown};
use crate::types::Type;
use crate::{Resolver, SourceFile, SymbolDef};

pub(crate) fn rules_of(language: &str) -> &'static dyn LanguageRules {
    match language {
        "c" | "objc" => &unresolved::C,
        "cpp" => &cpp::Cpp,
        "csharp" | "razor" => &csharp::CSharp,
        "go" => &go::Go,
        "java" => &java::Java,
        "kotlin" => &kotlin::Kotlin,
        "php" => &php::Php,
        "scala" => &scala::Scala,
        "python" => &python::Python,
        "rust" => &rust::Rust,
        _ if script::LANGUAGES.contains(&language) => &script::Script,
        _ => &unresolved::Other,
    }
}

/// A function that returns the types of a call's arguments, if they were recorded.
pub(crate) type ArgumentTypes<'a> = &'a dyn Fn() -> Option<Vec<Type>>;

/// The rules by which one language finds what a name refers to. A lookup that finds nothing returns
/// an empty list.
pub(crate) trait LanguageRules: Send + Sync {
    fn profile(&self) -> &'static Profile;

    /// Evaluates an expression, if the language has a rule of its own for it.
    fn evaluate(
        &self,
        _resolver: &Resolver<'_>,
        _file: &Arc<SourceFile>,
        _expr: SymbolExprId,
        _wanted: Wanted,
    ) -> Option<Targets> {
        None
    }

    /// Returns the final targets of a call, if its arguments take part in the lookup of its name.
    fn called_targets(
        &self,
        _resolver: &Resolver<'_>,
        _file: &Arc<SourceFile>,
        _call: &UseSite,
    ) -> Option<Targets> {
        None
    }

    /// Resolves a name that nothing in its file binds.
    fn free_name(
        &self,
        _resolver: &Resolver<'_>,
        _file: &Arc<SourceFile>,
        _name: &str,
        _wanted: Wanted,
    ) -> Targets {
        Vec::new()
    }

    /// Resolves a name among the members of a class or a namespace around its use.
    fn in_scope(
        &self,
        resolver: &Resolver<'_>,
        owner: &Target,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        match owner {
            Target::Instance(class) => {
                resolver.declared_or_inherited(&Receiver::instance(class.clone()), name, wanted)
            }
            Target::Definition(found) if found.def.kind() == "module" => resolver
                .in_enclosing_namespaces(
                    &join_names(&found.def.namespace(), found.def.name()),
                    name,
                    wanted,
                ),
            Target::Package(namespace) => resolver.in_enclosing_namespaces(namespace, name, wanted),
            _ => Vec::new(),
        }
    }

    /// Chooses between what a name means outside all classes, and the members that the classes
    /// around it may inherit from outside the index.
    fn choose_outside_scopes(
        &self,
        _resolver: &Resolver<'_>,
        found: Targets,
        inherited: Targets,
        _wanted: Wanted,
    ) -> Targets {
        if found.is_empty() { inherited } else { found }
    }

    /// Drops the targets of a name that `file` cannot see, where lookups do not go by files.
    fn narrow_to_visible(&self, _file: &SourceFile, targets: Targets) -> Targets {
        targets
    }

    /// Resolves the module that an import reads from.
    fn module(
        &self,
        _resolver: &Resolver<'_>,
        _file: &Arc<SourceFile>,
        _import: &Import,
    ) -> Targets {
        Vec::new()
    }

    /// Resolves the item or the module that an import binds.
    fn imported(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
        wanted: Wanted,
    ) -> Targets {
        let modules = or_unknown(resolver.module_of(file, import));
        if import.name == 0 {
            modules
        } else {
            resolver.member_of_each(&modules, file.name(import.name), wanted)
        }
    }

    /// Returns whether other files can use an import as a member of the module `container`.
    fn passes_on(&self, _file: &SourceFile, _import: &Import, _container: &str) -> bool {
        true
    }

    /// Resolves a member of a file that is used as a module.
    fn in_file(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        resolver.in_module(file, "", name, wanted)
    }

    /// Resolves a member of a module that is defined inside a file.
    fn in_module_item(
        &self,
        resolver: &Resolver<'_>,
        module: &SymbolDef,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        resolver.in_module(&module.file, &module.symbol().qualified_name(), name, wanted)
    }

    /// Resolves a member of a [package](Target::Package).
    fn in_package(
        &self,
        _resolver: &Resolver<'_>,
        _package: &str,
        _name: &str,
        _wanted: Wanted,
    ) -> Targets {
        Vec::new()
    }

    /// Returns the definitions of `name` among which to look for the members of a namespace.
    fn namespace_candidates(
        &self,
        resolver: &Resolver<'_>,
        _namespace: &str,
        name: &str,
    ) -> Vec<SymbolDef> {
        resolver.all_definitions(name)
    }

    /// Returns whether a path that starts with `root` belongs to the standard library.
    fn is_standard_root(&self, _root: &str) -> bool {
        false
    }

    /// Returns whether a type outside the index is an interface, if the language's naming
    /// convention tells.
    fn is_named_like_interface(&self, _name: &str) -> Option<bool> {
        None
    }

    /// Returns the definitions that together make up a type, always in the same order.
    fn parts(&self, _resolver: &Resolver<'_>, def: &SymbolDef) -> Vec<SymbolDef> {
        vec![def.clone()]
    }

    /// Returns the members called `name` that a type declares itself.
    fn declared_members(
        &self,
        resolver: &Resolver<'_>,
        owner: &Type,
        name: &str,
    ) -> Vec<SymbolDef> {
        let parts = owner.def().map(|def| self.parts(resolver, def)).unwrap_or_default();
        parts.iter().flat_map(|part| part.members_named(name)).collect()
    }

    /// Resolves a member that the receiver's type neither declares nor inherits.
    fn missing_member(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Receiver,
        name: &str,
        _wanted: Wanted,
    ) -> Targets {
        vec![resolver.missing(&receiver.of, name)]
    }

    /// Returns the type that `receiver` gives to an associated type, if the language has those.
    fn associated_type(
        &self,
        _resolver: &Resolver<'_>,
        _receiver: &Type,
        _name: &str,
    ) -> Option<Type> {
        None
    }

    /// Returns the result of calling something that is outside the index.
    fn external_result(
        &self,
        resolver: &Resolver<'_>,
        callee: &Target,
        arguments: ArgumentTypes<'_>,
    ) -> Type {
        resolver.standard_result(callee, arguments)
    }

    /// Returns the parameter that receives the argument at `position`.
    fn parameter_for<'s>(
        &self,
        signature: &Signature<'s>,
        position: usize,
        argument: &ListItem<'_>,
    ) -> Option<ListItem<'s>> {
        signature.parameter_for(position, argument)
    }

    /// Returns whether a call of `function` passes the receiver as its first argument.
    fn takes_receiver_as_argument(&self, _function: &Found) -> bool {
        false
    }

    /// Returns whether two functions of one name count as one. `first` is a prototype if there is
    /// any.
    fn are_one_overload(&self, first: &SymbolDef, other: &SymbolDef) -> bool {
        first.kind() == "prototype" && declares(first, other)
    }

    /// Returns the type of a lambda's parameter, given the function type that is expected of it.
    fn lambda_parameter(&self, expected: &Type, position: u32) -> Type {
        parameter_at(expected, position as usize)
    }

    /// Returns how an argument fits a parameter, where the language has a rule of its own.
    fn conversion(
        &self,
        _resolver: &Resolver<'_>,
        _argument: &Type,
        _parameter: &Type,
    ) -> Option<Fit> {
        None
    }

    /// Returns whether one of two unrelated types may declare a conversion to the other.
    fn may_convert(&self, _argument: &Type, _parameter: &Type) -> bool {
        false
    }

    /// Returns whether a call on a `receiver` may reach the member `def` at run time. `found` is
    /// the other member that the call names, if that is known.
    fn may_dispatch(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Type,
        found: Option<&Found>,
        def: &SymbolDef,
    ) -> bool {
        resolver.may_be_overridden_by(receiver, found, def)
    }

    /// Returns whether a value that lacks a member may be converted to the type that declares it.
    fn is_reached_by_conversion(&self, _resolver: &Resolver<'_>, _member: &SymbolDef) -> bool {
        false
    }

    /// Returns whether a definition in this language is visible from `file`.
    fn is_visible(&self, def: &SymbolDef, file: &SourceFile) -> bool {
        def.file.path() == file.path() || !(def.has(FactKind::Private) || def.is_local())
    }

    /// Returns whether an unresolved use of this form, in this language, can refer to `def`.
    fn suits_form(&self, _def: &SymbolDef, _file: &SourceFile, _form: Form) -> bool {
        true
    }

    /// Returns whether an unresolved call with these arguments can be a call of `def`.
    fn accepts_arguments(
        &self,
        _def: &SymbolDef,
        signature: Signature<'_>,
        arguments: &[ListItem<'_>],
        _form: Form,
    ) -> bool {
        signature.accepts(arguments)
    }

    /// Returns the names by which the file at `path` can be imported, besides those in its path.
    fn import_names(&self, _resolver: &Resolver<'_>, _path: &str) -> Vec<String> {
        Vec::new()
    }

    /// Returns the files that an import refers to, or `None` if only their names can tell.
    fn imported_files(
        &self,
        _resolver: &Resolver<'_>,
        _file: &Arc<SourceFile>,
        _import: &Import,
    ) -> Option<Vec<String>> {
        None
    }
}

/// Returns the indexed files that hold the targets, or `None` if they are not certain.
fn files_of(targets: &[Target]) -> Option<Vec<String>> {
    if targets.is_empty() || targets.iter().any(Target::is_uncertain) {
        return None;
    }
    let files = targets.iter().filter_map(|target| match target {
        Target::Module(file) => Some(file),
        _ => target.def().map(|def| &def.file),
    });
    Some(files.filter(|file| !file.is_standard()).map(|file| file.path().to_owned()).collect())
}
