//! The walker's gRPC service.

use std::pin::Pin;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Response, Status, Streaming};
use xerj_proto::{
    ExplainRequest, Explanation, Folder, Lease, RefreshReply, RefreshRequest, Tally, WorkerMessage,
    walker_server,
};

use crate::Walker;
use crate::diff::{Difference, diff};
use crate::explain::explain;
use crate::ledger::Ledger;
use crate::pass::Stop;
use crate::scopes::Scopes;
use crate::site::Site;

pub(crate) struct Service {
    walker: Arc<Walker>,
}

impl Service {
    pub(crate) fn new(walker: Arc<Walker>) -> Self {
        Self { walker }
    }

    fn watched_site(&self, folder: &Folder) -> Result<Arc<Site>, Status> {
        let tasks = self.walker.folders.lock();
        let task = tasks.get(&folder.index_id).filter(|task| task.target() == folder.target());
        let task = task.ok_or_else(not_yet)?;
        task.site().ok_or_else(|| match task.is_failing() {
            true => Status::failed_precondition("the folder cannot be updated"),
            false => not_yet(),
        })
    }

    /// The site that follows the folder, which has Git's index at hand, or else a new one.
    fn any_site(&self, folder: Folder) -> Arc<Site> {
        self.watched_site(&folder).unwrap_or_else(|_| Site::new(&self.walker, folder, None))
    }
}

#[tonic::async_trait]
impl walker_server::Walker for Service {
    type WorkStream = Pin<Box<dyn Stream<Item = Result<Lease, Status>> + Send>>;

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
            }
            walker.scheduler.disconnect(worker);
        });
        Ok(Response::new(Box::pin(UnboundedReceiverStream::new(leases).map(Ok))))
    }

    async fn dry_run(&self, request: Request<Folder>) -> Result<Response<Tally>, Status> {
        let site = Site::new(&self.walker, request.into_inner(), None);
        match spawn_blocking(move || count_differences(&site)).await {
            Ok(Ok(tally)) => Ok(Response::new(tally)),
            Ok(Err(Stop::Failed(reason))) => Err(Status::invalid_argument(reason)),
            _ => Err(Status::aborted("the folder's index changed during the dry run; try again")),
        }
    }

    async fn refresh(
        &self,
        request: Request<RefreshRequest>,
    ) -> Result<Response<RefreshReply>, Status> {
        let RefreshRequest { folder, paths } = request.into_inner();
        let folder = folder.ok_or_else(forgotten)?;
        let mut reply = RefreshReply::default();
        if folder.is_watched() {
            reply = catch_up(self.watched_site(&folder)?).await?;
        }
        if !paths.is_empty() {
            let site = self.any_site(folder);
            // On a task of its own, so that the work is done even if the caller stops waiting.
            reply.version = match tokio::spawn(site.update(Scopes::new(paths))).await {
                Ok(Ok(version)) => version,
                Ok(Err(Stop::Failed(reason))) => return Err(Status::failed_precondition(reason)),
                _ => return Err(not_yet()),
            };
        }
        Ok(Response::new(reply))
    }

    async fn explain(
        &self,
        request: Request<ExplainRequest>,
    ) -> Result<Response<Explanation>, Status> {
        let ExplainRequest { folder, path } = request.into_inner();
        let site = self.any_site(folder.ok_or_else(forgotten)?);
        match spawn_blocking(move || explain(&site.folder, &site.git, &path)).await {
            Ok(Ok(explanation)) => Ok(Response::new(explanation)),
            Ok(Err(Stop::Failed(reason))) => Err(Status::failed_precondition(reason)),
            _ => Err(not_yet()),
        }
    }
}

/// Waits until the index of a watched folder has the changes that were made before the call.
async fn catch_up(site: Arc<Site>) -> Result<RefreshReply, Status> {
    let Some(watch) = &site.watch else { return Ok(RefreshReply::default()) };
    if !matches!(watch.is_root_replaced(), Ok(false)) {
        // The follower finds the same, and starts a new watch or reports the failure.
        watch.inbox().wake();
        return Err(not_yet());
    }
    if site.git.have_user_files_changed() {
        watch.inbox().add(String::new());
    }
    let poll_age = watch.collect_changes().await;
    let standing = watch.inbox().settled().await;
    Ok(RefreshReply {
        version: standing.version,
        behind: standing.has_slow_changes,
        poll_age_ms: poll_age.map(|age| age.as_millis() as u64),
        left_out: site.left_out.lock().to_list(),
    })
}

fn forgotten() -> Status {
    Status::not_found("the folder has been forgotten")
}

/// Has the caller try again, as it does when the walker is down.
fn not_yet() -> Status {
    Status::unavailable("the walker and its caller know the folder in different epochs")
}

fn count_differences(site: &Site) -> Result<Tally, Stop> {
    let ledger = Ledger::default();
    diff(site, &Scopes::whole(), &mut |path, difference| {
        let mut account = ledger.account();
        match difference {
            Difference::Folder | Difference::DependsOn(_) => {}
            Difference::LeftOut { rule } => account.left_out.count(path, rule),
            Difference::Unchanged => account.tally.unchanged += 1,
            Difference::Changed(_) => account.tally.indexed += 1,
            Difference::Unreadable { .. } => account.tally.skipped += 1,
            Difference::Missing => account.tally.removed += 1,
        }
        Ok(())
    })?;
    let tally = ledger.final_tally();
    Ok(Tally { seen: tally.unchanged + tally.indexed + tally.skipped, ..tally })
}
