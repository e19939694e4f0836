//! A file that a pass has queued for extraction.

use std::sync::Arc;

use xerj_proto::{ByteBudget, Folder, Lease, Outcome, Reservation};

use crate::changed_file::ChangedFile;
use crate::progress::PassTracker;

/// The number of crashes after which a file is read as plain text.
///
/// A worker's death counts against every file that it held, and each of them is then retried alone.
/// One death with a single file could still be an external `kill`, so two are required.
pub(super) const CRASHES_BEFORE_PLAIN_TEXT: u8 = 3;
/// The number of crashes after which a file is reported as unreadable.
pub(super) const MAX_CRASHES: u8 = 5;

/// The id of a folder's index and a path in that folder.
pub(super) type FileKey = (u64, String);

/// A file that a pass has queued for extraction.
pub(crate) struct FileTask {
    pub(super) folder: Arc<Folder>,
    /// The progress of the pass that queued the file.
    pub(super) tracker: Arc<PassTracker>,
    pub(super) path: String,
    pub(super) change: ChangedFile,
    pub(super) is_urgent: bool,
    /// The number of workers that have died while they held this file.
    pub(super) crashes: u8,
    /// Whether the file has been offered for reuse in vain, so that it must be parsed.
    pub(super) must_parse: bool,
    /// Whether another pass may have indexed the file since this task was created.
    pub(super) is_contested: bool,
    /// The task's share of its pass's queue budget, which is released once the file has been read.
    pub(super) reservation: Option<Reservation>,
}

impl FileTask {
    /// Creates a task and counts it as pending. This blocks while the pass's `queue` is full.
    pub(crate) fn new(
        folder: Arc<Folder>,
        tracker: Arc<PassTracker>,
        path: &str,
        change: ChangedFile,
        is_urgent: bool,
        queue: &Arc<ByteBudget>,
    ) -> Self {
        let reservation = Some(queue.reserve(size_of::<Self>() + path.len()));
        tracker.add_pending(change.size);
        Self {
            folder,
            tracker,
            path: path.to_owned(),
            change,
            is_urgent,
            crashes: 0,
            must_parse: false,
            is_contested: false,
            reservation,
        }
    }

    pub(super) fn key(&self) -> FileKey {
        (self.folder.index_id, self.path.clone())
    }

    pub(super) fn lease(&self, id: u64) -> Lease {
        let folder = &self.folder;
        let indexed_content = self.change.indexed_content;
        Lease {
            id,
            target: Some(folder.target()),
            root: folder.root.clone(),
            path: self.path.clone(),
            follow_symlinks: folder.options.as_ref().is_some_and(|options| options.follow_symlinks),
            known: indexed_content.is_some() || self.is_contested,
            urgent: self.is_urgent,
            plain_text: self.crashes >= CRASHES_BEFORE_PLAIN_TEXT,
            size: self.change.size,
            indexed_content: indexed_content.filter(|_| !self.must_parse),
            has_donor: !self.must_parse
                && indexed_content.is_none()
                && folder.donor_index_id().is_some(),
        }
    }

    pub(super) fn complete(self, outcome: Option<Outcome>) {
        self.tracker.complete(self.path, self.change, outcome);
    }
}
