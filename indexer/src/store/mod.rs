//! The write side of tantivy indices. No other module of the indexer calls tantivy.
//!
//! [`FolderStore`] writes the index of a folder, and [`MappedStore`] writes an index of the
//! document API. Each uses a `LazyWriter`, which opens tantivy's writer only while it is needed.
//! [`vectors`] maintains the vector stores beside an index.

mod folder;
mod mapped;
mod merge_policy;
pub(crate) mod repair;
pub(crate) mod vectors;
mod writer;

pub(crate) use self::folder::{FolderStore, PreparedBatch};
pub(crate) use self::mapped::{CommitMark, MappedStore};
pub(crate) use self::writer::{DELETED_EXTENSION, delete, has_stored_documents};
