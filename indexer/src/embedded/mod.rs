//! Folders in tantivy. Joins the catalogue and the stores: writes, checkpoints, and what follows a
//! failed write.

mod folders;
mod rebuilding;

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

pub(crate) use self::rebuilding::{obstacle_to_rebuilding, rebuild};
use crate::catalogue::Catalogue;
use crate::error::{Error, Result};
use crate::reserve::Reserve;
use crate::store::{
    PreparedBatch, Store, {self},
};

/// What may wait for tantivy's threads. A saved file queues behind it, so it is small.
const QUEUE_BYTES: usize = 2 << 20;

/// What a change costs beside its text.
const CHANGE_OVERHEAD_BYTES: usize = 1024;
/// What a row costs beside its values.
const ROW_OVERHEAD_BYTES: usize = 64;

const MERGE_POLL_PAUSE: Duration = Duration::from_millis(25);
const BUSY_HOUSEKEEPING_PAUSE: Duration = Duration::from_millis(200);
const IDLE_HOUSEKEEPING_PAUSE: Duration = Duration::from_secs(1);

/// A store is locked before the catalogue, never after it. An epoch is checked under its store's
/// lock, so that whoever reads a manifest in a new epoch sees every change of the old one.
pub(crate) struct Embedded {
    pub(crate) layout: Layout,
    pub(crate) stage: Arc<Stage>,
    catalogue: Mutex<Catalogue>,
    stores: Mutex<HashMap<u64, Arc<Mutex<Store>>>>,
    budget: Arc<ByteBudget>,
    queued: Arc<AtomicU64>,
    /// How long stores have been locked.
    busy_micros: Arc<AtomicU64>,
    /// The ids of the indices whose backfill must start again.
    with_invalid_vectors: Mutex<Vec<u64>>,
}

impl Embedded {
    pub(crate) fn recover(layout: Layout, stage: Arc<Stage>) -> anyhow::Result<Self> {
        layout.prepare()?;
        for leftover in crate::data_folder::check_catalogue(&layout)? {
            fs::remove_dir_all(leftover)?;
        }
        let mut catalogue = Catalogue::recover(layout.clone())?;
        let folder_ids = catalogue.folders().map(|folder| folder.index_id);
        for index_id in folder_ids.chain(catalogue.indices().map(|index| index.index_id)) {
            // A damaged index is reported when it is opened, and a full disk can wait for a later start.
            let _ = directory::add_missing_checksum(&layout.index(index_id));
        }
        // A crash can come between a commit and the checkpoint of its totals, which list the datasets.
        for mut folder in catalogue.folders().cloned().collect::<Vec<_>>() {
            let Ok(totals) = Store::new(layout.index(folder.index_id), 0).totals() else {
                continue;
            };
            let totals = catalogue.with_free_names(&folder, totals);
            if folder.totals.clone().unwrap_or_default() != totals {
                folder.totals = Some(totals);
                catalogue.note(folder);
            }
        }
        // Without room for it, writes are refused until there is.
        let _ = Reserve::restore_all(&layout);
        let (queued, busy_micros): (Arc<AtomicU64>, Arc<AtomicU64>) = Default::default();
        let (queued_now, busy_now) = (Arc::clone(&queued), Arc::clone(&busy_micros));
        stage.describe_with(move |report| {
            report.queued = queued_now.load(Ordering::Relaxed);
            report.busy_ms = busy_now.load(Ordering::Relaxed) / 1000;
        });
        let engine = Self {
            layout,
            stage,
            catalogue: Mutex::new(catalogue),
            stores: Mutex::default(),
            budget: ByteBudget::new(QUEUE_BYTES),
            queued,
            busy_micros,
            with_invalid_vectors: Mutex::default(),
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

    /// Has the backfill start its work on an index again, since a store of its vectors is damaged.
    pub(crate) fn restart_backfill(&self, index_id: u64) {
        self.with_invalid_vectors.lock().push(index_id);
        self.catalogue().publish();
    }

    pub(crate) fn take_backfills_to_restart(&self) -> Vec<u64> {
        mem::take(&mut self.with_invalid_vectors.lock())
    }

    pub(crate) fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.catalogue.lock()
    }

    fn apply_queued(&self, target: Target, changes: Vec<FileChange>) -> Result<()> {
        let files = changes.iter().filter(|change| change.clear).count() as u64;
        let contents = changes.iter().filter_map(|change| change.content.as_ref());
        let text_bytes: usize = contents.map(|content| content.text.len()).sum();
        let rows = changes.iter().filter_map(|change| change.rows.as_ref()).flat_map(|it| &it.rows);
        let row_bytes: usize = rows.map(|row| row.values.len() + ROW_OVERHEAD_BYTES).sum();
        let queued_bytes = text_bytes + row_bytes + changes.len() * CHANGE_OVERHEAD_BYTES;
        let is_slow = changes
            .iter()
            .any(|it| it.content.is_some() && failpoint::is_set("slow_batch", &it.path));
        // A file's links take their dates from the record that it replaces, which only a commit
        // makes readable.
        let committed = self.with_store(target, |store| {
            if store.lags_behind(&changes) {
                self.commit(target.index_id, store)?;
            }
            store.committed()
        })?;
        let mut batch =
            PreparedBatch::new(changes, &committed).map_err(|e| Error::Invalid(e.to_string()))?;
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
            // The last commit's merge takes a moment to show.
            thread::sleep(MERGE_POLL_PAUSE);
            if !self.with_store(target, |store| store.is_merging())? {
                return Ok(());
            }
        }
    }

    /// Makes checkpoints as they fall due, and closes idle writers. Never returns.
    pub(crate) fn keep_house(&self) {
        loop {
            let mut is_busy = false;
            self.for_each_store(|index_id, store| {
                is_busy |= store.is_dirty();
                if store.is_checkpoint_due() {
                    self.commit(index_id, store)?;
                } else if store.tidy()? {
                    self.announce(index_id, store)?;
                }
                Ok(())
            });
            self.catalogue().checkpoint_if(Catalogue::is_checkpoint_due);
            thread::sleep(if is_busy { BUSY_HOUSEKEEPING_PAUSE } else { IDLE_HOUSEKEEPING_PAUSE });
        }
    }

    /// Deletes an index that the catalogue no longer names.
    pub(crate) fn delete_index(&self, index_id: u64) {
        let store = self.stores.lock().remove(&index_id);
        let folder = self.layout.index(index_id);
        if let Some(store) = store {
            *store.lock() = Store::new(folder.clone(), 0);
        }
        damage::forget(&folder);
        if let Err(error) = store::delete(&folder) {
            tracing::warn!(folder = %folder.display(), %error, "cannot delete an index; the next start tries again");
        }
        // The next deletion must be possible even if the disk fills up again at once.
        let _ = Reserve::FOR_DELETIONS.restore(&self.layout);
    }

    fn commit(&self, index_id: u64, store: &mut Store) -> xerj_format::Result<()> {
        if !store.is_dirty() {
            return Ok(());
        }
        let journal_offset = self.catalogue().journal_offset();
        store.commit(journal_offset)?;
        self.announce(index_id, store)
    }

    /// Tells readers to open the index again.
    fn announce(&self, index_id: u64, store: &mut Store) -> xerj_format::Result<()> {
        let totals = store.totals()?;
        let mut catalogue = self.catalogue();
        if let Ok(mut folder) = catalogue.by_index(index_id).cloned() {
            folder.totals = Some(catalogue.with_free_names(&folder, totals));
            folder.generation = catalogue.tick();
            folder.write_error.clear();
            catalogue.note(folder);
        }
        Ok(())
    }

    fn with_store<T>(
        &self,
        target: Target,
        action: impl FnOnce(&mut Store) -> xerj_format::Result<T>,
    ) -> Result<T> {
        self.catalogue().by_target(target)?;
        let open = || Store::new(self.layout.index(target.index_id), self.stage.settings.threads);
        let store = Arc::clone(
            self.stores.lock().entry(target.index_id).or_insert_with(|| Arc::new(open().into())),
        );
        let mut store = store.lock();
        store.set_watched(self.catalogue().by_target(target)?.is_watched());
        self.timed(|| action(&mut store))
            .map_err(|cause| self.give_up(target.index_id, store, &cause))
    }

    fn for_each_store(&self, mut action: impl FnMut(u64, &mut Store) -> xerj_format::Result<()>) {
        let stores = self.stores.lock().clone();
        for (index_id, store) in stores {
            let mut store = store.lock();
            if let Err(cause) = self.timed(|| action(index_id, &mut store)) {
                self.give_up(index_id, store, &cause);
            }
        }
    }

    fn timed<T>(&self, action: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = action();
        self.busy_micros.fetch_add(started.elapsed().as_micros() as u64, Ordering::Relaxed);
        result
    }

    /// A failed write loses every change since the last commit.
    fn give_up(
        &self,
        index_id: u64,
        mut store: MutexGuard<'_, Store>,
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
        self.catalogue().give_up(index_id, error.to_string());
        error
    }
}
