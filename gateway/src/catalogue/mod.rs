//! The gateway's copy of the catalogue, and the indices that it has open.

mod damage;
mod dataset;
mod expression;
mod narrowing;
mod resolved;
mod view;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tonic::transport::Channel;
use xerj_format::journal::Journal;
use xerj_format::layout::{CatalogueCheckpoint, Layout};
use xerj_proto::indexer_client::IndexerClient;
use xerj_proto::{FollowRequest, socket};

pub(crate) use self::expression::{IndicesOptions, Unresolved};
pub(crate) use self::resolved::Resolved;
pub(crate) use self::view::{IndexKind, Listed, ListedIndex, View};
use crate::backend::Backend;

/// How long a new gateway waits for the indexer before it makes do with the last checkpoint.
const INDEXER_TIMEOUT: Duration = Duration::from_secs(1);

/// The same if the journal has changes that the checkpoint lacks, such as a new index.
const INDEXER_TIMEOUT_WHEN_OUTDATED: Duration = Duration::from_secs(10);

pub(crate) struct Catalogue {
    backend: Arc<dyn Backend>,
    view: watch::Sender<Arc<View>>,
}

impl Catalogue {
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
        tokio::spawn(Arc::clone(&catalogue).keep_up(indexer));
        let timeout = if is_up_to_date { INDEXER_TIMEOUT } else { INDEXER_TIMEOUT_WHEN_OUTDATED };
        if tokio::time::timeout(timeout, catalogue.reach(1)).await.is_err() {
            // Without a catalogue every index would seem not to exist.
            loaded?;
        }
        Ok(catalogue)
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
