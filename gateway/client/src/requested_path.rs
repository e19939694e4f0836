//! Finds where on this machine a path in a request leads, and recognises paths in worktrees that do
//! not exist.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use xerj_proto::fault::similar_names;

use crate::{Error, Result};

/// The directory of a checkout in which Claude Code creates worktrees.
const CLAUDE_WORKTREES: &str = ".claude/worktrees";
const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];
const MAX_LISTED_WORKTREES: usize = 5;

/// One reading of a path argument, which may end in a line number or a glob.
pub(crate) struct RequestedPath<'a> {
    /// The path, with the symbolic links in its existing part resolved.
    absolute: PathBuf,
    /// The longest start of the path that exists.
    existing: PathBuf,
    /// The directory that a relative path was resolved from.
    base: Option<&'a Path>,
}

impl<'a> RequestedPath<'a> {
    /// Returns the one reading of an absolute path, or a reading from each base for a relative one.
    pub(crate) fn readings(given: &str, bases: &[&'a Path]) -> Vec<Self> {
        let given = Path::new(given.trim());
        if given.is_absolute() {
            return Vec::from_iter(Self::resolve(given, None));
        }
        bases.iter().filter_map(|base| Self::resolve(&base.join(given), Some(base))).collect()
    }

    fn resolve(path: &Path, base: Option<&'a Path>) -> Option<Self> {
        let (existing, rest) = path
            .ancestors()
            .find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)))?;
        let is_plain = rest.components().all(|part| matches!(part, Component::Normal(_)));
        let absolute = existing.components().chain(rest.components()).collect();
        is_plain.then_some(Self { absolute, existing, base })
    }

    pub(crate) fn absolute(&self) -> &Path {
        &self.absolute
    }

    pub(crate) fn base(&self) -> Option<&'a Path> {
        self.base
    }

    /// Fails if the path is in a worktree that was removed or is misspelt. `listed` has the tops
    /// that Git lists now, and `seen` also has those that it listed earlier.
    pub(crate) fn check_worktree(
        &self,
        listed: &[PathBuf],
        seen: &BTreeSet<PathBuf>,
    ) -> Result<()> {
        let rest = self.absolute.strip_prefix(&self.existing).ok();
        let name = rest.and_then(|rest| rest.iter().next()?.to_str());
        let Some(name) = name.filter(|name| !name.contains(GLOB_CHARACTERS)) else { return Ok(()) };
        let parent = self.existing.as_path();
        let live: BTreeSet<&Path> =
            listed.iter().map(PathBuf::as_path).filter(|top| top.is_dir()).collect();
        let siblings = live.iter().filter(|top| top.parent() == Some(parent));
        let close = similar_names(name, siblings.filter_map(|top| top.file_name()?.to_str()));

        let missing = parent.join(name);
        let was_removed = seen.iter().any(|top| {
            self.absolute.starts_with(top) && top.starts_with(&missing) && !top.exists()
        });
        let is_claudes = |top: &&Path| {
            let folder = top.join(CLAUDE_WORKTREES);
            self.absolute.parent().is_some_and(|above| above.starts_with(&folder))
                && folder.starts_with(parent)
        };
        // Source files lie at the top of a checkout, and other machines' folders at the root.
        let may_be_misspelt = !close.is_empty()
            && !live.contains(parent)
            && parent.parent().is_some()
            && self.base != Some(parent);
        if !(was_removed || may_be_misspelt || live.iter().any(is_claudes)) {
            return Ok(());
        }
        let suggested: Vec<PathBuf> = if close.is_empty() {
            live.iter().take(MAX_LISTED_WORKTREES).map(PathBuf::from).collect()
        } else {
            close.iter().map(|name| parent.join(name)).collect()
        };
        let suggested = Vec::from_iter(suggested.iter().map(|top| top.display().to_string()));
        Err(Error::UnknownWorktree { path: self.absolute.clone(), close: suggested.join(", ") })
    }
}
