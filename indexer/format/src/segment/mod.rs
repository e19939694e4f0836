//! Builds tantivy segments for a folder's index without holding that index's writer.
//!
//! Each extractor thread adds the documents of its files to a [`SegmentBuilder`], so analysis and
//! compression use every core. A finished segment is a [`StagedSegment`], which waits in a
//! [`StagingFolder`] until the indexer moves it into the index and commits it.
//!
//! The files are written by tantivy's serializers, and hold what tantivy's own writer would produce
//! for the same documents. Only the in-memory inverted index is different: `terms` and `postings`
//! hold one field, `text` fills two fields in one pass over a file's words, and `trigrams` fills
//! the field that `grep` uses.

mod builder;
mod postings;
mod staging;
mod terms;
#[cfg(test)]
mod tests;
mod text;
mod trigrams;

pub use self::builder::SegmentBuilder;
pub use self::staging::{StagedSegment, StagingFolder, remove_abandoned};
