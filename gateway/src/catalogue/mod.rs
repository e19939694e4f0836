//! The gateway's copy of the catalogue, which lists the node's folders, indices, aliases and keys.
//!
//! [`Catalogue`] follows the indexer's stream of versions, and publishes each as an immutable
//! [`CatalogueView`]. A view holds a handle for each index, which opens the index on first use. An
//! [`IndexKind`] is one of three handles: a folder's files, a dataset of its tables, or a mapped
//! index, which is one that clients write to through the document API. An index expression in a
//! request resolves to a list of [`ResolvedIndex`] values.
//!
//! An index's generation rises with each commit. A handle keeps its index open across views until
//! the generation changes.

mod damage;
mod dataset;
mod expression;
mod resolved;
mod view;
mod visibility;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tonic::transport::Channel;
use xerj_format::journal::Journal;
use xerj_format::layout::{CatalogueCheckpoint, Layout};
use xerj_proto::indexer_client::IndexerClient;
use xerj_proto::{FollowRequest, socket};

pub(crate) use self::dataset::DatasetHandle;
pub(crate) use self::expression::{IndicesOptions, ResolveError};
pub(crate) use self::resolved::ResolvedIndex;
pub(crate) use self::view::{CatalogueView, FolderHandle, IndexKind, MappedIndexHandle};
use crate::backend::Backend;

/// How long a starting gateway waits for the indexer before it falls back on the last checkpoint.
const INDEXER_TIMEOUT: Duration = Duration::from_secs(1);

/// The longer wait that applies if the journal has changes that the checkpoint lacks, such as a new
/// index.
const INDEXER_TIMEOUT_WHEN_OUTDATED: Duration = Duration::from_secs(10);

/// Holds the latest [`CatalogueView`], and lets tasks wait for newer ones.
pub(crate) struct Catalogue {
    backend: Arc<dyn Backend>,
    view: watch::Sender<Arc<CatalogueView>>,
}

impl Catalogue {
    /// Loads the last checkpoint from disk, and starts a task that follows the indexer's updates.
    pub(crate) async fn follow(
        indexer: IndexerClient<Channel>,
        backend: Arc<dyn Backend>,
        layout: &Layout,
    ) -> anyhow::Result<Arc<Self>> {
        let catalogue = Arc::new(Self { backend, view: watch::Sender::default() });
        let checkpoint = layout.read_catalogue();
        let is_up_to_date = checkpoint.as_ref().is_ok_and(|checkpoint| {
            matches!(Journal::extends_past(&layout.journal(), checkpoint.journal_offset), Ok(false))
        });
        let loaded =
            checkpoint.map(|CatalogueCheckpoint { folders, indices, aliases, keys, .. }| {
                catalogue.replace(xerj_proto::Catalogue {
                    version: 0,
                    folders,
                    indices,
                    aliases,
                    keys,
                });
            });
        tokio::spawn(Arc::clone(&catalogue).follow_indexer(indexer));
        let timeout = if is_up_to_date { INDEXER_TIMEOUT } else { INDEXER_TIMEOUT_WHEN_OUTDATED };
        if tokio::time::timeout(timeout, catalogue.wait_for_version(1)).await.is_err() {
            // The checkpoint is now required. Without it, every index would appear to be missing.
            loaded?;
        }
        Ok(catalogue)
    }

    /// Returns the latest unrestricted view. Handlers should use
    /// [`ApiCall::view`](crate::request::ApiCall::view), which applies the caller's access scope.
    pub(crate) fn view(&self) -> Arc<CatalogueView> {
        Arc::clone(&self.view.borrow())
    }

    /// Waits until the catalogue has reached at least `version`.
    pub(crate) async fn wait_for_version(&self, version: u64) {
        self.wait_for(|view| view.version >= version).await;
    }

    /// Waits until the latest view satisfies `condition`.
    pub(crate) async fn wait_for(&self, condition: impl Fn(&CatalogueView) -> bool) {
        let _ = self.view.subscribe().wait_for(|view| condition(view)).await;
    }

    /// Applies each version that the indexer sends, and reconnects whenever the stream ends.
    async fn follow_indexer(self: Arc<Self>, indexer: IndexerClient<Channel>) {
        loop {
            let follow = || async { indexer.clone().follow(FollowRequest::default()).await };
            if let Ok(mut catalogues) = socket::retry_while_down(follow).await {
                while let Ok(Some(catalogue)) = catalogues.message().await {
                    self.replace(catalogue);
                }
            }
            tokio::time::sleep(socket::RETRY_DELAY).await;
        }
    }

    fn replace(&self, catalogue: xerj_proto::Catalogue) {
        let view = self.view().updated_with(catalogue, &self.backend);
        self.view.send_replace(Arc::new(view));
        xerj_vectors::VectorReader::evict_deleted();
    }
}
