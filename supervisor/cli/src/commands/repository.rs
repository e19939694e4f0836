//! Finds the enclosing repository, which is the default folder of a command.

use std::env;
use std::path::{Path, PathBuf};

/// The entries that mark the top of a repository. In a worktree or a submodule, `.git` is a file.
const REPOSITORY_MARKERS: [&str; 3] = [".git", ".hg", ".jj"];

pub(crate) fn home() -> Option<PathBuf> {
    env::home_dir()?.canonicalize().ok()
}

/// Returns whether `folder` is the root directory, a home directory or an ancestor of the user's
/// home.
pub(crate) fn is_home_or_above(folder: &Path, home: Option<&Path>) -> bool {
    let holds_homes = |parent: &Path| parent == Path::new("/home") || parent == Path::new("/Users");
    folder.parent().is_none_or(holds_homes)
        || folder == Path::new("/root")
        || home.is_some_and(|home| home.starts_with(folder))
}

/// Returns the innermost repository that contains `start`. A repository in a home directory does
/// not count, because people keep dotfiles there and do not want all their files indexed.
pub(crate) fn enclosing_repository<'a>(start: &'a Path, home: Option<&Path>) -> Option<&'a Path> {
    start
        .ancestors()
        .take_while(|folder| !is_home_or_above(folder, home))
        .find(|folder| REPOSITORY_MARKERS.iter().any(|marker| folder.join(marker).exists()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_repository_counts_but_never_a_home() {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path();
        for folder in [".git", "notes", "shop/.git", "shop/src/deep"] {
            std::fs::create_dir_all(home.join(folder)).unwrap();
        }
        let found =
            |start: &str| enclosing_repository(&home.join(start), Some(home)).map(Path::to_owned);
        assert_eq!(found("shop/src/deep"), Some(home.join("shop")));
        assert_eq!(found("notes"), None);
        assert_eq!(enclosing_repository(Path::new("/"), None), None);
    }
}
