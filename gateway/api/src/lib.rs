//! The requests and replies of xerj's own HTTP routes.
//!
//! The gateway serves these types and every client reads them, so the two cannot drift apart.
//! Requests refuse unknown fields; replies accept them, so that a client works with a newer node.

mod autoindex;
mod code;
mod error;
pub mod escape;
mod graph;
mod memory;
mod pipeline;
mod security;
mod wildcard;

pub use autoindex::{
    DatasetIndex, FileCounts, FolderList, FolderStatus, LeftOut, PathStatus, Progress, Relayed,
    RunState, SkippedFile, SkippedFiles, StartRun, Vectors,
};
pub use code::*;
pub use error::{ErrorCause, ErrorReply};
pub use graph::*;
pub use memory::{
    DropReply, ForgetReply, GraphCoupling, GraphMode, Memory, MemoryList, RecallReply,
    RecallRequest, StoreReply, StoreRequest,
};
pub use pipeline::{Health, HealthStatus, Pipeline, Process, Stage, Stages};
pub use security::*;
pub use wildcard::matches_wildcard;
