//! The walker's gRPC service.

use std::pin::Pin;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Response, Status, Streaming};
use xerj_proto::{Folder, Lease, Tally, WorkerMessage, walker_server};

use crate::Walker;
use crate::diff::{Difference, diff};
use crate::ledger::Ledger;
use crate::pass::Stop;
use crate::walk::Scopes;

pub(crate) struct Service {
    walker: Arc<Walker>,
}

impl Service {
    pub(crate) fn new(walker: Arc<Walker>) -> Self {
        Self { walker }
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
        let walker = Arc::clone(&self.walker);
        match spawn_blocking(move || count_differences(&walker, request.get_ref())).await {
            Ok(Ok(tally)) => Ok(Response::new(tally)),
            Ok(Err(Stop::Failed(reason))) => Err(Status::invalid_argument(reason)),
            _ => Err(Status::aborted("the folder's index changed during the dry run; try again")),
        }
    }
}

fn count_differences(walker: &Walker, folder: &Folder) -> Result<Tally, Stop> {
    let ledger = Ledger::default();
    diff(walker, folder, &Scopes::whole(), &mut |path, difference| {
        let mut account = ledger.account();
        match difference {
            Difference::Folder => {}
            Difference::LeftOut { rule } => account.leave_out(path, rule),
            Difference::Unchanged => account.tally.unchanged += 1,
            Difference::Changed { .. } => account.tally.indexed += 1,
            Difference::Unreadable { .. } => account.tally.skipped += 1,
            Difference::Missing => account.tally.removed += 1,
        }
        Ok(())
    })?;
    let tally = ledger.final_tally();
    Ok(Tally { seen: tally.unchanged + tally.indexed + tally.skipped, ..tally })
}
