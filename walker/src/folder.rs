//! One folder's task: its run, and then its watch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::{AbortHandle, block_in_place};
use tokio::time::sleep;
use xerj_proto::{FinishRunRequest, Folder, FolderActivity, Report, RunState, Target};

use crate::Walker;
use crate::follow::Follower;
use crate::ledger::Ledger;
use crate::pass::{Pass, Site, Stop};
use crate::scopes::Scopes;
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
            polling: watch.and_then(Watch::refusal).unwrap_or_default().to_owned(),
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

    async fn attempt(self: Arc<Self>) -> Result<(), Stop> {
        let watch = self.folder.is_watched().then(|| block_in_place(|| Watch::start(&self.folder)));
        let site =
            Arc::new(Site { walker: Arc::clone(&self.walker), folder: self.folder.clone(), watch });
        self.activity.lock().site = Some(Arc::clone(&site));
        let is_a_run = self.is_run_open.load(Ordering::Relaxed);
        let first = self.whole_passes(Arc::clone(&site));
        match &site.watch {
            None => first.await.map(drop),
            Some(watch) => {
                Follower::new(&site, watch.inbox()).follow(first, is_a_run).await.map(drop)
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
            let finish = |error| FinishRunRequest {
                target: Some(target),
                tally: Some(pass.ledger.final_tally()),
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
