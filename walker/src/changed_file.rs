//! Defines what the walker knows about a file that an extractor must read.

/// A file that is new, or whose metadata differs from what the index has recorded.
#[derive(Clone, Copy)]
pub(crate) struct ChangedFile {
    /// The size of the file in bytes.
    pub(crate) size: u64,
    /// The hash of the file's metadata.
    pub(crate) stat: u64,
    /// Whether the index holds an earlier version of the file.
    pub(crate) is_indexed: bool,
}
