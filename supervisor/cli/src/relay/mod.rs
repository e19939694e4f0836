//! Stands in for the indexer in the short-lived node of `xerj autoindex --push`.
//!
//! The walker and the extractors call it as they would the indexer, and it passes each call on over
//! the `line` to the node that cannot see the folder. Its catalogue is that node's one folder.

mod line;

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
use xerj_proto::socket::{
    MAX_MESSAGE_BYTES, Socket, {self},
};
use xerj_proto::stage::Stage;
use xerj_proto::{
    Batch, Catalogue, Empty, FinishRunRequest, Folder, FolderChanged, FollowRequest, ManifestPage,
    ManifestRequest, PrefixRequest, RestampReply, RestampRequest, RunState, StartRunRequest,
    Synced, Target,
};

use crate::relay::line::Line;

const ATTEND_PAUSE: Duration = Duration::from_secs(1);

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone)]
struct Relay {
    stage: Arc<Stage>,
    line: Line,
    published: watch::Sender<Catalogue>,
    /// The other node's version that was published last, and the run that is this relay's.
    known: Arc<Mutex<(u64, u64)>>,
}

/// Runs the stage.
pub async fn run(stage: Arc<Stage>) -> anyhow::Result<()> {
    let line = Line::new(stage.settings.relay.as_ref().context("the relay has no node")?)?;
    let described = line.clone();
    stage.describe_with(move |report| described.describe(report));
    let published = watch::Sender::new(Catalogue { version: 1, ..Catalogue::default() });
    let relay = Relay { stage, line, published, known: Arc::default() };
    tokio::spawn(relay.clone().keep_attending());
    let service = IndexerServer::new(relay).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let incoming = Socket::Indexer.listen().context("cannot open the indexer's socket")?;
    Ok(socket::server().add_service(service).serve_with_incoming(incoming).await?)
}

impl Relay {
    fn running(&self) -> Option<Folder> {
        self.published
            .borrow()
            .folders
            .iter()
            .find(|it| it.run_state() == RunState::Running)
            .cloned()
    }

    /// Keeps the run alive there, and learns of a new epoch, as after a restart.
    async fn keep_attending(self) {
        loop {
            tokio::time::sleep(ATTEND_PAUSE).await;
            let Some(folder) = self.running() else { continue };
            match self.line.call("attend", &PrefixRequest { prefix: folder.prefix.clone() }).await {
                Ok(changed) => {
                    self.publish(changed);
                    self.line.look_beyond(folder.prefix).await;
                }
                Err(status) => self.fail(folder, status.message()),
            }
        }
    }

    async fn change(&self, call: &'static str, request: &impl Message) -> Reply<FolderChanged> {
        Ok(Response::new(self.publish(self.line.call(call, request).await?)))
    }

    async fn start(&self, request: &StartRunRequest) -> Reply<FolderChanged> {
        let mut started: FolderChanged = self.line.call("start_run", request).await?;
        if request.dry_run {
            started.version = 0;
            return Ok(Response::new(started));
        }
        self.known.lock().1 = started.folder.as_ref().map_or(0, run_of);
        Ok(Response::new(self.publish(started)))
    }

    /// Gives the change in this node's terms, where the folder is on the disk.
    fn publish(&self, FolderChanged { version, folder }: FolderChanged) -> FolderChanged {
        let (mut folder, mut known) = (folder.unwrap_or_default(), self.known.lock());
        if version > known.0 {
            known.0 = version;
            if run_of(&folder) == known.1 && folder.is_pushed() {
                folder.options.get_or_insert_default().pushed = false;
                self.show(folder);
            } else if let Some(own) = self.running() {
                self.fail(own, "another run of this prefix has taken over");
            }
        }
        let published = self.published.borrow();
        FolderChanged { version: published.version, folder: published.folders.first().cloned() }
    }

    fn fail(&self, mut folder: Folder, reason: &str) {
        let run = folder.run.get_or_insert_default();
        (run.state, run.ended_at, run.error) =
            (RunState::Failed.into(), xerj_proto::epoch_millis(), reason.into());
        self.show(folder);
    }

    fn show(&self, folder: Folder) {
        self.published.send_modify(|it| (it.version, it.folders) = (it.version + 1, vec![folder]));
    }

    /// A failure that the other node does not know of would have the walker wait for ever.
    fn ending_run(&self, status: Status) -> Status {
        if let Some(folder) = self.running().filter(|_| status.code() != tonic::Code::Aborted) {
            self.fail(folder, status.message());
        }
        status
    }
}

fn run_of(folder: &Folder) -> u64 {
    folder.run.as_ref().map_or(0, |run| run.id)
}

#[tonic::async_trait]
impl Indexer for Relay {
    type FollowStream = Pin<Box<dyn Stream<Item = Result<Catalogue, Status>> + Send>>;
    type ManifestStream = ReceiverStream<Result<ManifestPage, Status>>;

    async fn follow(&self, request: Request<FollowRequest>) -> Reply<Self::FollowStream> {
        // A pushed run is never joined, so starting it again is what raises its epoch.
        if let Some(Folder { root, prefix, options, .. }) =
            self.running().filter(|_| request.get_ref().new_walker)
        {
            self.start(&StartRunRequest { root, prefix, options, ..Default::default() }).await?;
        }
        Ok(Response::new(Box::pin(WatchStream::new(self.published.subscribe()).map(Ok))))
    }

    async fn start_run(&self, request: Request<StartRunRequest>) -> Reply<FolderChanged> {
        self.start(request.get_ref()).await
    }

    async fn cancel_run(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        self.change("cancel_run", request.get_ref()).await
    }

    async fn attend(&self, request: Request<PrefixRequest>) -> Reply<FolderChanged> {
        self.change("attend", request.get_ref()).await
    }

    async fn checkpoint(&self, request: Request<Target>) -> Reply<FolderChanged> {
        self.change("checkpoint", request.get_ref()).await
    }

    async fn finish_run(&self, request: Request<FinishRunRequest>) -> Reply<FolderChanged> {
        self.change("finish_run", request.get_ref()).await.map_err(|it| self.ending_run(it))
    }

    async fn forget(&self, _: Request<PrefixRequest>) -> Reply<FolderChanged> {
        Err(Status::invalid_argument("this node only sends files; ask the one that holds them"))
    }

    async fn sync(&self, _: Request<Empty>) -> Reply<Synced> {
        Ok(Response::new(Synced { version: self.published.borrow().version }))
    }

    async fn manifest(&self, request: Request<ManifestRequest>) -> Reply<Self::ManifestStream> {
        let (line, mut request, (pages, stream)) =
            (self.line.clone(), request.into_inner(), mpsc::channel(1));
        tokio::spawn(async move {
            loop {
                let page: Result<ManifestPage, _> = line.call("manifest", &request).await;
                let last =
                    page.iter().find_map(|page| page.entries.last()).map(|it| it.path.clone());
                match last.zip(pages.send(page).await.ok()) {
                    Some((last, ())) => request.after = last,
                    None => return,
                }
            }
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn apply(&self, request: Request<Batch>) -> Reply<Empty> {
        let batch = request.get_ref();
        let applied = self.line.call("apply", batch).await.map_err(|it| self.ending_run(it))?;
        let files = batch.changes.iter().filter(|change| change.clear).count();
        self.stage.count_done(files as u64, batch.encoded_len() as u64);
        Ok(Response::new(applied))
    }

    async fn restamp(&self, request: Request<RestampRequest>) -> Reply<RestampReply> {
        Ok(Response::new(self.line.call("restamp", request.get_ref()).await?))
    }
}
