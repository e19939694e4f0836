//! Resolves Kotlin names. The order of its scopes is in `scopes`, and the rest is shared with
//! Scala.

mod extensions;
mod lambdas;
mod scopes;

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Import, Operator, SymbolExpr, SymbolExprId, UseSite};

use super::java::{JVM_PROFILE, in_jvm_package, package_candidates};
use super::jvm::{self, Search, is_extension};
use super::{LanguageRules, Profile, files_of};
use crate::conversions::Fit;
use crate::reach::Form;
use crate::signature::{ListItem, Signature};
use crate::standard::StandardLibrary;
use crate::target::{Found, Target, Targets, Wanted, definitions, or_unknown};
use crate::types::Type;
use crate::{Resolver, SourceFile, SymbolDef};

static STANDARD_LIBRARY: StandardLibrary =
    StandardLibrary::new("kotlin", include_str!("../standard/kotlin.stub"));

static PROFILE: Profile = Profile {
    name: "kotlin",
    constructor_names: &["constructor"],
    standard_library: Some(&STANDARD_LIBRARY),
    builtin_synonyms: &[("string", "String")],
    tuple_types: &["Entry"],
    operators: &[
        (Operator::Element, "iterator.next"),
        (Operator::Element, "entrySet.iterator.next"),
        (Operator::Index, "get"),
        (Operator::Deref, "getValue"),
    ],
    ..JVM_PROFILE
};

pub(super) struct Kotlin;

impl LanguageRules for Kotlin {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// Java calls an extension as a static method.
    fn takes_receiver_as_argument(&self, function: &Found) -> bool {
        function.owner.is_none() && function.def.has(FactKind::Extension)
    }

    fn evaluate(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        expr: SymbolExprId,
        wanted: Wanted,
    ) -> Option<Targets> {
        match file.uses.expr(expr) {
            SymbolExpr::Either(inner, outer) => {
                lambdas::implicit_value(resolver, file, inner, outer)
            }
            SymbolExpr::Unary(Operator::Arithmetic, operation) => {
                Some(jvm::operator_result(self, resolver, file, operation))
            }
            _ => jvm::evaluate(self, resolver, file, expr, wanted),
        }
    }

    fn called_targets(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        call: &UseSite,
    ) -> Option<Targets> {
        Some(jvm::called_targets(self, resolver, file, call))
    }

    fn module(&self, resolver: &Resolver<'_>, file: &Arc<SourceFile>, import: &Import) -> Targets {
        match file.name(import.module) {
            "" => vec![Target::Package("".into())],
            path => resolver.resolve_path(path, Wanted::Type),
        }
    }

    fn imported(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
        wanted: Wanted,
    ) -> Targets {
        if import.name == 0 {
            return resolver.module_of(file, import);
        }
        let mut found = scopes::imported_names(resolver, file, import, file.name(import.name));
        found.extend(definitions(extensions::imported(resolver, file, import)));
        let search = Search::new(resolver, file, file.name(import.name), wanted, None);
        search.only(found)
    }

    /// Resolves a member of the class that Java sees for the top level of a file.
    fn in_file(
        &self,
        _resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        _wanted: Wanted,
    ) -> Targets {
        let top_level = |name| file.named(name).filter(|def| def.parent().is_none());
        let property = property_of_getter(name).unwrap_or_default();
        definitions(top_level(name).chain(top_level(&property)))
    }

    fn in_package(
        &self,
        resolver: &Resolver<'_>,
        package: &str,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        in_jvm_package(resolver, package, name, wanted)
    }

    fn namespace_candidates(
        &self,
        resolver: &Resolver<'_>,
        package: &str,
        name: &str,
    ) -> Vec<SymbolDef> {
        package_candidates(resolver, package, name)
    }

    fn is_standard_root(&self, root: &str) -> bool {
        matches!(root, "java" | "javax" | "kotlin")
    }

    /// An `expect` class and its `actual` classes are one type.
    fn parts(&self, resolver: &Resolver<'_>, def: &SymbolDef) -> Vec<SymbolDef> {
        if !def.has(FactKind::Partial) {
            return vec![def.clone()];
        }
        let is_part = |other: &SymbolDef| {
            other.has(FactKind::Partial) && other.namespace() == def.namespace()
        };
        resolver.all_definitions(def.name()).into_iter().filter(is_part).collect()
    }

    /// Includes the members of a companion, and the names by which Java reaches objects and
    /// properties.
    fn declared_members(
        &self,
        resolver: &Resolver<'_>,
        owner: &Type,
        name: &str,
    ) -> Vec<SymbolDef> {
        let Some(class) = owner.def() else { return Vec::new() };
        let parts = self.parts(resolver, class);
        let named = |name: &str| -> Vec<SymbolDef> {
            let members = parts.iter().flat_map(|part| {
                part.file.named(name).filter(move |member| is_declared_in(member, part))
            });
            members
                .filter(|member| !is_extension(member) && !member.has(FactKind::Implements))
                .collect()
        };
        let members = named(name);
        match property_of_getter(name) {
            _ if !members.is_empty() => members,
            Some(property) => named(&property).into_iter().filter(SymbolDef::is_variable).collect(),
            None if matches!(name, "Companion" | "INSTANCE") => vec![class.clone()],
            None => members,
        }
    }

    fn lambda_parameter(&self, expected: &Type, position: u32) -> Type {
        jvm::lambda_parameter(expected, position)
    }

    fn conversion(
        &self,
        resolver: &Resolver<'_>,
        argument: &Type,
        parameter: &Type,
    ) -> Option<Fit> {
        jvm::conversion(resolver, argument, parameter)
    }

    fn may_dispatch(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Type,
        found: Option<&Found>,
        def: &SymbolDef,
    ) -> bool {
        jvm::may_dispatch(resolver, receiver, found, def)
    }

    fn accepts_arguments(
        &self,
        def: &SymbolDef,
        signature: Signature<'_>,
        arguments: &[ListItem<'_>],
        _form: Form,
    ) -> bool {
        jvm::accepts_arguments(def, signature, arguments)
    }

    fn imported_files(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
    ) -> Option<Vec<String>> {
        let mut targets = or_unknown(self.imported(resolver, file, import, Wanted::Any));
        // An import names all overloads at once.
        targets.retain(|target| !matches!(target, Target::Ambiguous));
        files_of(&targets).filter(|_| !matches!(targets[..], [Target::Package(_)]))
    }
}

/// Returns whether `member` is written in `class` or in its named companion.
fn is_declared_in(member: &SymbolDef, class: &SymbolDef) -> bool {
    member.parent().is_some_and(|parent| {
        let is_companion = parent.kind() == "object" && parent.has(FactKind::Static);
        parent == *class || (is_companion && parent.parent().as_ref() == Some(class))
    })
}

/// Returns `total` for `getTotal`.
fn property_of_getter(name: &str) -> Option<String> {
    let mut letters = name.strip_prefix("get")?.chars();
    let first = letters.next().filter(|first| first.is_uppercase())?;
    Some(first.to_lowercase().chain(letters).collect())
}

/// Returns the files whose top-level functions Java sees as the class `name`, which is either the
/// name of the file followed by `Kt` or the one in `@file:JvmName`.
pub(super) fn files_of_class(
    resolver: &Resolver<'_>,
    package: &str,
    name: &str,
) -> Option<Targets> {
    let sources = resolver.sources;
    let users = sources.files_using(name);
    let users = users.iter().filter(|file| file.path.ends_with(".kt"));
    let mut files: Vec<_> = users.filter_map(|file| sources.file(file.id)).collect();
    files.retain(|file| file.facts_about(FactKind::Export, name, 0).next().is_some());
    if let Some(stem) =
        name.strip_suffix("Kt").filter(|stem| stem.chars().all(char::is_alphanumeric))
    {
        let named = sources.index.files_named(&format!("{stem}.kt"));
        files.extend(named.iter().filter_map(|file| sources.file(file.id)));
    }
    // A name that no import qualifies is in the caller's package, which is not known here.
    files.retain(|file| file.package() == package || matches!(package, "" | "java"));
    (!files.is_empty()).then(|| files.into_iter().map(Target::Module).collect())
}
