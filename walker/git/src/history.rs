//! Reads the commits of a repository, and the paths that each one changed.

use std::cell::{Cell, OnceCell};
use std::io;

pub use gix::ObjectId as CommitId;
use gix::date::time::format::ISO8601_STRICT;
use gix::diff::tree::recorder::Change;
use gix::objs::{FindExt, TreeRefIter};
use gix::odb::pack::cache::lru::MemoryCappedHashmap;
use rustc_hash::FxHashSet;

use crate::Worktree;

/// The size of the cache of decoded objects. Neighbouring commits share most of their trees.
const OBJECT_CACHE_BYTES: usize = 8 << 20;
/// The size of the cache of delta bases. Without it, each old version of a tree or a file would be
/// rebuilt from the start of its chain of deltas.
const DELTA_CACHE_BYTES: usize = 32 << 20;

/// The commits of one checkout's repository.
pub struct History {
    pub(crate) repository: gix::Repository,
    /// The commits of a shallow clone whose parents were not fetched.
    pub(crate) shallow_commits: FxHashSet<CommitId>,
    /// Git's commit-graph file, which is opened on first use.
    pub(crate) commit_graph: OnceCell<Option<gix::commitgraph::Graph>>,
    /// The number of pairs of trees that had to be read, because the cache did not have them.
    pub(crate) compared_trees: Cell<usize>,
}

/// Who wrote a commit, and when.
pub struct Author {
    /// The name, without the email address.
    pub name: String,
    /// The date and time in ISO 8601 form, in the author's time zone.
    pub date: String,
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
        repository.objects.set_pack_cache(|| Box::new(MemoryCappedHashmap::new(DELTA_CACHE_BYTES)));
        // What is read from an object is cached by its id, so an id must mean one content.
        repository.objects.ignore_replacements = true;
        let mut shallow_commits = FxHashSet::default();
        if repository.is_shallow().unwrap_or(false)
            && let Ok(Some(commits)) = repository.shallow_commits()
        {
            shallow_commits.extend(commits.iter().copied());
        }
        Ok(Self {
            repository,
            shallow_commits,
            commit_graph: OnceCell::new(),
            compared_trees: Cell::new(0),
        })
    }

    /// Returns a handle to the same repository with caches of its own, for another thread.
    pub(crate) fn for_thread(&self) -> Self {
        Self {
            repository: self.repository.clone(),
            shallow_commits: self.shallow_commits.clone(),
            commit_graph: OnceCell::new(),
            compared_trees: Cell::new(0),
        }
    }

    /// Returns whether the branch that is checked out has no commit yet.
    pub fn is_unborn(&self) -> bool {
        self.repository.head().is_ok_and(|head| head.is_unborn())
    }

    /// Returns the commits at which a shallow clone ends. The list is empty for any other clone.
    pub fn shallow_commits(&self) -> Vec<CommitId> {
        let mut commits = Vec::from_iter(self.shallow_commits.iter().copied());
        commits.sort_unstable();
        commits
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

    /// Reads the author of a commit.
    pub fn author(&self, id: CommitId) -> Option<Author> {
        let mut buffer = Vec::new();
        let commit = self.repository.objects.find_commit_iter(&id, &mut buffer).ok()?;
        let author = commit.author().ok()?.trim();
        let date = author.time().unwrap_or_default().format_or_unix(ISO8601_STRICT);
        Some(Author { name: author.name.to_string(), date })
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
