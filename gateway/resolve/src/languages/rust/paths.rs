//! Finds the modules and the crates that Rust paths name.

use std::sync::Arc;

use xerj_proto::path::{ancestors, file_name, folder_of, join_path};

use super::LANGUAGES;
use crate::manifests::cargo::Crates;
use crate::target::{Target, Targets, Wanted, or_unknown};
use crate::{Resolver, SourceFile, Sources, SymbolDef};

const CRATE_ROOTS: [&str; 2] = ["lib.rs", "main.rs"];
/// The directories in which each file is the root of its own crate.
const CRATE_ROOT_FOLDERS: [&str; 4] = ["benches", "bin", "examples", "tests"];

/// Resolves a path to a module or a type, such as `a::b::c`, that is written on `line`.
pub(super) fn resolve(
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    path: &str,
    line: u32,
) -> Targets {
    let mut names = path.split("::").map(str::trim);
    let head = names.next().unwrap_or_default();
    let container = file.module_at(line);
    let mut targets = keyword_module(resolver.sources, &module_in(file, &container), head);
    if targets.is_empty() {
        targets = resolver.in_module(file, &container, head, Wanted::Type);
    }
    if targets.is_empty() {
        targets = outer_name(resolver, file, head);
    }
    names.fold(or_unknown(targets), |owners, name| {
        resolver.member_of_each(&owners, name, Wanted::Type)
    })
}

/// Resolves the keywords `self`, `super` and `crate` in a module. The result is empty for any other
/// word.
pub(super) fn keyword_module(sources: &Sources<'_>, module: &Target, keyword: &str) -> Targets {
    let file = match module {
        Target::Module(file) => file,
        Target::Definition(found) => &found.def.file,
        _ => return Vec::new(),
    };
    let found = match (keyword, module.def()) {
        ("self", _) => Some(module.clone()),
        ("super", Some(inline)) => Some(module_in(file, &inline.symbol().container)),
        ("super", None) => parent_file(sources, file).map(Target::Module),
        ("crate", _) => crate_root(sources, file).map(Target::Module),
        _ => return Vec::new(),
    };
    or_unknown(Vec::from_iter(found))
}

/// Returns the inline module with the dotted name `container`, or else the file's own module.
fn module_in(file: &Arc<SourceFile>, container: &str) -> Target {
    let mut modules = file.named(container.rsplit('.').next().unwrap_or_default());
    let module =
        modules.find(|def| def.kind() == "module" && def.symbol().qualified_name() == container);
    module.map_or_else(
        || Target::Module(Arc::clone(file)),
        |module| Target::Definition(module.into()),
    )
}

pub(super) fn is_crate_root(path: &str) -> bool {
    CRATE_ROOTS.contains(&file_name(path))
        || (CRATE_ROOT_FOLDERS.contains(&file_name(folder_of(path))) && !path.contains("src/"))
        || folder_of(path).ends_with("src/bin")
}

fn is_root(sources: &Sources<'_>, path: &str) -> bool {
    let crates = Crates::of(sources);
    // A file in `tests` is a module if a root that the manifest names declares it.
    let declares = |root: &str| {
        let stem = file_name(path).trim_end_matches(".rs");
        sources
            .file_at(LANGUAGES, root)
            .is_some_and(|root| root.contained("", stem).any(|def| def.kind() == "module"))
    };
    crates.is_target(path)
        || (is_crate_root(path) && !crates.targets_in(folder_of(path)).any(declares))
}

fn crate_root(sources: &Sources<'_>, file: &Arc<SourceFile>) -> Option<Arc<SourceFile>> {
    if is_root(sources, file.path()) {
        return Some(Arc::clone(file));
    }
    let (folder, roots) = ancestors(file.folder()).find_map(|folder| {
        Some((folder, roots_in(sources, folder))).filter(|(_, roots)| !roots.is_empty())
    })?;
    // If a library and a program share a directory, the file belongs to the one that declares it.
    let top_module =
        file.path()[folder.len()..].trim_start_matches('/').split(['/', '.']).next()?;
    let declaring = roots.iter().find(|root| root.contained("", top_module).next().is_some());
    declaring.or(roots.first()).cloned()
}

/// Returns the roots of the crates that are directly in a directory.
fn roots_in(sources: &Sources<'_>, folder: &str) -> Vec<Arc<SourceFile>> {
    let crates = Crates::of(sources);
    let conventional = CRATE_ROOTS.iter().filter_map(|name| join_path(folder, name));
    let paths = conventional.chain(crates.targets_in(folder).map(str::to_owned));
    paths.filter_map(|path| sources.file_at(LANGUAGES, &path)).collect()
}

/// Returns the file of the module that contains a file's module.
fn parent_file(sources: &Sources<'_>, file: &Arc<SourceFile>) -> Option<Arc<SourceFile>> {
    let folder =
        if file_name(file.path()) == "mod.rs" { folder_of(file.folder()) } else { file.folder() };
    let mut paths = [format!("{folder}.rs")].into_iter().chain(join_path(folder, "mod.rs"));
    paths
        .find_map(|path| sources.file_at(LANGUAGES, &path))
        .or_else(|| crate_root(sources, file).filter(|root| root.folder() == folder))
}

/// Returns the file that a `mod name;` declaration refers to.
pub(super) fn file_of_module(sources: &Sources<'_>, module: &SymbolDef) -> Option<Arc<SourceFile>> {
    let file = &module.file;
    let symbol = module.symbol();
    if symbol.kind != "module" || symbol.line != symbol.end_line {
        return None;
    }
    let owns_folder = file_name(file.path()) == "mod.rs" || is_root(sources, file.path());
    let folder = if owns_folder { file.folder() } else { file.path().strip_suffix(".rs")? };
    let path = symbol.qualified_name().replace('.', "/");
    [format!("{path}.rs"), format!("{path}/mod.rs")]
        .iter()
        .find_map(|name| sources.file_at(LANGUAGES, &join_path(folder, name)?))
}

/// Resolves the first name of a path that its module does not have. It is a crate, or else comes
/// from a glob import of one.
pub(super) fn outer_name(resolver: &Resolver<'_>, file: &SourceFile, name: &str) -> Targets {
    let sources = resolver.sources;
    let crates = Crates::of(sources);
    let mut libraries: Vec<_> =
        crates.library_named(name, file.path()).map(str::to_owned).into_iter().collect();
    if !crates.covers(file.path()) {
        // Without a manifest, a crate is taken to have the name of its directory.
        let is_named = |path: &&String| {
            let absolute_path = format!("{}/{path}", sources.root());
            absolute_path
                .strip_suffix("/src/lib.rs")
                .is_some_and(|package| file_name(package).replace('-', "_") == name)
        };
        libraries
            .extend(sources.listing(LANGUAGES).named("lib.rs").iter().filter(is_named).cloned());
    }
    let found: Targets = libraries
        .iter()
        .filter_map(|path| sources.file_at(LANGUAGES, path))
        .map(Target::Module)
        .collect();
    let is_dependency = resolver.is_standard_path(name) || crates.depends_on(file.path(), name);
    let may_be_indexed = || {
        resolver
            .all_definitions(name)
            .iter()
            .any(|def| Wanted::Type.prefers(def) && !def.is_member())
    };
    if found.is_empty() && (is_dependency || !may_be_indexed()) {
        vec![Target::External(name.into())]
    } else {
        found
    }
}
