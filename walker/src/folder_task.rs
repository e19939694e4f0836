//! Runs the background task of one folder, which indexes the folder and then watches it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::{AbortHandle, block_in_place, spawn_blocking};
use tokio::time::sleep;
use xerj_proto::{FinishRunRequest, Folder, FolderActivity, Report, RunState, Tally, Target};

use crate::context::{FolderContext, WalkerContext};
use crate::error::PassError;
use crate::pass::Pass;
use crate::progress::PassTracker;
use crate::rules::RULES_REVISION;
use crate::scopes::Scopes;
use crate::upgrade::remove_excluded_files;
use crate::watch::FolderWatcher;
use crate::watch_loop::WatchLoop;

const RETRY_DELAY: Duration = Duration::from_secs(2);

/// The running tasks, keyed by the id of each folder's index.
pub(crate) type FolderTasks = Mutex<HashMap<u64, FolderTask>>;

/// A handle to one folder's background task. Dropping the handle aborts the task.
pub(crate) struct FolderTask {
    driver: Arc<FolderDriver>,
    task: AbortHandle,
}

impl FolderTask {
    pub(crate) fn spawn(walker: &Arc<WalkerContext>, folder: Folder) -> Self {
        let driver = Arc::new(FolderDriver {
            walker: Arc::clone(walker),
            is_run_open: AtomicBool::new(folder.run_state() != RunState::Completed),
            folder,
            activity: Mutex::default(),
        });
        Self { task: tokio::spawn(Arc::clone(&driver).run()).abort_handle(), driver }
    }

    /// Returns whether this task is still the right one for `folder`, as the catalogue now
    /// describes it.
    pub(crate) fn is_current_for(&self, folder: &Folder) -> bool {
        let is_running = |folder: &Folder| folder.run_state() == RunState::Running;
        let current = &self.driver.folder;
        let only_applies_rules = !is_running(current) && !current.is_watched();
        self.target() == folder.target() && !(only_applies_rules && is_running(folder))
    }

    pub(crate) fn target(&self) -> Target {
        self.driver.folder.target()
    }

    /// Returns the context of the current attempt, or `None` while the task waits to retry.
    pub(crate) fn context(&self) -> Option<Arc<FolderContext>> {
        self.driver.activity.lock().context.clone()
    }

    /// Returns the progress of the pass over the whole folder, if one is under way.
    pub(crate) fn full_pass(&self) -> Option<Arc<PassTracker>> {
        self.driver.activity.lock().full_pass.clone()
    }

    /// Returns whether the last attempt failed, or the indexer cannot write the folder's index.
    pub(crate) fn is_failing(&self) -> bool {
        !self.driver.activity.lock().error.is_empty() || !self.driver.folder.write_error.is_empty()
    }

    /// Adds the folder's progress and error to the stage's report to the supervisor.
    pub(crate) fn add_to_report(&self, report: &mut Report) {
        let folder = &self.driver.folder;
        let activity = self.driver.activity.lock();
        let run_id = folder.run.as_ref().map_or(0, |run| run.id);
        let pass = activity.full_pass.as_ref().map(|tracker| tracker.progress(run_id));
        if pass.is_some() {
            report.working_on.push(folder.root.clone());
        }
        let watch = activity.context.as_ref().and_then(|context| context.watch.as_ref());
        report.folders.push(FolderActivity {
            index_id: folder.index_id,
            pass,
            polling: watch.and_then(FolderWatcher::polling_reason).unwrap_or_default().to_owned(),
            error: activity.error.clone(),
        });
    }
}

impl Drop for FolderTask {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Drives the passes over one folder, and retries after a failure.
struct FolderDriver {
    walker: Arc<WalkerContext>,
    folder: Folder,
    /// Whether the next full pass finishes the folder's run. A failed run also counts as open, so
    /// that a watched folder recovers without the user's help.
    is_run_open: AtomicBool,
    activity: Mutex<Activity>,
}

/// The current state of a folder's task, for status reports.
#[derive(Default)]
struct Activity {
    context: Option<Arc<FolderContext>>,
    full_pass: Option<Arc<PassTracker>>,
    /// The reason why the last attempt failed, or an empty string.
    error: String,
}

impl FolderDriver {
    async fn run(self: Arc<Self>) {
        if self.folder.run_state() != RunState::Running && !self.folder.is_watched() {
            return self.apply_new_rules().await;
        }
        if !self.folder.write_error.is_empty() {
            sleep(RETRY_DELAY).await;
        }
        // After `Superseded`, the next catalogue normally replaces this task. The retry covers the
        // case in which only a connection broke.
        while let Err(failure) = Arc::clone(&self).attempt().await {
            let previous_error = std::mem::take(&mut *self.activity.lock()).error;
            if let PassError::Failed(reason) = failure {
                if reason != previous_error {
                    tracing::warn!(prefix = self.folder.prefix, "{reason}");
                }
                self.activity.lock().error = reason;
            }
            sleep(RETRY_DELAY).await;
        }
    }

    /// Removes the indexed files that the current rules exclude.
    ///
    /// A failure is not reported, because the folder may have been deleted on purpose. The next
    /// start tries again.
    async fn apply_new_rules(&self) {
        let context = FolderContext::new(&self.walker, self.folder.clone(), None);
        let blocking_context = Arc::clone(&context);
        if let Ok(Ok(removed @ 1..)) =
            spawn_blocking(move || remove_excluded_files(&blocking_context)).await
            && context.checkpoint().await.is_ok()
        {
            let prefix = &self.folder.prefix;
            tracing::info!(prefix, removed, "removed files that the rules now leave out");
        }
    }

    /// Indexes the folder and, if it is watched, follows its changes until an error occurs.
    async fn attempt(self: Arc<Self>) -> Result<(), PassError> {
        // The loop repeats when another directory has replaced the root.
        loop {
            let start_watch = || block_in_place(|| FolderWatcher::start(&self.folder));
            let watch = self.folder.is_watched().then(start_watch);
            let context = FolderContext::new(&self.walker, self.folder.clone(), watch);
            self.activity.lock().context = Some(Arc::clone(&context));
            let is_indexing_run = self.is_run_open.load(Ordering::Relaxed);
            let first_pass = Arc::clone(&self).run_full_passes(Arc::clone(&context));
            match &context.watch {
                None => return first_pass.await.map(drop),
                Some(watch) => {
                    WatchLoop::new(&context, watch).run(first_pass, is_indexing_run).await?
                }
            }
        }
    }

    /// Makes a full pass, and returns the catalogue version that includes it.
    ///
    /// The pass is repeated if a command has joined the run in the meantime, because that command
    /// expects the index to reflect the folder at the time when it joined.
    async fn run_full_passes(
        self: Arc<Self>,
        context: Arc<FolderContext>,
    ) -> Result<u64, PassError> {
        loop {
            let pass = Pass::new(Arc::clone(&context), 0);
            self.activity.lock().full_pass = Some(Arc::clone(&pass.tracker));
            let outcome = pass.run(Scopes::whole()).await;
            let mut indexer = self.walker.indexer.clone();
            let target = self.folder.target();
            let is_run_open = self.is_run_open.load(Ordering::Relaxed);
            let is_first_failure = self.activity.lock().error.is_empty();
            let rules_revision = if outcome.is_ok() { RULES_REVISION } else { 0 };
            let finish = |error| FinishRunRequest {
                target: Some(target),
                tally: Some(Tally { rules_revision, ..pass.tracker.final_tally() }),
                error,
            };
            let recorded = match outcome {
                Ok(()) if is_run_open => indexer.finish_run(finish(String::new())).await?,
                Ok(()) => indexer.checkpoint(target).await?,
                Err(PassError::Failed(reason)) if is_run_open && is_first_failure => {
                    indexer.finish_run(finish(reason.clone())).await?;
                    return Err(PassError::Failed(reason));
                }
                Err(failure) => return Err(failure),
            };
            let recorded = recorded.into_inner();
            if recorded.folder.is_none_or(|folder| folder.run_state() != RunState::Running) {
                self.is_run_open.store(false, Ordering::Relaxed);
                context.has_completed_pass.store(true, Ordering::Relaxed);
                *self.activity.lock() = Activity { context: Some(context), ..Activity::default() };
                return Ok(recorded.version);
            }
        }
    }
}
