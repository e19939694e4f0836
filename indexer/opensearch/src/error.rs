//! The errors of a request to the cluster, classified as temporary or permanent.

use serde_json::Value;
use xerj_proto::Refusal;
use xerj_proto::fault::{Fault, FaultKind};

/// A result with an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// The error types that a node causes by leaving or rejoining. They are temporary whatever their
/// HTTP status.
const TEMPORARY_ERROR_TYPES: [&str; 14] = [
    "already_closed_exception",
    "cluster_manager_not_discovered_exception",
    "connect_transport_exception",
    "illegal_index_shard_state_exception",
    "master_not_discovered_exception",
    "no_shard_available_action_exception",
    "node_closed_exception",
    "node_disconnected_exception",
    "node_not_connected_exception",
    "process_cluster_event_timeout_exception",
    "rejected_execution_exception",
    "send_request_transport_exception",
    "shard_not_found_exception",
    "unavailable_shards_exception",
];
const BACKEND_FAILURE: FaultKind = FaultKind::new("backend_exception", 500);
const MAX_REASON_BYTES: usize = 1000;

/// The reason that a request to the cluster failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The cluster is temporarily unavailable, so a retry may succeed.
    #[error("the backend is not available: {0}; check the cluster and the --backend option")]
    Unavailable(String),
    /// The request was sent but no response arrived, and it is not safe to send it again.
    #[error("the backend did not answer ({0}), so this may or may not have been done")]
    Unanswered(String),
    /// The cluster rejected the request, and would reject it again.
    #[error("the backend refuses: {reason}{}", remedy(*status))]
    Refused {
        /// The HTTP status.
        status: u16,
        /// The error's `type` as the cluster reports it.
        kind: String,
        /// The reasons that the cluster gave for the root cause.
        reason: String,
    },
    /// The settings, the cluster's data or its response cannot be used by xerj.
    #[error("{0}")]
    Unusable(String),
}

impl Error {
    /// Classifies the `error` member of a response, of a bulk item or of a shard failure.
    pub(crate) fn from_response(status: u16, error: &Value) -> Self {
        let root = error.pointer("/root_cause/0").unwrap_or(error);
        let causes =
            |outer| std::iter::successors(Some(outer), |cause: &&Value| cause.get("caused_by"));
        let has_cause =
            |kind: &str| causes(error).chain(causes(root)).any(|cause| cause["type"] == kind);
        let mut reasons: Vec<&str> = Vec::new();
        let relevant_causes = causes(root).chain(causes(error).last());
        for reason in relevant_causes.filter_map(|cause| cause["reason"].as_str()) {
            let is_informative = !reason.is_empty() && reason != "all shards failed";
            if is_informative && !reasons.iter().any(|earlier| earlier.contains(reason)) {
                reasons.push(reason);
            }
        }
        let mut reason =
            if reasons.is_empty() { format!("status {status}") } else { reasons.join(": ") };
        reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));

        let kind = root["type"].as_str().unwrap_or_default().to_owned();
        if has_cause("too_many_buckets_exception") {
            Self::Refused { status: 400, kind, reason }
        } else if matches!(status, 429 | 502..=504)
            || TEMPORARY_ERROR_TYPES.into_iter().any(has_cause)
        {
            Self::Unavailable(reason)
        } else {
            Self::Refused { status, kind, reason }
        }
    }

    pub(crate) fn unreadable(cause: impl std::fmt::Display) -> Self {
        Self::Unusable(format!(
            "cannot read the backend's answer ({cause}); check that --backend names an OpenSearch \
             or Elasticsearch cluster"
        ))
    }

    /// Returns whether the cluster rejected the request with this error `type`.
    pub(crate) fn has_type(&self, wanted: &str) -> bool {
        matches!(self, Self::Refused { kind, .. } if kind == wanted)
    }
}

fn remedy(status: u16) -> &'static str {
    match status {
        401 | 403 => "; check the credentials under [backend], and their privileges",
        413 => "; raise the cluster's http.max_content_length",
        _ => "",
    }
}

impl From<xerj_format::FormatError> for Error {
    fn from(error: xerj_format::FormatError) -> Self {
        Self::Unusable(error.to_string())
    }
}

impl From<Error> for Fault {
    /// Statuses 401 and 403 are not passed on, because they concern the node's credentials and not
    /// those of its caller.
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Unavailable(_) | Error::Unanswered(_) => FaultKind::BACKEND_UNAVAILABLE,
            _ if error.has_type(FaultKind::INDEX_NOT_FOUND.name) => FaultKind::INDEX_NOT_FOUND,
            _ if error.has_type(FaultKind::SEARCH_CONTEXT_MISSING.name) => {
                FaultKind::SEARCH_CONTEXT_MISSING
            }
            _ if error.has_type("cluster_block_exception") => {
                FaultKind::new("cluster_block_exception", 403)
            }
            Error::Refused { status: 400 | 413, .. } => FaultKind::ILLEGAL_ARGUMENT,
            Error::Refused { .. } | Error::Unusable(_) => BACKEND_FAILURE,
        };
        Self::new(kind, error.to_string())
    }
}

impl From<Error> for Refusal {
    /// The cluster's error about a single document is passed on unchanged.
    fn from(error: Error) -> Self {
        match error {
            Error::Refused { status: status @ (400 | 404 | 409), kind, reason } => {
                Self { kind, status: status.into(), reason }
            }
            other => Fault::from(other).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lost_node_is_temporary_and_an_invalid_request_is_permanent() {
        let caused_by = |kind| json!({"type": "exception", "caused_by": {"type": kind}});
        assert!(matches!(
            Error::from_response(500, &caused_by("node_closed_exception")),
            Error::Unavailable(_)
        ));
        assert!(matches!(Error::from_response(429, &Value::Null), Error::Unavailable(_)));
        let too_many = Error::from_response(503, &caused_by("too_many_buckets_exception"));
        assert_eq!(Fault::from(too_many).kind.status, 400);
        assert_eq!(Fault::from(Error::from_response(401, &Value::Null)).kind, BACKEND_FAILURE);
    }
}
