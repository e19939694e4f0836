//! Defines the reasons why a file in a supported format cannot be indexed.

use std::fmt::Display;
use std::io;

/// The result of reading a file.
pub type Result<T> = std::result::Result<T, Unreadable>;

/// The reason why a file cannot be read. Users see its message next to the file's path.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// The file is corrupt. The string describes the damage.
    #[error("it is damaged: {0}; restore it, or save it again from its program")]
    Damaged(String),
    /// The file opens only with a password or a licence.
    #[error("it is encrypted; save a copy without a password")]
    Encrypted,
    /// The file's pages are images without text.
    #[error("it has no text, only pictures, as a scan does; run OCR on it")]
    Scanned,
    /// The file is in an obsolete format. The string names the format to convert it to.
    #[error("it is in an old binary format that is not read; save it as {0}")]
    Legacy(&'static str),
    /// The file is of a kind that is not read. The string gives the reason and the remedy.
    #[error("{0}")]
    Unsupported(String),
    /// The file exceeds a limit, which the string describes.
    #[error("it is past a limit: {0}; split it, or leave it out")]
    TooLarge(String),
    /// The operating system reported an error, which may be temporary.
    #[error("cannot be read: {0}")]
    Io(io::Error),
}

impl Unreadable {
    /// Wraps a description of damage, such as a parser's error, in [`Self::Damaged`].
    pub fn damaged(cause: impl Display) -> Self {
        Self::Damaged(cause.to_string())
    }
}

/// This conversion carries an [`Unreadable`] through [`io::Read`]. The next one recovers it.
impl From<Unreadable> for io::Error {
    fn from(reason: Unreadable) -> Self {
        match reason {
            Unreadable::Io(error) => error,
            reason => Self::other(reason),
        }
    }
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(reason) => reason,
            Err(error) if error.raw_os_error().is_some() => Self::Io(error),
            Err(error) => Self::damaged(error),
        }
    }
}
