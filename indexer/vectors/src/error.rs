//! The errors of reading and writing a store.

use std::io;
use std::path::PathBuf;

/// A result with an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// The reason that a store could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An I/O operation failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The files are in a state that no writer leaves behind, even if it is killed.
    #[error(
        "the vector store in {} is damaged, and is being rebuilt; try again soon",
        .0.display()
    )]
    Damaged(PathBuf),
    /// A vector has a different number of dimensions than the store.
    #[error("a vector has {given} dimensions, but those that are stored have {stored}")]
    Dimensions {
        /// The number of dimensions of the vector.
        given: usize,
        /// The number of dimensions of the store.
        stored: usize,
    },
    /// The number of dimensions is outside the supported range.
    #[error("a vector must have from 1 to {} dimensions, not {}", crate::MAX_DIMENSIONS, .0)]
    UnsupportedDimensions(usize),
    /// A vector contains an infinity or a NaN.
    #[error("a vector holds a value that is not a finite number")]
    NotFinite,
    /// The store has run out of row numbers.
    #[error("a field cannot hold more than {} vectors; use more indices", crate::RowId::MAX)]
    Full,
}
