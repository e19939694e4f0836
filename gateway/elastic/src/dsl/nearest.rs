//! The types of the top-k queries (`knn`, `semantic` and `hybrid`), which select a fixed number of
//! documents across all indices of a search.

use std::collections::HashMap;
use std::hash::Hash;

use crate::dsl::Query;

/// The minimum number of hits that `hybrid` takes from each of its queries.
pub const MIN_FUSION_DEPTH: usize = 100;
/// The constant of reciprocal rank fusion. It is added to each rank so that the top few ranks do
/// not outweigh agreement between rankings.
const RANK_OFFSET: f32 = 60.0;

/// A `knn` or `semantic` query.
#[derive(Clone, Debug, PartialEq)]
pub struct KnnQuery {
    /// The name of a `dense_vector` or `semantic_text` field.
    pub field: String,
    /// The vector or text to search for.
    pub target: KnnTarget,
    /// The number of documents to find. The default is enough to fill the page.
    pub k: Option<usize>,
    /// The number of candidates that an approximate search considers.
    pub candidates: Option<usize>,
    /// The queries that a document must match to count towards `k`.
    pub filters: Vec<Query>,
    /// The minimum cosine or dot product, or the maximum distance, of a match.
    pub similarity: Option<f32>,
}

/// What a [`KnnQuery`] searches for.
#[derive(Clone, Debug, PartialEq)]
pub enum KnnTarget {
    /// A vector that the client gave.
    Vector(Vec<f32>),
    /// A text, which the node's embedder turns into a vector.
    Text(String),
}

/// How `hybrid` combines the rankings of its queries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fusion {
    /// Sums the reciprocals of a hit's ranks.
    ReciprocalRank,
    /// Sums a hit's scores, after scaling each query's scores to the range from 0 to 1.
    Linear,
}

/// A top-k query that has been executed, together with the documents that it found.
#[derive(Clone, Debug, PartialEq)]
pub struct ResolvedQuery {
    /// The query as the request stated it.
    pub original: Query,
    /// The hits in each index, by index name. Each is a segment, a document and a score, and they
    /// are sorted in that order.
    pub hits_by_index: HashMap<String, Vec<(u32, u32, f32)>>,
}

impl Fusion {
    /// Returns the combined score of each hit. Each ranking must be sorted with its best hit first.
    pub fn fuse<K: Eq + Hash>(
        self,
        rankings: Vec<Vec<(K, f32)>>,
        weights: &[f32],
    ) -> HashMap<K, f32> {
        let mut sums = HashMap::new();
        for (ranking, weight) in rankings.into_iter().zip(weights) {
            let (Some(&(_, best)), Some(&(_, worst))) = (ranking.first(), ranking.last()) else {
                continue;
            };
            for (rank, (hit, score)) in (1_u32..).zip(ranking) {
                let contribution = match self {
                    Self::ReciprocalRank => 1.0 / (RANK_OFFSET + rank as f32),
                    Self::Linear if best == worst => 1.0,
                    Self::Linear => (score - worst) / (best - worst),
                };
                *sums.entry(hit).or_insert(0.0) += weight * contribution;
            }
        }
        sums
    }
}
