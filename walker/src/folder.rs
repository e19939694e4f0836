//! One folder's task: its run, and then its watch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::{AbortHandle, block_in_place, spawn_blocking};
use tokio::time::sleep;
use xerj_proto::{FinishRunRequest, Folder, FolderActivity, Report, RunState, Tally, Target};

use crate::Walker;
use crate::follow::Follower;
use crate::ledger::Ledger;
use crate::pass::{Pass, Stop};
use crate::rules::RULES_REVISION;
use crate::scopes::Scopes;
use crate::site::Site;
use crate::upgrade::remove_excluded_files;
use crate::watch::Watch;

const RETRY_PAUSE: Duration = Duration::from_secs(2);

/// Ends its work when it is dropped.
pub(crate) struct FolderTask {
    tender: Arc<Tender>,
    task: AbortHandle,
}

impl FolderTask {
    pub(crate) fn spawn(walker: &Arc<Walker>, folder: Folder) -> Self {
        let tender = Arc::new(Tender {
            walker: Arc::clone(walker),
            is_run_open: AtomicBool::new(folder.run_state() != RunState::Completed),
            folder,
            activity: Mutex::default(),
        });
        Self { task: tokio::spawn(Arc::clone(&tender).tend()).abort_handle(), tender }
    }

    /// Whether this task does what the folder needs as the catalogue now describes it.
    pub(crate) fn serves(&self, folder: &Folder) -> bool {
        let is_running = |folder: &Folder| folder.run_state() == RunState::Running;
        let own = &self.tender.folder;
        let only_applies_rules = !is_running(own) && !own.is_watched();
        self.target() == folder.target() && !(only_applies_rules && is_running(folder))
    }

    pub(crate) fn target(&self) -> Target {
        self.tender.folder.target()
    }

    /// Absent while the task waits to try again.
    pub(crate) fn site(&self) -> Option<Arc<Site>> {
        self.tender.activity.lock().site.clone()
    }

    /// Whether the last attempt failed, and none has succeeded since.
    pub(crate) fn is_failing(&self) -> bool {
        !self.tender.activity.lock().error.is_empty() || !self.tender.folder.write_error.is_empty()
    }

    pub(crate) fn describe(&self, report: &mut Report) {
        let folder = &self.tender.folder;
        let activity = self.tender.activity.lock();
        let run_id = folder.run.as_ref().map_or(0, |run| run.id);
        let pass = activity.whole_pass.as_ref().map(|ledger| ledger.progress(run_id));
        if pass.is_some() {
            report.working_on.push(folder.root.clone());
        }
        let watch = activity.site.as_ref().and_then(|site| site.watch.as_ref());
        report.folders.push(FolderActivity {
            index_id: folder.index_id,
            pass,
            polling: watch.and_then(Watch::polling_reason).unwrap_or_default().to_owned(),
            error: activity.error.clone(),
        });
    }
}

impl Drop for FolderTask {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Tender {
    walker: Arc<Walker>,
    folder: Folder,
    /// The next whole pass ends the folder's run. One that failed is open too, so that a watched
    /// folder recovers by itself.
    is_run_open: AtomicBool,
    activity: Mutex<Activity>,
}

#[derive(Default)]
struct Activity {
    site: Option<Arc<Site>>,
    whole_pass: Option<Arc<Ledger>>,
    error: String,
}

impl Tender {
    async fn tend(self: Arc<Self>) {
        if self.folder.run_state() != RunState::Running && !self.folder.is_watched() {
            return self.apply_new_rules().await;
        }
        if !self.folder.write_error.is_empty() {
            sleep(RETRY_PAUSE).await;
        }
        // After `Superseded` the catalogue is about to end this task, unless only a connection broke.
        while let Err(stop) = Arc::clone(&self).attempt().await {
            let earlier = std::mem::take(&mut *self.activity.lock()).error;
            if let Stop::Failed(reason) = stop {
                if reason != earlier {
                    tracing::warn!(prefix = self.folder.prefix, "{reason}");
                }
                self.activity.lock().error = reason;
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    /// A failure is not the folder's, which may be gone for good. The next start tries again.
    async fn apply_new_rules(&self) {
        let site = Site::new(&self.walker, self.folder.clone(), None);
        let upgraded = Arc::clone(&site);
        if let Ok(Ok(removed @ 1..)) =
            spawn_blocking(move || remove_excluded_files(&upgraded)).await
            && site.checkpoint().await.is_ok()
        {
            let prefix = &self.folder.prefix;
            tracing::info!(prefix, removed, "removed files that the rules now leave out");
        }
    }

    async fn attempt(self: Arc<Self>) -> Result<(), Stop> {
        // Each further round is for another folder that has taken the root's place.
        loop {
            let start_watch = || block_in_place(|| Watch::start(&self.folder));
            let watch = self.folder.is_watched().then(start_watch);
            let site = Site::new(&self.walker, self.folder.clone(), watch);
            self.activity.lock().site = Some(Arc::clone(&site));
            let is_a_run = self.is_run_open.load(Ordering::Relaxed);
            let first = Arc::clone(&self).whole_passes(Arc::clone(&site));
            match &site.watch {
                None => return first.await.map(drop),
                Some(watch) => Follower::new(&site, watch).follow(first, is_a_run).await?,
            }
        }
    }

    /// One pass, and another if a command has joined the run meanwhile: it expects the folder as
    /// it was when it joined.
    async fn whole_passes(self: Arc<Self>, site: Arc<Site>) -> Result<u64, Stop> {
        loop {
            let pass = Pass::new(Arc::clone(&site), 0);
            self.activity.lock().whole_pass = Some(Arc::clone(&pass.ledger));
            let outcome = pass.run(Scopes::whole()).await;
            let (mut indexer, target) = (self.walker.indexer.clone(), self.folder.target());
            let is_run_open = self.is_run_open.load(Ordering::Relaxed);
            let is_first_failure = self.activity.lock().error.is_empty();
            let rules_revision = if outcome.is_ok() { RULES_REVISION } else { 0 };
            let finish = |error| FinishRunRequest {
                target: Some(target),
                tally: Some(Tally { rules_revision, ..pass.ledger.final_tally() }),
                error,
            };
            let recorded = match outcome {
                Ok(()) if is_run_open => indexer.finish_run(finish(String::new())).await?,
                Ok(()) => indexer.checkpoint(target).await?,
                Err(Stop::Failed(reason)) if is_run_open && is_first_failure => {
                    indexer.finish_run(finish(reason.clone())).await?;
                    return Err(Stop::Failed(reason));
                }
                Err(stop) => return Err(stop),
            };
            let recorded = recorded.into_inner();
            if recorded.folder.is_none_or(|folder| folder.run_state() != RunState::Running) {
                self.is_run_open.store(false, Ordering::Relaxed);
                *self.activity.lock() = Activity { site: Some(site), ..Activity::default() };
                return Ok(recorded.version);
            }
        }
    }
}
