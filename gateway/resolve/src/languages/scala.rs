//! Resolves Scala names. The order of its scopes is in `scopes`, and the rest is shared with
//! Kotlin.

mod implicits;
mod patterns;
mod scopes;

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Import, Operator, SymbolExpr, SymbolExprId, UseSite};

use super::java::{JVM_PROFILE, package_candidates};
use super::jvm::{self, Search};
use super::{LanguageRules, Profile, files_of};
use crate::conversions::Fit;
use crate::reach::Form;
use crate::signature::{ListItem, Signature};
use crate::standard::StandardLibrary;
use crate::target::{Found, Target, Targets, Wanted, or_unknown};
use crate::types::Type;
use crate::{Resolver, SourceFile, SymbolDef};

static STANDARD_LIBRARY: StandardLibrary =
    StandardLibrary::new("scala", include_str!("../standard/scala.stub"));

static PROFILE: Profile = Profile {
    name: "scala",
    constructor_names: &["this"],
    standard_library: Some(&STANDARD_LIBRARY),
    builtin_synonyms: &[("string", "String")],
    ..JVM_PROFILE
};

pub(super) struct Scala;

impl LanguageRules for Scala {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn evaluate(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        expr: SymbolExprId,
        wanted: Wanted,
    ) -> Option<Targets> {
        match file.uses.expr(expr) {
            SymbolExpr::Item(list, position)
                if matches!(file.uses.expr(list), SymbolExpr::List(..)) =>
            {
                Some(patterns::extracted_field(resolver, file, list, position as usize))
            }
            SymbolExpr::Unary(Operator::Element, source) => {
                Some(
                    resolver.map_values(file, source, |source| patterns::element(resolver, source)),
                )
            }
            // In `parse[Cart].total`, the type arguments belong to a method without parameters.
            SymbolExpr::Generic(..) if is_method_name(file.name_of(expr)) => {
                let mut methods = jvm::callees(self, resolver, file, expr, 0);
                methods.retain(|method| method.found().is_none_or(|found| !found.is_guess));
                // The result of a method outside the index may depend on its type arguments.
                let methods = methods
                    .into_iter()
                    .map(|method| if method.is_located() { method } else { Target::Unknown });
                Some(results(resolver, methods.collect()))
            }
            _ => {
                let targets = jvm::evaluate(self, resolver, file, expr, wanted)?;
                let is_value = matches!(wanted, Wanted::Value | Wanted::Type);
                Some(if is_value { results(resolver, targets) } else { targets })
            }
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

    /// Resolves the path of an import from the packages that the file is in, or from the root.
    fn module(&self, resolver: &Resolver<'_>, file: &Arc<SourceFile>, import: &Import) -> Targets {
        let mut names = file.name(import.module).split('.');
        let root = vec![Target::Package("".into())];
        let first = names.next().unwrap_or_default();
        let member = |owners: Targets, name| {
            jvm::search_each(self, &Search::new(resolver, file, name, Wanted::Value, None), &owners)
        };
        let start = match member(root, first) {
            // The path may start from a value or from an earlier import.
            outside
                if !outside.iter().any(Target::is_located)
                    && resolver.has_definition(first, |def| def.kind() != "module")
                    && !scopes::is_root(file, first) =>
            {
                vec![Target::Unknown]
            }
            start => start,
        };
        names.fold(start, member)
    }

    fn imported(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
        wanted: Wanted,
    ) -> Targets {
        let modules = or_unknown(resolver.module_of(file, import));
        if import.name == 0 {
            return modules;
        }
        let search = Search::new(resolver, file, file.name(import.name), wanted, None);
        jvm::search_each(self, &search, &resolver.values_of(&modules))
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
        matches!(root, "java" | "javax" | "scala")
    }

    fn declared_members(
        &self,
        _resolver: &Resolver<'_>,
        owner: &Type,
        name: &str,
    ) -> Vec<SymbolDef> {
        let Some(class) = owner.def() else { return Vec::new() };
        let is_own = |member: &SymbolDef| {
            member.parent().as_ref() == Some(class) && !member.has(FactKind::Implements)
        };
        class.file.named(name).filter(is_own).collect()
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

    /// An implicit conversion may exist between any two types.
    fn may_convert(&self, _argument: &Type, _parameter: &Type) -> bool {
        true
    }

    fn may_dispatch(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Type,
        found: Option<&Found>,
        def: &SymbolDef,
    ) -> bool {
        jvm::may_dispatch(resolver, receiver, found, def)
            || (found.is_none() && self.is_reached_by_conversion(resolver, def))
    }

    fn is_reached_by_conversion(&self, resolver: &Resolver<'_>, member: &SymbolDef) -> bool {
        implicits::is_reached_by_conversion(resolver, member)
    }

    /// Several arguments may be passed as one tuple, and an extension may be called like a
    /// function.
    fn accepts_arguments(
        &self,
        def: &SymbolDef,
        signature: Signature<'_>,
        arguments: &[ListItem<'_>],
        _form: Form,
    ) -> bool {
        signature.0.len() <= 1
            || jvm::is_extension(def)
            || jvm::accepts_arguments(def, signature, arguments)
    }

    fn imported_files(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
    ) -> Option<Vec<String>> {
        let targets = self.imported(resolver, file, import, Wanted::Any);
        files_of(&targets).filter(|_| targets.iter().any(Target::is_located))
    }
}

fn is_method_name(name: &str) -> bool {
    name.starts_with(char::is_lowercase)
}

/// Replaces each method that needs no arguments by its result, because naming it calls it.
fn results(resolver: &Resolver<'_>, targets: Targets) -> Targets {
    let results = targets.into_iter().flat_map(|target| match &target {
        Target::Definition(found)
            if found.def.is_function()
                && Signature::of(&found.def).is_none_or(|list| list.0.is_empty()) =>
        {
            let declared = resolver.declared_value(&found.def);
            resolver.substitute_all(declared, &resolver.bindings_of(found))
        }
        _ => vec![target],
    });
    results.collect()
}

fn is_scala_path(path: &str) -> bool {
    path.ends_with(".scala") || path.ends_with(".sc")
}
