//! Vector stores: from 64-bit keys to vectors, and from a query to the nearest of them.
//!
//! One [`VectorWriter`] appends to a store, while [`VectorReader`]s in any process search it. They
//! scan the rows, but for those of a large store that [`extend_graphs`] has linked.
//!
//! ```
//! use xerj_vectors::{RowSet, Shape, Similarity, VectorReader, VectorWriter};
//!
//! let folder = tempfile::tempdir()?;
//! let shape = Shape { dimensions: 2, similarity: Similarity::L2, keeps_floats: true };
//! let mut writer = VectorWriter::create(folder.path(), shape)?;
//! writer.append(7, &[3.0, 4.0])?;
//! writer.publish()?;
//!
//! let reader = VectorReader::open(folder.path())?.ok_or("no store")?;
//! assert_eq!(reader.nearest(&[0.0, 0.0], 1, 10, &RowSet::all(1))?, [(0, -25.0)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod best;
mod checksums;
mod error;
mod files;
mod graph;
mod kernel;
mod quantised;
mod reader;
mod row_set;
mod rows;
#[cfg(test)]
mod tests;
mod verification;
mod writer;

pub use error::{Error, Result};
pub use graph::extend_graphs;
pub use reader::VectorReader;
pub use row_set::RowSet;
pub use verification::{invalidate, verify};
pub use writer::VectorWriter;

/// The hash of what a vector stands for.
pub type Key = u64;

/// A vector's place in its store, until the store is compacted.
pub type Row = u32;

/// The most that a store takes.
pub const MAX_DIMENSIONS: usize = 16_384;

/// How near two vectors are. More is nearer.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Similarity {
    /// The cosine of their angle, or 0 if either is all zero.
    Cosine,
    /// Their dot product.
    DotProduct,
    /// The square of their distance, negated.
    L2,
}

/// What is fixed when a store is made.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Shape {
    /// The length of every vector.
    pub dimensions: usize,
    /// What searches measure.
    pub similarity: Similarity,
    /// Whether the values are also kept as they were given, which makes every measure exact and
    /// the store five times as large.
    pub keeps_floats: bool,
}

impl Shape {
    fn check(&self, vector: &[f32]) -> Result<()> {
        if vector.len() != self.dimensions {
            return Err(Error::Dimensions { given: vector.len(), stored: self.dimensions });
        }
        if vector.iter().all(|value| value.is_finite()) { Ok(()) } else { Err(Error::NotFinite) }
    }
}
