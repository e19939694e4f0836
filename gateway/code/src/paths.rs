//! Manipulates paths that are relative to an indexed folder, whose root is the empty path.

/// Returns the directory that contains `path`, without a trailing `/`.
pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Resolves `relative` against the directory `folder`. Returns `None` if the result would be
/// outside the indexed folder.
pub(crate) fn join_path(folder: &str, relative: &str) -> Option<String> {
    let mut components = Vec::new();
    for component in folder.split('/').chain(relative.split('/')) {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()?),
            name => components.push(name),
        }
    }
    Some(components.join("/"))
}

/// Returns `folder` and each directory above it, ending with the root of the indexed folder.
pub(crate) fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |current| (!current.is_empty()).then(|| folder_of(current)))
}

/// Returns the number of components of `near` that follow its common prefix with `path`.
pub(crate) fn distance(path: &str, near: &str) -> usize {
    let shared = path.split('/').zip(near.split('/')).take_while(|(a, b)| a == b).count();
    near.split('/').count() - shared
}
