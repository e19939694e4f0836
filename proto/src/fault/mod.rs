//! Why a request is refused, in Elasticsearch's terms. The gateway and the indexer both say so.
//!
//! ```
//! let fault = xerj_proto::fault::Fault::parsing("takes an object").within("bool");
//! assert_eq!((fault.kind.status, &*fault.reason), (400, "[bool] takes an object"));
//! ```

mod cancellation;
mod close_names;

use std::fmt::Display;

pub use cancellation::{
    CancelOnDrop, CancellationToken, add_to_reply, check_cancelled, with_timeout,
};
pub use close_names::close_names;

/// A result with a [`Fault`].
pub type Result<T> = std::result::Result<T, Fault>;

/// A request, or one item of it, that cannot be carried out.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{reason}")]
pub struct Fault {
    /// What programs tell it by.
    pub kind: Kind,
    /// The cause and the cure.
    pub reason: String,
}

/// An error's `type`, and the HTTP status that goes with it.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Kind {
    /// As Elasticsearch spells it.
    pub name: &'static str,
    /// The HTTP status.
    pub status: u16,
}

impl Kind {
    /// A body is not well formed, or asks for what is not supported.
    pub const PARSING: Self = Self::new("parsing_exception", 400);
    /// The same, in the parts of a body that Elasticsearch reports this way.
    pub const X_CONTENT_PARSE: Self = Self::new("x_content_parse_exception", 400);
    /// A date, a duration or a required body cannot be read.
    pub const PARSE: Self = Self::new("parse_exception", 400);
    /// Well formed, but a value is out of bounds or does not fit.
    pub const ILLEGAL_ARGUMENT: Self = Self::new("illegal_argument_exception", 400);
    /// The parts of a request are missing, or contradict each other.
    pub const VALIDATION: Self = Self::new("action_request_validation_exception", 400);
    /// A query does not fit an index's mapping.
    pub const QUERY_SHARD: Self = Self::new("query_shard_exception", 400);
    /// A mapping is wrong, or a document does not fit it.
    pub const MAPPER_PARSING: Self = Self::new("mapper_parsing_exception", 400);
    /// A document has a field that a strict mapping lacks.
    pub const STRICT_MAPPING: Self = Self::new("strict_dynamic_mapping_exception", 400);
    /// No index may have this name.
    pub const INVALID_INDEX_NAME: Self = Self::new("invalid_index_name_exception", 400);
    /// An index has this name.
    pub const ALREADY_EXISTS: Self = Self::new("resource_already_exists_exception", 400);
    /// A reply or its making would take too much memory.
    /// Elasticsearch gives it 429, which would have clients send again what can never fit.
    pub const TOO_LARGE: Self = Self::new("circuit_breaking_exception", 400);
    /// The request's key does not allow it.
    pub const FORBIDDEN: Self = Self::new("security_exception", 403);
    /// No index has this name.
    pub const INDEX_NOT_FOUND: Self = Self::new("index_not_found_exception", 404);
    /// An update found nothing to update.
    pub const DOCUMENT_MISSING: Self = Self::new("document_missing_exception", 404);
    /// A scroll or a point in time has ended.
    pub const SEARCH_CONTEXT_MISSING: Self = Self::new("search_context_missing_exception", 404);
    /// A document is not in the state that a write requires.
    pub const VERSION_CONFLICT: Self = Self::new("version_conflict_engine_exception", 409);
    /// The node has too much to do, and the request may be sent again.
    pub const OVERLOADED: Self = Self::new("rejected_execution_exception", 429);
    /// An index has failed a checksum, and cannot be rebuilt without help.
    pub const DAMAGED: Self = Self::new("corrupt_index_exception", 500);
    /// An index cannot be read.
    pub const INTERNAL: Self = Self::new("exception", 500);

    /// The cluster that holds the indices does not answer, and the request may be sent again.
    pub const BACKEND_UNAVAILABLE: Self = Self::new("backend_unavailable_exception", 503);

    /// For a kind that only one place gives.
    pub const fn new(name: &'static str, status: u16) -> Self {
        Self { name, status }
    }
}

impl Fault {
    /// `reason` names the cause and the cure.
    pub fn new(kind: Kind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into() }
    }

    /// One of [`Kind::PARSING`].
    pub fn parsing(reason: impl Into<String>) -> Self {
        Self::new(Kind::PARSING, reason)
    }

    /// One of [`Kind::ILLEGAL_ARGUMENT`].
    pub fn illegal_argument(reason: impl Into<String>) -> Self {
        Self::new(Kind::ILLEGAL_ARGUMENT, reason)
    }

    /// An index that cannot be read.
    pub fn unreadable(cause: impl Display) -> Self {
        let cure = "if this lasts, check the disk, and run `xerj check`";
        Self::new(Kind::INTERNAL, format!("cannot read an index: {cause}; {cure}"))
    }

    /// Says in which part of a request it lies.
    pub fn within(self, part: &str) -> Self {
        Self { reason: format!("[{part}] {}", self.reason), ..self }
    }

    /// The same reason under another kind.
    pub fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }
}
