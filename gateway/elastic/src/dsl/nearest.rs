//! The queries that find a fixed number of documents, wherever those are.

use std::collections::HashMap;
use std::hash::Hash;

use crate::dsl::Query;

/// `hybrid` fuses at least this many of each query's hits.
pub const FUSED_DEPTH: usize = 100;
/// Added to each rank, so that the first few do not outweigh agreement between rankings.
const RANK_OFFSET: f32 = 60.0;

/// `knn` or `semantic`.
#[derive(Clone, Debug, PartialEq)]
pub struct Nearest {
    /// A `dense_vector` or a `semantic_text`.
    pub field: String,
    /// What to be near.
    pub target: Target,
    /// How many to find; by default enough for the page.
    pub k: Option<usize>,
    /// How many an approximate search should weigh.
    pub candidates: Option<usize>,
    /// Only documents that match all of these count towards `k`.
    pub filters: Vec<Query>,
    /// The least cosine or dot product, or the greatest distance.
    pub similarity: Option<f32>,
}

/// What a [`Nearest`] query is near.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// A vector.
    Vector(Vec<f32>),
    /// What the node's embedder makes of a text.
    Text(String),
}

/// How `hybrid` joins the rankings of its queries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fusion {
    /// By the reciprocals of their ranks.
    Ranks,
    /// By their scores, each query's scaled to lie from 0 to 1.
    Scores,
}

/// A [`Nearest`] or `hybrid` query with the documents that it found in the indices of one search.
#[derive(Clone, Debug, PartialEq)]
pub struct Settled {
    /// What was asked.
    pub asked: Query,
    /// By the name of their index: segment, document and score, in that order.
    pub found: HashMap<String, Vec<(u32, u32, f32)>>,
}

impl Fusion {
    /// The joint score of each hit. Each ranking has its best first.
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
                let worth = match self {
                    Self::Ranks => 1.0 / (RANK_OFFSET + rank as f32),
                    Self::Scores if best == worst => 1.0,
                    Self::Scores => (score - worst) / (best - worst),
                };
                *sums.entry(hit).or_insert(0.0) += weight * worth;
            }
        }
        sums
    }
}
