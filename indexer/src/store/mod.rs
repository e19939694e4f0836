//! Indices as their writer sees them. Nothing else in the indexer calls tantivy.

mod folder;
mod mapped;
mod merging;
pub(crate) mod reindexing;
pub(crate) mod vectors;
mod writer;

pub(crate) use self::folder::{PreparedBatch, Store};
pub(crate) use self::mapped::{MappedStore, Mark};
pub(crate) use self::writer::{DELETED_EXTENSION, delete};
