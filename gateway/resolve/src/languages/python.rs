//! Resolves Python names. `sys.path` is unknown, so the search roots are the directories that
//! `pyproject.toml` names and any directory that is not a package.

use std::sync::Arc;

use xerj_proto::path::{ancestors, file_name, folder_of, join_path};
use xerj_proto::uses::{FactKind, Import, Operator};

use super::{ArgumentTypes, LanguageRules, Profile, files_of};
use crate::definition::last_name;
use crate::manifests::python::PythonProjects;
use crate::reach::Form;
use crate::signature::{ListItem, Signature};
use crate::standard::StandardLibrary;
use crate::target::{Found, Receiver, Target, Targets, Wanted, definitions, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, Sources, SymbolDef};

const LANGUAGES: &[&str] = &["python"];

static STANDARD_LIBRARY: StandardLibrary =
    StandardLibrary::new("python", include_str!("../standard/python.stub"));

static PROFILE: Profile = Profile {
    name: "python",
    languages: LANGUAGES,
    is_statically_typed: false,
    has_type_hints: true,
    has_class_values: true,
    constructor_names: &["__init__", "__new__"],
    has_renaming_exports: true,
    standard_library: Some(&STANDARD_LIBRARY),
    builtin_synonyms: &[("string", "str")],
    operators: &[
        (Operator::Element, "__iter__.__next__"),
        (Operator::Element, "__aiter__.__anext__"),
        (Operator::Index, "__getitem__"),
        (Operator::Await, "__await__"),
        (Operator::Enter, "__enter__"),
        (Operator::Enter, "__aenter__"),
        // A function under `@contextmanager` is declared to return an iterator.
        (Operator::Enter, "__next__"),
    ],
    ..Profile::PLAIN
};

/// The built-in names that programs often define too, other than those in the stub.
const BUILT_INS: &str = "\
    all any compile dir eval exec filter format hash help id input len map print range repr round \
    sum tuple vars Exception ValueError RuntimeError TypeError KeyError OSError";

/// The standard modules whose names packages often give to modules of their own.
const STANDARD_MODULES: &str = "\
    abc asyncio collections email enum http io json logging os queue random re signal socket ssl \
    string time types typing warnings";

pub(super) struct Python;

impl LanguageRules for Python {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// Tries the file's top-level definitions, its wildcard imports and the built-ins.
    fn free_name(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let mut found = definitions(file.contained("", name));
        if found.is_empty() {
            found = resolver.in_wildcards(file, file.wildcards(), name, wanted);
        }
        if !found.is_empty()
            || file
                .wildcards()
                .any(|import| !resolver.module_of(file, import).iter().all(Target::is_located))
        {
            return found;
        }
        let is_built_in = BUILT_INS.split(' ').any(|built_in| built_in == name);
        resolver
            .standard_name(name)
            .unwrap_or_else(|| Vec::from_iter(is_built_in.then(|| Target::External(name.into()))))
    }

    fn module(&self, resolver: &Resolver<'_>, file: &Arc<SourceFile>, import: &Import) -> Targets {
        module(resolver.sources, file, file.name(import.module))
    }

    fn in_file(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        // In an `__init__.py`, `from . import name` leads back here and refers to the submodule.
        let found = resolver.in_module(file, "", name, wanted);
        let is_package = matches!(file_name(file.path()), "__init__.py" | "__init__.pyi");
        if found.is_empty() && is_package {
            submodule(resolver.sources, file.folder(), name)
        } else {
            found
        }
    }

    fn in_package(
        &self,
        resolver: &Resolver<'_>,
        folder: &str,
        name: &str,
        _wanted: Wanted,
    ) -> Targets {
        submodule(resolver.sources, folder, name)
    }

    fn is_standard_root(&self, root: &str) -> bool {
        matches!(
            root,
            "abc"
                | "logging"
                | "re"
                | "asyncio"
                | "collections"
                | "contextlib"
                | "copy"
                | "queue"
                | "typing"
                | "typing_extensions"
                | "weakref"
        )
    }

    fn missing_member(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Receiver,
        name: &str,
        _wanted: Wanted,
    ) -> Targets {
        // A mixin calls the methods of the classes that it will be combined with, and a proxy
        // stands in for another object.
        let is_mixin = receiver.of.def().is_some_and(|def| {
            !def.file.is_standard() && resolver.ancestry(&receiver.of).iter().skip(1).all(is_marker)
        });
        let is_wrapper = receiver.of.is_external()
            && ["Proxy", "Lazy"].iter().any(|word| receiver.of.name().contains(word));
        let is_untyped =
            matches!(receiver.of.name(), "Any" | "object") || receiver.of.name().ends_with("Mock");
        if is_mixin || is_wrapper || is_untyped {
            unknown()
        } else {
            vec![resolver.missing(&receiver.of, name)]
        }
    }

    /// By convention, a capitalised name is a class.
    fn external_result(
        &self,
        _resolver: &Resolver<'_>,
        callee: &Target,
        _arguments: ArgumentTypes<'_>,
    ) -> Type {
        match callee {
            Target::External(path)
                if last_name(path).starts_with(char::is_uppercase) && !path.ends_with("Proxy") =>
            {
                Type::from(Head::External(path.clone())).exact(true)
            }
            _ => Type::default(),
        }
    }

    fn may_dispatch(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Type,
        found: Option<&Found>,
        def: &SymbolDef,
    ) -> bool {
        let is_protocol = receiver.indexed_def().is_some_and(SymbolDef::is_interface);
        (is_protocol && resolver.has_methods_of(&resolver.owner_of(def), receiver))
            || resolver.may_be_overridden_by(receiver, found, def)
    }

    fn is_visible(&self, def: &SymbolDef, file: &SourceFile) -> bool {
        let is_mangled =
            def.is_member() && def.name().starts_with("__") && !def.name().ends_with("__");
        def.file.path() == file.path() || !(def.is_local() || is_mangled)
    }

    fn suits_form(&self, def: &SymbolDef, _file: &SourceFile, form: Form) -> bool {
        form != Form::Bare || !def.is_member()
    }

    /// The receiver may be the class, in which case the object is the first argument.
    fn accepts_arguments(
        &self,
        def: &SymbolDef,
        signature: Signature<'_>,
        arguments: &[ListItem<'_>],
        _form: Form,
    ) -> bool {
        signature.accepts(arguments)
            || (def.is_member()
                && !def.has(FactKind::Static)
                && signature.with_receiver(def).accepts(arguments))
    }

    fn imported_files(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
    ) -> Option<Vec<String>> {
        let named = self.imported(resolver, file, import, Wanted::Any);
        let is_submodule =
            named.iter().all(|target| matches!(target, Target::Module(_) | Target::Package(_)));
        files_of(&if is_submodule { named } else { resolver.module_of(file, import) })
    }
}

/// Returns whether a base class adds no methods.
fn is_marker(base: &Type) -> bool {
    base.indexed_def().is_some() || matches!(base.name(), "ABC" | "Generic" | "Protocol" | "object")
}

/// Resolves a dotted module name, absolute or relative, that `file` imports.
fn module(sources: &Sources<'_>, file: &SourceFile, dotted: &str) -> Targets {
    let absolute = dotted.trim_start_matches('.');
    let path = absolute.replace('.', "/");
    if let Some(levels) = (dotted.len() - absolute.len()).checked_sub(1) {
        let package = ancestors(file.folder()).nth(levels);
        return package.map(|package| submodule(sources, package, &path)).unwrap_or_default();
    }
    let listing = sources.listing(LANGUAGES);
    let is_package =
        |folder: &str| join_path(folder, "__init__.py").is_some_and(|file| listing.has_file(&file));
    let top_name = path.split('/').next().unwrap_or_default();
    let is_root = |root: &str| !is_package(root) && !submodule(sources, root, &path).is_empty();
    let has_regular_module = |root: &str| {
        submodule(sources, root, top_name).iter().any(|target| matches!(target, Target::Module(_)))
    };
    let spellings = [top_name.to_owned(), format!("{top_name}.py"), format!("{top_name}.pyi")];
    let mut locations = spellings.iter().flat_map(|name| listing.named(name)).peekable();
    let nearest =
        locations.peek().and_then(|_| ancestors(file.folder()).find(|root| is_root(root)));
    // The nearest root is tried before all others, since thousands may have such a module.
    if let Some(root) = nearest.filter(|root| has_regular_module(root)) {
        return submodule(sources, root, &path);
    }

    let mut roots: Vec<_> = locations.map(|location| folder_of(location)).collect();
    roots.sort_unstable();
    roots.dedup();
    // A script can import the files beside it, even inside a package.
    let is_standard = STANDARD_MODULES.split(' ').any(|standard| standard == top_name);
    let is_sibling = roots.contains(&file.folder()) && !is_standard;
    roots.retain(|root| is_root(root));
    // A directory without `__init__.py` counts only when no regular package has its name.
    if let Some(root) = nearest.filter(|_| !roots.iter().any(|root| has_regular_module(root))) {
        return submodule(sources, root, &path);
    }
    if let Some(inside) = inside_indexed_package(sources, &path) {
        return submodule(sources, "", inside);
    }
    let mut found: Targets =
        roots.iter().flat_map(|root| submodule(sources, root, &path)).collect();
    let projects = PythonProjects::of(sources);
    if let Some(root) = roots.iter().find(|root| projects.is_source_root(root)) {
        return submodule(sources, root, &path);
    }
    if !is_sibling && projects.depends_on(file.path(), top_name) {
        return vec![Target::External(dotted.into())];
    }
    let is_certain_root = |root: &str| {
        file_name(root) == "src"
            || join_path(root, top_name).is_some_and(|package| is_package(&package))
    };
    match roots[..] {
        [] if is_sibling => return unknown(),
        [] if is_standard => return vec![Target::External(dotted.into())],
        [] if listing.named(top_name).iter().all(|entry| is_package(folder_of(entry))) => {
            return vec![Target::External(dotted.into())];
        }
        [root] if is_certain_root(root) => {}
        _ => found.push(Target::Unknown),
    }
    found
}

/// Handles an indexed folder that is itself a package. If the module `path` starts with the last
/// components of the folder's own path, this returns the rest of `path`.
fn inside_indexed_package<'a>(sources: &Sources<'_>, path: &'a str) -> Option<&'a str> {
    let root = sources.root();
    let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
    let mut prefix_ends = ends
        .filter(|&end| root.strip_suffix(&path[..end]).is_some_and(|prefix| prefix.ends_with('/')));
    let inside = path[prefix_ends.next_back()?..].trim_start_matches('/');
    // A repository is often named after a package in one of its subdirectories, in which case the
    // folder itself is not that package.
    let is_package = sources.listing(LANGUAGES).has_file("__init__.py");
    let is_namespace = sources.listing(LANGUAGES).named(sources.root_name()).is_empty();
    (is_package || is_namespace).then_some(inside)
}

/// Returns the module or package at `path` under the directory `folder`.
fn submodule(sources: &Sources<'_>, folder: &str, path: &str) -> Targets {
    let Some(base) = join_path(folder, path) else { return Vec::new() };
    let in_package =
        ["__init__.py", "__init__.pyi"].iter().filter_map(|file| join_path(&base, file));
    let single_files = [format!("{base}.py"), format!("{base}.pyi")];
    let files = in_package.chain(single_files.into_iter().filter(|_| !path.is_empty()));
    let found: Targets =
        files.filter_map(|file| sources.file_at(LANGUAGES, &file)).map(Target::Module).collect();
    if found.is_empty() && sources.listing(LANGUAGES).has_folder(&base) {
        return vec![Target::Package(base.into())];
    }
    found
}
