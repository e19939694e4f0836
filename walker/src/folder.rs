//! One folder's task: its run, and then its watch.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::task::{AbortHandle, block_in_place};
use tokio::time::sleep;
use xerj_proto::path::{file_name, on_disk};
use xerj_proto::{FinishRunRequest, Folder, FolderActivity, Report, RunState, Target};

use crate::Walker;
use crate::lane::Lane;
use crate::ledger::Ledger;
use crate::pass::{Pass, Site, Stop};
use crate::rules::is_rule_file;
use crate::scheduler::LARGE_FILE_BYTES;
use crate::walk::{Scopes, root_identity};
use crate::watch::Watch;

/// Lets the events of one save arrive together.
const DEBOUNCE: Duration = Duration::from_millis(10);

/// More at once is a branch switch or a generator, and waits its turn like a run.
const MAX_URGENT_FILES: usize = 200;

const RETRY_PAUSE: Duration = Duration::from_secs(2);
const POLL_PAUSE: Duration = Duration::from_secs(2);

/// Polling and growing logs may take one part in this many of the walker's time.
const REST_FACTOR: u32 = 4;

/// Ends its work when it is dropped.
pub(crate) struct FolderTask {
    tender: Arc<Tender>,
    task: AbortHandle,
}

impl FolderTask {
    pub(crate) fn spawn(walker: &Arc<Walker>, folder: Folder) -> Self {
        let tender = Arc::new(Tender {
            walker: Arc::clone(walker),
            is_run_open: Mutex::new(folder.run_state() != RunState::Completed),
            folder,
            activity: Mutex::default(),
        });
        Self { task: tokio::spawn(Arc::clone(&tender).tend()).abort_handle(), tender }
    }

    pub(crate) fn target(&self) -> Target {
        self.tender.folder.target()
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
    is_run_open: Mutex<bool>,
    activity: Mutex<Activity>,
}

#[derive(Default)]
struct Activity {
    site: Option<Arc<Site>>,
    whole_pass: Option<Arc<Ledger>>,
    error: String,
}

/// Changes wait in three lanes, so that a saved file never waits for a slower kind.
#[derive(Default)]
struct Lanes {
    files: Arc<Lane>,
    /// Passes over folders go one after another: an earlier one may still be adding what new
    /// ignore rules now leave out.
    folders: Lane,
    large_files: Lane,
}

impl Tender {
    async fn tend(self: Arc<Self>) {
        if !self.folder.write_error.is_empty() {
            sleep(RETRY_PAUSE).await;
        }
        loop {
            match self.attempt().await {
                Ok(()) => return,
                // The catalogue is about to end this task, unless only a connection broke.
                Err(Stop::Superseded) => {}
                Err(Stop::Failed(reason)) => {
                    let earlier =
                        std::mem::replace(&mut self.activity.lock().error, reason.clone());
                    if earlier != reason {
                        tracing::warn!(prefix = self.folder.prefix, "{reason}");
                    }
                }
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn attempt(&self) -> Result<(), Stop> {
        let lanes = Lanes::default();
        let start_watch = || Watch::start(&self.folder.root, Arc::clone(&lanes.files));
        let site = Arc::new(Site {
            walker: Arc::clone(&self.walker),
            folder: self.folder.clone(),
            watch: self.folder.is_watched().then(|| block_in_place(start_watch)),
            removing: Mutex::default(),
        });
        self.activity.lock().site = Some(Arc::clone(&site));
        if site.watch.is_none() {
            return self.whole_pass(&site).await;
        }
        let folders = async {
            self.whole_pass(&site).await?;
            follow_folders(&site, &lanes).await
        };
        let Err(stop) = tokio::select! {
            stop = folders => stop,
            stop = follow_files(&site, &lanes) => stop,
            stop = follow_large_files(&site, &lanes.large_files) => stop,
        };
        Err(stop)
    }

    async fn whole_pass(&self, site: &Arc<Site>) -> Result<(), Stop> {
        let pass = Pass { site: Arc::clone(site), ledger: Arc::default(), urgent: false };
        self.activity.lock().whole_pass = Some(Arc::clone(&pass.ledger));
        let outcome = pass.run(Scopes::whole()).await;
        let recorded = self.record(&pass.ledger, &outcome).await;
        let mut activity = self.activity.lock();
        activity.whole_pass = None;
        outcome.and(recorded).inspect(|()| activity.error.clear())
    }

    async fn record(&self, ledger: &Ledger, outcome: &Result<(), Stop>) -> Result<(), Stop> {
        let (mut indexer, target) = (self.walker.indexer.clone(), self.folder.target());
        let is_run_open = *self.is_run_open.lock();
        let is_first_failure = self.activity.lock().error.is_empty();
        let error = match outcome {
            Ok(()) if is_run_open => String::new(),
            Ok(()) => return Ok(indexer.checkpoint(target).await.map(drop)?),
            Err(Stop::Failed(reason)) if is_run_open && is_first_failure => reason.clone(),
            Err(_) => return Ok(()),
        };
        let tally = Some(ledger.final_tally());
        indexer.finish_run(FinishRunRequest { target: Some(target), tally, error }).await?;
        *self.is_run_open.lock() = outcome.is_err();
        Ok(())
    }
}

async fn follow_files(site: &Arc<Site>, lanes: &Lanes) -> Result<Infallible, Stop> {
    loop {
        lanes.files.filled().await;
        sleep(DEBOUNCE).await;
        let files = block_in_place(|| pass_on_slow_changes(&site.folder.root, lanes));
        update(site, files, true).await?;
    }
}

/// Empties the lane of files, and returns what belongs in no other.
fn pass_on_slow_changes(root: &str, lanes: &Lanes) -> Vec<String> {
    let mut files = Vec::new();
    for path in lanes.files.take() {
        let name = file_name(&path);
        match on_disk(root, &path).metadata() {
            _ if is_rule_file(name) => {
                lanes.folders.add(path[..path.len() - name.len()].trim_end_matches('/').to_owned());
            }
            Ok(metadata) if metadata.is_dir() => lanes.folders.add(path),
            Ok(metadata) if metadata.len() > LARGE_FILE_BYTES => lanes.large_files.add(path),
            _ => files.push(path),
        }
    }
    if files.len() > MAX_URGENT_FILES {
        files.drain(..).for_each(|path| lanes.folders.add(path));
    }
    files
}

async fn follow_folders(site: &Arc<Site>, lanes: &Lanes) -> Result<Infallible, Stop> {
    let root = root_identity(&site.folder.root)?;
    let mut pause = POLL_PAUSE;
    loop {
        let is_quiet = tokio::time::timeout(pause, lanes.folders.filled()).await.is_err();
        // No event tells of a rename further up, or of an unmount.
        if root_identity(&site.folder.root)? != root {
            return Err(Stop::Superseded);
        }
        if is_quiet && site.watch.as_ref().is_some_and(|watch| watch.refusal().is_some()) {
            lanes.folders.add(String::new());
        }
        let started = Instant::now();
        update(site, lanes.folders.take(), false).await?;
        pause = (started.elapsed() * REST_FACTOR).clamp(POLL_PAUSE, POLL_PAUSE * 30);
    }
}

async fn follow_large_files(site: &Arc<Site>, lane: &Lane) -> Result<Infallible, Stop> {
    loop {
        lane.filled().await;
        let started = Instant::now();
        update(site, lane.take(), false).await?;
        sleep(started.elapsed() * REST_FACTOR).await;
    }
}

/// Makes `paths` searchable as they are now.
async fn update(site: &Arc<Site>, paths: Vec<String>, urgent: bool) -> Result<(), Stop> {
    if paths.is_empty() {
        return Ok(());
    }
    let pass = Pass { site: Arc::clone(site), ledger: Arc::default(), urgent };
    pass.run(Scopes::new(paths)).await?;
    site.walker.indexer.clone().checkpoint(site.folder.target()).await?;
    Ok(())
}
