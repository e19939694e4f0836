//! Defines what the walker knows about a file that an extractor must read.

/// A file that is new, or whose metadata differs from what the index has recorded.
#[derive(Clone, Copy)]
pub(crate) struct ChangedFile {
    /// The size of the file in bytes.
    pub(crate) size: u64,
    /// The hash of the file's metadata.
    pub(crate) stat: u64,
    /// The hash of the content of the version that the index holds, if it holds one.
    pub(crate) indexed_content: Option<u64>,
}
