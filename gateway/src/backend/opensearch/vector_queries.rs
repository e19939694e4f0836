//! Runs `knn`, `semantic` and `hybrid` clauses before the search that contains them.
//!
//! Each of these clauses selects a fixed number of documents across all indices. It is run on its
//! own, and is then replaced by a query that matches exactly those documents, with their scores.

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_elastic::dsl::{KnnQuery, KnnTarget, MIN_FUSION_DEPTH, Query, parse_query};
use xerj_mapping::{FieldType, Similarity};
use xerj_opensearch::{SearchResponse, names};
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::cluster_index::ClusterIndex;
use super::query_rewrite::subqueries;
use super::searcher::{ClusterSearcher, with_alias_filters};

/// The maximum number of hits of one clause. Each hit takes up to two of the 1,024 clauses that the
/// cluster allows in a search.
const MAX_HITS: usize = 400;
const DEFAULT_CANDIDATES: usize = 100;

/// Documents, identified by `_index` and `_id`, with their scores in descending order.
type Ranking = Vec<((String, String), f32)>;

impl ClusterSearcher {
    /// Replaces each vector or hybrid clause in `query` with its hits. `query` must already have
    /// been validated. A clause without its own `k` finds `default_k` documents.
    pub(super) fn resolve_vector_queries(
        &self,
        query: &mut Value,
        default_k: usize,
        indices: &[&ClusterIndex],
    ) -> Result<()> {
        let kind = ["hybrid", "knn", "semantic"].into_iter().find(|kind| query.get(kind).is_some());
        let parsed = kind.map(|_| parse_query(query.clone())).transpose()?;
        let subquery_k =
            if kind == Some("hybrid") { default_k.max(MIN_FUSION_DEPTH) } else { default_k };
        let mut parts = Vec::new();
        for part in subqueries(query) {
            self.resolve_vector_queries(part, subquery_k, indices)?;
            parts.extend(kind.map(|_| part.clone()));
        }

        let (ranking, highlight_queries) = match parsed.as_ref().map(unwrap_query) {
            Some(Query::Knn(nearest)) => {
                (self.nearest(nearest, default_k, parts, indices)?, Vec::new())
            }
            Some(Query::Hybrid { weights, fusion, .. }) => {
                let rank = |part: &Value| {
                    self.top_hits(with_alias_filters(part.clone(), indices)?, subquery_k, indices)
                };
                let fused = fusion.fuse(parts.iter().map(rank).try_collect()?, weights);
                let fused =
                    fused.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
                // The subqueries that were not replaced by hits stay in the query with a boost of
                // zero, so that the cluster knows what to highlight.
                parts.retain(|part| {
                    part.pointer("/bool/must/bool/should/0/constant_score").is_none()
                });
                (fused.take(MAX_HITS).collect(), parts)
            }
            _ => return Ok(()),
        };
        let is_single_index = matches!(indices, [only] if only.aliases.len() == 1);
        let hit_clause = |((index, id), score): ((String, String), f32)| {
            let mut filters = vec![json!({"ids": {"values": [id]}})];
            if !is_single_index {
                filters.push(json!({"term": {"_index": index}}));
            }
            json!({"constant_score": {"filter": {"bool": {"filter": filters}}, "boost": score}})
        };
        let hits =
            ranking.into_iter().map(hit_clause).chain([json!({"match_none": {}})]).collect_vec();
        let mut replacement = json!({
            "must": {"bool": {"should": hits}},
            "should": {"bool": {"should": highlight_queries, "boost": 0}},
        });
        let body = &query[kind.unwrap_or_default()];
        for name in ["boost", "_name"].into_iter().filter(|name| !body[name].is_null()) {
            replacement[name] = body[name].clone();
        }
        *query = json!({"bool": replacement});
        Ok(())
    }

    /// Runs a nearest-neighbour search on each index, and merges the results.
    fn nearest(
        &self,
        query: &KnnQuery,
        default_k: usize,
        filters: Vec<Value>,
        indices: &[&ClusterIndex],
    ) -> Result<Ranking> {
        let k = query.k.unwrap_or(default_k);
        if k > MAX_HITS {
            let reason =
                format!("on a backend, a search by vector finds at most {MAX_HITS}; ask for fewer");
            return Err(Fault::illegal_argument(reason));
        }
        let vector = match &query.target {
            KnnTarget::Vector(vector) => vector.clone(),
            KnnTarget::Text(text) => {
                let embedded = self.embedder.embed_query(text);
                embedded.map_err(|error| {
                    Fault::new(FaultKind::new("embedder_exception", 503), error.to_string())
                })?
            }
        };
        // The lexical embedder gives a zero vector for a text without words, which matches nothing.
        let is_zero = vector.iter().all(|component| *component == 0.0);
        if is_zero && matches!(query.target, KnnTarget::Text(_)) {
            return Ok(Vec::new());
        }
        let mut found = Vec::new();
        for index in indices {
            let mapping = index.index.mapping();
            let (field, similarity) = match mapping.field(&query.field).map(|field| &field.kind) {
                Some(FieldType::Vector(options)) if options.dimensions.is_some() => {
                    (query.field.clone(), options.similarity)
                }
                Some(FieldType::Text(text)) if text.is_semantic => (
                    names::vector_field(&query.field, self.embedder.identity()),
                    Similarity::Cosine,
                ),
                _ => continue,
            };
            let in_index = json!({"terms": {"_index": index.cluster_names}});
            let filter = json!({"bool": {"must": in_index, "filter": filters}});
            let filter = with_alias_filters(filter, &[index])?;
            let candidates = query.candidates.unwrap_or(DEFAULT_CANDIDATES).max(k);
            let knn_query = self.dialect.knn_query(&field, &vector, candidates, filter);
            // For L2 the threshold is a distance, whereas scores are computed from its negated
            // square.
            let threshold_score = |threshold: f32| {
                let is_distance = similarity == Similarity::L2;
                similarity.score(if is_distance { -threshold * threshold.abs() } else { threshold })
            };
            let min_score = query.similarity.map_or(0.0, threshold_score);
            let hits = self.top_hits(knn_query, k, &[index])?;
            found.extend(hits.into_iter().filter(|(_, score)| *score >= min_score));
        }
        Ok(found.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1)).take(k).collect())
    }

    fn top_hits(&self, query: Value, size: usize, indices: &[&ClusterIndex]) -> Result<Ranking> {
        let body =
            json!({"query": query, "size": size, "_source": false, "track_total_hits": false});
        let hits =
            SearchResponse::parse(&self.send(indices, body, false)?)?.into_hits().into_iter();
        Ok(hits.map(|hit| ((hit.index, hit.id), hit.score.unwrap_or(0.0))).collect())
    }
}

/// Returns the query inside any boost and name wrappers.
fn unwrap_query(query: &Query) -> &Query {
    match query {
        Query::Boosted(inner, _) | Query::Named(inner, _) => unwrap_query(inner),
        other => other,
    }
}
