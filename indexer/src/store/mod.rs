//! Indices as their writer sees them. Nothing else in the indexer knows the engine.

mod folder;
mod mapped;
pub(crate) mod vectors;
mod writer;

pub(crate) use self::folder::{Manifest, PreparedBatch, Store};
pub(crate) use self::mapped::{MappedStore, Mark};
