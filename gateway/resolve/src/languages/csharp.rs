//! Resolves C# names, through namespaces, `using` directives and partial classes.

use std::sync::Arc;

use xerj_proto::path::{folder_of, is_within};
use xerj_proto::uses::{FactKind, Import, Operator};

use super::{LanguageRules, Profile, files_of};
use crate::conversions::Fit;
use crate::definition::join_names;
use crate::manifests::dotnet::DotnetProjects;
use crate::namespaces::enclosing_namespaces;
use crate::reach::Form;
use crate::signature::{ListItem, Signature};
use crate::standard::StandardLibrary;
use crate::target::{Found, Target, Targets, Wanted, definitions, unknown};
use crate::types::Type;
use crate::{Resolver, SourceFile, SymbolDef};

static STANDARD_LIBRARY: StandardLibrary =
    StandardLibrary::new("csharp", include_str!("../standard/csharp.stub"));

static PROFILE: Profile = Profile {
    name: "csharp",
    languages: &["csharp", "razor"],
    has_overloads: true,
    inherits_overloads: true,
    has_extensions: true,
    constructor_names: &[""],
    has_generic_namesakes: true,
    standard_library: Some(&STANDARD_LIBRARY),
    root_type: Some("Object"),
    builtin_synonyms: &[
        ("string", "String"),
        ("object", "Object"),
        ("array", "ArrayOf"),
        ("nint", "IntPtr"),
    ],
    numeric_types: &["byte", "short", "char", "int", "long", "float", "double"],
    tuple_types: &["KeyValuePair", "Tuple"],
    operators: &[
        (Operator::Element, "GetEnumerator.Current"),
        (Operator::Index, "this"),
        (Operator::Await, "Result"),
    ],
    ..Profile::PLAIN
};

pub(super) struct CSharp;

impl LanguageRules for CSharp {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// Tries the global namespace, and then the `using` directives of the file and of its project.
    fn free_name(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let mut found = resolver.in_namespace("", name, wanted);
        if found.is_empty() {
            found = through_usings(resolver, file, file.wildcards(), name, wanted);
        }
        if found.is_empty() {
            found = through_global_usings(resolver, file, name, wanted);
        }
        match name {
            _ if !found.is_empty() => found,
            "dynamic" => unknown(),
            _ if wanted == Wanted::Callable && !resolver.defines_type(name) => {
                resolver.standard_name(name).unwrap_or_default()
            }
            // The directive that imports the type may be in a file that the build generates.
            _ if resolver.standard_name(name).is_none() && resolver.defines_type(name) => {
                let types = resolver.all_definitions(name).into_iter().filter(SymbolDef::is_type);
                [definitions(types), vec![Target::Package(name.into()), Target::Ambiguous]].concat()
            }
            // In a view, the name may be a member of its model or of its code-behind.
            _ if name.starts_with(char::is_uppercase) && file.language() != "razor" => {
                self.in_package(resolver, "", name, wanted)
            }
            _ => Vec::new(),
        }
    }

    fn choose_outside_scopes(
        &self,
        _resolver: &Resolver<'_>,
        found: Targets,
        inherited: Targets,
        wanted: Wanted,
    ) -> Targets {
        // A generic base class, or a part that a designer generates, may supply a value of any
        // type.
        let may_hold_anything = |inherited: &Target| match inherited {
            Target::Missing(class, _) => !class.def().is_some_and(has_only_interfaces),
            _ => true,
        };
        match found[..] {
            [] => inherited,
            [Target::Package(_)]
                if wanted == Wanted::Value && inherited.iter().any(may_hold_anything) =>
            {
                [found, unknown()].concat()
            }
            _ => found,
        }
    }

    /// Resolves the namespace of a `using` directive, which may be relative to those around it.
    fn module(&self, resolver: &Resolver<'_>, file: &Arc<SourceFile>, import: &Import) -> Targets {
        let path = file.name(import.module);
        if path.is_empty() {
            return vec![Target::Package("".into())];
        }
        let around = file.module_at(import.line);
        let relative = enclosing_namespaces(&around).map(|outer| join_names(outer, path));
        relative
            .chain([path.to_owned()])
            .flat_map(|path| resolver.resolve_path(&path, Wanted::Type))
            .collect()
    }

    fn in_package(
        &self,
        resolver: &Resolver<'_>,
        namespace: &str,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let found = resolver.in_namespace(namespace, name, wanted);
        let is_system = namespace.is_empty() || namespace.starts_with("System");
        let described = || resolver.standard_name(name).filter(|_| is_system);
        if found.is_empty() {
            described().unwrap_or_else(|| vec![Target::Package(join_names(namespace, name).into())])
        } else {
            found
        }
    }

    /// No assembly can return the types of one that refers to it, so all count as standard.
    fn is_standard_root(&self, _root: &str) -> bool {
        true
    }

    fn is_named_like_interface(&self, name: &str) -> Option<bool> {
        Some(name.strip_prefix('I').is_some_and(|rest| rest.starts_with(char::is_uppercase)))
    }

    fn parts(&self, resolver: &Resolver<'_>, def: &SymbolDef) -> Vec<SymbolDef> {
        if !def.has(FactKind::Partial) {
            return vec![def.clone()];
        }
        let parameter_count = |def: &SymbolDef| {
            def.fact(FactKind::TypeParameters).map(|list| def.file.uses.items(list).count())
        };
        let is_part = |other: &SymbolDef| {
            other.has(FactKind::Partial)
                && other.symbol().container == def.symbol().container
                && parameter_count(other) == parameter_count(def)
        };
        resolver.all_definitions(def.name()).into_iter().filter(is_part).collect()
    }

    /// An explicit implementation of an interface can only be called through that interface.
    fn declared_members(
        &self,
        resolver: &Resolver<'_>,
        owner: &Type,
        name: &str,
    ) -> Vec<SymbolDef> {
        let parts = owner.def().map(|def| self.parts(resolver, def)).unwrap_or_default();
        let members = parts.iter().flat_map(|part| part.members_named(name));
        members.filter(|member| !member.has(FactKind::Implements)).collect()
    }

    fn takes_receiver_as_argument(&self, function: &Found) -> bool {
        function.def.has(FactKind::Extension) && !function.is_used_as_extension()
    }

    fn conversion(
        &self,
        resolver: &Resolver<'_>,
        argument: &Type,
        parameter: &Type,
    ) -> Option<Fit> {
        if argument.name().ends_with("Span") && argument.is_external() && parameter.is_parameter() {
            return Some(Fit::No);
        }
        // A constant converts to any number that holds it, and the table omits unsigned numbers.
        let is_number = |of: &Type| {
            resolver.numeric_rank(of).is_some()
                || ["sbyte", "ushort", "uint", "ulong", "decimal"]
                    .iter()
                    .any(|name| of.is_builtin(name))
        };
        let widens = resolver
            .numeric_rank(argument)
            .zip(resolver.numeric_rank(parameter))
            .is_some_and(|(from, to)| from <= to);
        let may_be_nullable =
            argument.is_builtin("null") && (is_number(parameter) || parameter.is_builtin("bool"));
        (may_be_nullable
            || (is_number(argument) && is_number(parameter) && !widens && argument != parameter))
            .then_some(Fit::Maybe(Fit::STEP))
    }

    fn may_convert(&self, argument: &Type, parameter: &Type) -> bool {
        let converts =
            |def: &SymbolDef| def.children().any(|member| member.name().starts_with("operator "));
        [argument, parameter].iter().any(|of| of.is_external() || of.def().is_some_and(converts))
    }

    fn is_visible(&self, def: &SymbolDef, file: &SourceFile) -> bool {
        let has_other_part = || {
            file.language() == "razor"
                || file.symbols().iter().any(|symbol| symbol.name == def.owner_name())
        };
        def.file.path() == file.path() || !def.has(FactKind::Private) || has_other_part()
    }

    fn suits_form(&self, def: &SymbolDef, _file: &SourceFile, form: Form) -> bool {
        form != Form::Member || !def.is_local()
    }

    fn accepts_arguments(
        &self,
        def: &SymbolDef,
        signature: Signature<'_>,
        arguments: &[ListItem<'_>],
        _form: Form,
    ) -> bool {
        signature.accepts(arguments)
            || (def.has(FactKind::Extension) && signature.with_receiver(def).accepts(arguments))
    }

    fn imported_files(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
    ) -> Option<Vec<String>> {
        let targets = self.imported(resolver, file, import, Wanted::Type);
        files_of(&targets).filter(|_| targets.iter().any(Target::is_located))
    }
}

/// Returns whether a class has no base class, going by the convention that names interfaces
/// `IName`.
fn has_only_interfaces(class: &SymbolDef) -> bool {
    let mut bases = class.facts(FactKind::Supertype).map(|fact| class.file.name_of(fact.object));
    bases.all(|base| CSharp.is_named_like_interface(base) == Some(true))
}

fn through_usings<'i>(
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    usings: impl Iterator<Item = &'i Import>,
    name: &str,
    wanted: Wanted,
) -> Targets {
    // Most names in most namespaces are defined nowhere, which one lookup shows.
    if resolver.sources.files_defining(name).is_empty() {
        return Vec::new();
    }
    let mut found = resolver.in_wildcards(file, usings, name, wanted);
    found.retain(|target| target.def().is_some_and(|def| !def.file.is_standard()));
    found
}

/// Resolves a name through the `global using` directives and the `<Using>` items of its project.
fn through_global_usings(
    resolver: &Resolver<'_>,
    file: &SourceFile,
    name: &str,
    wanted: Wanted,
) -> Targets {
    let projects = DotnetProjects::of(resolver.sources);
    let project = projects.folder_of(file.path());
    let mut found: Targets = projects
        .usings_for(file.path())
        .flat_map(|namespace| resolver.in_namespace(namespace, name, wanted))
        .collect();
    let files = resolver.sources.files_using("global");
    let files = files.iter().filter(|other| {
        other.path.ends_with(".cs")
            && (is_within(&other.path, project) || is_within(project, folder_of(&other.path)))
    });
    for other in files.filter_map(|other| resolver.sources.file(other.id)) {
        let aliases = other.imports_named(name).filter(|import| import.is_reexport);
        found.extend(aliases.flat_map(|import| CSharp.imported(resolver, &other, import, wanted)));
        found.extend(through_usings(
            resolver,
            &other,
            other.wildcards().filter(|import| import.is_reexport),
            name,
            wanted,
        ));
    }
    found
}
