//! Has the indexer compute a folder's lexical vectors when a semantic query first needs them.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::timeout;
use tonic::transport::Channel;
use xerj_proto::fault::{Fault, FaultKind, Result, check_cancelled};
use xerj_proto::indexer_client::IndexerClient;
use xerj_proto::{Folder, PrefixRequest, VectorProgress, socket};

use crate::catalogue::{Catalogue, CatalogueView};
use crate::node::Node;

/// How long a query waits for the vectors. Many clients time out soon after this.
const MAX_WAIT: Duration = Duration::from_secs(25);
const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(100);

const NOT_READY: FaultKind = FaultKind::new("vectors_not_ready_exception", 503);

/// What a search needs in order to ask for vectors and to wait for them.
#[derive(Clone)]
pub(super) struct VectorDemand {
    catalogue: Arc<Catalogue>,
    indexer: IndexerClient<Channel>,
    runtime: Handle,
}

impl VectorDemand {
    pub(super) fn new(node: &Node) -> Self {
        Self {
            catalogue: Arc::clone(&node.catalogue),
            indexer: node.indexer.clone(),
            runtime: Handle::current(),
        }
    }

    /// Waits until `folder` has the lexical vectors of its generation. This call blocks.
    pub(super) fn wait_for(&self, folder: &Folder) -> Result<()> {
        let is_ready = |progress: &Option<VectorProgress>| {
            progress.as_ref().is_some_and(|progress| {
                !progress.is_deferred && progress.is_finished_for(folder.generation)
            })
        };
        let is_embedding = folder.vectors.as_ref().is_some_and(|progress| !progress.is_deferred);
        // Vectors that are being kept up to date are at most a moment behind, which a hint reports.
        if !folder.wants_vectors()
            || is_ready(&folder.vectors)
            || (is_embedding && !folder.needs_vectors)
        {
            return Ok(());
        }
        let is_settled = |view: &CatalogueView| {
            view.folder(&folder.prefix).is_none_or(|handle| {
                is_ready(&handle.folder.vectors) || !handle.folder.wants_vectors()
            })
        };
        let demand_and_wait = async {
            let request = PrefixRequest { prefix: folder.prefix.clone() };
            let demand = || async { self.indexer.clone().demand_vectors(request.clone()).await };
            if socket::retry_while_down(demand).await.is_ok() {
                while timeout(CANCEL_POLL_INTERVAL, self.catalogue.wait_for(is_settled))
                    .await
                    .is_err()
                {
                    check_cancelled()?;
                }
            }
            Ok(())
        };
        self.runtime.block_on(async { timeout(MAX_WAIT, demand_and_wait).await }).unwrap_or_else(|_| {
            let index = folder.docs_index();
            let reason = format!("the vectors of [{index}] are still being computed; try again soon, and follow them at GET /{index}/_stats");
            Err(Fault::new(NOT_READY, reason))
        })
    }
}
