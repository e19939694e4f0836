//! Recalls memories by words, by meaning, by vector or by recency.

use std::collections::HashMap;

use serde_json::{Value, json};
use xerj_api::{GraphCoupling, GraphMode, Memory, RecallReply, RecallRequest};

use super::blend::ScoreBlend;
use super::checks::{self, MAX_HITS};
use super::namespace::{Namespace, NamespaceReader};
use super::record::{STEMS_FIELD, stems_of};
use super::{filter, word_forms};
use crate::error::{ApiError, Result};
use crate::graph;

const DEFAULT_K: usize = 10;
const DEFAULT_GRAPH_WEIGHT: f32 = 0.3;

/// The minimum number of candidates that a blended recall re-ranks. It takes `4 * k` if that is
/// more.
const MIN_CANDIDATES: usize = 100;

/// The maximum number of ids in one clause, which is the limit of a `terms` query.
const MAX_IDS_PER_CLAUSE: usize = 65_536;

/// The criterion that ranks memories.
pub(super) enum RecallMode {
    /// Memories rank by the similarity of their stored vectors to this one.
    Vector(Vec<f32>),
    /// Memories rank by the similarity of their embedded texts to this text.
    Semantic(String),
    /// Memories rank by full-text relevance to this text.
    Words(String),
    Newest,
}

/// A validated recall request.
struct Recall {
    mode: RecallMode,
    k: usize,
    filters: Vec<Value>,
    blend: ScoreBlend,
    /// The queries for the forms that the query's words have in other languages.
    other_forms: Vec<Value>,
}

impl Namespace {
    /// Returns the best memories for a request, with warnings about anything that limits the
    /// result.
    pub(crate) async fn recall(self, request: RecallRequest) -> Result<RecallReply> {
        let RecallRequest { vector, query, semantic, k, filter, recency_weight, graph } = request;
        let mut warnings = Vec::new();
        let recency_weight = checks::fraction("recency_weight", recency_weight.unwrap_or(0.0))?;
        let mut recall = Recall {
            mode: RecallMode::from_request(vector, query, semantic == Some(true), &mut warnings)?,
            k: checks::count("k", k.unwrap_or(DEFAULT_K), 1, MAX_HITS)?,
            filters: filter.map(filter::rewrite).transpose()?.into_iter().collect(),
            blend: ScoreBlend { recency_weight, graph_weight: 0.0, hops: HashMap::new() },
            other_forms: Vec::new(),
        };
        if let Some(coupling) = graph {
            warnings.extend(self.apply_graph_option(coupling, &mut recall).await?);
        }
        if matches!(recall.mode, RecallMode::Semantic(_)) && self.exists() {
            let warn = |cause| format!("memories that are not embedded yet are missing: {cause}");
            warnings.extend(self.await_embeddings().await.map(warn));
        }
        // If a recall by vector finds nothing, this search tells whether any memory has a vector.
        let vector_probe = matches!(recall.mode, RecallMode::Vector(_))
            .then(|| json!({"query": recall.mode.query(1, &[]), "size": 1}));
        let hits = self.read(move |reader| recall.run(reader)).await?.unwrap_or_default();
        if let Some(search) = vector_probe.filter(|_| hits.is_empty())
            && self.read(|reader| reader.find(search)).await?.unwrap_or_default().is_empty()
        {
            warnings.push(format!(
                "no memory of [{}] was stored with a [vector]; recall by [query], with [semantic] \
                 for its meaning",
                self.name
            ));
        }
        Ok(RecallReply { namespace: self.name, hits, warnings })
    }

    /// Applies the request's `graph` option to `recall`, as a filter or as part of the score, and
    /// returns any warnings.
    async fn apply_graph_option(
        &self,
        coupling: GraphCoupling,
        recall: &mut Recall,
    ) -> Result<Vec<String>> {
        let GraphCoupling { mode, seeds, hops, types, weight } = coupling;
        if seeds.is_empty() {
            return Err(ApiError::illegal_argument("[graph.seeds] is empty; give a memory's id"));
        }
        if mode == GraphMode::Restrict && weight.is_some() {
            let reason = "[graph.weight] is for the mode [blend]; leave it out, or blend";
            return Err(ApiError::illegal_argument(reason));
        }
        let weight = checks::fraction("graph.weight", weight.unwrap_or(DEFAULT_GRAPH_WEIGHT))?;
        let hops = hops.unwrap_or(1);
        let types = types.unwrap_or_default();
        let graph::ReachableNodes { hops: reached, notes } =
            graph::reachable_nodes(&self.node, &self.scope, &self.name, seeds, hops, types).await?;
        match mode {
            GraphMode::Restrict => recall.filters.push(ids_query(reached.keys())),
            GraphMode::Blend => {
                recall.blend.graph_weight = weight;
                recall.blend.hops = reached;
            }
        }
        Ok(notes)
    }
}

impl RecallMode {
    fn from_request(
        vector: Option<Vec<f32>>,
        query: Option<String>,
        is_semantic: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        checks::vector(vector.as_deref())?;
        match (vector, query.filter(|query| !query.trim().is_empty())) {
            (Some(vector), query) => {
                warnings
                    .extend(query.map(|_| "[query] was not used, since [vector] is given".into()));
                Ok(Self::Vector(vector))
            }
            (None, Some(query)) if is_semantic => Ok(Self::Semantic(query)),
            (None, Some(query)) => Ok(Self::Words(query)),
            (None, None) if is_semantic => Err(ApiError::illegal_argument(
                "[semantic] needs a [query] to embed; give one, or leave both out for the newest",
            )),
            (None, None) => Ok(Self::Newest),
        }
    }

    /// Builds the query for the best `k` memories that match `filters`.
    pub(super) fn query(&self, k: usize, filters: &[Value]) -> Value {
        let filtered = |query| json!({"bool": {"must": query, "filter": filters}});
        match self {
            Self::Vector(vector) => json!({
                "knn": {"field": "vector", "query_vector": vector, "k": k, "filter": filters},
            }),
            Self::Semantic(text) => {
                json!({"semantic": {"field": "text", "query": text, "k": k, "filter": filters}})
            }
            Self::Words(text) => {
                // `text` is searched too, because a memory written through the document API may
                // have no stems.
                let fields = [("text", text.clone()), (STEMS_FIELD, stems_of(text))];
                let queries = fields.map(|(field, words)| json!({"match": {field: words}}));
                filtered(json!({"dis_max": {"queries": queries}}))
            }
            Self::Newest => filtered(json!({"match_all": {}})),
        }
    }
}

impl Recall {
    /// Runs the recall, and re-ranks the candidates if a blend applies. This call blocks.
    fn run(mut self, reader: &NamespaceReader) -> Result<Vec<Memory>> {
        if let RecallMode::Words(text) = &self.mode {
            self.other_forms = word_forms::queries(reader, text, &self.filters)?;
        }
        let is_newest = matches!(self.mode, RecallMode::Newest);
        if !self.blend.has_effect() {
            return reader.find(self.search(self.k, &self.filters, is_newest));
        }
        let count = (self.k * 4).clamp(MIN_CANDIDATES, MAX_HITS);
        let mut searches = vec![self.search(count, &self.filters, is_newest)];
        // A recent or linked memory can win despite low relevance, so those are fetched separately.
        if self.blend.recency_weight > 0.0 && matches!(self.mode, RecallMode::Words(_)) {
            searches.push(self.search(count, &self.filters, true));
        }
        if self.blend.graph_weight > 0.0 {
            let filters = [&self.filters[..], &[ids_query(self.blend.hops.keys())]].concat();
            searches.push(self.search(count, &filters, is_newest));
        }
        let mut candidates = HashMap::new();
        for mut search in searches {
            search["_source"] = json!(["stored_at"]);
            candidates
                .extend(reader.find(search)?.into_iter().map(|memory| (memory.id.clone(), memory)));
        }
        let scores = self.blend.top_scores(candidates.into_values().collect(), self.k);
        let mut hits = reader.find(json!({"query": ids_query(scores.keys()), "size": self.k}))?;
        for hit in &mut hits {
            hit.score = scores.get(&hit.id).copied();
        }
        hits.sort_by(ScoreBlend::better_first);
        Ok(hits)
    }

    /// Builds a search body that sorts by recency, or by score and then by recency.
    fn search(&self, size: usize, filters: &[Value], is_by_age: bool) -> Value {
        let newer = json!({"stored_at": "desc"});
        let sort = if is_by_age { json!([newer]) } else { json!(["_score", newer]) };
        let mut query = self.mode.query(size, filters);
        if !self.other_forms.is_empty() {
            let forms = json!({"bool": {"should": self.other_forms}});
            let filtered_forms = json!({"bool": {"must": forms, "filter": filters}});
            query = json!({"bool": {"should": [query, filtered_forms]}});
        }
        json!({"query": query, "size": size, "sort": sort, "track_scores": true})
    }
}

/// Builds a query that matches exactly the memories with these ids.
fn ids_query<'a>(ids: impl Iterator<Item = &'a String>) -> Value {
    let ids: Vec<_> = ids.collect();
    let clauses = ids.chunks(MAX_IDS_PER_CLAUSE).map(|ids| json!({"ids": {"values": ids}}));
    let clauses: Vec<_> = clauses.chain([json!({"match_none": {}})]).collect();
    json!({"bool": {"should": clauses}})
}
