//! Reads the commits of a repository, and the paths that each one changed.

use std::io;

pub use gix::ObjectId as CommitId;
use gix::diff::tree::recorder::Change;
use gix::objs::TreeRefIter;

use crate::Worktree;

/// The size of the cache of decoded objects. Neighbouring commits share most of their trees.
const OBJECT_CACHE_BYTES: usize = 8 << 20;

/// The commits of one checkout's repository.
pub struct History {
    repository: gix::Repository,
}

/// One commit, without its content.
pub struct Commit {
    /// The parents. In a shallow clone, they may be missing from the repository.
    pub parents: Vec<CommitId>,
    /// The time of the commit, in seconds since 1970.
    pub time: i64,
    /// The whole message, whose first line is the subject.
    pub message: String,
}

impl History {
    /// Opens the repository of a checkout. No configuration outside the repository is read.
    pub fn open(worktree: &Worktree) -> io::Result<Self> {
        let mut repository = gix::open_opts(worktree.top(), gix::open::Options::isolated())
            .map_err(|error| io::Error::other(error.to_string()))?;
        repository.object_cache_size(OBJECT_CACHE_BYTES);
        Ok(Self { repository })
    }

    /// Returns the commit that is checked out, or `None` on a branch that has no commit yet.
    pub fn head(&self) -> Option<CommitId> {
        Some(self.repository.head_id().ok()?.detach())
    }

    /// Reads a commit. Returns `None` if the repository does not have it, or cannot read it.
    pub fn commit(&self, id: CommitId) -> Option<Commit> {
        let object = self.repository.find_commit(id).ok()?;
        let commit = object.decode().ok()?;
        Some(Commit {
            parents: commit.parents().collect(),
            time: commit.committer().ok()?.seconds(),
            message: commit.message.to_string(),
        })
    }

    /// Returns the paths of the files that a commit added or changed, compared with its first
    /// parent. Returns `None` if it has no parent, or if an object is missing, as in a shallow or
    /// partial clone.
    pub fn changed_paths(&self, id: CommitId) -> Option<Vec<String>> {
        let commit = self.repository.find_commit(id).ok()?;
        let parent = self.repository.find_commit(commit.parent_ids().next()?).ok()?;
        let old_tree = parent.tree().ok()?;
        let new_tree = commit.tree().ok()?;
        let mut recorder = gix::diff::tree::Recorder::default();
        gix::diff::tree(
            TreeRefIter::from_bytes(&old_tree.data, id.kind()),
            TreeRefIter::from_bytes(&new_tree.data, id.kind()),
            gix::diff::tree::State::default(),
            &self.repository.objects,
            &mut recorder,
        )
        .ok()?;
        let paths = recorder.records.into_iter().filter_map(|change| match change {
            Change::Addition { entry_mode, path, .. }
            | Change::Modification { entry_mode, path, .. } => {
                entry_mode.is_blob().then(|| path.to_string())
            }
            Change::Deletion { .. } => None,
        });
        Some(paths.collect())
    }
}
