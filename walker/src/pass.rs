//! Runs one pass, which brings the index up to date with the disk for some paths of a folder.
//!
//! An indexing run is a pass over the whole folder, and saving a file causes a pass over one path.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;
use std::time::Instant;

use tokio::task::spawn_blocking;
use xerj_proto::{ByteBudget, FileChange, FileNoteKind, Stamp};

use crate::context::FolderContext;
use crate::diff::{Difference, diff};
use crate::error::PassError;
use crate::progress::PassTracker;
use crate::scheduler::{FileTask, LARGE_FILE_BYTES};
use crate::scopes::Scopes;
use crate::walk::{WalkEvent, root_directory_id, walk};
use crate::watch::FolderWatcher;

/// The memory budget of a pass's queue. It holds about 100,000 files, so most runs know their total
/// from the start.
const QUEUE_BYTES: usize = 24 << 20;

const REMOVALS_PER_BATCH: usize = 1024;

/// The maximum number of walks in one pass. A pass walks again the files that vanished before an
/// extractor read them, because an editor that saves by renaming makes a file vanish briefly.
const MAX_ROUNDS: u32 = 4;

/// The number of files of an update that go ahead of other work. A larger update, such as a branch
/// switch or generated code, queues the rest like an indexing run.
const MAX_URGENT_FILES: u32 = 64;

/// Makes the current content of `scopes` searchable, and returns the catalogue version that
/// includes it.
pub(crate) async fn update_index(
    context: Arc<FolderContext>,
    scopes: Scopes,
) -> Result<u64, PassError> {
    let pass = Pass::new(Arc::clone(&context), MAX_URGENT_FILES);
    pass.run(scopes).await?;
    context.checkpoint().await
}

/// One comparison of some paths with the index, and the indexing of those that differ.
#[derive(Clone)]
pub(crate) struct Pass {
    pub(crate) context: Arc<FolderContext>,
    pub(crate) tracker: Arc<PassTracker>,
    /// The number of this pass's files that go ahead of other work.
    urgent_files: u32,
}

/// Cancels the walk and discards the queued files when a pass's future is dropped.
struct CancelOnDrop<'a>(&'a Pass);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.tracker.cancel();
        self.0.context.walker.scheduler.drop_cancelled();
    }
}

impl Pass {
    pub(crate) fn new(context: Arc<FolderContext>, urgent_files: u32) -> Self {
        Self { context, tracker: Arc::default(), urgent_files }
    }

    /// Runs the pass until the indexer has accepted every change. The caller must then checkpoint.
    pub(crate) async fn run(&self, mut scopes: Scopes) -> Result<(), PassError> {
        let _guard = CancelOnDrop(self);
        for _ in 0..MAX_ROUNDS {
            // An extractor may have read an older version of a file. Its result must be in the
            // manifest before the comparison starts.
            self.context
                .walker
                .scheduler
                .wait_for_leases(self.context.folder.index_id, &scopes)
                .await;
            self.run_blocking(move |pass| pass.submit_differences(&scopes)).await?;
            self.tracker.state().walked = true;
            self.tracker.wait_until_done().await;
            if self.tracker.is_cancelled() {
                return Err(PassError::Superseded);
            }
            let crashing_files = mem::take(&mut self.tracker.state().crashing_files);
            for (path, stat) in crashing_files {
                let reason =
                    "it kills workers even as plain text; it is tried again when it changes".into();
                self.run_blocking(move |pass| pass.report_unreadable(path, reason, stat)).await?;
            }
            scopes = Scopes::new(mem::take(&mut self.tracker.state().gone));
            if scopes.paths().is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Runs `action` on a thread that may block.
    async fn run_blocking(
        &self,
        action: impl FnOnce(&Self) -> Result<(), PassError> + Send + 'static,
    ) -> Result<(), PassError> {
        let pass = self.clone();
        spawn_blocking(move || action(&pass)).await.map_err(|_| PassError::Superseded)?
    }

    /// Walks `scopes`, queues the changed files for the extractors and removes the missing ones.
    fn submit_differences(&self, scopes: &Scopes) -> Result<(), PassError> {
        let FolderContext { walker, folder, watch, .. } = &*self.context;
        let started_at = Instant::now();
        // A removal in progress must reach the indexer before the manifest is requested.
        drop(walker.removal_lock.lock());
        let root = root_directory_id(&folder.root)?;
        let remove = |paths| {
            if root_directory_id(&folder.root)? != root {
                let reason = format!("{} was replaced during the run; run again", folder.root);
                return Err(PassError::Failed(reason));
            }
            self.remove(paths)
        };
        let queue = ByteBudget::new(QUEUE_BYTES);
        let renewal = watch.as_ref().map(FolderWatcher::begin_renewal);
        let mut missing = Vec::new();
        let mut urgent_slots = self.urgent_files;
        diff(&self.context, scopes, &mut |path, difference| {
            if self.tracker.is_cancelled() {
                return Err(PassError::Superseded);
            }
            match difference {
                Difference::Folder => {
                    renewal.iter().for_each(|renewal| renewal.keep_watching(path))
                }
                Difference::LeftOut { rule } => self.tracker.state().exclusions.count(path, rule),
                Difference::Unchanged => {
                    let tally = &mut self.tracker.state().tally;
                    tally.seen += 1;
                    tally.unchanged += 1;
                }
                Difference::Changed(change) => {
                    self.tracker.state().tally.seen += 1;
                    let is_urgent = urgent_slots > 0 && change.size <= LARGE_FILE_BYTES;
                    urgent_slots -= u32::from(is_urgent);
                    let folder = Arc::clone(folder);
                    let tracker = Arc::clone(&self.tracker);
                    let task = FileTask::new(folder, tracker, path, change, is_urgent, &queue);
                    walker.scheduler.submit(task);
                }
                Difference::DependsOn(file) => {
                    watch.iter().for_each(|watch| watch.add_dependency(path, file))
                }
                Difference::Unreadable { reason } => {
                    self.tracker.state().tally.seen += 1;
                    self.report_unreadable(path.to_owned(), reason, 0)?;
                }
                Difference::Missing => missing.push(path.to_owned()),
            }
            if missing.len() == REMOVALS_PER_BATCH {
                remove(mem::take(&mut missing))?;
            }
            Ok(())
        })?;
        renewal.into_iter().for_each(|renewal| renewal.unwatch_unvisited(scopes));
        self.record_walk(scopes, started_at);
        if missing.is_empty() { Ok(()) } else { remove(missing) }
    }

    /// Stores the walk's exclusion counts and, after a full walk, its duration.
    fn record_walk(&self, scopes: &Scopes, started_at: Instant) {
        let exclusions = self.tracker.state().exclusions.clone();
        if !scopes.is_whole() {
            return self.context.exclusions.lock().add_new_rules(&exclusions);
        }
        *self.context.exclusions.lock() = exclusions;
        if let Some(watch) = &self.context.watch {
            watch.schedule().record_rescan(started_at, started_at.elapsed());
        }
    }

    /// Removes `paths` from the index. Each path is first checked again, because the directory
    /// listing that lacked it may be stale.
    fn remove(&self, mut paths: Vec<String>) -> Result<(), PassError> {
        let _guard = self.context.walker.removal_lock.lock();
        let mut present = HashSet::new();
        let scopes = Scopes::new(paths.clone());
        walk(&self.context.folder, &self.context.git, &scopes, &mut |path, event| {
            if matches!(event, WalkEvent::File(_)) {
                present.insert(path.to_owned());
            }
            Ok(())
        })?;
        paths.retain(|path| !present.contains(path));
        self.tracker.state().tally.removed += paths.len() as u64;
        self.context.apply(paths.into_iter().map(FileChange::removal).collect())
    }

    /// Records in the index that a file cannot be read. If `stat` is zero, the next pass retries
    /// the file. Otherwise it is retried when its metadata changes.
    fn report_unreadable(&self, path: String, reason: String, stat: u64) -> Result<(), PassError> {
        self.tracker.state().tally.skipped += 1;
        self.context.walker.stage.count_error();
        self.context.apply(vec![FileChange::skipped(
            path,
            FileNoteKind::Junk,
            reason,
            Stamp::of_stat(stat),
        )])
    }
}
