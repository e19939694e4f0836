//! [`Node`], the state that all requests share, and its calls to the node's other processes.
//!
//! The submodules add methods to `Node`: `index_changes` creates, changes and deletes indices,
//! `writes` sends document writes, and `vectors` waits for embeddings.

mod index_changes;
pub(crate) mod vectors;
mod writes;

use std::sync::Arc;
use std::time::{Duration, Instant};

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

pub(crate) use self::writes::MAX_REPLY_SOURCE_BYTES;
use self::writes::WriteTracker;
use crate::backend::{self, Backend};
use crate::catalogue::Catalogue;
use crate::error::{Result, UNAVAILABLE};
use crate::folders::search_reporter::SearchReporter;
use crate::graph::BrainLocks;
use crate::memory::NamespaceLocks;
use crate::packages::PackageUsage;
use crate::search::{ContextStore, OpenScroll, PointInTime, SearchLimiter};

/// How long a change waits for an indexer that is restarting.
const INDEXER_RESTART_TIMEOUT: Duration = Duration::from_secs(20);

/// How long a running indexer may take to answer one call.
const INDEXER_CALL_TIMEOUT: Duration = Duration::from_secs(120);

/// How long a request waits to learn of changes made by other nodes that share the backend.
const SYNC_TIMEOUT: Duration = Duration::from_secs(2);

/// The gateway's shared state: the catalogue, the storage backend, gRPC clients for the other
/// processes, and the locks and limits that span requests.
pub(crate) struct Node {
    /// This process's settings and counters.
    pub(crate) stage: Arc<Stage>,
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) catalogue: Arc<Catalogue>,
    pub(crate) walker: WalkerClient<Channel>,
    /// The indexer's service for mapped indices, documents, aliases and API keys.
    pub(crate) documents: DocumentsClient<Channel>,
    pub(crate) embedder: Embedder,
    pub(crate) search_limiter: SearchLimiter,
    pub(crate) scrolls: ContextStore<OpenScroll>,
    pub(crate) points_in_time: ContextStore<PointInTime>,
    writes: WriteTracker,
    pub(crate) memory_locks: NamespaceLocks,
    pub(crate) brain_locks: BrainLocks,
    pub(crate) search_reporter: SearchReporter,
    pub(crate) package_usage: PackageUsage,
    /// The indexer's service for folders and the catalogue.
    pub(crate) indexer: IndexerClient<Channel>,
    supervisor: SupervisorClient<Channel>,
}

impl Node {
    /// Opens the backend, connects to the other processes and loads the catalogue.
    pub(crate) async fn start(stage: Arc<Stage>) -> anyhow::Result<Arc<Self>> {
        let layout = Layout::new(std::env::current_dir()?);
        let indexer = socket::indexer();
        let embedder = Embedder::new(&stage.settings);
        let backend = backend::open(&stage.settings, &layout, &embedder)?;
        let catalogue = Catalogue::follow(indexer.clone(), Arc::clone(&backend), &layout).await?;
        let walker = socket::walker();
        let supervisor = socket::supervisor();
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
            search_limiter: SearchLimiter::new(),
            writes: WriteTracker::new(),
            memory_locks: NamespaceLocks::default(),
            brain_locks: BrainLocks::default(),
            search_reporter: SearchReporter::new(),
            package_usage: PackageUsage::default(),
            scrolls: ContextStore::new("scroll"),
            points_in_time: ContextStore::new("point in time"),
            indexer,
            supervisor,
        }))
    }

    /// Asks the supervisor for the current state of every stage.
    pub(crate) async fn pipeline(&self) -> Result<PipelineState> {
        Ok(self.supervisor.clone().pipeline(Empty {}).await?.into_inner())
    }

    /// Records that a search has read the folder's index, for the walker and for eviction.
    pub(crate) fn record_search(&self, folder: &Folder) {
        self.record_access(&folder.prefix);
        self.search_reporter.report(&self.walker, folder);
    }

    /// Waits until the catalogue includes the changes that other nodes have made to a shared
    /// backend. If the indexer is down or does not answer in time, the current catalogue is used.
    pub(crate) async fn sync(&self) -> Result<()> {
        let sync = async {
            match self.indexer.clone().sync(Empty {}).await {
                Ok(synced) => self.catalogue.wait_for_version(synced.get_ref().version).await,
                Err(status) if socket::is_down(&status) => {}
                Err(status) => return Err(status.into()),
            }
            Ok(())
        };
        tokio::time::timeout(SYNC_TIMEOUT, sync).await.unwrap_or(Ok(()))
    }

    /// Sends the indexer a change to a folder, and waits until this gateway's catalogue reflects
    /// it.
    pub(crate) async fn change_folder<F>(
        &self,
        call: impl Fn(IndexerClient<Channel>) -> F,
    ) -> Result<Folder>
    where
        F: Future<Output = std::result::Result<Response<FolderChanged>, Status>>,
    {
        let change = async {
            let changed = socket::retry_while_down(|| call(self.indexer.clone())).await?;
            self.catalogue.wait_for_version(changed.version).await;
            Ok(changed.folder.unwrap_or_default())
        };
        with_indexer_timeout(change).await
    }

    /// Sends the indexer a change to mapped indices, aliases or API keys, and waits until this
    /// gateway's catalogue reflects it.
    pub(crate) async fn change_indices<F>(
        &self,
        call: impl Fn(DocumentsClient<Channel>) -> F,
    ) -> Result<()>
    where
        F: Future<Output = std::result::Result<Response<IndicesChanged>, Status>>,
    {
        let changed = self.call_indexer(INDEXER_RESTART_TIMEOUT, call).await?;
        with_indexer_timeout(async {
            self.catalogue.wait_for_version(changed.version).await;
            changed.refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
        })
        .await
    }

    /// Calls the indexer, and retries for up to `retry_window` while it is down. A running indexer
    /// gets the much longer [`INDEXER_CALL_TIMEOUT`], since one call may cover a thousand indices.
    pub(crate) async fn call_indexer<T, F>(
        &self,
        retry_window: Duration,
        call: impl Fn(DocumentsClient<Channel>) -> F,
    ) -> std::result::Result<T, Status>
    where
        F: Future<Output = std::result::Result<Response<T>, Status>>,
    {
        let first_sent_at = Instant::now();
        let send = || {
            let may_send = first_sent_at.elapsed() <= retry_window;
            let attempt = may_send.then(|| call(self.documents.clone()));
            async { attempt.ok_or_else(|| Status::deadline_exceeded("the indexer is down"))?.await }
        };
        let answer =
            tokio::time::timeout(INDEXER_CALL_TIMEOUT, socket::retry_while_down(send)).await;
        answer.map_err(|_| Status::deadline_exceeded("the indexer does not answer"))?
    }
}

/// Runs work that depends on the indexer, and fails if it takes over [`INDEXER_RESTART_TIMEOUT`].
pub(crate) async fn with_indexer_timeout<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(INDEXER_RESTART_TIMEOUT, work).await.map_err(|_| {
        let reason = "the indexer does not answer; `xerj status` says why, and searches still work";
        Fault::new(UNAVAILABLE, reason)
    })?
}
