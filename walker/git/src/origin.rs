//! Traces a file or some of its lines one step back: from a commit to a parent, or from the disk to
//! the commit that is checked out.

use std::path::{Path, PathBuf};

use gix::ObjectId;

use crate::line_diff::{MAX_BLOB_BYTES, diff_lines, with_lf_endings};
use crate::renames::{FileVersion, by_path_similarity};
use crate::trees::EntryChange;
use crate::{CommitId, History, IsCancelled, LineSet, LogEntry, Worktree};

/// What a [`Log`](crate::Log) follows.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Target {
    /// A file or a directory, relative to the top of the checkout. It is empty for the top itself.
    pub path: PathBuf,
    /// The lines of the file, unless all of it is followed.
    pub lines: Option<LineSet>,
}

/// What a commit has of a file on disk.
pub struct CommittedFile {
    /// The file's path in the commit, which differs if a rename is not committed yet, and the lines
    /// that correspond to the requested ones. There are none if those lines were all inserted.
    pub target: Target,
    /// The requested lines that the commit does not have, numbered as on disk.
    pub uncommitted: LineSet,
}

/// What one parent of a commit has of a target.
pub(crate) struct Origin {
    /// The target in the parent, unless it started with the commit.
    pub(crate) target: Option<Target>,
    /// Whether the commit changed the target. A rename changes a file, but not its lines.
    pub(crate) is_changed: bool,
    /// The followed lines that the parent does not have. It is empty if no lines are followed.
    pub(crate) added: LineSet,
    /// Whether the file may have had another name, which missing objects hide.
    pub(crate) may_be_renamed: bool,
}

impl History {
    /// Finds `target` in `commit`, given the `content` that its file has on disk. Returns `None` if
    /// the commit has the file under no name.
    pub fn find_committed(
        &self,
        commit: CommitId,
        worktree: &Worktree,
        target: &Target,
        content: &[u8],
        is_cancelled: IsCancelled<'_>,
    ) -> Option<CommittedFile> {
        let root = self.node(commit)?.tree;
        let file = match self.compare_at(None, root, &target.path)?.new_blob() {
            Some(blob) => FileVersion { path: target.path.clone(), blob },
            None => {
                let missing = self.files_missing_on_disk(root, worktree, is_cancelled)?;
                let candidates = by_path_similarity(missing, &target.path);
                self.most_similar(&candidates, &target.path, content, is_cancelled).source?
            }
        };
        let mut lines = target.lines.clone();
        let mut uncommitted = LineSet::default();
        // If the content is missing, the log reports that as soon as it needs the content.
        if let Some(lines) = &mut lines
            && let Some(committed) = self.blob(file.blob, MAX_BLOB_BYTES)
        {
            let hunks = diff_lines(&with_lf_endings(&committed), &with_lf_endings(content));
            let traced = lines.trace(&hunks);
            *lines = traced.old;
            uncommitted = traced.added;
        }
        Some(CommittedFile { target: Target { path: file.path, lines }, uncommitted })
    }

    /// Returns the text of the lines that a log followed in one of its commits.
    pub fn followed_text(&self, entry: &LogEntry) -> Option<String> {
        let blob = self.compare_at(None, self.node(entry.id)?.tree, &entry.path)?.new_blob()?;
        let text = with_lf_endings(&self.blob(blob, MAX_BLOB_BYTES)?);
        let lines: Vec<_> = entry.lines.as_ref()?.select(&text).collect();
        Some(String::from_utf8_lossy(&lines.join(&b'\n')).into_owned())
    }

    fn files_missing_on_disk(
        &self,
        root: ObjectId,
        worktree: &Worktree,
        is_cancelled: IsCancelled<'_>,
    ) -> Option<Vec<FileVersion>> {
        let files = self.compare_files(None, root, Path::new(""), is_cancelled)?;
        let missing = files.into_iter().take_while(|_| !is_cancelled()).filter(|file| {
            !file.is_submodule && worktree.top().join(&file.path).symlink_metadata().is_err()
        });
        let versions =
            missing.filter_map(|file| Some(FileVersion { path: file.path, blob: file.new? }));
        Some(versions.collect())
    }

    /// Traces `target` from the root tree `new_root` to `old_root`. `change` is what the trees have
    /// at its path. Returns `None` if a version of the file is missing.
    pub(crate) fn origin(
        &self,
        old_root: ObjectId,
        new_root: ObjectId,
        target: &Target,
        change: EntryChange,
        is_cancelled: IsCancelled<'_>,
    ) -> Option<Origin> {
        let version = |blob| FileVersion { path: target.path.clone(), blob };
        let mut source = change.old_blob().map(version);
        let mut may_be_renamed = false;
        if let (None, Some(blob)) = (&source, change.new_blob()) {
            // As in Git, a whole file is followed through a copy, and lines are not.
            let allows_copy = target.lines.is_none();
            let search =
                self.find_rename(old_root, new_root, &version(blob), allows_copy, is_cancelled);
            source = search.source;
            may_be_renamed = search.is_inconclusive;
        }
        let Some(lines) = &target.lines else {
            // A path is followed past its creation, because it may have been deleted before.
            let path = source.map_or_else(|| target.path.clone(), |source| source.path);
            let target = Some(Target { path, lines: None });
            let added = LineSet::default();
            return Some(Origin { target, is_changed: true, added, may_be_renamed });
        };
        let moved = |source: Option<&FileVersion>| {
            let roots = [old_root, new_root];
            self.find_moved_lines(roots, source, change.new_blob()?, lines, is_cancelled)
        };
        let Some((source, blob)) = source.zip(change.new_blob()) else {
            let added = lines.clone();
            return Some(Origin { target: moved(None), is_changed: true, added, may_be_renamed });
        };
        let traced = lines.trace(&self.hunks(source.blob, blob)?);
        let old_lines = Some(traced.old).filter(|lines| !lines.is_empty());
        // Lines that are all new may have come from elsewhere, even if they replaced others.
        let is_all_new = traced.added == *lines;
        let moved_from = is_all_new.then(|| moved(Some(&source))).flatten();
        let in_place = old_lines.map(|lines| Target { path: source.path, lines: Some(lines) });
        Some(Origin {
            target: moved_from.or(in_place),
            is_changed: traced.is_changed,
            added: traced.added,
            may_be_renamed,
        })
    }
}
