//! What a cluster's failures mean: which pass with time, and which do not.

use serde_json::Value;
use xerj_proto::Refusal;
use xerj_proto::fault::{Fault, Kind};

/// A result with an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// The kinds that a node's leaving, or its return, gives whatever the status.
const PASSING_KINDS: [&str; 14] = [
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
const FAILED: Kind = Kind::new("backend_exception", 500);
const MAX_REASON_BYTES: usize = 1000;

/// Why a request to the cluster has no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// It may succeed later.
    #[error("the backend is not available: {0}; see to the cluster, or to --backend")]
    Away(String),
    /// It was sent, and must not be sent twice.
    #[error("the backend did not answer ({0}), so this may or may not have been done")]
    Unanswered(String),
    /// It will fail again.
    #[error("the backend refuses: {reason}{}", cure(*status))]
    Refused {
        /// The HTTP status.
        status: u16,
        /// As the cluster spells it.
        kind: String,
        /// The innermost that it gave.
        reason: String,
    },
    /// The cluster holds, or says, what xerj cannot use.
    #[error("{0}")]
    Unusable(String),
}

impl Error {
    /// `error` is the member of that name in a reply, an item or a shard's failure.
    pub(crate) fn of(status: u16, error: &Value) -> Self {
        let root = error.pointer("/root_cause/0").unwrap_or(error);
        let causes = |outer| std::iter::successors(Some(outer), |it: &&Value| it.get("caused_by"));
        let has = |kind: &str| causes(error).chain(causes(root)).any(|it| it["type"] == kind);
        let mut reasons: Vec<&str> = Vec::new();
        for reason in
            causes(root).chain(causes(error).last()).filter_map(|it| it["reason"].as_str())
        {
            if !reason.is_empty()
                && reason != "all shards failed"
                && !reasons.iter().any(|it| it.contains(reason))
            {
                reasons.push(reason);
            }
        }
        let mut reason =
            if reasons.is_empty() { format!("status {status}") } else { reasons.join(": ") };
        reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));

        let kind = root["type"].as_str().unwrap_or_default().to_owned();
        if has("too_many_buckets_exception") {
            Self::Refused { status: 400, kind, reason }
        } else if matches!(status, 429 | 502..=504) || PASSING_KINDS.into_iter().any(has) {
            Self::Away(reason)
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

    /// Whether the cluster refused with this `type`.
    pub fn is(&self, wanted: &str) -> bool {
        matches!(self, Self::Refused { kind, .. } if kind == wanted)
    }
}

fn cure(status: u16) -> &'static str {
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
    /// The node's own credentials are no matter of its callers', so 401 and 403 are not passed on.
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Away(_) | Error::Unanswered(_) => Kind::BACKEND_UNAVAILABLE,
            _ if error.is(Kind::INDEX_NOT_FOUND.name) => Kind::INDEX_NOT_FOUND,
            _ if error.is(Kind::SEARCH_CONTEXT_MISSING.name) => Kind::SEARCH_CONTEXT_MISSING,
            _ if error.is("cluster_block_exception") => Kind::new("cluster_block_exception", 403),
            Error::Refused { status: 400 | 413, .. } => Kind::ILLEGAL_ARGUMENT,
            Error::Refused { .. } | Error::Unusable(_) => FAILED,
        };
        Self::new(kind, error.to_string())
    }
}

impl From<Error> for Refusal {
    /// What the cluster says of one document is passed on as it is.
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
    fn a_lost_node_is_waited_for_and_a_wrong_request_is_not() {
        let caused_by = |kind| json!({"type": "exception", "caused_by": {"type": kind}});
        assert!(matches!(Error::of(500, &caused_by("node_closed_exception")), Error::Away(_)));
        assert!(matches!(Error::of(429, &Value::Null), Error::Away(_)));
        let too_many = Error::of(503, &caused_by("too_many_buckets_exception"));
        assert_eq!(Fault::from(too_many).kind.status, 400);
        assert_eq!(Fault::from(Error::of(401, &Value::Null)).kind, FAILED);
    }
}
