//! The gateway's copy of the catalogue, and the indices that it has open.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tonic::transport::Channel;
use xerj_dsl::matches_wildcard;
use xerj_engine::{Engine, Index};
use xerj_format::layout::Layout;
use xerj_proto::indexer_client::IndexerClient;
use xerj_proto::{Folder, FollowRequest, socket};
use xerj_tools::Corpus;

use crate::error::Result;

/// How long a new gateway waits for the indexer before it makes do with the last checkpoint.
const FIRST_WORD_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Catalogue {
    engine: Arc<dyn Engine>,
    view: watch::Sender<Arc<View>>,
}

/// The catalogue as of one version.
#[derive(Default)]
pub(crate) struct View {
    version: u64,
    pub(crate) folders: Vec<Listed>,
}

/// A folder, whose index is opened on first use and kept for one generation.
#[derive(Clone)]
pub(crate) struct Listed {
    pub(crate) folder: Arc<Folder>,
    engine: Arc<dyn Engine>,
    index: Arc<Mutex<Option<Arc<dyn Index>>>>,
}

impl Catalogue {
    pub(crate) async fn follow(
        indexer: IndexerClient<Channel>,
        engine: Arc<dyn Engine>,
        layout: &Layout,
    ) -> Arc<Self> {
        let catalogue = Arc::new(Self { engine, view: watch::Sender::default() });
        match layout.read_catalogue() {
            Ok(checkpoint) => catalogue.replace(0, checkpoint.folders),
            Err(error) => tracing::error!(%error, "cannot read the catalogue"),
        }
        tokio::spawn(Arc::clone(&catalogue).keep_up(indexer));
        let _ = tokio::time::timeout(FIRST_WORD_PATIENCE, catalogue.reach(1)).await;
        catalogue
    }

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
                    self.replace(catalogue.version, catalogue.folders);
                }
            }
            tokio::time::sleep(socket::RETRY_PAUSE).await;
        }
    }

    fn replace(&self, version: u64, folders: Vec<Folder>) {
        let previous = self.view();
        let list = |folder: Folder| {
            let same = previous.folder(&folder.prefix).filter(|known| {
                (known.folder.index_id, known.folder.generation)
                    == (folder.index_id, folder.generation)
            });
            let index = same.map(|known| Arc::clone(&known.index)).unwrap_or_default();
            Listed { folder: Arc::new(folder), engine: Arc::clone(&self.engine), index }
        };
        self.view.send_replace(Arc::new(View {
            version,
            folders: folders.into_iter().map(list).collect(),
        }));
    }
}

impl View {
    pub(crate) fn folder(&self, prefix: &str) -> Option<&Listed> {
        let position =
            self.folders.binary_search_by(|listed| listed.folder.prefix.as_str().cmp(prefix));
        position.ok().map(|position| &self.folders[position])
    }

    pub(crate) fn index_names(&self) -> Vec<String> {
        self.folders.iter().map(|listed| listed.folder.docs_index()).collect()
    }

    /// The folders whose indices an expression such as `a-*,b-docs,-a-old-*` names. A pattern may
    /// match nothing; the error is the first plain name that does.
    pub(crate) fn resolve<'a>(
        &self,
        expression: &'a str,
    ) -> std::result::Result<Vec<Listed>, &'a str> {
        let names = self.index_names();
        let mut is_chosen = vec![false; names.len()];
        for item in expression.split(',').map(str::trim) {
            let (pattern, chooses) =
                item.strip_prefix('-').map_or((item, true), |rest| (rest, false));
            let pattern = if pattern == "_all" { "*" } else { pattern };
            if chooses && !pattern.contains('*') && !names.iter().any(|name| name == pattern) {
                return Err(item);
            }
            let matched = names
                .iter()
                .zip(&mut is_chosen)
                .filter(|(name, _)| matches_wildcard(pattern, name));
            matched.for_each(|(_, is_chosen)| *is_chosen = chooses);
        }
        let chosen = self.folders.iter().zip(is_chosen).filter(|(_, is_chosen)| *is_chosen);
        Ok(chosen.map(|(listed, _)| listed.clone()).collect())
    }
}

impl Listed {
    /// Blocks.
    pub(crate) fn open(&self) -> Result<Corpus> {
        let mut slot = self.index.lock();
        let index = match &*slot {
            Some(index) => index,
            None => slot.insert(self.engine.open(&self.folder)?),
        };
        Ok(Corpus { folder: Arc::clone(&self.folder), index: Arc::clone(index) })
    }
}
