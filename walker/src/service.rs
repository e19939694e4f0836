//! Implements the walker's gRPC service, which the extractors and the gateway call.

use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Response, Status, Streaming};
use xerj_proto::{
    AdmitRequest, AdmittedPaths, AdoptRequest, ExplainRequest, Explanation, Folder, Inventory,
    InventoryRequest, Lease, ListPendingRequest, PendingFiles, RefreshReply, RefreshRequest,
    ScanReply, ScanRequest, SealedSegments, Tally, WorkerMessage, failpoint, walker_server,
};

use crate::admission::admitted_paths;
use crate::context::{FolderContext, WalkerContext};
use crate::diff::{Difference, diff};
use crate::error::PassError;
use crate::explain::explain;
use crate::folder_task::{FolderTask, FolderTasks};
use crate::inventory::take_inventory;
use crate::pass::update_index;
use crate::pending::list_pending;
use crate::progress::PassTracker;
use crate::scans::ScanBroker;
use crate::scopes::Scopes;

pub(crate) struct WalkerService {
    walker: Arc<WalkerContext>,
    tasks: Arc<FolderTasks>,
    scans: Arc<ScanBroker>,
}

impl WalkerService {
    pub(crate) fn new(walker: Arc<WalkerContext>, tasks: Arc<FolderTasks>) -> Self {
        Self { walker, tasks, scans: Arc::default() }
    }

    /// Returns the context of the task that is running for this epoch of the folder.
    fn running_context(&self, folder: &Folder) -> Result<Arc<FolderContext>, Status> {
        let tasks = self.tasks.lock();
        let task = tasks.get(&folder.index_id).filter(|task| task.target() == folder.target());
        let task = task.ok_or_else(retry_later)?;
        task.context().ok_or_else(|| {
            if task.is_failing() {
                Status::failed_precondition("the folder cannot be updated")
            } else {
                retry_later()
            }
        })
    }

    /// Returns the context of the folder's task, which has Git's index cached, or else a new
    /// context.
    fn context_for(&self, folder: Folder) -> Arc<FolderContext> {
        self.running_context(&folder)
            .unwrap_or_else(|_| FolderContext::new(&self.walker, folder, None))
    }
}

#[tonic::async_trait]
impl walker_server::Walker for WalkerService {
    type WorkStream = Pin<Box<dyn Stream<Item = Result<Lease, Status>> + Send>>;
    type ServeScansStream = Pin<Box<dyn Stream<Item = Result<ScanRequest, Status>> + Send>>;

    async fn work(
        &self,
        request: Request<Streaming<WorkerMessage>>,
    ) -> Result<Response<Self::WorkStream>, Status> {
        let mut messages = request.into_inner();
        let hello = messages.message().await?.unwrap_or_default();
        let (connection, leases) = mpsc::unbounded_channel();
        let walker = Arc::clone(&self.walker);
        let worker = walker.scheduler.connect(hello.threads, connection);
        tokio::spawn(async move {
            while let Ok(Some(message)) = messages.message().await {
                walker.scheduler.finish(worker, message.results);
                message.sealed.into_iter().for_each(|sealed| start_adoption(&walker, sealed));
            }
            walker.scheduler.disconnect(worker);
        });
        Ok(Response::new(Box::pin(UnboundedReceiverStream::new(leases).map(Ok))))
    }

    async fn dry_run(&self, request: Request<Folder>) -> Result<Response<Tally>, Status> {
        let context = FolderContext::new(&self.walker, request.into_inner(), None);
        match spawn_blocking(move || count_differences(&context)).await {
            Ok(Ok(tally)) => Ok(Response::new(tally)),
            Ok(Err(PassError::Failed(reason))) => Err(Status::invalid_argument(reason)),
            _ => Err(Status::aborted("the folder's index changed during the dry run; try again")),
        }
    }

    async fn refresh(
        &self,
        request: Request<RefreshRequest>,
    ) -> Result<Response<RefreshReply>, Status> {
        let RefreshRequest { folder, paths } = request.into_inner();
        let folder = folder.ok_or_else(folder_not_found)?;
        let mut reply = RefreshReply::default();
        if folder.is_watched() {
            reply = catch_up(self.running_context(&folder)?).await?;
        }
        if !paths.is_empty() {
            let context = self.context_for(folder);
            // The update runs on its own task, so that it completes even if the caller gives up.
            let update = tokio::spawn(update_index(context, Scopes::new(paths)));
            reply.version = match update.await {
                Ok(Ok(version)) => version,
                Ok(Err(PassError::Failed(reason))) => {
                    return Err(Status::failed_precondition(reason));
                }
                _ => return Err(retry_later()),
            };
        }
        Ok(Response::new(reply))
    }

    async fn explain(
        &self,
        request: Request<ExplainRequest>,
    ) -> Result<Response<Explanation>, Status> {
        let ExplainRequest { folder, path } = request.into_inner();
        let context = self.context_for(folder.ok_or_else(folder_not_found)?);
        match spawn_blocking(move || explain(&context.folder, &context.git, &path)).await {
            Ok(Ok(explanation)) => Ok(Response::new(explanation)),
            Ok(Err(PassError::Failed(reason))) => Err(Status::failed_precondition(reason)),
            _ => Err(retry_later()),
        }
    }

    async fn admit(
        &self,
        request: Request<AdmitRequest>,
    ) -> Result<Response<AdmittedPaths>, Status> {
        let AdmitRequest { folder, paths } = request.into_inner();
        let context = self.context_for(folder.ok_or_else(folder_not_found)?);
        match spawn_blocking(move || admitted_paths(&context.folder, &context.git, paths)).await {
            Ok(Ok(paths)) => Ok(Response::new(AdmittedPaths { paths })),
            Ok(Err(error)) => Err(Status::failed_precondition(error.to_string())),
            Err(_) => Err(retry_later()),
        }
    }

    async fn take_inventory(
        &self,
        request: Request<InventoryRequest>,
    ) -> Result<Response<Inventory>, Status> {
        let InventoryRequest { folder, paths, timeout_ms } = request.into_inner();
        let context = self.context_for(folder.ok_or_else(folder_not_found)?);
        let timeout = Duration::from_millis(timeout_ms);
        let walk = move || take_inventory(&context.folder, &context.git, paths, timeout);
        match spawn_blocking(walk).await {
            Ok(Ok(inventory)) => Ok(Response::new(inventory)),
            Ok(Err(PassError::Failed(reason))) => Err(Status::failed_precondition(reason)),
            _ => Err(retry_later()),
        }
    }

    async fn list_pending(
        &self,
        request: Request<ListPendingRequest>,
    ) -> Result<Response<PendingFiles>, Status> {
        let ListPendingRequest { folder, timeout_ms } = request.into_inner();
        let folder = folder.ok_or_else(folder_not_found)?;
        let deadline = Instant::now() + Duration::from_millis(timeout_ms);
        let full_pass = (self.tasks.lock().get(&folder.index_id))
            .filter(|task| task.target() == folder.target())
            .and_then(FolderTask::full_pass);
        // The task of an unwatched folder ends with its run, which the caller may not know yet.
        let context = if folder.is_watched() {
            self.running_context(&folder)?
        } else {
            self.context_for(folder)
        };
        match list_pending(context, full_pass, deadline).await {
            Ok(pending) => Ok(Response::new(pending)),
            Err(PassError::Failed(reason)) => Err(Status::failed_precondition(reason)),
            Err(_) => Err(retry_later()),
        }
    }

    async fn scan(&self, request: Request<ScanRequest>) -> Result<Response<ScanReply>, Status> {
        Ok(Response::new(self.scans.scan(request.into_inner()).await))
    }

    async fn serve_scans(
        &self,
        request: Request<Streaming<ScanReply>>,
    ) -> Result<Response<Self::ServeScansStream>, Status> {
        let mut replies = request.into_inner();
        let hello = replies.message().await?.unwrap_or_default();
        let (connection, requests) = mpsc::unbounded_channel();
        let scans = Arc::clone(&self.scans);
        let scanner = scans.connect(hello.threads, connection);
        tokio::spawn(async move {
            while let Ok(Some(reply)) = replies.message().await {
                scanner.deliver(reply);
            }
            scans.disconnect(&scanner);
        });
        Ok(Response::new(Box::pin(UnboundedReceiverStream::new(requests).map(Ok))))
    }
}

/// Asks the indexer to adopt a worker's segments, and completes their files when it has answered.
fn start_adoption(walker: &Arc<WalkerContext>, sealed: SealedSegments) {
    let SealedSegments { target, segments, leases, error } = sealed;
    let (lease_ids, files) = walker.scheduler.begin_adoption(leases);
    let walker = Arc::clone(walker);
    if files.iter().any(|file| failpoint::is_set("hold_indexing", &file.path)) {
        return;
    }
    tokio::spawn(async move {
        let request = AdoptRequest { target, segments, files, error };
        let is_adopted = walker.indexer.clone().adopt(request).await.is_ok();
        walker.scheduler.end_adoption(lease_ids, is_adopted);
    });
}

/// Waits until the index of a watched folder has the changes that were made before the call.
async fn catch_up(context: Arc<FolderContext>) -> Result<RefreshReply, Status> {
    let Some(watch) = &context.watch else { return Ok(RefreshReply::default()) };
    if !matches!(watch.is_root_replaced(), Ok(false)) {
        // The watch loop detects the same condition, and starts a new watch or reports the failure.
        watch.inbox().wake();
        return Err(retry_later());
    }
    if context.git.have_user_files_changed() {
        watch.inbox().add_root();
    }
    let poll_age = watch.collect_changes().await;
    let sync_state = watch.inbox().wait_until_synced().await;
    Ok(RefreshReply {
        version: sync_state.version,
        behind: !sync_state.slow_paths.is_empty(),
        poll_age_ms: poll_age.map(|age| age.as_millis() as u64),
        left_out: context.exclusions.lock().to_list(),
    })
}

fn folder_not_found() -> Status {
    Status::not_found("the folder has been forgotten")
}

/// Returns a status that makes the caller retry, as it does when the walker is down.
fn retry_later() -> Status {
    Status::unavailable("the walker and its caller know the folder in different epochs")
}

/// Counts what a full pass would do, without changing the index.
fn count_differences(context: &FolderContext) -> Result<Tally, PassError> {
    let tracker = PassTracker::default();
    diff(context, &Scopes::whole(), &mut |path, difference| {
        let mut state = tracker.state();
        match difference {
            Difference::Folder | Difference::DependsOn(_) => {}
            Difference::LeftOut { rule } => state.exclusions.count(path, rule),
            Difference::Unchanged => state.tally.unchanged += 1,
            Difference::Changed(_) => state.tally.indexed += 1,
            Difference::Unreadable { .. } => state.tally.skipped += 1,
            Difference::Missing => state.tally.removed += 1,
        }
        Ok(())
    })?;
    let tally = tracker.final_tally();
    Ok(Tally { seen: tally.unchanged + tally.indexed + tally.skipped, ..tally })
}
