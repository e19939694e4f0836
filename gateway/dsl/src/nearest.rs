//! The queries that find a fixed number of documents, wherever those are.

use std::collections::HashMap;

use crate::Query;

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
