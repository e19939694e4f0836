//! Defines the error type of the code tools.

use xerj_format::lookup::EngineError;

/// The result type of this crate, whose error is a [`ToolError`].
pub type Result<T, E = ToolError> = std::result::Result<T, E>;

/// The reason why a tool could not answer a request.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The request is invalid. The message says how to correct it.
    #[error("{0}")]
    Invalid(String),
    /// The request names something that is not in the index. The message offers alternatives.
    #[error("{0}")]
    NotFound(String),
    /// A path in the request names no indexed file, or a file without indexed text.
    #[error("{message}")]
    UnknownPath {
        /// The path as the user gave it, without a `:LINE` suffix.
        path: String,
        /// A message that says what is wrong and which paths the user may have meant.
        message: String,
    },
    /// The index could not be read, or the request was cancelled.
    #[error(transparent)]
    Engine(#[from] EngineError),
}

impl From<xerj_format::FormatError> for ToolError {
    fn from(error: xerj_format::FormatError) -> Self {
        Self::Engine(error.into())
    }
}

impl From<xerj_proto::fault::Fault> for ToolError {
    fn from(fault: xerj_proto::fault::Fault) -> Self {
        Self::Engine(fault.into())
    }
}
