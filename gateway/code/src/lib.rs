//! xerj's code tools: ranking, verification and resolution above the engine.
//!
//! Each tool is the [`Tool`] of its request, in a module of its name. They share `scope` (which
//! files a request means), `name` (which definitions), `paths`, `file` (lines and definitions),
//! `places` (pages and sheets) and `role` (source before tests). `links` is no tool: it gives
//! brains the links between files.
//!
//! Nothing here reads a file from the disk: the gateway checks what is cited.

pub mod engine;
mod file;
pub mod interface;
mod links;
mod name;
mod parallel;
mod path_pattern;
mod paths;
mod places;
pub mod render;
mod resolve;
mod role;
mod scope;
mod sections;
pub mod tools;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use xerj_api::{Cites, MAX_LIMIT, ReplyTo};
use xerj_format::lookup::{EngineError, Index};
use xerj_proto::Folder;

use crate::interface::Interface;
pub use crate::links::{FileLink, FolderLinks, LinkCache, LinkedFile, Written};
pub use crate::path_pattern::indexed_spelling;
use crate::render::Render;
pub use crate::scope::relative_path;
pub use crate::tools::find::PassagePicker;
pub use crate::tools::grep::Pattern;

const BYTES_PER_TOKEN: usize = 4;

/// The definitions in one reply share this much text.
const MAX_QUOTED_BYTES: usize = 32 << 20;

/// A result with a [`ToolError`].
pub type Result<T> = std::result::Result<T, ToolError>;

/// Answers one kind of request.
pub trait Tool: Interface<Hit: Send, Summary: Send> + Render + Send + Sync + 'static {
    /// Blocks. `corpora` is not empty.
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>>;

    /// The files that the request itself names, which may be newer than the index.
    fn named_files(&self, _corpus: &Corpus) -> Vec<String> {
        Vec::new()
    }

    /// The files that a reply cites beside its hits.
    fn summarised_files(_summary: &Self::Summary) -> Vec<&str> {
        Vec::new()
    }

    /// The files of a folder that an answer, or the lack of one, rests on.
    fn files_to_check(
        &self,
        corpus: &Corpus,
        reply: Option<&ReplyTo<Self>>,
    ) -> Result<BTreeSet<String>> {
        let mut files = BTreeSet::from_iter(self.named_files(corpus));
        let Some(reply) = reply else { return Ok(files) };
        let own_index = corpus.folder.docs_index();
        let hits = reply.hits.iter().map(Cites::file).filter(|(index, _)| *index == own_index);
        files.extend(hits.map(|(_, path)| path.to_owned()));
        // These do not say which folder they are in.
        let suggested =
            reply.suggestions.iter().filter_map(|text| tools::def::suggested_path(text));
        for path in suggested.chain(Self::summarised_files(&reply.summary)) {
            if let Some(path) = relative_path(path, &corpus.folder)
                && corpus.index.stamp(&path)?.is_some()
            {
                files.insert(path);
            }
        }
        Ok(files)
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
    /// A path in the request names no indexed file, or a file without indexed text.
    #[error("{message}")]
    UnknownPath {
        /// The path as the user gave it, without a `:LINE`.
        path: String,
        /// What is wrong, and which paths the user may have meant.
        message: String,
    },
    /// The engine is at fault.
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

/// The most text that each of `hits` may quote: `usual`, unless the reply would grow too large.
fn bytes_per_hit(hits: usize, usual: usize) -> usize {
    usual.min(MAX_QUOTED_BYTES / hits.max(1))
}

fn checked_limit(limit: Option<usize>, default: usize) -> Result<usize> {
    from_one_to(MAX_LIMIT, "limit", limit.unwrap_or(default))
}

fn from_one_to<T: From<u8> + Ord + Display>(most: T, argument: &str, given: T) -> Result<T> {
    if given < T::from(1) || given > most {
        return Err(ToolError::Invalid(format!("{argument} must be from 1 to {most}")));
    }
    Ok(given)
}
