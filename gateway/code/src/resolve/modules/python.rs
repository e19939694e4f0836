//! Resolves Python modules. `sys.path` is unknown, so any directory that is not a package is
//! treated as a possible search root.

use std::sync::Arc;

use xerj_proto::path::file_name;

use super::top_level;
use crate::paths::{ancestors, folder_of, join_path};
use crate::resolve::family::LanguageFamily;
use crate::resolve::resolver::{Resolver, Target, Targets, definitions, unknown};
use crate::resolve::source::SourceFile;
use crate::resolve::source_cache::SourceCache;

/// Built-in names that programs often define too.
const BUILT_INS: &[&str] = &[
    "all", "any", "compile", "dict", "dir", "eval", "exec", "filter", "format", "hash", "help",
    "id", "input", "int", "iter", "len", "list", "map", "max", "min", "next", "open", "print",
    "range", "repr", "round", "set", "sorted", "str", "sum", "tuple", "type", "vars", "zip",
];

pub(crate) fn is_package_file(path: &str) -> bool {
    matches!(file_name(path), "__init__.py" | "__init__.pyi")
}

/// Resolves an unbound name among the file's top-level definitions, its wildcard imports and the
/// built-ins.
pub(crate) fn unbound_name(
    resolver: &Resolver<'_>,
    source: &Arc<SourceFile>,
    name: &str,
) -> Targets {
    let mut found = definitions(top_level(source, "", name));
    if found.is_empty() {
        found = resolver.in_wildcards(source, source.wildcards(), name);
    }
    let is_built_in = BUILT_INS.contains(&name) && source.wildcards().next().is_none();
    if found.is_empty() && is_built_in { vec![Target::External] } else { found }
}

/// Resolves a dotted module name, absolute or relative, that `source` imports.
pub(crate) fn module(cache: &SourceCache<'_>, source: &SourceFile, dotted: &str) -> Targets {
    let absolute = dotted.trim_start_matches('.');
    let path = absolute.replace('.', "/");
    if let Some(levels) = (dotted.len() - absolute.len()).checked_sub(1) {
        let package = ancestors(source.folder()).nth(levels);
        return package.map(|package| submodule(cache, package, &path)).unwrap_or_default();
    }
    let listing = cache.listing(LanguageFamily::Python);
    let is_package =
        |folder: &str| join_path(folder, "__init__.py").is_some_and(|file| listing.has_file(&file));
    let top_name = path.split('/').next().unwrap_or_default();
    let is_root = |root: &str| !is_package(root) && !submodule(cache, root, &path).is_empty();
    let has_regular_module = |root: &str| {
        submodule(cache, root, top_name).iter().any(|target| matches!(target, Target::Module(_)))
    };
    let spellings = [top_name.to_owned(), format!("{top_name}.py"), format!("{top_name}.pyi")];
    let mut locations = spellings.iter().flat_map(|name| listing.named(name)).peekable();
    let nearest =
        locations.peek().and_then(|_| ancestors(source.folder()).find(|root| is_root(root)));
    // The nearest root is tried before all others, since thousands may have such a module.
    if let Some(root) = nearest.filter(|root| has_regular_module(root)) {
        return submodule(cache, root, &path);
    }

    let mut roots: Vec<_> = locations.map(|location| folder_of(location)).collect();
    roots.sort_unstable();
    roots.dedup();
    // A script can import the files beside it, even inside a package.
    let is_sibling = roots.contains(&source.folder());
    roots.retain(|root| is_root(root));
    // A directory without `__init__.py` counts only when no regular package has its name.
    if let Some(root) = nearest.filter(|_| !roots.iter().any(|root| has_regular_module(root))) {
        return submodule(cache, root, &path);
    }
    if let Some(inside) = inside_indexed_package(cache, &path) {
        return submodule(cache, "", inside);
    }
    let mut found: Targets = roots.iter().flat_map(|root| submodule(cache, root, &path)).collect();
    let is_certain_root = |root: &str| {
        file_name(root) == "src"
            || join_path(root, top_name).is_some_and(|package| is_package(&package))
    };
    match roots[..] {
        [] if is_sibling => return unknown(),
        [] if listing.named(top_name).iter().all(|entry| is_package(folder_of(entry))) => {
            return vec![Target::External];
        }
        [root] if is_certain_root(root) => {}
        _ => found.push(Target::Unknown),
    }
    found
}

/// Handles an indexed folder that is itself a package. If the module `path` starts with the last
/// components of the folder's own path, this returns the rest of `path`.
fn inside_indexed_package<'a>(cache: &SourceCache<'_>, path: &'a str) -> Option<&'a str> {
    let root = cache.corpus.folder.root.trim_end_matches('/');
    let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
    let mut prefix_ends = ends
        .filter(|&end| root.strip_suffix(&path[..end]).is_some_and(|prefix| prefix.ends_with('/')));
    let inside = path[prefix_ends.next_back()?..].trim_start_matches('/');
    // A repository is often named after a package in one of its subdirectories, in which case the
    // folder itself is not that package.
    let is_package = cache.listing(LanguageFamily::Python).has_file("__init__.py");
    let is_namespace = cache.listing(LanguageFamily::Python).named(cache.root_name()).is_empty();
    (is_package || is_namespace).then_some(inside)
}

/// Returns the module or package at `path` under the directory `folder`.
pub(crate) fn submodule(cache: &SourceCache<'_>, folder: &str, path: &str) -> Targets {
    let Some(base) = join_path(folder, path) else { return Vec::new() };
    let in_package =
        ["__init__.py", "__init__.pyi"].iter().filter_map(|file| join_path(&base, file));
    let single_files = [format!("{base}.py"), format!("{base}.pyi")];
    let files = in_package.chain(single_files.into_iter().filter(|_| !path.is_empty()));
    let found: Targets = files
        .filter_map(|file| cache.at(LanguageFamily::Python, &file))
        .map(Target::Module)
        .collect();
    if found.is_empty() && cache.listing(LanguageFamily::Python).has_folder(&base) {
        return vec![Target::Folder(LanguageFamily::Python, base)];
    }
    found
}
