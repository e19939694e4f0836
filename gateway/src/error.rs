//! Errors, in Elasticsearch's shape.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use tonic::Code;
use xerj_api::ErrorCause;
use xerj_engine::EngineError;
use xerj_fault::Fault;
use xerj_format::FormatError;
use xerj_tools::ToolError;

use crate::hints::Hint;

pub(crate) type Result<T> = std::result::Result<T, ApiError>;

#[derive(Debug)]
pub(crate) struct ApiError {
    status: StatusCode,
    cause: ErrorCause,
    hints: Vec<Hint>,
}

impl ApiError {
    /// `reason` names the cause and the cure.
    pub(crate) fn new(status: StatusCode, kind: &str, reason: impl Into<String>) -> Self {
        Self {
            status,
            cause: ErrorCause { kind: kind.into(), reason: reason.into() },
            hints: Vec::new(),
        }
    }

    pub(crate) fn illegal_argument(reason: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "illegal_argument_exception", reason)
    }

    pub(crate) fn not_found(reason: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "resource_not_found_exception", reason)
    }

    pub(crate) fn internal(reason: impl Into<String>) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "exception", reason)
    }

    pub(crate) fn with_hint(mut self, hint: Hint) -> Self {
        self.hints.push(hint);
        self
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let Self { status, cause, hints } = self;
        if status.is_server_error() {
            tracing::error!(reason = cause.reason, "a request failed");
        }
        let error = json!({"root_cause": [cause], "type": cause.kind, "reason": cause.reason});
        let mut body = json!({"error": error, "status": status.as_u16()});
        if !hints.is_empty() {
            body["_xerj"] = json!({ "hints": hints });
        }
        (status, Json(body)).into_response()
    }
}

impl From<Fault> for ApiError {
    fn from(Fault { kind, reason }: Fault) -> Self {
        Self::new(StatusCode::from_u16(kind.status).unwrap_or_default(), kind.name, reason)
    }
}

impl From<FormatError> for ApiError {
    fn from(error: FormatError) -> Self {
        let cure = "if this lasts, make it again with `xerj autoindex --fresh`";
        Self::internal(format!("cannot read an index: {error}; {cure}"))
    }
}

impl From<EngineError> for ApiError {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Query(reason) => {
                Self::new(StatusCode::BAD_REQUEST, "query_shard_exception", reason)
            }
            EngineError::Storage(error) => error.into(),
        }
    }
}

impl From<ToolError> for ApiError {
    fn from(error: ToolError) -> Self {
        match error {
            ToolError::Invalid(reason) => Self::illegal_argument(reason),
            ToolError::NotFound(reason) => Self::not_found(reason),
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
                Self::new(StatusCode::CONFLICT, "resource_already_exists_exception", reason)
            }
            Code::ResourceExhausted => {
                Self::new(StatusCode::INSUFFICIENT_STORAGE, "storage_exception", reason)
            }
            _ => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "unavailable_exception",
                format!("a stage of the node is restarting ({reason}); try again"),
            ),
        }
    }
}
