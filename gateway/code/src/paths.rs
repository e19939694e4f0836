//! Paths relative to an indexed folder, whose own is the empty one.

/// Without its last `/`.
pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `relative` as seen from `folder`, unless it leads out of the indexed folder.
pub(crate) fn joined(folder: &str, relative: &str) -> Option<String> {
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

/// A folder and those around it, up to the indexed one.
pub(crate) fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |it| (!it.is_empty()).then(|| folder_of(it)))
}

/// How many components of `near` a path does not share.
pub(crate) fn distance(path: &str, near: &str) -> usize {
    let shared = path.split('/').zip(near.split('/')).take_while(|(a, b)| a == b).count();
    near.split('/').count() - shared
}
