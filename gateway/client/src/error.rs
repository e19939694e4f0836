//! Defines the errors that a call to a node can end with.

use std::io;
use std::path::PathBuf;

/// The result of a call to a node.
pub type Result<T> = std::result::Result<T, Error>;

/// An error whose message states the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("cannot use the URL `{url}`: {problem}; give one such as http://127.0.0.1:9500")]
    InvalidUrl { url: String, problem: &'static str },

    #[error("the key contains invalid characters; copy it again from <data-dir>/admin.key")]
    InvalidKey,

    #[error(
        "no node is running at {url}; start one with `xerj --data-dir ./data`, or name the right \
         one with --url or XERJ_URL"
    )]
    NotRunning { url: String },

    #[error("cannot reach {url}: {cause}; check --url or XERJ_URL, and the network")]
    Unreachable { url: String, cause: String },

    #[error("cannot use {}: {cause}; check --ca-cert or XERJ_CA_CERT", path.display())]
    InvalidCertificates { path: PathBuf, cause: io::Error },

    #[error(
        "cannot set up TLS with {url}: {cause}; check that the node has TLS on and that its \
         certificate names this host, and pass the certificate that signed it with --ca-cert or \
         XERJ_CA_CERT (one that signs itself must be marked CA:FALSE)"
    )]
    Untrusted { url: String, cause: String },

    #[error("the node at {url} did not answer: {cause}; try again, and see its log if this lasts")]
    NoAnswer { url: String, cause: String },

    #[error(
        "the node at {url} needs a key; pass the one in its <data-dir>/admin.key with --api-key \
         or XERJ_API_KEY"
    )]
    MissingKey { url: String },

    #[error(
        "the node at {url} does not accept this key; pass the one in its <data-dir>/admin.key \
         with --api-key or XERJ_API_KEY"
    )]
    WrongKey { url: String },

    /// The node rejected the request. `body` is its error reply, exactly as it was sent.
    #[error("{reason}")]
    Refused { status: u16, reason: String, body: String },

    #[error(
        "{url} does not answer as a xerj node does ({problem}); check --url or XERJ_URL, and that \
         the node is of this version"
    )]
    NotANode { url: String, problem: String },

    #[error("cannot use the folder {}: {problem}", path.display())]
    InvalidFolder { path: PathBuf, problem: String },

    #[error("the personal node has no place for its data; set HOME or XDG_DATA_HOME")]
    NoHome,

    #[error(
        "cannot {action} {}: {cause}; fix that, or set XDG_DATA_HOME to another folder",
        path.display()
    )]
    PersonalFile { action: &'static str, path: PathBuf, cause: io::Error },

    #[error("the personal node {problem}; see its log, {}", log.display())]
    PersonalProcess { problem: String, log: PathBuf },
    /// A path is in a Git worktree that was removed, or whose name is misspelt.
    #[error(
        "{} is in an unknown or removed worktree; use a path in {close}, or a relative path",
        path.display()
    )]
    UnknownWorktree {
        /// The path that was asked for.
        path: PathBuf,
        /// The worktrees with similar names, or else the first few that exist.
        close: String,
    },
}

impl Error {
    /// Returns whether the node is running but temporarily cannot answer, for example while a stage
    /// restarts.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::NoAnswer { .. } | Self::Refused { status: 429 | 502..=504, .. })
    }

    /// Returns whether the node is running but cannot reach the cluster that holds its indices.
    pub fn is_backend_unavailable(&self) -> bool {
        let Self::Refused { body, .. } = self else { return false };
        let reply = serde_json::from_str::<xerj_api::ErrorReply>(body);
        reply.is_ok_and(|reply| {
            reply.error.kind == xerj_proto::fault::FaultKind::BACKEND_UNAVAILABLE.name
        })
    }

    /// Returns whether no connection could be made to the node's URL.
    pub fn is_node_unreachable(&self) -> bool {
        matches!(self, Self::NotRunning { .. } | Self::Unreachable { .. })
    }

    /// Returns whether the node answered with status 404.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Refused { status: 404, .. })
    }
}
