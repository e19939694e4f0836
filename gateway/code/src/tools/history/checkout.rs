//! Opens the repository that holds a subject, and converts between its paths and the folder's.

use std::path::{Path, PathBuf};

use xerj_git::{CommitId, GitConfig, History, Worktree};
use xerj_proto::path::{escape, on_disk};

use super::subject::{Subject, SubjectKind};
use crate::Corpus;

/// A checkout that contains an indexed folder, or lies inside one as a submodule does.
pub(super) struct Checkout<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) worktree: Worktree,
    pub(super) config: GitConfig,
    pub(super) history: History,
    /// The commit that is checked out, unless the branch has none yet.
    pub(super) head: Option<CommitId>,
}

impl<'a> Checkout<'a> {
    /// Opens the innermost checkout around the subject. The error says why there is no history.
    pub(super) fn open(subject: &Subject<'a>) -> Result<Self, String> {
        let corpus = subject.corpus;
        let root = &corpus.folder.root;
        if !corpus.folder.is_on_own_disk() {
            return Err(format!(
                "{root} was pushed or indexed from another machine, so this node cannot read its \
                 Git history; run git log there"
            ));
        }
        // A path that is not indexed could lead into a repository that the rules leave out.
        let indexed_path = match subject.kind {
            SubjectKind::Gone { .. } => "",
            _ => &subject.path,
        };
        let location: PathBuf = on_disk(root, indexed_path).components().collect();
        let worktree = Worktree::containing(&location).ok_or_else(|| {
            format!(
                "{root} is not in a Git repository, so it has no history; if it holds \
                 repositories, give a `path` inside one"
            )
        })?;
        let top = worktree.top().display();
        let unreadable = |reason: &str| {
            format!("cannot read the Git repository at {top}: {reason}; `git log` there says more")
        };
        let config = GitConfig::read(&worktree).map_err(|error| error.to_string())?;
        let history = History::open(&worktree).map_err(|error| unreadable(&error.to_string()))?;
        let head = history.head();
        if head.is_none() && !history.is_unborn() {
            return Err(unreadable("HEAD names no commit"));
        }
        Ok(Self { corpus, worktree, config, history, head })
    }

    pub(super) fn root(&self) -> &Path {
        Path::new(&self.corpus.folder.root)
    }

    /// Converts a path of the folder into one of the repository. The folder's own path is that of
    /// the part of the repository that it covers.
    pub(super) fn repository_path(&self, path: &str) -> PathBuf {
        let location = on_disk(&self.corpus.folder.root, path);
        location.strip_prefix(self.worktree.top()).map(Path::to_owned).unwrap_or_default()
    }

    /// Converts a path of the repository into one of the folder, unless it lies outside the folder.
    pub(super) fn folder_path(&self, path: &Path) -> Option<String> {
        let location = self.worktree.top().join(path);
        Some(escape(location.strip_prefix(self.root()).ok()?.as_os_str()))
    }
}
