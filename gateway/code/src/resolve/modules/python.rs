//! Python's modules. Any folder that is no package may be on the search path.

use std::sync::Arc;

use xerj_proto::path::file_name;

use super::top_level;
use crate::paths::{ancestors, folder_of, joined};
use crate::resolve::library::Library;
use crate::resolve::resolver::{Resolver, Target, Targets, definitions, unknown};
use crate::resolve::source::{Family, Source};

/// Built-in names that programs often define again.
const BUILT_INS: &[&str] = &[
    "all", "any", "compile", "dict", "dir", "eval", "exec", "filter", "format", "hash", "help",
    "id", "input", "int", "iter", "len", "list", "map", "max", "min", "next", "open", "print",
    "range", "repr", "round", "set", "sorted", "str", "sum", "tuple", "type", "vars", "zip",
];

pub(crate) fn is_package_file(path: &str) -> bool {
    matches!(file_name(path), "__init__.py" | "__init__.pyi")
}

pub(crate) fn free(resolver: &Resolver<'_>, source: &Arc<Source>, name: &str) -> Targets {
    let mut found = definitions(top_level(source, "", name));
    if found.is_empty() {
        found = resolver.in_wildcards(source, source.wildcards(), name);
    }
    let is_built_in = BUILT_INS.contains(&name) && source.wildcards().next().is_none();
    if found.is_empty() && is_built_in { vec![Target::Outside] } else { found }
}

pub(crate) fn module(library: &Library<'_>, source: &Source, dotted: &str) -> Targets {
    let absolute = dotted.trim_start_matches('.');
    let path = absolute.replace('.', "/");
    if let Some(levels) = (dotted.len() - absolute.len()).checked_sub(1) {
        let package = ancestors(source.folder()).nth(levels);
        return package.map(|package| submodule(library, package, &path)).unwrap_or_default();
    }
    let listing = library.listing(Family::Python);
    let is_package =
        |folder: &str| joined(folder, "__init__.py").is_some_and(|file| listing.has_file(&file));
    let first = path.split('/').next().unwrap_or_default();
    let is_root = |root: &str| !is_package(root) && !submodule(library, root, &path).is_empty();
    let is_real = |root: &str| {
        submodule(library, root, first).iter().any(|it| matches!(it, Target::Module(_)))
    };
    let spellings = [first.to_owned(), format!("{first}.py"), format!("{first}.pyi")];
    let mut places = spellings.iter().flat_map(|name| listing.named(name)).peekable();
    let nearest = places.peek().and_then(|_| ancestors(source.folder()).find(|root| is_root(root)));
    // This comes before the search through all places, since thousands may have such a module.
    if let Some(root) = nearest.filter(|root| is_real(root)) {
        return submodule(library, root, &path);
    }

    let mut roots: Vec<_> = places.map(|place| folder_of(place)).collect();
    roots.sort_unstable();
    roots.dedup();
    // A script finds the files beside it, even in a package.
    let is_sibling = roots.contains(&source.folder());
    roots.retain(|root| is_root(root));
    // A plain folder counts only when no package has its name.
    if let Some(root) = nearest.filter(|_| !roots.iter().any(|root| is_real(root))) {
        return submodule(library, root, &path);
    }
    if let Some(inside) = inside_indexed_package(library, &path) {
        return submodule(library, "", inside);
    }
    let mut found: Targets = roots.iter().flat_map(|it| submodule(library, it, &path)).collect();
    let is_sure = |root: &str| {
        file_name(root) == "src" || joined(root, first).is_some_and(|it| is_package(&it))
    };
    match roots[..] {
        [] if is_sibling => return unknown(),
        [] if listing.named(first).iter().all(|it| is_package(folder_of(it))) => {
            return vec![Target::Outside];
        }
        [root] if is_sure(root) => {}
        _ => found.push(Target::Unknown),
    }
    found
}

/// The rest of `path`, if it starts with the names that the indexed folder's own path ends with.
fn inside_indexed_package<'a>(library: &Library<'_>, path: &'a str) -> Option<&'a str> {
    let root = library.corpus.folder.root.trim_end_matches('/');
    let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    let mut outer =
        ends.filter(|&at| root.strip_suffix(&path[..at]).is_some_and(|it| it.ends_with('/')));
    let inside = path[outer.next_back()?..].trim_start_matches('/');
    // A repository is often named after the package that lies deeper inside it.
    let is_package = library.listing(Family::Python).has_file("__init__.py");
    let is_namespace = library.listing(Family::Python).named(library.root_name()).is_empty();
    (is_package || is_namespace).then_some(inside)
}

/// The module or package at `path` in `folder`.
pub(crate) fn submodule(library: &Library<'_>, folder: &str, path: &str) -> Targets {
    let Some(base) = joined(folder, path) else { return Vec::new() };
    let in_package = ["__init__.py", "__init__.pyi"].iter().filter_map(|it| joined(&base, it));
    let alone = [format!("{base}.py"), format!("{base}.pyi")];
    let files = in_package.chain(alone.into_iter().filter(|_| !path.is_empty()));
    let found: Targets =
        files.filter_map(|file| library.at(Family::Python, &file)).map(Target::Module).collect();
    if found.is_empty() && library.listing(Family::Python).has_folder(&base) {
        return vec![Target::Folder(Family::Python, base)];
    }
    found
}
