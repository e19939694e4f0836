//! Reads the list of tracked paths from Git's index.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gix::utils::str::precompose_path;

use crate::{GitConfig, Worktree};

/// The paths that one checkout tracks, relative to its top directory. A submodule counts as one
/// file.
#[derive(Default)]
pub struct TrackedFiles {
    /// The paths are sorted by [`Self::compare`].
    paths: Vec<Box<[u8]>>,
    ignores_case: bool,
    precomposes_unicode: bool,
}

impl TrackedFiles {
    /// Reads the checkout's index. A repository without one tracks nothing.
    pub fn read(worktree: &Worktree, config: &GitConfig) -> io::Result<Self> {
        Ok(Self::of(&read_index(worktree, config)?, config))
    }

    pub(crate) fn of(index: &gix::index::State, config: &GitConfig) -> Self {
        let paths = index.entries().iter().map(|entry| entry.path(index).to_vec().into());
        Self::new(paths.collect(), config.ignores_case, config.precomposes_unicode)
    }

    fn new(mut paths: Vec<Box<[u8]>>, ignores_case: bool, precomposes_unicode: bool) -> Self {
        let empty = Self { paths: Vec::new(), ignores_case, precomposes_unicode };
        paths.sort_by(|left, right| empty.compare(left, right));
        // A file with a merge conflict has one entry for each side.
        paths.dedup();
        Self { paths, ..empty }
    }

    /// Returns whether `path` itself is tracked.
    pub fn contains(&self, path: &Path) -> bool {
        self.contains_bytes(self.normalize(path).as_os_str().as_bytes())
    }

    /// Returns whether `path` is tracked, or is a directory with a tracked file at any depth.
    pub fn contains_subtree(&self, path: &Path) -> bool {
        let prefix = [self.normalize(path).as_os_str().as_bytes(), b"/"].concat();
        let first = self.paths.partition_point(|tracked| self.compare(tracked, &prefix).is_lt());
        let start = self.paths.get(first).and_then(|tracked| tracked.get(..prefix.len()));
        start.is_some_and(|start| self.compare(start, &prefix).is_eq()) || self.contains(path)
    }

    /// Returns the paths that only one of `self` and `other` tracks. A directory that has gained
    /// its first tracked file or lost its last one is returned in place of its files.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a Path> {
        let mut differences: Vec<&Path> = self.missing_from(other).collect();
        differences.extend(other.missing_from(self));
        differences.dedup();
        differences
    }

    fn missing_from<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Path> {
        let missing = self.paths.iter().filter(|path| !other.contains_bytes(path));
        missing.map(|bytes| {
            let path = Path::new(OsStr::from_bytes(bytes));
            let is_new_directory = |directory: &&Path| {
                !directory.as_os_str().is_empty() && !other.contains_subtree(directory)
            };
            path.ancestors().skip(1).take_while(is_new_directory).last().unwrap_or(path)
        })
    }

    fn contains_bytes(&self, path: &[u8]) -> bool {
        self.paths.binary_search_by(|tracked| self.compare(tracked, path)).is_ok()
    }

    /// Converts `path` to the Unicode form that Git's index uses.
    fn normalize<'a>(&self, path: &'a Path) -> Cow<'a, Path> {
        if self.precomposes_unicode { precompose_path(path.into()) } else { path.into() }
    }

    /// Compares two paths as Git does, which folds the case of ASCII letters only.
    fn compare(&self, left: &[u8], right: &[u8]) -> Ordering {
        if self.ignores_case {
            left.iter().map(u8::to_ascii_lowercase).cmp(right.iter().map(u8::to_ascii_lowercase))
        } else {
            left.cmp(right)
        }
    }
}

/// Reads a checkout's index, which is empty if it has no such file.
pub(crate) fn read_index(worktree: &Worktree, config: &GitConfig) -> io::Result<gix::index::State> {
    let index_file = worktree.index_file();
    // Only a regular file is read, because opening a named pipe would block forever.
    if !index_file.is_file() {
        return Ok(gix::index::State::new(config.object_hash));
    }
    // Git does not verify the checksum on an ordinary read either.
    let skips_checksum = true;
    let options = gix::index::decode::Options::default();
    let index = gix::index::File::at(index_file, config.object_hash, skips_checksum, options);
    index.map(Into::into).map_err(|error| io::Error::other(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tracking(paths: &[&str], ignores_case: bool) -> TrackedFiles {
        let paths = paths.iter().map(|path| path.as_bytes().into()).collect();
        TrackedFiles::new(paths, ignores_case, true)
    }

    #[test]
    fn a_directory_is_not_confused_with_names_that_share_its_prefix() {
        let tracked = tracking(&["lib-old/a", "lib.rs", "lib/deep/b", "libs/c"], false);
        for present in ["lib", "lib/deep", "lib/deep/b", "lib.rs"] {
            assert!(tracked.contains_subtree(Path::new(present)), "{present}");
        }
        for other in ["li", "lib/dee", "Lib", "lib/deep/b/c"] {
            assert!(!tracked.contains_subtree(Path::new(other)), "{other}");
        }
        assert!(!tracked.contains(Path::new("lib")));
    }

    #[test]
    fn case_and_unicode_form_follow_the_configuration() {
        let tracked = tracking(&["Docs/caf\u{e9}.md", "a"], true);
        assert!(tracked.contains(Path::new("docs/Cafe\u{301}.md")));
        assert!(tracked.contains_subtree(Path::new("DOCS")));
    }

    #[test]
    fn a_newly_tracked_directory_is_reported_in_place_of_its_files() {
        let before = tracking(&["src/a", "src/b"], false);
        let after = tracking(&[".github/ci/one", ".github/ci/two", "src/a"], false);
        assert_eq!(before.differences(&after), ["src/b", ".github"].map(Path::new));
    }
}
