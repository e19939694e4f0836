//! `knn`, `semantic` and `hybrid` find a fixed number of documents among all indices. Each is carried
//! out first, and then stands in the query as those documents with their scores.

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_elastic::dsl::{FUSED_DEPTH, Nearest, Query, Target, parse_query};
use xerj_mapping::{FieldType, Similarity};
use xerj_opensearch::{Page, names};
use xerj_proto::fault::{Fault, Kind, Result};

use super::placed::Placed;
use super::respelling::parts_of;
use super::searching::{Searching, within_aliases};

/// Each takes up to two of the 1,024 clauses that a search may have.
const MAX_HITS: usize = 400;
const DEFAULT_CANDIDATES: usize = 100;
/// By `_index` and `_id`, the best first.
type Ranking = Vec<((String, String), f32)>;

impl Searching {
    /// `query` has been parsed, so it is well formed. One without a `k` finds `wanted` documents.
    pub(super) fn settle(
        &self,
        query: &mut Value,
        wanted: usize,
        indices: &[&Placed],
    ) -> Result<()> {
        let kind = ["hybrid", "knn", "semantic"].into_iter().find(|kind| query.get(kind).is_some());
        let asked = kind.map(|_| parse_query(query.clone())).transpose()?;
        let wanted_of_parts = if kind == Some("hybrid") { wanted.max(FUSED_DEPTH) } else { wanted };
        let mut parts = Vec::new();
        for part in parts_of(query) {
            self.settle(part, wanted_of_parts, indices)?;
            parts.extend(kind.map(|_| part.clone()));
        }

        let (found, sought) = match asked.as_ref().map(bare) {
            Some(Query::Nearest(nearest)) => {
                (self.nearest(nearest, wanted, parts, indices)?, Vec::new())
            }
            Some(Query::Hybrid { weights, fusion, .. }) => {
                let best = |part: &Value| {
                    self.best(within_aliases(part.clone(), indices)?, wanted_of_parts, indices)
                };
                let fused = fusion.fuse(parts.iter().map(best).try_collect()?, weights);
                let fused =
                    fused.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
                // They count for nothing, and tell the cluster what to highlight.
                parts.retain(|part| {
                    part.pointer("/bool/must/bool/should/0/constant_score").is_none()
                });
                (fused.take(MAX_HITS).collect(), parts)
            }
            _ => return Ok(()),
        };
        let is_alone = matches!(indices, [only] if only.aliases.len() == 1);
        let scored = |((index, id), boost): ((String, String), f32)| {
            let filters = [json!({"ids": {"values": [id]}}), json!({"term": {"_index": index}})];
            json!({"constant_score": {"filter": {"bool": {"filter": filters[..2 - usize::from(is_alone)]}}, "boost": boost}})
        };
        let hits = found.into_iter().map(scored).chain([json!({"match_none": {}})]).collect_vec();
        let mut settled = json!({"must": {"bool": {"should": hits}}, "should": {"bool": {"should": sought, "boost": 0}}});
        let body = &query[kind.unwrap_or_default()];
        for name in ["boost", "_name"].into_iter().filter(|name| !body[name].is_null()) {
            settled[name] = body[name].clone();
        }
        *query = json!({"bool": settled});
        Ok(())
    }

    fn nearest(
        &self,
        query: &Nearest,
        wanted: usize,
        filters: Vec<Value>,
        indices: &[&Placed],
    ) -> Result<Ranking> {
        let k = query.k.unwrap_or(wanted);
        if k > MAX_HITS {
            let reason =
                format!("on a backend, a search by vector finds at most {MAX_HITS}; ask for fewer");
            return Err(Fault::illegal_argument(reason));
        }
        let vector = match &query.target {
            Target::Vector(vector) => vector.clone(),
            Target::Text(text) => {
                let embedded = self.embedder.embed_query(text);
                embedded.map_err(|error| {
                    Fault::new(Kind::new("embedder_exception", 503), error.to_string())
                })?
            }
        };
        let mut found = Vec::new();
        // The lexical embedder makes nothing of a text without words.
        for index in indices.iter().filter(|_| {
            vector.iter().any(|it| *it != 0.0) || matches!(query.target, Target::Vector(_))
        }) {
            let (field, similarity) =
                match index.index.mapping().field(&query.field).map(|it| &it.kind) {
                    Some(FieldType::Vector(options)) if options.dimensions.is_some() => {
                        (query.field.clone(), options.similarity)
                    }
                    Some(FieldType::Text(text)) if text.is_semantic => (
                        names::vector_field(&query.field, self.embedder.identity()),
                        Similarity::Cosine,
                    ),
                    _ => continue,
                };
            let filter = json!({"bool": {"must": {"terms": {"_index": index.own_names}}, "filter": filters}});
            let candidates = query.candidates.unwrap_or(DEFAULT_CANDIDATES).max(k);
            let near = self.dialect.nearest(
                &field,
                &vector,
                candidates,
                within_aliases(filter, &[index])?,
            );
            let measure = |least: f32| {
                if similarity == Similarity::L2 { -least * least.abs() } else { least }
            };
            let least = query.similarity.map_or(0.0, |least| similarity.score(measure(least)));
            found.extend(
                self.best(near, k, &[index])?.into_iter().filter(|(_, score)| *score >= least),
            );
        }
        Ok(found.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1)).take(k).collect())
    }

    fn best(&self, query: Value, size: usize, indices: &[&Placed]) -> Result<Ranking> {
        let body =
            json!({"query": query, "size": size, "_source": false, "track_total_hits": false});
        let hits = Page::of(&self.send(indices, body, false)?)?.into_hits().into_iter();
        Ok(hits.map(|hit| ((hit.index, hit.id), hit.score.unwrap_or(0.0))).collect())
    }
}

/// Without its boost and its name.
fn bare(query: &Query) -> &Query {
    match query {
        Query::Boosted(inner, _) | Query::Named(inner, _) => bare(inner),
        other => other,
    }
}
