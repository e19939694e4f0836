//! xerj's code tools: ranking, verification and resolution above the engine.

mod find;

use std::sync::Arc;

use xerj_engine::{EngineError, Index};
use xerj_proto::Folder;

pub use crate::find::find;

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
    /// The engine is.
    #[error(transparent)]
    Engine(#[from] EngineError),
}

impl From<xerj_format::FormatError> for ToolError {
    fn from(error: xerj_format::FormatError) -> Self {
        Self::Engine(error.into())
    }
}
