//! The options of a `dense_vector` field, and the validation of vectors against them.

use xerj_proto::fault::{Fault, Result};

/// The maximum number of dimensions of a vector, which is the same as in Elasticsearch.
pub const MAX_DIMENSIONS: usize = 4096;

/// The amount by which the squared length of a vector may differ from 1 under `dot_product`.
const UNIT_TOLERANCE: f32 = 1e-3;

/// The options of a `dense_vector`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VectorOptions {
    /// The `dims` parameter. If it is absent, the first indexed vector sets it.
    pub dimensions: Option<usize>,
    /// The function by which vectors are compared.
    pub similarity: Similarity,
}

/// A function for comparing vectors.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Similarity {
    /// The cosine of the angle between the vectors.
    Cosine,
    /// The dot product of vectors that must have length 1, which equals their cosine.
    DotProduct,
    /// The dot product of vectors of any length.
    InnerProduct,
    /// The Euclidean distance between the vectors.
    L2,
}

impl Similarity {
    pub(crate) const ALL: [Self; 4] =
        [Self::Cosine, Self::DotProduct, Self::InnerProduct, Self::L2];

    /// Returns the name of this similarity in a mapping.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cosine => "cosine",
            Self::DotProduct => "dot_product",
            Self::InnerProduct => "max_inner_product",
            Self::L2 => "l2_norm",
        }
    }

    /// Converts a cosine, a dot product or a negated squared distance to the score of a hit.
    pub fn score(self, similarity: f32) -> f32 {
        match self {
            Self::Cosine | Self::DotProduct => ((1.0 + similarity) / 2.0).clamp(0.0, 1.0),
            Self::InnerProduct if similarity >= 0.0 => 1.0 + similarity,
            Self::InnerProduct | Self::L2 => 1.0 / (1.0 - similarity),
        }
    }
}

impl VectorOptions {
    /// Checks that a document's or a query's vector is valid for the field at `path`.
    pub fn check(&self, path: &str, vector: &[f32]) -> Result<()> {
        let length = vector.len();
        let squared_length = vector.iter().map(|value| value * value).sum::<f32>();
        let cause = match (self.dimensions, self.similarity) {
            (Some(dims), _) if dims != length => format!("has {length} dimensions; give it {dims}"),
            _ if !(1..=MAX_DIMENSIONS).contains(&length) => {
                format!("has {length} dimensions; give it 1 to {MAX_DIMENSIONS}")
            }
            _ if !squared_length.is_finite() => {
                "has a NaN, or a number that is too large; scale it down".into()
            }
            (_, Similarity::Cosine) if squared_length == 0.0 => {
                "is all zeros, which have no cosine; leave it out".into()
            }
            (_, Similarity::DotProduct) if (squared_length - 1.0).abs() > UNIT_TOLERANCE => {
                "is not of length 1, as [dot_product] needs; normalise it, or map the field with \
                 [cosine] or [max_inner_product]"
                    .into()
            }
            _ => return Ok(()),
        };
        Err(Fault::illegal_argument(format!("a vector for [{path}] {cause}")))
    }
}
