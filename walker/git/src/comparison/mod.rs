//! Finds the files in which a working tree differs from a commit.
//!
//! Files are compared as they are stored, without Git's filters, because a filter is a program that
//! the repository names. A file that only a filter changes may therefore be listed.

mod base;
mod checkout;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use self::checkout::Checkout;
use crate::{CommitId, Worktree};

/// The differences between a working tree, including its submodules, and a base commit.
pub struct Comparison {
    base: Option<CommitId>,
    /// The outermost checkout, followed by its submodules. Each comes after the one that holds it.
    checkouts: Vec<Checkout>,
    files: Vec<ChangedFile>,
    no_longer_tracked: HashSet<PathBuf>,
}

/// A regular file that Git tracks, or tracked in the base, and that differs from the base.
#[derive(Clone, Debug)]
pub struct ChangedFile {
    /// The absolute path.
    pub path: PathBuf,
    /// The file's version in the base, unless the file is new.
    pub base_version: Option<BaseVersion>,
    /// Whether the file is in the working tree.
    pub exists: bool,
}

/// Identifies the content that a file has in the base.
#[derive(Clone, Copy, Debug)]
pub struct BaseVersion {
    checkout: usize,
    blob: gix::ObjectId,
}

/// The reason why a working tree cannot be compared with a base.
#[derive(Debug)]
pub enum ComparisonError {
    /// The base names no commit.
    UnknownRevision {
        /// The short names of the repository's branches and tags.
        references: Vec<String>,
    },
    /// The base and `HEAD` have no common ancestor in the repository.
    NoMergeBase {
        /// Whether the repository is a shallow clone, which may just lack that ancestor.
        is_shallow: bool,
    },
    /// The repository cannot be read.
    Unreadable(io::Error),
}

impl From<io::Error> for ComparisonError {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

impl Comparison {
    /// Compares the files under the absolute path `within` with the merge base of `HEAD` and the
    /// revision `base`. Without a revision, they are compared with `HEAD` itself.
    pub fn new(
        worktree: &Worktree,
        base: Option<&str>,
        within: &Path,
    ) -> Result<Self, ComparisonError> {
        let outermost = Checkout::open(worktree)?;
        let base = base::resolve(&outermost.repository, base)?;
        let mut comparison = Self {
            base,
            checkouts: Vec::new(),
            files: Vec::new(),
            no_longer_tracked: HashSet::new(),
        };
        let mut remaining = vec![(outermost, base)];
        while let Some((checkout, commit)) = remaining.pop() {
            let differences = checkout.compare(commit, within, comparison.checkouts.len())?;
            comparison.files.extend(differences.files);
            comparison.no_longer_tracked.extend(differences.no_longer_tracked);
            comparison.checkouts.push(checkout);
            for (top, recorded) in differences.submodules {
                // A submodule that is not checked out has no files, and a link could lead anywhere.
                let is_directory = top.canonicalize().is_ok_and(|real| real == top);
                let Some(worktree) = Worktree::at(&top).filter(|_| is_directory) else { continue };
                let submodule = Checkout::open(&worktree)?;
                let recorded = recorded.filter(|commit| submodule.repository.has_object(commit));
                let commit = recorded.or_else(|| base::head(&submodule.repository));
                remaining.push((submodule, commit));
            }
        }
        Ok(comparison)
    }

    /// Returns the commit that the files were compared with, or `None` on a branch that has no
    /// commit yet.
    pub fn base(&self) -> Option<CommitId> {
        self.base
    }

    /// Returns the files that differ. Untracked files are among them only if the base has them.
    pub fn files(&self) -> &[ChangedFile] {
        &self.files
    }

    /// Returns whether the file at an absolute path is in one of the compared checkouts, but is
    /// neither tracked by it nor in the base.
    pub fn is_new(&self, path: &Path) -> bool {
        let mut checkouts = self.checkouts.iter().rev();
        let is_untracked = checkouts.find_map(|checkout| checkout.is_untracked(path));
        is_untracked.unwrap_or(false) && !self.no_longer_tracked.contains(path)
    }

    /// Reads the content that a file has in the base. Returns `None` if it is longer than
    /// `max_bytes`, or is missing from a partial clone.
    pub fn read(&self, version: BaseVersion, max_bytes: u64) -> Option<Vec<u8>> {
        let repository = &self.checkouts.get(version.checkout)?.repository;
        let size = repository.find_header(version.blob).ok()?.size();
        let blob = (size <= max_bytes).then(|| repository.find_blob(version.blob).ok());
        blob.flatten().map(|mut blob| blob.take_data())
    }
}
