//! Relays a search to the cluster, under the names that the indices have there.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_elastic::reader::Stored;
use xerj_elastic::search::{Context, Found, Remote, SearchRequest};
use xerj_embedders::client::Embedder;
use xerj_opensearch::names::WORDS_FIELD;
use xerj_opensearch::{Cluster, Dialect, Request, fold_seq_no, without_vectors};
use xerj_proto::fault::{Fault, Result};

use super::placed::Placed;
use super::respelling::{highlight_words, respell};
use crate::backend::{Pages, Searcher};
use crate::catalogue::Resolved;

pub(super) struct Searching {
    pub(super) cluster: Cluster,
    pub(super) dialect: Dialect,
    pub(super) embedder: Embedder,
    indices: Vec<Placed>,
    /// The cluster's id of it.
    point_in_time: Option<Value>,
}

struct Scrolling {
    searching: Arc<Searching>,
    scroll: xerj_opensearch::Scroll,
    keep_alive: Duration,
}

impl Searching {
    pub(super) fn new(
        cluster: &Cluster,
        embedder: &Embedder,
        indices: &[Resolved],
        keep_alive: Option<Duration>,
    ) -> Result<Self> {
        let indices = indices.iter().map(|index| Placed::new(cluster, index)).collect_vec();
        let (dialect, mut point_in_time) = (cluster.dialect()?, None);
        if let Some(keep_alive) = keep_alive.filter(|_| !indices.is_empty()) {
            let (route, id) = dialect.point_in_time();
            let aliases = indices.iter().flat_map(|index| &index.aliases).join(",");
            let path = format!("/{aliases}{route}?keep_alive={}ms", keep_alive.as_millis());
            point_in_time =
                Some(cluster.ask::<Value>(&Request::post(path, &Value::Null))?[id].take());
        }
        Ok(Self {
            cluster: cluster.clone(),
            dialect,
            embedder: embedder.clone(),
            indices,
            point_in_time,
        })
    }

    fn chosen(&self, context: &Context<'_>) -> Vec<&Placed> {
        let is_chosen =
            |it: &&Placed| context.readers.iter().any(|reader| reader.name() == it.index.name);
        self.indices.iter().filter(is_chosen).collect()
    }

    fn body(&self, context: &Context<'_>, request: &SearchRequest) -> Result<Value> {
        if !self.dialect.has_knn && request.nearest_queries().next().is_some() {
            return Err(Fault::illegal_argument(
                "the backend has no kNN, so it cannot search by vector; search by words, or give \
                 OpenSearch its k-NN plugin and index again",
            ));
        }
        xerj_elastic::search::check(context, request)?;
        let (indices, mut body) = (self.chosen(context), Value::Object(request.to_relay(context)));
        let mut aggregations =
            ["aggs", "aggregations"].iter().filter_map(|it| body[it].as_object()).flatten();
        if aggregations.any(|(_, it)| it.get("global").is_some())
            && alias_filter(&indices)?.is_some()
        {
            let reason =
                "on a backend, [global] would pass the filter of the alias by; name the index";
            return Err(Fault::illegal_argument(reason));
        }
        let mut query = body.get_mut("query").map_or(json!({"match_all": {}}), Value::take);
        respell(&mut query, &indices);
        highlight_words(&mut body, &indices);
        self.settle(&mut query, request.default_k(), &indices)?;
        body["query"] = within_aliases(query, &indices)?;
        self.check_histograms(&body, &body["query"], context, &indices)?;
        Ok(body)
    }

    /// The reply as the cluster wrote it.
    pub(super) fn send(
        &self,
        indices: &[&Placed],
        mut body: Value,
        typed_keys: bool,
    ) -> Result<String> {
        let mut aliases = aliases_of(indices);
        if let Some(id) = &self.point_in_time {
            body["pit"]["id"] = id.clone();
            aliases.clear();
        }
        Ok(self.cluster.search_as_written(&aliases, &body, typed_keys)?)
    }

    fn found(
        &self,
        mut reply: String,
        context: &Context<'_>,
        request: &SearchRequest,
    ) -> Result<Found> {
        for dataset in self.indices.iter().filter(|it| it.index.kind.dataset().is_some()) {
            reply = reply.replace(&format!(".{WORDS_FIELD}\":"), "\":");
            for name in &dataset.own_names {
                reply =
                    reply.replace(&json!(name).to_string(), &json!(dataset.index.name).to_string());
            }
        }
        Found::relayed(&reply, context, request, self)
    }
}

impl Searcher for Searching {
    fn has_vectors(&self) -> bool {
        self.dialect.has_knn
    }

    fn search(&self, context: &Context<'_>, request: &SearchRequest) -> Result<Found> {
        // To the cluster, no index means all.
        if context.readers.is_empty() {
            return xerj_elastic::search::search(context, request);
        }
        let reply =
            self.send(&self.chosen(context), self.body(context, request)?, context.typed_keys)?;
        self.found(reply, context, request)
    }

    fn scroll(
        self: Arc<Self>,
        context: &Context<'_>,
        request: &SearchRequest,
        keep_alive: Duration,
    ) -> Result<(Found, Box<dyn Pages>)> {
        if context.readers.is_empty() {
            return Ok((
                self.search(context, request)?,
                Box::<xerj_elastic::search::Scroll>::default(),
            ));
        }
        let (aliases, mut body) = (aliases_of(&self.chosen(context)), self.body(context, request)?);
        body["track_total_hits"] = true.into();
        let (scroll, reply) =
            self.cluster.scroll(&aliases, &body, keep_alive, context.typed_keys)?;
        let found = self.found(reply, context, request)?;
        Ok((found, Box::new(Scrolling { searching: self, scroll, keep_alive })))
    }
}

impl Pages for Scrolling {
    fn next(
        &mut self,
        context: &Context<'_>,
        request: &SearchRequest,
        keep_alive: Option<Duration>,
    ) -> Result<Found> {
        self.keep_alive = keep_alive.unwrap_or(self.keep_alive);
        self.searching.found(self.scroll.next(self.keep_alive)?, context, request)
    }
}

impl Remote for Searching {
    fn stored(&self, index: &str, ids: &[&str]) -> Result<Vec<Option<Stored>>> {
        let placed = self.indices.iter().find(|it| it.index.name == index);
        Ok(placed.map(|placed| placed.stored(ids)).transpose()?.unwrap_or_default())
    }

    fn shown_source(&self, source: &str) -> String {
        without_vectors(source)
    }

    fn shown_seq_no(&self, seq_no: u64, primary_term: u64) -> u64 {
        fold_seq_no(seq_no, primary_term)
    }
}

impl Drop for Searching {
    fn drop(&mut self) {
        if let Some(id) = &self.point_in_time {
            let (route, name) = self.dialect.point_in_time();
            self.cluster.release(Request::delete(route, &json!({name: id})));
        }
    }
}

fn aliases_of(indices: &[&Placed]) -> Vec<String> {
    indices.iter().flat_map(|index| index.aliases.clone()).collect()
}

/// Aliases are in xerj's catalogue alone, so their filters go with each query.
pub(super) fn within_aliases(query: Value, indices: &[&Placed]) -> Result<Value> {
    Ok(match alias_filter(indices)? {
        Some(filter) => json!({"bool": {"must": query, "filter": filter}}),
        // OpenSearch 3 drops the documents without a value from a sorted `match_all` that stands alone.
        None if query.get("match_all").is_some() => json!({"bool": {"must": query}}),
        None => query,
    })
}

fn alias_filter(indices: &[&Placed]) -> Result<Option<Value>> {
    let (mut open, mut should) = (Vec::new(), Vec::new());
    for Placed { index, own_names, .. } in indices {
        let Some(filters) = &index.filters else {
            open.extend(own_names);
            continue;
        };
        let filters: Vec<Value> = filters
            .iter()
            .map(|it| serde_json::from_str(it))
            .try_collect()
            .map_err(Fault::unreadable)?;
        let own = json!({"terms": {"_index": own_names}});
        should.push(json!({"bool": {"filter": own, "should": filters, "minimum_should_match": 1}}));
    }
    let is_filtered = !should.is_empty();
    should.push(json!({"terms": {"_index": open}}));
    Ok(is_filtered.then(|| json!({"bool": {"should": should}})))
}
