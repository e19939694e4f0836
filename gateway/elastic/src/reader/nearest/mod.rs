//! Executes the top-k queries `knn`, `semantic` and `hybrid`.
//!
//! Each selects a fixed number of documents across all indices of a search. It is therefore
//! resolved into a list of hits before any single index plans the rest of the query.

mod neighbours;

use std::collections::HashMap;
use std::ops::ControlFlow;

use itertools::Itertools;
use xerj_embedders::client::Embedder;
use xerj_format::embedding_keys::VectorField;
use xerj_mapping::{FieldType, Similarity, VectorOptions};
use xerj_proto::fault::{Fault, FaultKind, Result};

pub use self::neighbours::{FieldVectors, Neighbour};
use crate::dsl::{BoolQuery, KnnQuery, KnnTarget, MIN_FUSION_DEPTH, Query, ResolvedQuery};
use crate::reader::{DocumentAddress, IndexReader};

/// The maximum number of top-k queries in one query, each of which runs as a separate search.
const MAX_TOP_K_QUERIES: usize = 64;

const EMBEDDER_FAILED: FaultKind = FaultKind::new("embedder_exception", 503);

/// Executes the top-k queries within a query, and replaces each with its hits.
pub struct TopKResolver<'a> {
    readers: &'a [IndexReader],
    embedder: &'a Embedder,
    now: i64,
    resolved_count: usize,
}

/// A hit, whose `reader` is a position in the resolver's readers.
#[derive(Clone, Copy)]
struct ScoredHit {
    reader: usize,
    address: DocumentAddress,
    score: f32,
}

impl<'a> TopKResolver<'a> {
    /// Creates a resolver. `now` is the current time for date math, in epoch milliseconds.
    pub fn new(readers: &'a [IndexReader], embedder: &'a Embedder, now: i64) -> Self {
        Self { readers, embedder, now, resolved_count: 0 }
    }

    /// Executes each top-k query within `query`, and stores its hits in its place. A query without
    /// a `k` finds `default_k` documents. This call blocks.
    pub fn resolve(&mut self, query: &mut Query, default_k: usize) -> Result<()> {
        let child_k = match query {
            Query::Resolved(_) => return Ok(()),
            Query::Hybrid { .. } => default_k.max(MIN_FUSION_DEPTH),
            _ => default_k,
        };
        query.children_mut().into_iter().try_for_each(|part| self.resolve(part, child_k))?;
        let found = match query {
            Query::Knn(_) | Query::Hybrid { .. } if self.resolved_count == MAX_TOP_K_QUERIES => {
                let reason =
                    format!("the query has over {MAX_TOP_K_QUERIES} searches by vector; split it");
                return Err(Fault::illegal_argument(reason));
            }
            Query::Knn(nearest) => self.run_knn(nearest, nearest.k.unwrap_or(default_k))?,
            Query::Hybrid { queries, weights, fusion } => {
                let keyed = |hits: Vec<ScoredHit>| {
                    hits.iter().map(|hit| ((hit.reader, hit.address), hit.score)).collect()
                };
                let rankings = queries.iter().map(|query| self.top_hits(query, child_k).map(keyed));
                let fused = fusion.fuse(rankings.try_collect()?, weights).into_iter();
                fused
                    .map(|((reader, address), score)| ScoredHit { reader, address, score })
                    .collect()
            }
            _ => return Ok(()),
        };
        self.resolved_count += 1;
        let mut hits_by_index = HashMap::<String, Vec<_>>::new();
        for ScoredHit { reader, address, score } in
            found.into_iter().sorted_by_key(|hit| hit.address)
        {
            let index_hits = hits_by_index.entry(self.readers[reader].name().into()).or_default();
            index_hits.push((address.segment, address.doc, score));
        }
        let original = std::mem::replace(query, Query::Nothing);
        *query = Query::Resolved(ResolvedQuery { original, hits_by_index }.into());
        Ok(())
    }

    fn run_knn(&self, query: &KnnQuery, k: usize) -> Result<Vec<ScoredHit>> {
        // A dataset may have an ordinary column with the same name as another index's vector field.
        // Datasets are therefore skipped unless all indices are datasets.
        let has_non_dataset = self.readers.iter().any(|reader| !reader.is_dataset());
        let fields = self.readers.iter().map(|reader| {
            if reader.is_dataset() && has_non_dataset {
                Ok(None)
            } else {
                vector_field(reader, query)
            }
        });
        let fields: Vec<_> = fields.try_collect()?;
        let vector = match &query.target {
            _ if fields.iter().all(Option::is_none) => return Ok(Vec::new()),
            KnnTarget::Vector(vector) => vector.clone(),
            KnnTarget::Text(text) => {
                let embedded = self.embedder.embed_query(text);
                embedded.map_err(|error| Fault::new(EMBEDDER_FAILED, error.to_string()))?
            }
        };
        let mut found = Vec::new();
        for (position, (reader, field)) in self.readers.iter().zip(fields).enumerate() {
            let Some((field, mut options)) = field else { continue };
            let vectors = reader.vectors(field, self.embedder)?;
            options.dimensions =
                options.dimensions.or(vectors.as_ref().map(FieldVectors::dimensions));
            match query.target {
                // The lexical embedder returns a zero vector for a text without words.
                KnnTarget::Text(_) if vector.iter().all(|value| *value == 0.0) => continue,
                _ => options.check(&query.field, &vector)?,
            }
            let Some(vectors) = vectors else { continue };
            let filter_matches = self.filter_matches(reader, &query.filters)?;
            let accepts = filter_matches.as_ref().map(|by_segment| {
                |address: DocumentAddress| {
                    by_segment[address.segment as usize][address.doc as usize]
                }
            });
            let accepts =
                accepts.as_ref().map(|accepts| accepts as &dyn Fn(DocumentAddress) -> bool);
            let min_similarity =
                query.similarity.map_or(f32::NEG_INFINITY, |threshold| match options.similarity {
                    Similarity::L2 => -threshold * threshold.abs(),
                    _ => threshold,
                });
            let neighbours = vectors.nearest_documents(&vector, k, query.candidates, accepts)?;
            let neighbours =
                neighbours.into_iter().filter(|neighbour| neighbour.similarity >= min_similarity);
            found.extend(neighbours.map(|neighbour| ScoredHit {
                reader: position,
                address: neighbour.address,
                score: options.similarity.score(neighbour.similarity),
            }));
        }
        self.keep_best(found, k)
    }

    /// Returns, for each segment and document, whether the document passes `filters` and the
    /// reader's alias filter. Returns `None` if there is nothing to filter by.
    fn filter_matches(
        &self,
        reader: &IndexReader,
        filters: &[Query],
    ) -> Result<Option<Vec<Vec<bool>>>> {
        if filters.is_empty() && reader.filter.is_none() {
            return Ok(None);
        }
        let filter = Query::Bool(BoolQuery { filter: filters.to_vec(), ..BoolQuery::default() });
        let filter = reader.prepare(&filter, self.now, false)?;
        (0..reader.segment_count())
            .map(|segment| filter.match_flags(segment))
            .collect::<Result<_>>()
            .map(Some)
    }

    /// Runs any query and returns its `count` best hits.
    fn top_hits(&self, query: &Query, count: usize) -> Result<Vec<ScoredHit>> {
        let mut best = Vec::new();
        for (position, reader) in self.readers.iter().enumerate() {
            let prepared = reader.prepare(query, self.now, true)?;
            for segment in 0..reader.segment_count() {
                let min_score = std::cell::Cell::new(0.0);
                let mut segment_hits = Vec::<ScoredHit>::new();
                prepared.visit_competitive(segment, &min_score, &mut |docs, scores| {
                    let scored =
                        docs.iter().zip(scores).filter(|(_, score)| **score >= min_score.get());
                    segment_hits.extend(scored.map(|(&doc, &score)| ScoredHit {
                        reader: position,
                        address: DocumentAddress { segment, doc },
                        score,
                    }));
                    if segment_hits.len() > 2 * count {
                        segment_hits.sort_by(|left, right| right.score.total_cmp(&left.score));
                        min_score.set(segment_hits[count].score);
                        segment_hits.truncate(count);
                    }
                    ControlFlow::Continue(())
                })?;
                best.append(&mut segment_hits);
                best = self.keep_best(best, count)?;
            }
        }
        Ok(best)
    }

    /// Keeps the `count` best hits in descending order of score. Ties are broken as in a search.
    fn keep_best(&self, mut found: Vec<ScoredHit>, count: usize) -> Result<Vec<ScoredHit>> {
        let mut doc_orders = HashMap::new();
        for (reader, segment) in found.iter().map(|hit| (hit.reader, hit.address.segment)).unique()
        {
            doc_orders.insert((reader, segment), self.readers[reader].doc_order(segment)?);
        }
        found.sort_by_cached_key(|hit| {
            (hit.reader, doc_orders[&(hit.reader, hit.address.segment)].position(hit.address.doc))
        });
        found.sort_by(|left, right| right.score.total_cmp(&left.score));
        found.truncate(count);
        Ok(found)
    }
}

impl IndexReader {
    /// Returns whether `query` would be valid on the field `name` instead of its own. It is always
    /// valid on an index that lacks the field. This call blocks.
    pub fn supports_knn_on(&self, query: &KnnQuery, name: &str, embedder: &Embedder) -> bool {
        let retargeted = KnnQuery {
            field: name.into(),
            filters: Vec::new(),
            target: query.target.clone(),
            ..*query
        };
        match (vector_field(self, &retargeted), &query.target) {
            (Ok(Some((field, mut options))), KnnTarget::Vector(vector)) => {
                if options.dimensions.is_none() {
                    let Ok(vectors) = self.vectors(field, embedder) else { return false };
                    options.dimensions = vectors.as_ref().map(FieldVectors::dimensions);
                }
                options.check(name, vector).is_ok()
            }
            (found, _) => found.is_ok(),
        }
    }
}

/// Returns the vector store and options of the query's field, or `None` if the index lacks the
/// field.
fn vector_field(
    reader: &IndexReader,
    query: &KnnQuery,
) -> Result<Option<(VectorField, VectorOptions)>> {
    let Some(field) = reader.searchable_field(&query.field)? else { return Ok(None) };
    let embedded = VectorOptions { dimensions: None, similarity: Similarity::Cosine };
    let cause = match (&field.kind, &query.target) {
        _ if !field.is_indexed => {
            "is mapped with [index] off; map it again without that".to_owned()
        }
        (FieldType::Text(text), _) if text.is_semantic && reader.is_file_view() => {
            return Ok(Some((VectorField::Files, embedded)));
        }
        (FieldType::Text(text), _) if text.is_semantic => {
            return Ok(Some((VectorField::Semantic(field.number), embedded)));
        }
        (FieldType::Vector(options), KnnTarget::Vector(_)) => {
            return Ok(Some((VectorField::Dense(field.number), *options)));
        }
        (FieldType::Vector(_), KnnTarget::Text(_)) => {
            "is a dense_vector; search it with [knn] and a vector from the model that made it"
                .into()
        }
        (other, _) => format!(
            "is of type [{}], and has no vectors; name a semantic_text or a dense_vector",
            other.name()
        ),
    };
    Err(Fault::new(FaultKind::QUERY_SHARD, format!("[{}] {cause}", field.path)))
}
