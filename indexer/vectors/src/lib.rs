//! Vector stores, which map 64-bit keys to vectors and find the nearest vectors to a query.
//!
//! A store is a directory of append-only files, and its [`StoreConfig`] is fixed at creation. One
//! [`VectorWriter`] appends to it, while [`VectorReader`]s in any process search it. A search can
//! be restricted to a [`RowSet`]. Small stores are scanned. For a large store, [`extend_graphs`]
//! builds HNSW graphs, which allow a faster approximate search.
//!
//! ```
//! use xerj_vectors::{RowSet, StoreConfig, Similarity, VectorReader, VectorWriter};
//!
//! let store_dir = tempfile::tempdir()?;
//! let config = StoreConfig { dimensions: 2, similarity: Similarity::L2, keeps_floats: true };
//! let mut writer = VectorWriter::create(store_dir.path(), config)?;
//! writer.append(7, &[3.0, 4.0])?;
//! writer.publish()?;
//!
//! let reader = VectorReader::open(store_dir.path())?.ok_or("no store")?;
//! assert_eq!(reader.nearest(&[0.0, 0.0], 1, 10, &RowSet::all(1))?, [(0, -25.0)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checksums;
mod error;
mod graph;
mod kernel;
mod layout;
mod quantised;
mod reader;
mod row_set;
mod rows;
#[cfg(test)]
mod tests;
mod top_k;
mod verification;
mod writer;

pub use error::{Error, Result};
pub use graph::extend_graphs;
pub use reader::VectorReader;
pub use row_set::RowSet;
pub use verification::{invalidate, verify};
pub use writer::VectorWriter;

/// The key of a vector, which is a hash of the content that the vector represents.
pub type VectorKey = u64;

/// The position of a vector in its store. It stays valid until the store is compacted.
pub type RowId = u32;

/// The maximum number of dimensions that a store supports.
pub const MAX_DIMENSIONS: usize = 16_384;

/// The function that scores a pair of vectors. A higher score means that they are nearer.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Similarity {
    /// The cosine of the angle between the vectors, or 0 if either is all zeros.
    Cosine,
    /// The dot product of the vectors.
    DotProduct,
    /// The negated square of the Euclidean distance between the vectors.
    L2,
}

/// The settings of a store, which are fixed when it is created.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct StoreConfig {
    /// The number of dimensions of every vector.
    pub dimensions: usize,
    /// The function by which searches score vectors.
    pub similarity: Similarity,
    /// Whether the original floats are stored beside the quantised bytes. This makes every score
    /// exact, and the store five times as large.
    pub keeps_floats: bool,
}

impl StoreConfig {
    fn check(&self, vector: &[f32]) -> Result<()> {
        if vector.len() != self.dimensions {
            return Err(Error::Dimensions { given: vector.len(), stored: self.dimensions });
        }
        if vector.iter().all(|value| value.is_finite()) { Ok(()) } else { Err(Error::NotFinite) }
    }
}
