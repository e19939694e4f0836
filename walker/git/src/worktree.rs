//! Locates a checkout and its Git directories.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gix::discover::path::{from_gitdir_file, from_plain_file};

/// The entry that marks the top of a checkout. In a linked worktree or a submodule it is a file
/// that points to the Git directory.
pub const DOT_GIT: &str = ".git";

/// One checkout of a repository: the main one, a linked worktree or a submodule.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Worktree {
    top: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
}

impl Worktree {
    /// Returns the checkout whose top directory is `top`, if that directory has a `.git` entry.
    pub fn at(top: &Path) -> Option<Self> {
        let dot_git = top.join(DOT_GIT);
        let git_dir = if dot_git.metadata().ok()?.is_file() {
            from_gitdir_file(&dot_git).unwrap_or(dot_git)
        } else {
            dot_git
        };
        let git_dir = git_dir.canonicalize().unwrap_or(git_dir);
        let common_dir = match from_plain_file(&git_dir.join("commondir")) {
            Some(Ok(pointer)) => git_dir.join(pointer),
            _ => git_dir.clone(),
        };
        let common_dir = common_dir.canonicalize().unwrap_or(common_dir);
        Some(Self { top: top.to_owned(), git_dir, common_dir })
    }

    /// Returns the innermost checkout that contains `path`.
    pub fn containing(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// If `location` is inside another worktree of `folder`'s repository, returns the directory of
    /// that worktree that corresponds to `folder`. Both paths must be canonical.
    pub fn counterpart(folder: &Path, location: &Path) -> Option<PathBuf> {
        let own = Self::containing(folder)?;
        // `location` may be in a submodule of the other worktree, so outer checkouts are searched
        // too.
        let mut checkouts = location.ancestors().filter_map(Self::at);
        let other = checkouts.find(|checkout| checkout.shares_repository_with(&own))?;
        let inside = folder.strip_prefix(&own.top).ok()?;
        (other.top != own.top).then(|| other.top.components().chain(inside.components()).collect())
    }

    /// Returns the top directory of every worktree that the repository lists, including any whose
    /// files have been deleted.
    pub fn all_tops(&self) -> Vec<PathBuf> {
        let records = self.common_dir.join("worktrees").read_dir().into_iter().flatten().flatten();
        let linked = records.filter_map(|record| {
            let dot_git = record.path().join(from_plain_file(&record.path().join("gitdir"))?.ok()?);
            let top = dot_git.parent()?;
            Some(top.canonicalize().unwrap_or_else(|_| top.to_owned()))
        });
        // A bare repository has no main worktree, and that of a submodule is not recorded here.
        let main = self.common_dir.parent().filter(|_| self.common_dir.ends_with(DOT_GIT));
        let known = main.into_iter().chain([self.top.as_path()]).map(Path::to_owned);
        Vec::from_iter(known.chain(linked).collect::<BTreeSet<_>>())
    }

    /// Returns the top directory of the checked-out files.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Returns whether `self` and `other` are checkouts of the same repository.
    pub fn shares_repository_with(&self, other: &Self) -> bool {
        self.common_dir == other.common_dir
    }

    /// Returns the path of Git's index file. A bare or new repository does not have this file.
    pub fn index_file(&self) -> PathBuf {
        self.git_dir.join("index")
    }

    /// Returns the path of the repository's `info/exclude` file, which all its worktrees share.
    pub fn info_exclude_file(&self) -> PathBuf {
        self.common_dir.join("info/exclude")
    }

    /// Returns the path of the repository's configuration file, which all its worktrees share.
    pub fn config_file(&self) -> PathBuf {
        self.common_dir.join("config")
    }

    /// Returns the Git directory that all worktrees of the repository share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// Returns the Git directory that belongs to this checkout alone.
    pub(crate) fn git_dir(&self) -> &Path {
        &self.git_dir
    }
}
