//! The embedded backend, which keeps the indices of folders in tantivy.
//!
//! [`EmbeddedEngine`] connects the [`Catalogue`] with a [`FolderStore`] for each folder. It applies
//! changes, makes checkpoints when they are due, and recovers from failed writes.

mod folders;
mod replacement;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{fs, mem, thread};

use parking_lot::{Mutex, MutexGuard};
use xerj_format::layout::Layout;
use xerj_format::{FormatError, Snapshot, damage, directory};
use xerj_proto::stage::Stage;
use xerj_proto::{ByteBudget, FileChange, Target, failpoint};

pub(crate) use self::replacement::{rebuild, rebuild_blocker};
use crate::catalogue::Catalogue;
use crate::error::{Error, Result};
use crate::reserve::DiskReserve;
use crate::store::{self, FolderStore, PreparedBatch};

/// The maximum size of the changes that are queued for tantivy's threads. It is small because a
/// file that a user has just saved waits behind them.
const MAX_QUEUED_BYTES: usize = 2 << 20;

/// The memory that a change takes in addition to its text.
const CHANGE_OVERHEAD_BYTES: usize = 1024;
/// The memory that a row takes in addition to its values.
const ROW_OVERHEAD_BYTES: usize = 64;

const MERGE_POLL_INTERVAL: Duration = Duration::from_millis(25);
const BUSY_HOUSEKEEPING_INTERVAL: Duration = Duration::from_millis(200);
const IDLE_HOUSEKEEPING_INTERVAL: Duration = Duration::from_secs(1);

/// The tantivy backend for folders.
///
/// A store is always locked before the catalogue, never after it. An epoch is checked under its
/// store's lock, so that a manifest read in a new epoch includes every change of the old one.
pub(crate) struct EmbeddedEngine {
    pub(crate) layout: Layout,
    pub(crate) stage: Arc<Stage>,
    catalogue: Mutex<Catalogue>,
    stores: Mutex<HashMap<u64, Arc<Mutex<FolderStore>>>>,
    budget: Arc<ByteBudget>,
    /// The number of changes that are being applied.
    queued: Arc<AtomicU64>,
    /// The total time that has been spent working on locked stores.
    busy_micros: Arc<AtomicU64>,
    /// The ids of the indices whose backfill must start again.
    backfills_to_restart: Mutex<Vec<u64>>,
}

impl EmbeddedEngine {
    pub(crate) fn recover(layout: Layout, stage: Arc<Stage>) -> anyhow::Result<Self> {
        layout.prepare()?;
        for leftover in crate::data_folder::check_catalogue(&layout)? {
            fs::remove_dir_all(leftover)?;
        }
        let mut catalogue = Catalogue::recover(layout.clone())?;
        let folder_ids = catalogue.folders().map(|folder| folder.index_id);
        for index_id in folder_ids.chain(catalogue.indices().map(|index| index.index_id)) {
            // Errors are ignored: a damaged index is reported when it is opened, and after a full
            // disk the next start tries again.
            let _ = directory::add_missing_checksum(&layout.index(index_id));
        }
        // The totals, which list the datasets, are computed again because a crash can come between
        // a commit and their checkpoint.
        for mut folder in catalogue.folders().cloned().collect::<Vec<_>>() {
            let Ok(totals) = FolderStore::new(layout.index(folder.index_id), 0).totals() else {
                continue;
            };
            let totals = catalogue.rename_conflicting_datasets(&folder, totals);
            if folder.totals.clone().unwrap_or_default() != totals {
                folder.totals = Some(totals);
                catalogue.put_unjournalled(folder);
            }
        }
        // If there is too little disk space to reserve, writes are refused until there is more.
        let _ = DiskReserve::restore_all(&layout);
        let queued = Arc::<AtomicU64>::default();
        let busy_micros = Arc::<AtomicU64>::default();
        let queued_now = Arc::clone(&queued);
        let busy_now = Arc::clone(&busy_micros);
        stage.set_report_callback(move |report| {
            report.queued = queued_now.load(Ordering::Relaxed);
            report.busy_ms = busy_now.load(Ordering::Relaxed) / 1000;
        });
        let engine = Self {
            layout,
            stage,
            catalogue: Mutex::new(catalogue),
            stores: Mutex::default(),
            budget: ByteBudget::new(MAX_QUEUED_BYTES),
            queued,
            busy_micros,
            backfills_to_restart: Mutex::default(),
        };
        let index_ids: Vec<_> =
            engine.catalogue().folders().map(|folder| folder.index_id).collect();
        for index_id in index_ids {
            if let Err(FormatError::DamagedIndex(damage)) =
                Snapshot::open(&engine.layout.index(index_id))
            {
                engine.replace_damaged(index_id, &damage);
            }
        }
        Ok(engine)
    }

    /// Makes the backfill restart its work on an index, one of whose vector stores is damaged.
    pub(crate) fn restart_backfill(&self, index_id: u64) {
        self.backfills_to_restart.lock().push(index_id);
        self.catalogue().publish();
    }

    pub(crate) fn take_backfills_to_restart(&self) -> Vec<u64> {
        mem::take(&mut self.backfills_to_restart.lock())
    }

    pub(crate) fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.catalogue.lock()
    }

    fn apply_queued(&self, target: Target, changes: Vec<FileChange>) -> Result<()> {
        let files = changes.iter().filter(|change| change.clear).count() as u64;
        let contents = changes.iter().filter_map(|change| change.content.as_ref());
        let text_bytes: usize = contents.map(|content| content.text.len()).sum();
        let rows =
            changes.iter().filter_map(|change| change.rows.as_ref()).flat_map(|rows| &rows.rows);
        let row_bytes: usize = rows.map(|row| row.values.len() + ROW_OVERHEAD_BYTES).sum();
        let queued_bytes = text_bytes + row_bytes + changes.len() * CHANGE_OVERHEAD_BYTES;
        let is_slow = changes.iter().any(|change| {
            change.content.is_some() && failpoint::is_set("slow_batch", &change.path)
        });
        // A file's links take their dates from the record that it replaces, and that record is
        // readable only after a commit.
        let committed = self.with_store(target, |store| {
            if store.has_uncommitted_versions(&changes) {
                self.commit(target.index_id, store)?;
            }
            store.committed()
        })?;
        let mut batch = PreparedBatch::new(changes, &committed)
            .map_err(|error| Error::Invalid(error.to_string()))?;
        batch.hold_until_written(self.budget.reserve(queued_bytes));
        if is_slow {
            thread::sleep(Duration::from_secs(3));
        }
        self.with_store(target, |store| match xerj_proto::fault::check_cancelled() {
            Ok(()) => store.apply(batch),
            Err(_) => Ok(()),
        })?;
        self.stage.count_done(files, text_bytes as u64);
        Ok(())
    }

    fn await_merges(&self, target: Target) -> Result<()> {
        loop {
            // A merge that the last commit started takes a moment to become visible.
            thread::sleep(MERGE_POLL_INTERVAL);
            if !self.with_store(target, |store| store.is_merging())? {
                return Ok(());
            }
        }
    }

    /// Makes checkpoints when they are due and closes idle writers, for the life of the process.
    pub(crate) fn run_housekeeping(&self) {
        loop {
            let mut is_busy = false;
            self.for_each_store(|index_id, store| {
                is_busy |= store.is_dirty();
                if store.is_checkpoint_due() {
                    self.commit(index_id, store)?;
                } else if store.clean_up()? {
                    self.announce(index_id, store)?;
                }
                Ok(())
            });
            self.catalogue().checkpoint_if(Catalogue::is_checkpoint_due);
            thread::sleep(if is_busy {
                BUSY_HOUSEKEEPING_INTERVAL
            } else {
                IDLE_HOUSEKEEPING_INTERVAL
            });
        }
    }

    /// Deletes the files of an index that the catalogue no longer lists.
    pub(crate) fn delete_index(&self, index_id: u64) {
        let store = self.stores.lock().remove(&index_id);
        let folder = self.layout.index(index_id);
        if let Some(store) = store {
            *store.lock() = FolderStore::new(folder.clone(), 0);
        }
        damage::forget(&folder);
        if let Err(error) = store::delete(&folder) {
            let folder = folder.display();
            tracing::warn!(%folder, %error, "cannot delete an index; the next start tries again");
        }
        // The next deletion must be possible even if the disk fills up again at once.
        let _ = DiskReserve::FOR_DELETIONS.restore(&self.layout);
    }

    fn commit(&self, index_id: u64, store: &mut FolderStore) -> xerj_format::Result<()> {
        if !store.is_dirty() {
            return Ok(());
        }
        let journal_offset = self.catalogue().journal_offset();
        store.commit(journal_offset)?;
        self.announce(index_id, store)
    }

    /// Publishes the index's new totals and generation, which tells readers to reopen it.
    fn announce(&self, index_id: u64, store: &mut FolderStore) -> xerj_format::Result<()> {
        let totals = store.totals()?;
        let mut catalogue = self.catalogue();
        if let Ok(mut folder) = catalogue.folder_by_index_id(index_id).cloned() {
            folder.totals = Some(catalogue.rename_conflicting_datasets(&folder, totals));
            folder.generation = catalogue.next_sequence_number();
            folder.write_error.clear();
            catalogue.put_unjournalled(folder);
        }
        Ok(())
    }

    /// Runs `action` on the locked store of `target`, after checking the epoch. An error from
    /// `action` counts as a failed write.
    fn with_store<T>(
        &self,
        target: Target,
        action: impl FnOnce(&mut FolderStore) -> xerj_format::Result<T>,
    ) -> Result<T> {
        self.catalogue().folder_by_target(target)?;
        let open =
            || FolderStore::new(self.layout.index(target.index_id), self.stage.settings.threads);
        let store = Arc::clone(
            self.stores.lock().entry(target.index_id).or_insert_with(|| Arc::new(open().into())),
        );
        let mut store = store.lock();
        store.set_watched(self.catalogue().folder_by_target(target)?.is_watched());
        self.timed(|| action(&mut store))
            .map_err(|cause| self.handle_write_failure(target.index_id, store, &cause))
    }

    fn for_each_store(
        &self,
        mut action: impl FnMut(u64, &mut FolderStore) -> xerj_format::Result<()>,
    ) {
        let stores = self.stores.lock().clone();
        for (index_id, store) in stores {
            let mut store = store.lock();
            if let Err(cause) = self.timed(|| action(index_id, &mut store)) {
                self.handle_write_failure(index_id, store, &cause);
            }
        }
    }

    fn timed<T>(&self, action: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = action();
        self.busy_micros.fetch_add(started.elapsed().as_micros() as u64, Ordering::Relaxed);
        result
    }

    /// Handles a failed write, which loses every change since the last commit. A damaged index is
    /// rebuilt, and any other failure fails the run.
    fn handle_write_failure(
        &self,
        index_id: u64,
        mut store: MutexGuard<'_, FolderStore>,
        cause: &FormatError,
    ) -> Error {
        if let Some(damage) = damage::found_in(&self.layout.index(index_id)) {
            store.abandon();
            drop(store);
            return self.replace_damaged(index_id, &damage);
        }
        let error = Error::storage(self.layout.root(), cause);
        tracing::error!(index_id, %cause, "a write failed");
        self.stage.count_error();
        store.abandon();
        self.catalogue().fail_run(index_id, error.to_string());
        error
    }
}
