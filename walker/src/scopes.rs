//! Describes the part of a folder that a pass covers.

use xerj_proto::path::{is_within, walk_order};

/// A set of scopes, where a scope is a file or a directory with everything below it. The paths are
/// in walk order and never nested. The empty path is the whole folder.
#[derive(Clone, Debug)]
pub(crate) struct Scopes(Vec<String>);

impl Scopes {
    pub(crate) fn whole() -> Self {
        Self(vec![String::new()])
    }

    pub(crate) fn new(mut paths: Vec<String>) -> Self {
        paths.sort_by(|left, right| walk_order(left, right));
        paths.dedup_by(|inner, outer| is_within(inner, outer));
        Self(paths)
    }

    pub(crate) fn paths(&self) -> &[String] {
        &self.0
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.contains("")
    }

    /// Returns whether `path` lies within a scope, or a scope lies within `path`.
    pub(crate) fn overlaps(&self, path: &str) -> bool {
        let next = self.0.partition_point(|scope| walk_order(scope, path).is_lt());
        self.contains(path) || self.0.get(next).is_some_and(|scope| is_within(scope, path))
    }

    /// Returns whether `path` lies within a scope.
    pub(crate) fn contains(&self, path: &str) -> bool {
        let after = self.0.partition_point(|scope| walk_order(scope, path).is_le());
        self.0[..after].last().is_some_and(|scope| is_within(path, scope))
    }
}
