//! xerj's code tools: ranking, verification and resolution above the engine.
//!
//! Each tool is the [`Tool`] of its request, in a module of its name. They share `scope` (which
//! files a request means), `file` (their lines and definitions) and `role` (source before tests).
//! None of them looks at the disk: the gateway checks what they cite.

mod def;
mod file;
mod find;
mod grep;
mod map;
mod read;
mod references;
mod role;
mod scope;

use std::sync::Arc;

use xerj_api::{CodeRequest, MAX_LIMIT, ReplyTo};
use xerj_engine::{EngineError, Index};
use xerj_proto::Folder;

pub use crate::find::PassagePicker;

/// A result with a [`ToolError`].
pub type Result<T> = std::result::Result<T, ToolError>;

/// Answers one kind of request.
pub trait Tool: CodeRequest {
    /// Blocks. `corpora` is not empty.
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>>;

    /// The file that the request itself names, which may be newer than the index.
    fn named_file(&self, _folder: &Folder) -> Option<String> {
        None
    }
}

/// A folder, and its index as of one moment.
#[derive(Clone)]
pub struct Corpus {
    /// From the catalogue.
    pub folder: Arc<Folder>,
    /// From the engine.
    pub index: Arc<dyn Index>,
}

/// Why a tool gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The request is at fault. The message names the cure.
    #[error("{0}")]
    Invalid(String),
    /// The request names what is not in the index. The message offers what is.
    #[error("{0}")]
    NotFound(String),
    /// The engine is at fault.
    #[error(transparent)]
    Engine(#[from] EngineError),
}

impl From<xerj_format::FormatError> for ToolError {
    fn from(error: xerj_format::FormatError) -> Self {
        Self::Engine(error.into())
    }
}

fn checked_limit(limit: Option<usize>, default: usize) -> Result<usize> {
    let limit = Some(limit.unwrap_or(default)).filter(|limit| (1..=MAX_LIMIT).contains(limit));
    limit.ok_or_else(|| ToolError::Invalid(format!("limit must be from 1 to {MAX_LIMIT}")))
}
