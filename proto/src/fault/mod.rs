//! The errors that users see, in Elasticsearch's terms. The gateway and the indexer both report
//! them.
//!
//! A [`Fault`] has a [`FaultKind`], which gives the error's `type` and HTTP status, and a reason
//! for people to read. This module also holds the [`CancellationToken`], because cancelled work
//! fails with a fault.
//!
//! ```
//! let fault = xerj_proto::fault::Fault::parsing("takes an object").within("bool");
//! assert_eq!((fault.kind.status, &*fault.reason), (400, "[bool] takes an object"));
//! ```

mod cancellation;
mod similar_names;

use std::fmt::Display;

pub use cancellation::{
    CancelOnDrop, CancellationToken, check_cancelled, count_reply_bytes, with_timeout,
};
pub use similar_names::similar_names;

/// A result with a [`Fault`].
pub type Result<T> = std::result::Result<T, Fault>;

/// The error of a request, or of one item in a request, that cannot be carried out.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{reason}")]
pub struct Fault {
    /// The machine-readable type of the error.
    pub kind: FaultKind,
    /// A message that states the cause and the remedy.
    pub reason: String,
}

/// An error's `type`, and the HTTP status that goes with it.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct FaultKind {
    /// The `type` as Elasticsearch names it.
    pub name: &'static str,
    /// The HTTP status.
    pub status: u16,
}

impl FaultKind {
    /// A request body is malformed, or asks for something that is not supported.
    pub const PARSING: Self = Self::new("parsing_exception", 400);
    /// A request body is malformed in one of the parts for which Elasticsearch reports this type.
    pub const X_CONTENT_PARSE: Self = Self::new("x_content_parse_exception", 400);
    /// A date, a duration or a required body cannot be parsed.
    pub const PARSE: Self = Self::new("parse_exception", 400);
    /// A request is well formed, but a value is out of range or not valid in its context.
    pub const ILLEGAL_ARGUMENT: Self = Self::new("illegal_argument_exception", 400);
    /// Parts of a request are missing, or contradict each other.
    pub const VALIDATION: Self = Self::new("action_request_validation_exception", 400);
    /// A query does not fit an index's mapping.
    pub const QUERY_SHARD: Self = Self::new("query_shard_exception", 400);
    /// A mapping is invalid, or a document does not fit its mapping.
    pub const MAPPER_PARSING: Self = Self::new("mapper_parsing_exception", 400);
    /// A document has a field that a strict mapping lacks.
    pub const STRICT_MAPPING: Self = Self::new("strict_dynamic_mapping_exception", 400);
    /// The name is not valid for an index.
    pub const INVALID_INDEX_NAME: Self = Self::new("invalid_index_name_exception", 400);
    /// An index with this name already exists.
    pub const ALREADY_EXISTS: Self = Self::new("resource_already_exists_exception", 400);
    /// A reply, or the work of building it, would take too much memory. Elasticsearch uses status
    /// 429, but that would make clients retry a request that can never succeed.
    pub const TOO_LARGE: Self = Self::new("circuit_breaking_exception", 400);
    /// The request's API key does not permit the operation.
    pub const FORBIDDEN: Self = Self::new("security_exception", 403);
    /// The index does not exist.
    pub const INDEX_NOT_FOUND: Self = Self::new("index_not_found_exception", 404);
    /// The document to update does not exist.
    pub const DOCUMENT_MISSING: Self = Self::new("document_missing_exception", 404);
    /// A scroll or a point in time has expired or was closed.
    pub const SEARCH_CONTEXT_MISSING: Self = Self::new("search_context_missing_exception", 404);
    /// A document is not in the state that a write requires.
    pub const VERSION_CONFLICT: Self = Self::new("version_conflict_engine_exception", 409);
    /// The node is overloaded, and the request may be retried.
    pub const OVERLOADED: Self = Self::new("rejected_execution_exception", 429);
    /// An index has failed a checksum, and cannot be rebuilt automatically.
    pub const DAMAGED: Self = Self::new("corrupt_index_exception", 500);
    /// An index cannot be read.
    pub const INTERNAL: Self = Self::new("exception", 500);

    /// The cluster that holds the indices is unavailable, and the request may be retried.
    pub const BACKEND_UNAVAILABLE: Self = Self::new("backend_unavailable_exception", 503);
    /// One of the node's own stages cannot do its part of a request.
    pub const STAGE_UNAVAILABLE: Self = Self::new("stage_unavailable_exception", 503);

    /// Creates a kind. This is for kinds that are used in only one place and so have no constant.
    pub const fn new(name: &'static str, status: u16) -> Self {
        Self { name, status }
    }
}

impl Fault {
    /// Creates a fault. The `reason` should state the cause and the remedy.
    pub fn new(kind: FaultKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into() }
    }

    /// Creates a fault of kind [`FaultKind::PARSING`].
    pub fn parsing(reason: impl Into<String>) -> Self {
        Self::new(FaultKind::PARSING, reason)
    }

    /// Creates a fault of kind [`FaultKind::ILLEGAL_ARGUMENT`].
    pub fn illegal_argument(reason: impl Into<String>) -> Self {
        Self::new(FaultKind::ILLEGAL_ARGUMENT, reason)
    }

    /// Creates the fault for an index that cannot be read.
    pub fn unreadable(cause: impl Display) -> Self {
        let remedy = "if this lasts, check the disk, and run `xerj check`";
        Self::new(FaultKind::INTERNAL, format!("cannot read an index: {cause}; {remedy}"))
    }

    /// Prefixes the reason with the part of the request that caused the fault.
    pub fn within(self, part: &str) -> Self {
        Self { reason: format!("[{part}] {}", self.reason), ..self }
    }

    /// Returns the same fault with a different kind.
    pub fn with_kind(self, kind: FaultKind) -> Self {
        Self { kind, ..self }
    }
}
