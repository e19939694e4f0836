//! The embedded backend, which keeps the indices of folders in tantivy.
//!
//! [`EmbeddedEngine`] connects the [`Catalogue`] with a [`FolderStore`] for each folder. It applies
//! changes, makes checkpoints when they are due, and recovers from failed writes.

mod donor;
mod folders;
mod replacement;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io, mem, thread};

use parking_lot::{Mutex, MutexGuard};
use xerj_format::layout::Layout;
use xerj_format::segment::StagedSegment;
use xerj_format::{FormatError, Snapshot, damage, directory};
use xerj_proto::stage::Stage;
use xerj_proto::{AdoptRequest, FileChange, Folder, Target, failpoint};

pub(crate) use self::replacement::{rebuild, rebuild_blocker};
use crate::catalogue::Catalogue;
use crate::error::{Error, Result};
use crate::reserve::DiskReserve;
use crate::store::{self, FolderStore, PreparedBatch, WriterResources};

const MAX_LOCK_WAIT: Duration = Duration::from_millis(500);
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
            let mut store = FolderStore::new(&layout, folder.index_id, WriterResources::default());
            store.remove_abandoned_segments(folder.epoch);
            let Ok(totals) = store.totals() else { continue };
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
        // A file's links take their dates from the record that it replaces, and that record is
        // readable only after a commit.
        let committed = self.with_store(target, |store| {
            if store.has_uncommitted_versions(&changes) {
                self.commit(target.index_id, store)?;
            }
            store.committed()
        })?;
        let batch = PreparedBatch::new(changes, &committed)
            .map_err(|error| Error::Invalid(error.to_string()))?;
        self.with_store(target, |store| match xerj_proto::fault::check_cancelled() {
            Ok(()) => store.apply(batch),
            Err(_) => Ok(()),
        })?;
        self.stage.count_done(files, text_bytes as u64);
        Ok(())
    }

    fn adopt_queued(&self, request: &AdoptRequest) -> Result<()> {
        let target = request.target.unwrap_or_default();
        let folder = self.layout.index(target.index_id);
        // The staged segments are deleted when this function ends, whether or not it succeeds.
        let staged =
            request.segments.iter().map(|handle| StagedSegment::from_handle(&folder, handle));
        let staged: Vec<_> = staged
            .collect::<xerj_format::Result<_>>()
            .map_err(|error| Error::Invalid(error.to_string()))?;
        if request.files.iter().any(|file| failpoint::is_set("slow_batch", &file.path)) {
            thread::sleep(Duration::from_secs(3));
        }
        let is_adopted = self.with_store(target, |store| {
            if !request.error.is_empty() {
                return Err(io::Error::other(request.error.clone()).into());
            }
            // The segments of an extractor that has just died may have been cleaned up.
            if !staged.iter().all(|segment| segment.folder().exists()) {
                return Ok(false);
            }
            if !request.files.is_empty() {
                store.adopt(&staged, &request.files)?;
                self.commit(target.index_id, store)?;
            }
            Ok(true)
        })?;
        if !is_adopted {
            return Err(Error::Stale);
        }
        let bytes = request.files.iter().map(|file| file.size).sum();
        self.stage.count_done(request.files.len() as u64, bytes);
        Ok(())
    }

    fn await_merges(&self, target: Target) -> Result<()> {
        let is_merging = |store: &mut FolderStore| {
            self.advance_merges(target.index_id, store)?;
            Ok(store.is_merging())
        };
        while self.with_store(target, is_merging)? {
            thread::sleep(MERGE_POLL_INTERVAL);
        }
        Ok(())
    }

    /// Commits the merges that have finished, and starts those that are due.
    fn advance_merges(&self, index_id: u64, store: &mut FolderStore) -> xerj_format::Result<()> {
        if store.install_merges()? {
            self.commit(index_id, store)?;
        }
        // The segments of a donor look mostly deleted until the run has taken all of their files.
        let is_borrowing = |folder: &Folder| folder.donor_index_id().is_some();
        if self.catalogue().folder_by_index_id(index_id).is_ok_and(is_borrowing) {
            return Ok(());
        }
        store.start_merges()
    }

    /// Migrates every index that has an earlier format. Searches use the old indices meanwhile.
    pub(crate) fn migrate_indices(&self) {
        // On a full disk this fails, and is repeated before the first write to a folder's index.
        let _ = self.layout.mark_current_version();
        let index_ids: Vec<_> = self.catalogue().folders().map(|folder| folder.index_id).collect();
        for index_id in index_ids {
            let is_outdated = |snapshot: Snapshot| !snapshot.has_current_format();
            if !Snapshot::open(&self.layout.index(index_id)).is_ok_and(is_outdated) {
                continue;
            }
            let store = self.store(index_id);
            let mut store = store.lock();
            if let Err(cause) = store.migrate().and_then(|()| self.announce(index_id, &mut store)) {
                self.handle_write_failure(index_id, store, &cause);
            }
        }
    }

    /// Makes checkpoints when they are due, runs merges and closes idle writers, for the life of
    /// the process.
    pub(crate) fn run_housekeeping(&self) {
        loop {
            let mut is_busy = false;
            self.for_each_store(|index_id, store| {
                if store.is_checkpoint_due() {
                    self.commit(index_id, store)?;
                }
                self.advance_merges(index_id, store)?;
                is_busy |= store.is_dirty() || store.is_merging();
                let epoch =
                    self.catalogue().folder_by_index_id(index_id).map(|folder| folder.epoch);
                store.clean_up(epoch.unwrap_or_default());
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
            *store.lock() = FolderStore::new(&self.layout, index_id, WriterResources::default());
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
        self.announce(index_id, store)?;
        self.advance_merges(index_id, store)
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
        let store = self.store(target.index_id);
        let mut store = store.lock();
        self.catalogue().folder_by_target(target)?;
        self.timed(|| action(&mut store))
            .map_err(|cause| self.handle_write_failure(target.index_id, store, &cause))
    }

    fn store(&self, index_id: u64) -> Arc<Mutex<FolderStore>> {
        let settings = &self.stage.settings;
        let resources = WriterResources {
            cores: settings.threads,
            segment_memory_bytes: settings.segment_memory_bytes as usize,
        };
        let open = || Arc::new(Mutex::new(FolderStore::new(&self.layout, index_id, resources)));
        Arc::clone(self.stores.lock().entry(index_id).or_insert_with(open))
    }

    /// Runs `action` on each store, except those that are busy for long, as in a migration.
    fn for_each_store(
        &self,
        mut action: impl FnMut(u64, &mut FolderStore) -> xerj_format::Result<()>,
    ) {
        let stores = self.stores.lock().clone();
        for (index_id, store) in stores {
            let Some(mut store) = store.try_lock_for(MAX_LOCK_WAIT) else { continue };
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
