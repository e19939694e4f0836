//! `dense_vector`: its options, and which vectors fit them.

use xerj_proto::fault::{Fault, Result};

/// As in Elasticsearch.
pub const MAX_DIMENSIONS: usize = 4096;

/// How far the squared length of a vector may be from 1 under `dot_product`.
const UNIT_TOLERANCE: f32 = 1e-3;

/// The options of a `dense_vector`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VectorOptions {
    /// `dims`. Without it, the first vector decides.
    pub dimensions: Option<usize>,
    /// How vectors are compared.
    pub similarity: Similarity,
}

/// How vectors are compared.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Similarity {
    /// By their angle.
    Cosine,
    /// The same, for vectors of length 1.
    DotProduct,
    /// By their dot product, whatever their lengths.
    InnerProduct,
    /// By their distance.
    L2,
}

impl Similarity {
    pub(crate) const ALL: [Self; 4] =
        [Self::Cosine, Self::DotProduct, Self::InnerProduct, Self::L2];

    /// As a mapping spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cosine => "cosine",
            Self::DotProduct => "dot_product",
            Self::InnerProduct => "max_inner_product",
            Self::L2 => "l2_norm",
        }
    }

    /// A hit's score, from a cosine, a dot product, or a negated squared distance.
    pub fn score(self, measure: f32) -> f32 {
        match self {
            Self::Cosine | Self::DotProduct => ((1.0 + measure) / 2.0).clamp(0.0, 1.0),
            Self::InnerProduct if measure >= 0.0 => 1.0 + measure,
            Self::InnerProduct | Self::L2 => 1.0 / (1.0 - measure),
        }
    }
}

impl VectorOptions {
    /// Refuses a vector of a document or of a query that the field at `path` cannot compare.
    pub fn check(&self, path: &str, vector: &[f32]) -> Result<()> {
        let (length, square) = (vector.len(), vector.iter().map(|it| it * it).sum::<f32>());
        let cause = match (self.dimensions, self.similarity) {
            (Some(dims), _) if dims != length => format!("has {length} dimensions; give it {dims}"),
            _ if !(1..=MAX_DIMENSIONS).contains(&length) => {
                format!("has {length} dimensions; give it 1 to {MAX_DIMENSIONS}")
            }
            _ if !square.is_finite() => {
                "has a NaN, or a number that is too large; scale it down".into()
            }
            (_, Similarity::Cosine) if square == 0.0 => {
                "is all zeros, which have no cosine; leave it out".into()
            }
            (_, Similarity::DotProduct) if (square - 1.0).abs() > UNIT_TOLERANCE => {
                "is not of length 1, as [dot_product] needs; normalise it, or map the field with \
                 [cosine] or [max_inner_product]"
                    .into()
            }
            _ => return Ok(()),
        };
        Err(Fault::illegal_argument(format!("a vector for [{path}] {cause}")))
    }
}
