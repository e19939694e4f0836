//! OpenSearch or Elasticsearch. Each index is `placed` there. A search is checked against xerj's own
//! mappings, has what only xerj knows `settled`, and is then carried out by the cluster.

mod histograms;
mod placed;
mod respelling;
mod searching;
mod settling;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use xerj_embedders::client::Embedder;
use xerj_format::Snapshot;
use xerj_format::lookup::Engine;
use xerj_opensearch::{Cluster, Request, names};
use xerj_proto::{BackendSettings, MappedIndex};

use self::placed::Placed;
use self::searching::Searching;
use super::{Backend, Documents, Searcher, Size};
use crate::catalogue::{IndexKind, Resolved};
use crate::error::{ApiError, Result};

pub(super) struct Clustered {
    cluster: Cluster,
    engine: xerj_opensearch::lookup::Clustered,
    embedder: Embedder,
}

impl Clustered {
    pub(super) fn new(settings: &BackendSettings, embedder: Embedder) -> anyhow::Result<Self> {
        let cluster = Cluster::new(settings)?;
        let engine =
            xerj_opensearch::lookup::Clustered::new(cluster.clone(), embedder.is_lexical())?;
        Ok(Self { cluster, engine, embedder })
    }
}

impl Backend for Clustered {
    fn engine(&self) -> &dyn Engine {
        &self.engine
    }

    fn damage(&self, _: u64) -> Option<xerj_format::damage::Damage> {
        None
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn snapshot(&self, _: &MappedIndex) -> Result<Arc<Snapshot>> {
        Ok(self.engine.blank())
    }

    fn searcher(
        &self,
        indices: &[Resolved],
        keep_alive: Option<Duration>,
    ) -> Result<Arc<dyn Searcher>> {
        Ok(Arc::new(Searching::new(&self.cluster, &self.embedder, indices, keep_alive)?))
    }

    fn documents(&self, index: &Resolved) -> Result<Box<dyn Documents>> {
        Ok(Box::new(Placed::new(&self.cluster, index)))
    }

    /// Of the primary shards. The bytes of a folder's datasets count under `-docs`.
    fn size(&self, index: &Resolved) -> Result<Size> {
        if let IndexKind::Dataset(dataset) = &index.kind {
            return Ok(Size { documents: dataset.entry().row_count, ..Size::default() });
        }
        let indices = names::all_aliases(index.kind.index_id());
        let path = format!("/{indices}/_stats/docs,store,segments?expand_wildcards=all");
        let stats: Value = self.cluster.ask(&Request::get(path))?;
        let count =
            |of: &Value, part: &str, name: &str| of["primaries"][part][name].as_u64().unwrap_or(0);
        let (all, own) = (&stats["_all"], &stats["indices"][&index.name]);
        Ok(Size {
            documents: count(own, "docs", "count"),
            deleted: count(own, "docs", "deleted"),
            segments: count(all, "segments", "count"),
            bytes: count(all, "store", "size_in_bytes"),
            ..Size::default()
        })
    }
}

impl From<xerj_opensearch::Error> for ApiError {
    fn from(error: xerj_opensearch::Error) -> Self {
        xerj_proto::fault::Fault::from(error).into()
    }
}
