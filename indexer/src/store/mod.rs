//! The write side of tantivy indices. No other module of the indexer calls tantivy.
//!
//! [`FolderStore`] writes the index of a folder. Its segments are built elsewhere, so it only keeps
//! a `SegmentSet`, which records the documents that are alive, and runs merges. [`MappedStore`]
//! writes an index of the document API through a `LazyWriter`, which opens tantivy's own writer
//! only while it is needed. [`vectors`] maintains the vector stores beside an index.

mod folder;
mod folder_writer;
mod index_folder;
mod manifest;
mod mapped;
mod merge;
mod merge_policy;
pub(crate) mod repair;
mod segment_set;
pub(crate) mod vectors;
mod writer;

pub(crate) use self::folder::{FolderStore, PreparedBatch};
pub(crate) use self::folder_writer::WriterResources;
pub(crate) use self::index_folder::{DELETED_EXTENSION, delete, has_stored_documents};
pub(crate) use self::mapped::{CommitMark, MappedStore};
