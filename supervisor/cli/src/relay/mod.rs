//! Replaces the indexer in the temporary local node that `xerj autoindex --push` starts.
//!
//! The walker and the extractors call the [`Relay`] as they would call the indexer. It forwards
//! each call through a [`RemoteNode`] to the node that holds the index but cannot read the folder.
//! The relay's catalogue contains only the folder that is being pushed.

mod remote_node;

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use parking_lot::Mutex;
use prost::Message;
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::{ReceiverStream, WatchStream};
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Response, Status};
use xerj_proto::indexer_server::{Indexer, IndexerServer};
use xerj_proto::socket::{self, MAX_MESSAGE_BYTES, Socket};
use xerj_proto::stage::Stage;
use xerj_proto::{
    AdoptRequest, Batch, Catalogue, Empty, FinishRunRequest, Folder, FolderChanged, FollowRequest,
    ManifestPage, ManifestRequest, PrefixRequest, ReuseReply, ReuseRequest, RunState,
    StartRunRequest, Synced, Target,
};

use crate::relay::remote_node::RemoteNode;

/// The interval between `attend` calls, which tell the remote node that the run is still alive.
const ATTEND_INTERVAL: Duration = Duration::from_secs(1);

type Reply<T> = Result<Response<T>, Status>;

/// An implementation of the indexer's gRPC service that stores nothing.
#[derive(Clone)]
struct Relay {
    stage: Arc<Stage>,
    remote: RemoteNode,
    /// The catalogue that the local stages follow.
    catalogue: watch::Sender<Catalogue>,
    remote_state: Arc<Mutex<RemoteState>>,
}

#[derive(Default)]
struct RemoteState {
    /// The newest version of the remote catalogue that has been published locally.
    version: u64,
    /// The id of the run that this relay started.
    run_id: u64,
}

/// Runs the relay as the node's indexer stage.
pub(crate) async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let remote = RemoteNode::new(stage.settings.relay.as_ref().context("the relay has no node")?)?;
    let reporter = remote.clone();
    stage.set_report_callback(move |report| reporter.add_to_report(report));
    let catalogue = watch::Sender::new(Catalogue { version: 1, ..Catalogue::default() });
    let relay = Relay { stage, remote, catalogue, remote_state: Arc::default() };
    tokio::spawn(relay.clone().send_heartbeats());
    let service = IndexerServer::new(relay).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let incoming = Socket::Indexer.listen().context("cannot open the indexer's socket")?;
    Ok(socket::server().add_service(service).serve_with_incoming(incoming).await?)
}

impl Relay {
    /// Returns the pushed folder if its run is in progress.
    fn running_folder(&self) -> Option<Folder> {
        let catalogue = self.catalogue.borrow();
        catalogue.folders.iter().find(|folder| folder.run_state() == RunState::Running).cloned()
    }

    /// Keeps the run alive on the remote node. The replies also announce a new epoch, for example
    /// after that node has restarted.
    async fn send_heartbeats(self) {
        loop {
            tokio::time::sleep(ATTEND_INTERVAL).await;
            let Some(folder) = self.running_folder() else { continue };
            match self.remote.call("attend", &PrefixRequest { prefix: folder.prefix.clone() }).await
            {
                Ok(changed) => {
                    self.publish(changed);
                    self.remote.check_backend(folder.prefix).await;
                }
                Err(status) => self.fail(folder, status.message()),
            }
        }
    }

    /// Forwards a call that changes the folder, and publishes the result.
    async fn forward_change(
        &self,
        call: &'static str,
        request: &impl Message,
    ) -> Reply<FolderChanged> {
        Ok(Response::new(self.publish(self.remote.call(call, request).await?)))
    }

    /// Starts a run on the remote node, and records it as this relay's run.
    async fn start(&self, request: &StartRunRequest) -> Reply<FolderChanged> {
        let mut started: FolderChanged = self.remote.call("start_run", request).await?;
        if request.dry_run {
            started.version = 0;
            return Ok(Response::new(started));
        }
        self.remote_state.lock().run_id = started.folder.as_ref().map_or(0, run_id);
        Ok(Response::new(self.publish(started)))
    }

    /// Publishes a remote change in the local catalogue, and returns it with the local version.
    ///
    /// The `pushed` option is cleared, because the local walker can read the folder from its disk.
    fn publish(&self, FolderChanged { version, folder }: FolderChanged) -> FolderChanged {
        let mut folder = folder.unwrap_or_default();
        let mut remote_state = self.remote_state.lock();
        if version > remote_state.version {
            remote_state.version = version;
            if run_id(&folder) == remote_state.run_id && folder.is_pushed() {
                folder.options.get_or_insert_default().pushed = false;
                self.set_folder(folder);
            } else if let Some(own) = self.running_folder() {
                self.fail(own, "another run of this prefix has taken over");
            }
        }
        let catalogue = self.catalogue.borrow();
        FolderChanged { version: catalogue.version, folder: catalogue.folders.first().cloned() }
    }

    /// Marks the folder's run as failed in the local catalogue.
    fn fail(&self, mut folder: Folder, reason: &str) {
        let run = folder.run.get_or_insert_default();
        run.state = RunState::Failed.into();
        run.ended_at = xerj_proto::epoch_millis();
        run.error = reason.into();
        self.set_folder(folder);
    }

    fn set_folder(&self, folder: Folder) {
        self.catalogue.send_modify(|catalogue| {
            catalogue.version += 1;
            catalogue.folders = vec![folder];
        });
    }

    /// Fails the local run with `status`, unless the call was merely superseded, and returns
    /// `status`. The walker would otherwise wait forever after a failure that the remote node does
    /// not know about.
    fn fail_run_with(&self, status: Status) -> Status {
        if let Some(folder) =
            self.running_folder().filter(|_| status.code() != tonic::Code::Aborted)
        {
            self.fail(folder, status.message());
        }
        status
    }
}

fn run_id(folder: &Folder) -> u64 {
    folder.run.as_ref().map_or(0, |run| run.id)
}

#[tonic::async_trait]
impl Indexer for Relay {
    type FollowStream = Pin<Box<dyn Stream<Item = Result<Catalogue, Status>> + Send>>;
    type ManifestStream = ReceiverStream<Result<ManifestPage, Status>>;

    async fn follow(&self, request: Request<FollowRequest>) -> Reply<Self::FollowStream> {
        // A restarted walker needs a new epoch. Starting the run again raises it, because a pushed
        // run is never joined.
        if let Some(Folder { root, prefix, options, .. }) =
            self.running_folder().filter(|_| request.get_ref().new_walker)
        {
            self.start(&StartRunRequest { root, prefix, options, ..Default::default() }).await?;
        }
        Ok(Response::new(Box::pin(WatchStream::new(self.catalogue.subscribe()).map(Ok))))
    }

    async fn start_run(&self, request: Request<StartRunRequest>) -> Reply<FolderChanged> {
        self.start(request.get_ref()).await
    }

    async fn cancel_run(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        self.forward_change("cancel_run", request.get_ref()).await
    }

    async fn attend(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        self.forward_change("attend", request.get_ref()).await
    }

    async fn checkpoint(&self, request: Request<Target>) -> Reply<FolderChanged> {
        self.forward_change("checkpoint", request.get_ref()).await
    }

    async fn finish_run(&self, request: Request<FinishRunRequest>) -> Reply<FolderChanged> {
        self.forward_change("finish_run", request.get_ref())
            .await
            .map_err(|status| self.fail_run_with(status))
    }

    async fn demand_vectors(&self, _: Request<PrefixRequest>) -> Reply<FolderChanged> {
        Err(Status::invalid_argument("this node only sends files; ask the one that holds them"))
    }

    async fn forget(&self, _: Request<PrefixRequest>) -> Reply<FolderChanged> {
        Err(Status::invalid_argument("this node only sends files; ask the one that holds them"))
    }

    async fn sync(&self, _: Request<Empty>) -> Reply<Synced> {
        Ok(Response::new(Synced { version: self.catalogue.borrow().version }))
    }

    async fn manifest(&self, request: Request<ManifestRequest>) -> Reply<Self::ManifestStream> {
        let remote = self.remote.clone();
        let mut request = request.into_inner();
        let (pages, stream) = mpsc::channel(1);
        tokio::spawn(async move {
            loop {
                let page: Result<ManifestPage, _> = remote.call("manifest", &request).await;
                let last_entry = page.as_ref().ok().and_then(|page| page.entries.last());
                let last_path = last_entry.map(|entry| entry.path.clone());
                let is_delivered = pages.send(page).await.is_ok();
                match last_path {
                    Some(path) if is_delivered => request.after = path,
                    _ => return,
                }
            }
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn apply(&self, request: Request<Batch>) -> Reply<Empty> {
        let batch = request.get_ref();
        let applied =
            self.remote.call("apply", batch).await.map_err(|status| self.fail_run_with(status))?;
        let files = batch.changes.iter().filter(|file| file.clear).count();
        self.stage.count_done(files as u64, batch.encoded_len() as u64);
        Ok(Response::new(applied))
    }

    async fn adopt(&self, _: Request<AdoptRequest>) -> Reply<Empty> {
        Err(Status::invalid_argument("a remote node takes changes to files, not segments"))
    }

    async fn reuse(&self, request: Request<ReuseRequest>) -> Reply<ReuseReply> {
        let reply = self.remote.call("reuse", request.get_ref()).await;
        Ok(Response::new(reply.map_err(|status| self.fail_run_with(status))?))
    }
}
