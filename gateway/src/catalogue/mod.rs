//! The gateway's copy of the catalogue, and the indices that it has open.

mod dataset;
mod expression;
mod narrowing;
mod resolved;
mod view;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tonic::transport::Channel;
use xerj_format::layout::{CatalogueCheckpoint, Layout};
use xerj_proto::indexer_client::IndexerClient;
use xerj_proto::{FollowRequest, socket};

pub(crate) use self::expression::{IndicesOptions, Unresolved};
pub(crate) use self::resolved::Resolved;
pub(crate) use self::view::{IndexKind, Listed, ListedIndex, View};
use crate::backend::Backend;

/// How long a new gateway waits for the indexer before it makes do with the last checkpoint.
const FIRST_WORD_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Catalogue {
    backend: Arc<dyn Backend>,
    view: watch::Sender<Arc<View>>,
}

impl Catalogue {
    pub(crate) async fn follow(
        indexer: IndexerClient<Channel>,
        backend: Arc<dyn Backend>,
        layout: &Layout,
    ) -> Arc<Self> {
        let catalogue = Arc::new(Self { backend, view: watch::Sender::default() });
        match layout.read_catalogue() {
            Ok(CatalogueCheckpoint { folders, indices, aliases, keys, .. }) => {
                catalogue.replace(xerj_proto::Catalogue {
                    version: 0,
                    folders,
                    indices,
                    aliases,
                    keys,
                });
            }
            Err(error) => tracing::error!(%error, "cannot read the catalogue"),
        }
        tokio::spawn(Arc::clone(&catalogue).keep_up(indexer));
        let _ = tokio::time::timeout(FIRST_WORD_PATIENCE, catalogue.reach(1)).await;
        catalogue
    }

    /// All of it. A route takes its view from its [`Call`](crate::request::Call).
    pub(crate) fn view(&self) -> Arc<View> {
        Arc::clone(&self.view.borrow())
    }

    pub(crate) async fn reach(&self, version: u64) {
        self.wait_for(|view| view.version >= version).await;
    }

    pub(crate) async fn wait_for(&self, is_awaited: impl Fn(&View) -> bool) {
        let _ = self.view.subscribe().wait_for(|view| is_awaited(view)).await;
    }

    async fn keep_up(self: Arc<Self>, indexer: IndexerClient<Channel>) {
        loop {
            let follow = || async { indexer.clone().follow(FollowRequest::default()).await };
            if let Ok(mut catalogues) = socket::until_answered(follow).await {
                while let Ok(Some(catalogue)) = catalogues.message().await {
                    self.replace(catalogue);
                }
            }
            tokio::time::sleep(socket::RETRY_PAUSE).await;
        }
    }

    fn replace(&self, catalogue: xerj_proto::Catalogue) {
        let view = self.view().followed_by(catalogue, &self.backend);
        self.view.send_replace(Arc::new(view));
        xerj_vectors::VectorReader::forget_deleted();
    }
}
