//! One index of the document API: its locking, its commits, and the reporting of its failures.

use std::fmt::Display;
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use xerj_format::journal::JournalError;
use xerj_format::{FormatError, damage};
use xerj_mapping::Mapping;
use xerj_proto::fault::{Fault, FaultKind, Result};
use xerj_proto::{IndexCounters, MappedIndex};

use super::SharedState;
use super::batch::{PositionedOperations, WriteBatch};
use super::group_commit::GroupCommit;
use super::load::IndexLoad;
use super::record::WriteAnswer;
use super::settings::IndexSettings;
use super::state::IndexState;
use super::view::{DocumentState, RealtimeView};
use crate::catalogue::no_such_index;
use crate::error::storage_fault;
use crate::reserve::DiskReserve;

/// The journal size from which a commit trims the journal at once. Trimming costs a sync, so a
/// smaller journal is left to the housekeeping thread.
const MIN_TRIM_BYTES: u64 = 1 << 20;

pub(super) struct DocumentIndex {
    pub(super) id: u64,
    pub(super) name: String,
    pub(super) shared: Arc<SharedState>,
    pub(super) group: GroupCommit<WriteBatch, (WriteAnswer, PositionedOperations)>,
    pub(super) view: RealtimeView,
    /// Whether the catalogue says that a journal was created with the index (see
    /// [`MappedIndex::has_journal`]).
    has_journal: bool,
    lifecycle: Mutex<Lifecycle>,
    /// This lock is never held during slow work.
    info: Mutex<IndexInfo>,
}

enum Lifecycle {
    /// The journal has not been replayed yet, or its replay failed.
    Unrecovered,
    Recovered(Box<IndexState>),
    Deleted,
}

/// The information about an index that can be read without waiting for its writes.
pub(super) struct IndexInfo {
    /// The current mapping. It changes only under a [`LockedIndex`].
    pub(super) mapping: Arc<Mapping>,
    /// A counter that rises when a user changes the mapping, which invalidates earlier analyses of
    /// sources. It does not rise when a document adds fields, because those analyses then stay
    /// valid.
    pub(super) mapping_version: u64,
    pub(super) settings: IndexSettings,
    pub(super) counters: IndexCounters,
    pub(super) load: IndexLoad,
    pub(super) has_failed: bool,
    /// The error with which writes are refused, if the index is damaged.
    pub(super) damage: Option<Fault>,
}

/// A guard that gives exclusive write access to an index. Dropping it updates the index's
/// [`IndexLoad`].
pub(super) struct LockedIndex<'a> {
    pub(super) index: &'a DocumentIndex,
    pub(super) state: parking_lot::MappedMutexGuard<'a, IndexState>,
}

impl DocumentIndex {
    pub(super) fn new(shared: Arc<SharedState>, entry: &MappedIndex) -> Result<Self> {
        let info = IndexInfo {
            mapping: Arc::new(Mapping::decode(&entry.mapping)?),
            mapping_version: 0,
            settings: IndexSettings::new(&entry.settings),
            counters: IndexCounters::default(),
            load: IndexLoad::default(),
            has_failed: false,
            damage: None,
        };
        Ok(Self {
            id: entry.index_id,
            name: entry.name.clone(),
            has_journal: entry.has_journal,
            group: GroupCommit::new(),
            view: RealtimeView::new(shared.engine.layout.index(entry.index_id)),
            lifecycle: Mutex::new(Lifecycle::Unrecovered),
            info: Mutex::new(info),
            shared,
        })
    }

    pub(super) fn info(&self) -> MutexGuard<'_, IndexInfo> {
        self.info.lock()
    }

    pub(super) fn counters(&self) -> IndexCounters {
        let info = self.info();
        IndexCounters {
            uncommitted_operations: info.load.next_seq_no - info.load.first_uncommitted,
            uncommitted_bytes: info.load.uncommitted_bytes as u64,
            ..info.counters
        }
    }

    /// Locks the index for writing, and first replays its journal if that has not been done.
    pub(super) fn lock(&self) -> Result<LockedIndex<'_>> {
        let mut lifecycle = self.lifecycle.lock();
        if matches!(*lifecycle, Lifecycle::Unrecovered) {
            let state = IndexState::recover(&self.shared, self.id, self.has_journal, &self.view);
            *lifecycle = Lifecycle::Recovered(Box::new(
                state.map_err(|cause| self.fail_to_recover(&cause))?,
            ));
        }
        let state = MutexGuard::try_map(lifecycle, |lifecycle| match lifecycle {
            Lifecycle::Recovered(state) => Some(&mut **state),
            _ => None,
        });
        Ok(LockedIndex { index: self, state: state.map_err(|_| no_such_index(&self.name))? })
    }

    pub(super) fn get(&self, id: &str) -> Result<DocumentState> {
        if !self.info().load.is_recovered {
            self.lock()?;
        }
        if let Some(fault) = self.info().damage.clone() {
            return Err(fault);
        }
        let current = self.view.find(id, Duration::ZERO)?;
        let mut info = self.info();
        info.load.read_at = Some(Instant::now());
        match current {
            DocumentState::Live(_) => info.counters.gets_found += 1,
            _ => info.counters.gets_missing += 1,
        }
        Ok(current)
    }

    /// Commits the writes that were acknowledged before this call. Concurrent callers share one
    /// commit.
    pub(super) fn refresh(&self) -> Result<()> {
        let load = self.info().load;
        let wanted = if load.is_recovered { load.next_seq_no } else { u64::MAX };
        let mut locked = self.lock()?;
        if locked.state.committed.next_seq_no < wanted { locked.commit() } else { Ok(()) }
    }

    /// Rebuilds any damaged `dense_vector` stores. After a failure, the next write to the field
    /// tries again.
    pub(super) fn repair_vectors(&self) {
        let Ok(mut locked) = self.lock() else { return };
        let mapping = Arc::clone(&self.info().mapping);
        if let Err(error) = locked.state.vectors.repair(&mapping) {
            tracing::error!(index = self.name, %error, "cannot verify or repair a vector store");
        }
    }

    /// Closes the `dense_vector` stores and then repairs them, for damage that was found while they
    /// were open.
    pub(super) fn rebuild_vectors(&self) {
        if let Ok(mut locked) = self.lock() {
            // The next commit takes the uncommitted vectors from their sources again.
            locked.state.abandon();
        }
        self.repair_vectors();
    }

    /// Marks the index as damaged, so that it refuses writes and its readers refuse searches.
    pub(super) fn mark_damaged(&self, cause: &dyn Display) {
        let message = damage::damaged_index_message(&self.name, cause);
        let earlier = self.info().damage.replace(Fault::new(FaultKind::DAMAGED, &message));
        if earlier.is_none() {
            tracing::error!(index = self.name, message);
            self.shared.engine.catalogue().report_damage(self.id, message);
        }
    }

    fn fail_to_recover(&self, cause: &anyhow::Error) -> Fault {
        let is_damage = matches!(
            cause.downcast_ref(),
            Some(JournalError::Damaged { .. } | JournalError::Missing(_))
        ) || matches!(
            cause.downcast_ref(),
            Some(FormatError::DamagedIndex(_) | FormatError::Damaged(_))
        );
        if is_damage {
            self.mark_damaged(cause);
        }
        self.fail(cause)
    }

    /// Commits and closes the writer, unless it is merging.
    pub(super) fn close(&self) -> Result<()> {
        let mut locked = self.lock()?;
        if locked.state.store.is_writer_in_use() {
            locked.commit()?;
        }
        let has_merged = locked.state.store.close();
        locked.handle_merge_result(has_merged);
        Ok(())
    }

    /// Deletes the files of an index that the catalogue no longer lists.
    pub(super) fn delete(&self) {
        let mut lifecycle = self.lifecycle.lock();
        *lifecycle = Lifecycle::Deleted;
        self.set_load(|load| *load = IndexLoad::default());
        self.shared.engine.delete_index(self.id);
    }

    /// Reports a failed write to the log and to the catalogue's followers, and returns the error
    /// for the caller.
    pub(super) fn fail(&self, cause: &dyn Display) -> Fault {
        if let Some(fault) = self.info().damage.clone() {
            return fault;
        }
        let engine = &self.shared.engine;
        let fault = storage_fault(engine.layout.root(), cause);
        engine.stage.count_error();
        if !mem::replace(&mut self.info().has_failed, true) {
            tracing::error!(index = self.name, %cause, "a write failed");
            engine.catalogue().announce(&self.name, self.id, fault.reason.clone());
        }
        fault
    }

    /// Tells readers to reopen the index, and clears its write error.
    pub(super) fn announce(&self) {
        self.info().has_failed = false;
        self.shared.engine.catalogue().announce(&self.name, self.id, String::new());
    }

    fn set_load(&self, change: impl FnOnce(&mut IndexLoad)) {
        let load = &mut self.info().load;
        let before = *load;
        change(load);
        self.shared.total_load.replace(&before, load);
        if before.dirty_since.is_none() && load.dirty_since.is_some() {
            self.shared.wakeup.notify();
        }
    }
}

impl LockedIndex<'_> {
    pub(super) fn commit(&mut self) -> Result<()> {
        if !self.state.is_dirty() {
            return Ok(());
        }
        let index = self.index;
        let mapping = Arc::clone(&index.info().mapping);
        let commit = || self.state.commit(&index.view, &mapping);
        let layout = &index.shared.engine.layout;
        if let Err(cause) = DiskReserve::FOR_COMMITS.use_if_needed(layout, commit) {
            index.info().load.commit_failed_at = Some(Instant::now());
            return Err(index.fail(&cause));
        }
        index.info().counters.refreshes += 1;
        index.announce();
        let next_seq_no = self.state.next_seq_no;
        match self.state.vectors.compact_if_due(&mapping, next_seq_no) {
            Ok(false) => {}
            Ok(true) => index.announce(),
            Err(error) => tracing::warn!(index = index.name, %error, "cannot compact vectors"),
        }
        if self.state.journal_bytes() >= MIN_TRIM_BYTES {
            self.state.trim(&index.shared.receipts);
        }
        Ok(())
    }

    /// Trims the journal, announces finished merges, and closes an idle writer.
    pub(super) fn clean_up(&mut self) {
        self.state.trim(&self.index.shared.receipts);
        let has_merged = self.state.store.clean_up();
        self.handle_merge_result(has_merged);
    }

    fn handle_merge_result(&mut self, has_merged: xerj_format::Result<bool>) {
        if !self.state.store.is_open() && !self.state.is_dirty() {
            self.state.vectors.close();
        }
        match has_merged {
            Ok(false) => {}
            Ok(true) => {
                self.index.view.release_files();
                self.index.announce();
            }
            Err(cause) => {
                self.state.abandon();
                self.index.fail(&cause);
            }
        }
    }
}

impl Drop for LockedIndex<'_> {
    fn drop(&mut self) {
        let state = &self.state;
        let now = Instant::now();
        self.index.set_load(|load| {
            if load.next_seq_no != state.next_seq_no {
                load.written_at = Some(now);
            }
            let is_same_commit = load.first_uncommitted == state.committed.next_seq_no;
            let earlier = load.dirty_since.filter(|_| is_same_commit);
            load.dirty_since = state.is_dirty().then(|| earlier.unwrap_or(now));
            load.is_recovered = true;
            load.next_seq_no = state.next_seq_no;
            load.first_uncommitted = state.committed.next_seq_no;
            load.uncommitted_bytes = state.uncommitted_bytes;
            load.has_writer = state.store.is_open();
            load.has_journal = state.journal_bytes() > 0;
        });
    }
}
