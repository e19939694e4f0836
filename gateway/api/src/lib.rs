//! Defines the requests and replies of xerj's own HTTP routes.
//!
//! The gateway serves these types and every client reads them, so the two cannot drift apart.
//! Requests reject unknown fields. Replies accept them, so that a client works with a newer node.
//!
//! The types fall into these groups:
//!
//! - Indexing a folder (`/_autoindex`) uses [`StartRun`] and [`FolderStatus`].
//! - The code tools share [`CodeRequest`] and [`Reply`]. Each tool's own types are in the
//!   `xerj-code` crate.
//! - Agent memories (`/_memory`) use [`StoreRequest`] and [`RecallRequest`].
//! - The link graph (`/_graph`) uses [`LinkRequest`], [`EgoRequest`] and [`Edge`].
//! - API keys (`/_security`) use [`CreateKey`] and [`RoleDescriptor`].
//! - Monitoring uses [`Pipeline`] and [`Health`].
//! - Every failed request returns an [`ErrorReply`].
//!
//! The [`escape`] module makes text from indexed files safe to print.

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
    DatasetIndex, EmbeddingProgress, ExclusionCount, FileCounts, FolderList, FolderStatus,
    PathStatus, RelayMessage, RunProgress, RunState, SkippedFile, SkippedFiles, StartRun,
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
