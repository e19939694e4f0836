//! The error type of every route, which is sent to the client in Elasticsearch's error format.

use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::{Value, json};
use tonic::Code;
use xerj_api::ErrorCause;
use xerj_code::ToolError;
use xerj_format::FormatError;
use xerj_format::lookup::EngineError;
use xerj_proto::Refusal;
use xerj_proto::fault::{Fault, FaultKind};

use crate::catalogue::ResolveError;
use crate::hints::{Hint, ReplyExtras};

pub(crate) type Result<T> = std::result::Result<T, ApiError>;

/// The error kind for a request that needs another stage, when that stage is down or not answering.
pub(crate) const UNAVAILABLE: FaultKind = FaultKind::new("unavailable_exception", 503);

/// A failed request: an HTTP status, a typed cause, and optional hints on what to send instead.
#[derive(Debug)]
pub(crate) struct ApiError {
    status: StatusCode,
    cause: ErrorCause,
    /// The index that the error concerns.
    index: Option<String>,
    /// Whether the cause is wrapped in a `search_phase_execution_exception`.
    is_in_search_phase: bool,
    hints: Vec<Hint>,
}

/// A response extension that marks an error, so that `filter_path` is not applied to its body.
#[derive(Clone, Copy)]
pub(crate) struct ErrorMarker;

impl ApiError {
    /// Creates an error. `reason` should state both the cause and the remedy.
    pub(crate) fn new(status: StatusCode, kind: &str, reason: impl Into<String>) -> Self {
        Self {
            status,
            cause: ErrorCause { kind: kind.into(), reason: reason.into() },
            index: None,
            is_in_search_phase: false,
            hints: Vec::new(),
        }
    }

    pub(crate) fn illegal_argument(reason: impl Into<String>) -> Self {
        Fault::illegal_argument(reason).into()
    }

    pub(crate) fn not_found(reason: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "resource_not_found_exception", reason)
    }

    pub(crate) fn internal(reason: impl Into<String>) -> Self {
        Fault::new(FaultKind::INTERNAL, reason).into()
    }

    pub(crate) fn reason(&self) -> &str {
        &self.cause.reason
    }

    /// Puts `context` before the reason, if the error is that something was not found.
    pub(crate) fn not_found_in(mut self, context: &str) -> Self {
        if self.status == StatusCode::NOT_FOUND {
            self.cause.reason = format!("in {context}: {}", self.cause.reason);
        }
        self
    }

    pub(crate) fn with_hint(mut self, hint: Hint) -> Self {
        self.hints.push(hint);
        self
    }

    pub(crate) fn about_index(self, index: &str) -> Self {
        Self { index: Some(index.into()), ..self }
    }

    /// Marks the error as a search failure on `index`, which Elasticsearch reports as a shard
    /// failure.
    pub(crate) fn in_search_phase(self, index: &str) -> Self {
        Self { is_in_search_phase: true, ..self.about_index(index) }
    }

    /// Returns the error as JSON, for use as a reply body or as one item of a batch reply.
    pub(crate) fn to_json(&self) -> Value {
        let mut cause = json!(self.cause);
        if let Some(index) = &self.index {
            cause["index"] = json!(index);
            if self.cause.kind == FaultKind::INDEX_NOT_FOUND.name {
                cause["resource.type"] = json!("index_or_alias");
                cause["resource.id"] = json!(index);
            }
        }
        let mut error = json!({"root_cause": [cause]});
        if self.is_in_search_phase {
            error["type"] = json!("search_phase_execution_exception");
            error["reason"] = json!(self.cause.reason);
            error["phase"] = json!("query");
            error["grouped"] = json!(true);
            error["failed_shards"] = json!([{"shard": 0, "index": self.index, "reason": cause}]);
            error["caused_by"] = cause;
        } else if let (Value::Object(error), Value::Object(cause)) = (&mut error, cause) {
            error.extend(cause);
        }
        json!({"error": error, "status": self.status.as_u16()})
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        if self.status.is_server_error() {
            tracing::error!(reason = self.cause.reason, "a request failed");
        }
        let body = self.to_json();
        let body = ReplyExtras { hints: self.hints }.added_to(body);
        let is_overloaded = self.status == StatusCode::TOO_MANY_REQUESTS;
        let retry = AppendHeaders(is_overloaded.then_some((RETRY_AFTER, "1")));
        (self.status, retry, Extension(ErrorMarker), Json(body)).into_response()
    }
}

impl From<Refusal> for ApiError {
    fn from(Refusal { kind, status, reason }: Refusal) -> Self {
        let status = u16::try_from(status).ok().and_then(|code| StatusCode::from_u16(code).ok());
        Self::new(status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), &kind, reason)
    }
}

impl From<ResolveError> for ApiError {
    fn from(ResolveError { name, fault }: ResolveError) -> Self {
        Self::from(fault).about_index(&name)
    }
}

impl From<Fault> for ApiError {
    fn from(Fault { kind, reason }: Fault) -> Self {
        Self::new(StatusCode::from_u16(kind.status).unwrap_or_default(), kind.name, reason)
    }
}

impl From<FormatError> for ApiError {
    fn from(error: FormatError) -> Self {
        Fault::unreadable(error).into()
    }
}

impl From<EngineError> for ApiError {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Storage(error) => error.into(),
            EngineError::Refused(fault) => fault.into(),
        }
    }
}

impl From<ToolError> for ApiError {
    fn from(error: ToolError) -> Self {
        match error {
            ToolError::Invalid(reason) => Self::illegal_argument(reason),
            ToolError::NotFound(reason) | ToolError::UnknownPath { message: reason, .. } => {
                Self::not_found(reason)
            }
            ToolError::Engine(error) => error.into(),
        }
    }
}

impl From<tonic::Status> for ApiError {
    fn from(status: tonic::Status) -> Self {
        let reason = status.message();
        match status.code() {
            Code::InvalidArgument => Self::illegal_argument(reason),
            Code::NotFound => Self::not_found(reason),
            Code::AlreadyExists => {
                Self::new(StatusCode::CONFLICT, FaultKind::ALREADY_EXISTS.name, reason)
            }
            Code::FailedPrecondition => Fault::new(FaultKind::BACKEND_UNAVAILABLE, reason).into(),
            Code::ResourceExhausted => {
                Self::new(StatusCode::INSUFFICIENT_STORAGE, "storage_exception", reason)
            }
            _ => {
                let reason = format!("a stage of the node is restarting ({reason}); try again");
                Fault::new(UNAVAILABLE, reason).into()
            }
        }
    }
}
