//! The gateway's half of the OpenSearch and Elasticsearch backend, which relays `_search` to a
//! backend cluster. The rest of that backend is the crate `indexer/opensearch`.
//!
//! [`OpenSearchBackend`] implements [`Backend`], and a [`ClusterIndex`] gives the names that one of
//! xerj's indices has in the cluster. [`ClusterSearcher`] relays a search in these steps:
//!
//! 1. It validates the search against xerj's own mappings.
//! 2. `query_rewrite` adds the matching rules that the cluster's analysers cannot express.
//! 3. `vector_queries` runs the `knn`, `semantic` and `hybrid` clauses and substitutes their hits.
//! 4. `histograms` rejects aggregations that could overload the cluster.
//! 5. The cluster runs the search, and the names in its reply are translated back.

mod cluster_index;
mod histograms;
mod query_rewrite;
mod searcher;
mod vector_queries;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use xerj_embedders::client::Embedder;
use xerj_format::Snapshot;
use xerj_format::lookup::Engine;
use xerj_opensearch::{Cluster, Request, names};
use xerj_proto::{BackendSettings, MappedIndex};

use self::cluster_index::ClusterIndex;
use self::searcher::ClusterSearcher;
use super::{Backend, DocumentReader, IndexSize, Searcher};
use crate::catalogue::{IndexKind, ResolvedIndex};
use crate::error::{ApiError, Result};

/// The backend that keeps indices in an OpenSearch or Elasticsearch cluster.
pub(super) struct OpenSearchBackend {
    cluster: Cluster,
    engine: xerj_opensearch::lookup::ClusterEngine,
    embedder: Embedder,
}

impl OpenSearchBackend {
    pub(super) fn new(settings: &BackendSettings, embedder: Embedder) -> anyhow::Result<Self> {
        let cluster = Cluster::new(settings)?;
        let engine =
            xerj_opensearch::lookup::ClusterEngine::new(cluster.clone(), embedder.is_lexical())?;
        Ok(Self { cluster, engine, embedder })
    }
}

impl Backend for OpenSearchBackend {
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
        Ok(self.engine.empty_snapshot())
    }

    fn searcher(
        &self,
        indices: &[ResolvedIndex],
        keep_alive: Option<Duration>,
    ) -> Result<Arc<dyn Searcher>> {
        Ok(Arc::new(ClusterSearcher::new(&self.cluster, &self.embedder, indices, keep_alive)?))
    }

    fn documents(&self, index: &ResolvedIndex) -> Result<Box<dyn DocumentReader>> {
        Ok(Box::new(ClusterIndex::new(&self.cluster, index)))
    }

    /// Measures the primary shards. The bytes of a folder's datasets count toward its `-docs`
    /// index.
    fn size(&self, index: &ResolvedIndex) -> Result<IndexSize> {
        if let IndexKind::Dataset(dataset) = &index.kind {
            return Ok(IndexSize { documents: dataset.entry().row_count, ..IndexSize::default() });
        }
        let indices = names::all_aliases(index.kind.index_id());
        let path = format!("/{indices}/_stats/docs,store,segments?expand_wildcards=all");
        let stats: Value = self.cluster.send(&Request::get(path))?;
        let count = |stats: &Value, group: &str, name: &str| {
            stats["primaries"][group][name].as_u64().unwrap_or(0)
        };
        let all_stats = &stats["_all"];
        let index_stats = &stats["indices"][&index.name];
        Ok(IndexSize {
            documents: count(index_stats, "docs", "count"),
            deleted: count(index_stats, "docs", "deleted"),
            segments: count(all_stats, "segments", "count"),
            bytes: count(all_stats, "store", "size_in_bytes"),
            ..IndexSize::default()
        })
    }
}

impl From<xerj_opensearch::Error> for ApiError {
    fn from(error: xerj_opensearch::Error) -> Self {
        xerj_proto::fault::Fault::from(error).into()
    }
}
