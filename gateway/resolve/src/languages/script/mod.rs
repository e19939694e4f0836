//! Resolves names in JavaScript, TypeScript and the formats that embed them.

mod specifiers;

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Import, Operator, SymbolExpr, UseRole, UseSite};

use super::{LanguageRules, Profile, files_of};
use crate::reach::Form;
use crate::signature::{ListItem, Signature};
use crate::standard::StandardLibrary;
use crate::target::{Found, Receiver, Target, Targets, Wanted, definitions, or_unknown, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef};

pub(super) const LANGUAGES: &[&str] =
    &["typescript", "angular", "astro", "javascript", "mdx", "svelte", "tsx", "vue"];

static STANDARD_LIBRARY: StandardLibrary =
    StandardLibrary::new("typescript", include_str!("../../standard/typescript.stub"));

static PROFILE: Profile = Profile {
    name: "script",
    languages: LANGUAGES,
    is_statically_typed: false,
    has_class_values: true,
    constructor_names: &["constructor"],
    has_renaming_exports: true,
    standard_library: Some(&STANDARD_LIBRARY),
    builtin_synonyms: &[("array", "Array"), ("string", "String"), ("boolean", "bool")],
    operators: &[
        (Operator::Element, "__element"),
        (Operator::Index, "__index"),
        (Operator::Await, "__awaited"),
    ],
    ..Profile::PLAIN
};

/// The lowercase globals of browsers and of Node.js that do not hold the program's own objects.
const GLOBALS: &str = "\
    clearInterval clearTimeout console crypto document fetch history localStorage location \
    navigator parseFloat parseInt performance process sessionStorage setInterval setTimeout";

pub(super) struct Script;

impl LanguageRules for Script {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn free_name(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        _wanted: Wanted,
    ) -> Targets {
        let found = definitions(file.contained("", name));
        if !found.is_empty() {
            return found;
        }
        // A classic script, or a framework that imports automatically, may supply any other name.
        let is_global =
            GLOBALS.split(' ').any(|global| global == name) || name.starts_with(char::is_uppercase);
        let may_be_supplied =
            || resolver.all_definitions(name).iter().any(|def| !def.is_member() && !def.is_local());
        resolver.standard_name(name).unwrap_or_else(|| {
            Vec::from_iter((is_global && !may_be_supplied()).then(|| Target::External(name.into())))
        })
    }

    fn module(&self, resolver: &Resolver<'_>, file: &Arc<SourceFile>, import: &Import) -> Targets {
        specifiers::resolve(resolver.sources, file, file.name(import.module))
    }

    fn imported(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
        wanted: Wanted,
    ) -> Targets {
        let name = file.name(import.name);
        let member = |module: Target| match module {
            _ if name.is_empty() => vec![module],
            Target::External(_) if name == "default" => {
                vec![Target::External(file.local_name(import).into())]
            }
            _ => match resolver.member(&module, name, wanted) {
                // A CommonJS module is its own default export.
                members if members.is_empty() && name == "default" => vec![module],
                members => or_unknown(members),
            },
        };
        resolver.module_of(file, import).into_iter().flat_map(member).collect()
    }

    /// A constant that loads a component lazily is an import with a definition of the same name.
    fn passes_on(&self, file: &SourceFile, import: &Import, container: &str) -> bool {
        let is_lazy = || {
            file.symbols()
                .iter()
                .any(|symbol| symbol.line == import.line && symbol.name == file.local_name(import))
        };
        container.is_empty() && (import.is_reexport || (!import.is_wildcard && is_lazy()))
    }

    /// A member of a module may also be a member of its default export.
    fn in_file(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let found = resolver.in_module(file, "", name, wanted);
        if !found.is_empty() || name == "default" {
            return found;
        }
        let default_export = resolver.in_module(file, "", "default", Wanted::Value);
        default_export.iter().flat_map(|exported| resolver.member(exported, name, wanted)).collect()
    }

    /// Declarations of one name in one file are merged.
    fn parts(&self, _resolver: &Resolver<'_>, def: &SymbolDef) -> Vec<SymbolDef> {
        let namesakes = def.file.contained(&def.symbol().container, def.name());
        let mut parts: Vec<_> = namesakes
            .filter(|other| {
                other == def
                    || (other.is_type()
                        && [def, other].iter().any(|part| part.kind() == "interface"))
            })
            .collect();
        parts.sort_by_key(|part| part.kind() == "interface");
        parts
    }

    fn missing_member(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Receiver,
        name: &str,
        _wanted: Wanted,
    ) -> Targets {
        // A generic type outside the index may be computed from its arguments, as `Mocked<T>` is.
        let is_computed = |of: &Type| {
            (of.is_external() && of.may_wrap_indexed_type())
                || receiver.is_instance
                    && matches!(of.name(), "Function" | "Object" | "Record" | "Proxy" | "Window")
        };
        if resolver
            .ancestry(&receiver.of)
            .iter()
            .take(if receiver.of.is_parameter() { usize::MAX } else { 1 })
            .any(is_computed)
        {
            return unknown();
        }
        vec![resolver.missing(&receiver.of, name)]
    }

    /// Types are structural, so an object implements an interface without saying so.
    fn may_dispatch(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Type,
        found: Option<&Found>,
        def: &SymbolDef,
    ) -> bool {
        let is_structural = |of: &Type| {
            of.indexed_def().is_some_and(|def| matches!(def.kind(), "interface" | "type"))
        };
        let owner = resolver.owner_of(def);
        let declaring = found.map(|found| resolver.owner_of(&found.def));
        match declaring {
            Some(declaring) if is_structural(&declaring) => {
                owner.is_unknown() || resolver.has_methods_of(&owner, &declaring)
            }
            Some(declaring) if declaring.is_unknown() => is_structural(&owner),
            // An object literal, or a method that is added to a built-in prototype, has no class.
            _ if owner.is_unknown() => {
                (receiver.is_external() && !receiver.is_exact)
                    || receiver.head == Head::Function
                    || def.owner_name() == receiver.name()
            }
            _ => resolver.may_be_overridden_by(receiver, found, def),
        }
    }

    fn is_visible(&self, def: &SymbolDef, file: &SourceFile) -> bool {
        let is_private = def.has(FactKind::Private) && file.language() != "angular";
        def.file.path() == file.path()
            || !is_private
                && (def.is_member() || escapes(def) || !def.is_local() && !is_module(&def.file))
    }

    fn suits_form(&self, def: &SymbolDef, file: &SourceFile, form: Form) -> bool {
        let is_template = !matches!(file.language(), "javascript" | "tsx" | "typescript");
        let is_method = def.is_function() && def.parent().is_some_and(|parent| parent.is_type());
        match form {
            Form::Bare => is_template || !is_method,
            Form::Member => {
                def.is_member()
                    || escapes(def)
                    || !def.is_local() && !is_module(&def.file)
                    || def.parent().is_some_and(|parent| parent.kind() == "module")
            }
            Form::Qualified => true,
        }
    }

    /// Only TypeScript checks the arguments, and an implementation may ignore the last ones.
    fn accepts_arguments(
        &self,
        def: &SymbolDef,
        signature: Signature<'_>,
        arguments: &[ListItem<'_>],
        _form: Form,
    ) -> bool {
        let has_overloads = def.file.contained(&def.symbol().container, def.name()).count() > 1;
        def.file.language() == "javascript" || has_overloads || !signature.has_too_few(arguments)
    }

    fn import_names(&self, resolver: &Resolver<'_>, path: &str) -> Vec<String> {
        specifiers::names_for(resolver.sources, path)
    }

    fn imported_files(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
    ) -> Option<Vec<String>> {
        files_of(&resolver.module_of(file, import))
    }
}

/// Returns whether a file is a module, whose top-level names are not global.
fn is_module(file: &SourceFile) -> bool {
    let is_script = matches!(file.language(), "javascript" | "tsx" | "typescript")
        && !file.uses.lacks_details
        && !file.path().ends_with(".d.ts");
    is_script
        && (!file.uses.imports.is_empty()
            || file.facts(FactKind::Export).next().is_some()
            || !file.path().ends_with(".js"))
}

/// Returns whether a definition is exported or used as a value, so that it may become the member
/// of some object. The method of an object literal always is.
fn escapes(def: &SymbolDef) -> bool {
    let uses = &def.file.uses;
    let is_bound = uses.sites.iter().any(|site| def.is(site.expr));
    let is_exported = def.file.facts(FactKind::Export).any(|fact| def.is(fact.object));
    let holds_def =
        |expr: &SymbolExpr| matches!(expr, SymbolExpr::Named(_, value) if def.is(*value));
    let is_in_object = !is_bound && (def.is_local() || uses.exprs.iter().any(holds_def));
    let is_in_module = def.parent().is_some_and(|parent| parent.kind() == "module");
    let is_used_as_value =
        |site: &UseSite| site.role == UseRole::Other && def.file.name_of(site.expr) == def.name();
    is_exported
        || is_in_object
        || is_in_module
        || uses.lacks_details
        || uses.sites.iter().any(is_used_as_value)
}
