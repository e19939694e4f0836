//! Why a store cannot be read or written.

use std::io;
use std::path::PathBuf;

/// A result with an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a store cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The disk failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The files are not what a writer leaves, even one that is killed.
    #[error("the vector store in {} is damaged, and is being rebuilt; try again soon", .0.display())]
    Damaged(PathBuf),
    /// A vector is not as long as the store's.
    #[error("a vector has {given} dimensions, but those that are stored have {stored}")]
    Dimensions {
        /// The vector's.
        given: usize,
        /// The store's.
        stored: usize,
    },
    /// No store can have vectors of this length.
    #[error("a vector must have from 1 to {} dimensions, not {}", crate::MAX_DIMENSIONS, .0)]
    UnfitDimensions(usize),
    /// A vector holds an infinity or a NaN.
    #[error("a vector holds a value that is not a finite number")]
    NotFinite,
    /// Every row number is taken.
    #[error("a field cannot hold more than {} vectors; use more indices", crate::Row::MAX)]
    Full,
}
