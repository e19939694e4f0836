//! Relays searches and scrolls to the cluster, and translates index names in both directions.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_elastic::reader::StoredDocument;
use xerj_elastic::search::{RemoteEngine, SearchContext, SearchRequest, SearchResponse};
use xerj_embedders::client::Embedder;
use xerj_opensearch::names::WORDS_FIELD;
use xerj_opensearch::{Cluster, Dialect, Request, fold_seq_no, without_vectors};
use xerj_proto::fault::{Fault, Result};

use super::cluster_index::ClusterIndex;
use super::query_rewrite::{highlight_keyword_columns, rewrite_query};
use crate::backend::{ScrollCursor, Searcher};
use crate::catalogue::ResolvedIndex;

/// Runs searches on a fixed set of indices in the cluster.
pub(super) struct ClusterSearcher {
    pub(super) cluster: Cluster,
    pub(super) dialect: Dialect,
    pub(super) embedder: Embedder,
    indices: Vec<ClusterIndex>,
    /// The id of the point in time that this searcher holds open in the cluster, if any.
    point_in_time: Option<Value>,
}

/// A scroll that is open in the cluster.
struct ClusterScroll {
    searcher: Arc<ClusterSearcher>,
    scroll: xerj_opensearch::Scroll,
    keep_alive: Duration,
}

impl ClusterSearcher {
    /// Creates a searcher. With `keep_alive`, it also opens a point in time in the cluster.
    pub(super) fn new(
        cluster: &Cluster,
        embedder: &Embedder,
        indices: &[ResolvedIndex],
        keep_alive: Option<Duration>,
    ) -> Result<Self> {
        let indices = indices.iter().map(|index| ClusterIndex::new(cluster, index)).collect_vec();
        let dialect = cluster.dialect()?;
        let mut point_in_time = None;
        if let Some(keep_alive) = keep_alive.filter(|_| !indices.is_empty()) {
            let (route, id_field) = dialect.point_in_time();
            let aliases = indices.iter().flat_map(|index| &index.aliases).join(",");
            let path = format!("/{aliases}{route}?keep_alive={}ms", keep_alive.as_millis());
            let mut reply: Value = cluster.send(&Request::post(path, &Value::Null))?;
            point_in_time = Some(reply[id_field].take());
        }
        Ok(Self {
            cluster: cluster.clone(),
            dialect,
            embedder: embedder.clone(),
            indices,
            point_in_time,
        })
    }

    /// Returns the indices for which `context` has a reader.
    fn selected_indices(&self, context: &SearchContext<'_>) -> Vec<&ClusterIndex> {
        let is_selected = |target: &&ClusterIndex| {
            context.readers.iter().any(|reader| reader.name() == target.index.name)
        };
        self.indices.iter().filter(is_selected).collect()
    }

    /// Validates a search and builds the request body to send to the cluster.
    fn request_body(&self, context: &SearchContext<'_>, request: &SearchRequest) -> Result<Value> {
        if !self.dialect.has_knn && request.nearest_queries().next().is_some() {
            return Err(Fault::illegal_argument(
                "the backend has no kNN, so it cannot search by vector; search by words, or give \
                 OpenSearch its k-NN plugin and index again",
            ));
        }
        xerj_elastic::search::check(context, request)?;
        let indices = self.selected_indices(context);
        let mut body = Value::Object(request.to_remote_body(context));
        let mut aggregations =
            ["aggs", "aggregations"].iter().filter_map(|key| body[key].as_object()).flatten();
        if aggregations.any(|(_, aggregation)| aggregation.get("global").is_some())
            && alias_filter(&indices)?.is_some()
        {
            let reason =
                "on a backend, [global] would bypass the filter of the alias; name the index";
            return Err(Fault::illegal_argument(reason));
        }
        let mut query = body.get_mut("query").map_or(json!({"match_all": {}}), Value::take);
        rewrite_query(&mut query, &indices);
        highlight_keyword_columns(&mut body, &indices);
        self.resolve_vector_queries(&mut query, request.default_k(), &indices)?;
        body["query"] = with_alias_filters(query, &indices)?;
        self.check_histograms(&body, &body["query"], context, &indices)?;
        Ok(body)
    }

    /// Sends a search body to the cluster, and returns the reply unchanged.
    pub(super) fn send(
        &self,
        indices: &[&ClusterIndex],
        mut body: Value,
        typed_keys: bool,
    ) -> Result<String> {
        let mut aliases = aliases_of(indices);
        if let Some(id) = &self.point_in_time {
            body["pit"]["id"] = id.clone();
            aliases.clear();
        }
        Ok(self.cluster.search_raw(&aliases, &body, typed_keys)?)
    }

    /// Replaces the cluster's names for datasets and their subfields with xerj's, and parses the
    /// reply.
    fn translate_reply(
        &self,
        mut reply: String,
        context: &SearchContext<'_>,
        request: &SearchRequest,
    ) -> Result<SearchResponse> {
        for dataset in self.indices.iter().filter(|target| target.index.kind.dataset().is_some()) {
            reply = reply.replace(&format!(".{WORDS_FIELD}\":"), "\":");
            for name in &dataset.cluster_names {
                reply =
                    reply.replace(&json!(name).to_string(), &json!(dataset.index.name).to_string());
            }
        }
        SearchResponse::from_remote_reply(&reply, context, request, self)
    }
}

impl Searcher for ClusterSearcher {
    fn has_vectors(&self) -> bool {
        self.dialect.has_knn
    }

    fn search(
        &self,
        context: &SearchContext<'_>,
        request: &SearchRequest,
    ) -> Result<SearchResponse> {
        // The cluster would treat an empty list of indices as all indices.
        if context.readers.is_empty() {
            return xerj_elastic::search::search(context, request);
        }
        let indices = self.selected_indices(context);
        let body = self.request_body(context, request)?;
        let reply = self.send(&indices, body, context.typed_keys)?;
        self.translate_reply(reply, context, request)
    }

    fn scroll(
        self: Arc<Self>,
        context: &SearchContext<'_>,
        request: &SearchRequest,
        keep_alive: Duration,
    ) -> Result<(SearchResponse, Box<dyn ScrollCursor>)> {
        if context.readers.is_empty() {
            return Ok((
                self.search(context, request)?,
                Box::<xerj_elastic::search::Scroll>::default(),
            ));
        }
        let aliases = aliases_of(&self.selected_indices(context));
        let mut body = self.request_body(context, request)?;
        body["track_total_hits"] = true.into();
        let (scroll, reply) =
            self.cluster.scroll(&aliases, &body, keep_alive, context.typed_keys)?;
        let found = self.translate_reply(reply, context, request)?;
        Ok((found, Box::new(ClusterScroll { searcher: self, scroll, keep_alive })))
    }
}

impl ScrollCursor for ClusterScroll {
    fn next(
        &mut self,
        context: &SearchContext<'_>,
        request: &SearchRequest,
        keep_alive: Option<Duration>,
    ) -> Result<SearchResponse> {
        self.keep_alive = keep_alive.unwrap_or(self.keep_alive);
        self.searcher.translate_reply(self.scroll.next_page(self.keep_alive)?, context, request)
    }
}

impl RemoteEngine for ClusterSearcher {
    fn stored(&self, index: &str, ids: &[&str]) -> Result<Vec<Option<StoredDocument>>> {
        let target = self.indices.iter().find(|target| target.index.name == index);
        Ok(target.map(|target| target.stored(ids)).transpose()?.unwrap_or_default())
    }

    fn visible_source(&self, source: &str) -> String {
        without_vectors(source)
    }

    fn visible_seq_no(&self, seq_no: u64, primary_term: u64) -> u64 {
        fold_seq_no(seq_no, primary_term)
    }
}

impl Drop for ClusterSearcher {
    fn drop(&mut self) {
        if let Some(id) = &self.point_in_time {
            let (route, id_field) = self.dialect.point_in_time();
            self.cluster.send_in_background(Request::delete(route, &json!({id_field: id})));
        }
    }
}

fn aliases_of(indices: &[&ClusterIndex]) -> Vec<String> {
    indices.iter().flat_map(|index| index.aliases.clone()).collect()
}

/// Adds the filters of xerj's aliases to `query`. Those aliases exist only in xerj's catalogue, so
/// the cluster cannot apply their filters by itself.
pub(super) fn with_alias_filters(query: Value, indices: &[&ClusterIndex]) -> Result<Value> {
    Ok(match alias_filter(indices)? {
        Some(filter) => json!({"bool": {"must": query, "filter": filter}}),
        // OpenSearch 3 drops documents without a sort value from a bare, sorted `match_all`.
        None if query.get("match_all").is_some() => json!({"bool": {"must": query}}),
        None => query,
    })
}

/// Returns a query that matches what the aliases' filters allow in each index, or `None` if no
/// index is filtered.
fn alias_filter(indices: &[&ClusterIndex]) -> Result<Option<Value>> {
    let mut unfiltered = Vec::new();
    let mut should = Vec::new();
    for ClusterIndex { index, cluster_names, .. } in indices {
        let Some(filters) = &index.filters else {
            unfiltered.extend(cluster_names);
            continue;
        };
        let filters: Vec<Value> = filters
            .iter()
            .map(|filter| serde_json::from_str(filter))
            .try_collect()
            .map_err(Fault::unreadable)?;
        let in_index = json!({"terms": {"_index": cluster_names}});
        let clauses = json!({"filter": in_index, "should": filters, "minimum_should_match": 1});
        should.push(json!({"bool": clauses}));
    }
    let is_filtered = !should.is_empty();
    should.push(json!({"terms": {"_index": unfiltered}}));
    Ok(is_filtered.then(|| json!({"bool": {"should": should}})))
}
