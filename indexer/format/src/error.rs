//! The error type for reading and writing stored data.

use std::io;
use std::path::PathBuf;

use crate::damage::Damage;

/// A result with a [`FormatError`].
pub type Result<T, E = FormatError> = std::result::Result<T, E>;

/// An error in reading or writing stored data.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    /// The data folder was written by a later build.
    #[error(
        "the data folder {folder} has format version {found}, and this xerj reads version {}; \
         upgrade xerj, or choose another folder with --data-dir",
        crate::layout::VERSION
    )]
    Newer {
        /// The data folder.
        folder: PathBuf,
        /// The version in the folder's marker file.
        found: u32,
    },
    /// The data folder has a format version that no release ever wrote.
    #[error(
        "the data folder {folder} has format version {found}, which no release of xerj reads; \
         export it with the build that wrote it, or choose another folder with --data-dir"
    )]
    Unreleased {
        /// The data folder.
        folder: PathBuf,
        /// The version in the folder's marker file.
        found: u32,
    },
    /// A file outside the indices is damaged.
    #[error("{0} is damaged; restore the data folder from a backup, or move it away to start anew")]
    Damaged(PathBuf),
    /// A file of an index is damaged. The remedy depends on the kind of index.
    #[error(transparent)]
    DamagedIndex(#[from] Damage),
    /// A record cannot be decoded.
    #[error("a record is malformed ({0})")]
    Record(String),
    /// tantivy reported an error.
    #[error(transparent)]
    Index(#[from] tantivy::TantivyError),
    /// The file system reported an error.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl FormatError {
    /// Wraps one of the errors that tantivy's own error type can hold.
    pub fn index(cause: impl Into<tantivy::TantivyError>) -> Self {
        Self::Index(cause.into())
    }

    pub(crate) fn record(cause: impl ToString) -> Self {
        Self::Record(cause.to_string())
    }
}
