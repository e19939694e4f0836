//! Why a file that should be readable is not.

use std::fmt::Display;
use std::io;

/// What a reader gives.
pub type Result<T> = std::result::Result<T, Unreadable>;

/// Its text is the reason that users see beside the file.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// With what is wrong.
    #[error("it is damaged: {0}; restore it, or save it again from its program")]
    Damaged(String),
    /// It opens only with a password or a licence.
    #[error("it is encrypted; save a copy without a password")]
    Encrypted,
    /// Its pages are pictures.
    #[error("it has no text, only pictures, as a scan does; run OCR on it")]
    Scanned,
    /// With the format that its program can save it in.
    #[error("it is in an old binary format that is not read; save it as {0}")]
    Legacy(&'static str),
    /// With the limit that it passes.
    #[error("it is past a limit: {0}; split it, or leave it out")]
    TooLarge(String),
    /// The fault is the system's, and may pass.
    #[error("cannot be read: {0}")]
    Io(io::Error),
}

impl Unreadable {
    /// For a library's error.
    pub fn damaged(cause: impl Display) -> Self {
        Self::Damaged(cause.to_string())
    }
}

/// Lets a reason pass through [`io::Read`].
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
