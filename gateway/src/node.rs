//! What every route can reach.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinError;
use tonic::transport::Channel;
use tonic::{Response, Status};
use xerj_embedders::client::Embedder;
use xerj_format::layout::Layout;
use xerj_proto::documents_client::DocumentsClient;
use xerj_proto::fault::Fault;
use xerj_proto::indexer_client::IndexerClient;
use xerj_proto::stage::Stage;
use xerj_proto::supervisor_client::SupervisorClient;
use xerj_proto::walker_client::WalkerClient;
use xerj_proto::{Empty, Folder, FolderChanged, IndicesChanged, PipelineState, socket};

use crate::backend::{
    Backend, {self},
};
use crate::catalogue::Catalogue;
use crate::error::{ApiError, Result, UNAVAILABLE};
use crate::folder_use::UseReports;
use crate::graph::Turns;
use crate::memory::Locks;
use crate::search::{Gate, Kept, OpenScroll, PointInTime};
use crate::writes::Writes;

/// How long a change waits for an indexer that is restarting.
const INDEXER_PATIENCE: Duration = Duration::from_secs(20);

/// How long an indexer that is up may work on one call.
const ANSWER_PATIENCE: Duration = Duration::from_secs(120);

/// How long a request waits to hear what other nodes have changed.
const SYNC_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Node {
    pub(crate) stage: Arc<Stage>,
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) catalogue: Arc<Catalogue>,
    pub(crate) walker: WalkerClient<Channel>,
    pub(crate) documents: DocumentsClient<Channel>,
    pub(crate) embedder: Embedder,
    pub(crate) searches: Gate,
    pub(crate) scrolls: Kept<OpenScroll>,
    pub(crate) points_in_time: Kept<PointInTime>,
    pub(crate) writes: Writes,
    pub(crate) memory_locks: Locks,
    pub(crate) link_turns: Turns,
    pub(crate) use_reports: UseReports,
    pub(crate) indexer: IndexerClient<Channel>,
    supervisor: SupervisorClient<Channel>,
}

impl Node {
    pub(crate) async fn start(stage: Arc<Stage>) -> anyhow::Result<Arc<Self>> {
        let layout = Layout::new(std::env::current_dir()?);
        let indexer = socket::indexer();
        let embedder = Embedder::new(&stage.settings);
        let backend = backend::open(&stage.settings, &layout, &embedder)?;
        let catalogue = Catalogue::follow(indexer.clone(), Arc::clone(&backend), &layout).await?;
        let (walker, supervisor) = (socket::walker(), socket::supervisor());
        let documents = socket::documents();
        let reporter = Arc::clone(&catalogue);
        tokio::spawn(async move { reporter.report_damage(socket::documents()).await });
        Ok(Arc::new(Self {
            embedder,
            stage,
            backend,
            catalogue,
            walker,
            documents,
            searches: Gate::new(),
            writes: Writes::new(),
            memory_locks: Locks::default(),
            link_turns: Turns::default(),
            use_reports: UseReports::new(),
            scrolls: Kept::new("scroll"),
            points_in_time: Kept::new("point in time"),
            indexer,
            supervisor,
        }))
    }

    pub(crate) async fn pipeline(&self) -> Result<PipelineState> {
        Ok(self.supervisor.clone().pipeline(Empty {}).await?.into_inner())
    }

    /// Returns once this gateway's answers show what other nodes have changed. While the indexer is
    /// down or does not answer, they go on from what is known.
    pub(crate) async fn sync(&self) -> Result<()> {
        let sync = async {
            match self.indexer.clone().sync(Empty {}).await {
                Ok(synced) => self.catalogue.reach(synced.get_ref().version).await,
                Err(status) if socket::is_down(&status) => {}
                Err(status) => return Err(status.into()),
            }
            Ok(())
        };
        tokio::time::timeout(SYNC_PATIENCE, sync).await.unwrap_or(Ok(()))
    }

    /// Has the indexer change a folder, and returns once this gateway's own answers show it.
    pub(crate) async fn change_folder<F>(
        &self,
        call: impl Fn(IndexerClient<Channel>) -> F,
    ) -> Result<Folder>
    where
        F: Future<Output = std::result::Result<Response<FolderChanged>, Status>>,
    {
        let change = async {
            let changed = socket::until_answered(|| call(self.indexer.clone())).await?;
            self.catalogue.reach(changed.version).await;
            Ok(changed.folder.unwrap_or_default())
        };
        patiently(change).await
    }

    /// The same for mapped indices and aliases.
    pub(crate) async fn change_indices<F>(
        &self,
        call: impl Fn(DocumentsClient<Channel>) -> F,
    ) -> Result<()>
    where
        F: Future<Output = std::result::Result<Response<IndicesChanged>, Status>>,
    {
        let changed = self.ask_indexer(INDEXER_PATIENCE, call).await?;
        patiently(async {
            self.catalogue.reach(changed.version).await;
            changed.refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
        })
        .await
    }

    /// Repeats a call for up to `window` while the indexer is down. One that is up gets far
    /// longer, since a call may be about a thousand indices.
    pub(crate) async fn ask_indexer<T, F>(
        &self,
        window: Duration,
        call: impl Fn(DocumentsClient<Channel>) -> F,
    ) -> std::result::Result<T, Status>
    where
        F: Future<Output = std::result::Result<Response<T>, Status>>,
    {
        let first_sent_at = Instant::now();
        let send = || {
            let sending = (first_sent_at.elapsed() <= window).then(|| call(self.documents.clone()));
            async { sending.ok_or_else(|| Status::deadline_exceeded("the indexer is down"))?.await }
        };
        let answer = tokio::time::timeout(ANSWER_PATIENCE, socket::until_answered(send)).await;
        answer.map_err(|_| Status::deadline_exceeded("the indexer does not answer"))?
    }
}

/// Gives up on work that waits for the indexer, if that stays away.
pub(crate) async fn patiently<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(INDEXER_PATIENCE, work).await.map_err(|_| {
        let reason =
            "the indexer does not answer; `xerj status` says why, and searches go on meanwhile";
        Fault::new(UNAVAILABLE, reason)
    })?
}

/// Runs work on an index, which blocks, off the threads that serve connections.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(panicked)?
}

/// Goes on with a change if its client leaves, so that it is not left half made, nor its lock
/// given up early.
pub(crate) async fn to_the_end<T: Send + 'static>(
    change: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    tokio::spawn(change).await.map_err(panicked)?
}

fn panicked(error: JoinError) -> ApiError {
    ApiError::internal(format!("the request hit a bug in xerj ({error}); the node's log has more"))
}
