//! Forwards the indexer's calls to the remote node over HTTP.
//!
//! Every call is idempotent, so it is retried while that node restarts.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use parking_lot::Mutex;
use prost::Message;
use tonic::Status;
use xerj_api::RelayMessage;
use xerj_client::{Backoff, Client, Credentials, Error};
use xerj_format::layout::VERSION;
use xerj_proto::{BackendSettings, BackendTrouble, Report};

/// The maximum time for which a call is retried while the node is unavailable.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(45);

/// The timeout of the `attend` heartbeat. Other calls have none, because they may wait for the
/// node's backend, so this is the call that detects a frozen node.
const ATTEND_TIMEOUT: Duration = Duration::from_secs(20);

/// A connection to the node that holds the index. Clones share their state.
#[derive(Clone)]
pub(crate) struct RemoteNode {
    client: Client,
    /// The number of calls in flight.
    in_flight: Arc<AtomicU64>,
    /// The transient error of the latest attempt, if it had one.
    connection_error: Arc<Mutex<Option<String>>>,
    /// The reason why the remote node is waiting for its own backend, if it is.
    backend_error: Arc<Mutex<Option<String>>>,
}

impl RemoteNode {
    pub(crate) fn new(node: &BackendSettings) -> xerj_client::Result<Self> {
        let authorization = Some(node.authorization.as_str()).filter(|header| !header.is_empty());
        let certificates = Some(&node.ca_cert).filter(|path| !path.is_empty()).map(Path::new);
        let credentials = authorization.map(Credentials::header);
        let client =
            Client::with_root_certificates(certificates, &node.urls.concat(), credentials)?;
        Ok(Self {
            client,
            in_flight: Arc::default(),
            connection_error: Arc::default(),
            backend_error: Arc::default(),
        })
    }

    /// Adds the calls in flight, and any outage, to the stage's report to the supervisor.
    pub(crate) fn add_to_report(&self, report: &mut Report) {
        report.queued = self.in_flight.load(Ordering::Relaxed);
        let connection_error = self.connection_error.lock().clone();
        let reason = connection_error.or_else(|| self.backend_error.lock().clone());
        report.backend = reason.map(|reason| BackendTrouble { reason, is_away: true });
    }

    /// Asks the remote node whether the run is waiting for its backend, and records the reason.
    pub(crate) async fn check_backend(&self, prefix: String) {
        let client = self.client.clone();
        let status =
            tokio::task::spawn_blocking(move || client.folder_status(&prefix, Duration::ZERO))
                .await;
        let waiting = status.ok().and_then(Result::ok).filter(|status| {
            status.progress.iter().any(|progress| progress.waiting_on == "backend")
        });
        *self.backend_error.lock() = waiting.and_then(|mut status| status.warnings.pop());
    }

    /// Sends a protobuf message to the indexer method named `call`, and decodes the reply.
    pub(crate) async fn call<T: Message + Default>(
        &self,
        call: &'static str,
        message: &impl Message,
    ) -> Result<T, Status> {
        let remote = self.clone();
        let request =
            RelayMessage { format: VERSION, message: BASE64.encode(message.encode_to_vec()) };
        let sent = tokio::task::spawn_blocking(move || remote.send(call, &request)).await;
        let reply =
            sent.map_err(|_| Status::unavailable("the relay is stopping"))?.map_err(to_status)?;
        let reply = BASE64.decode(reply.message).ok().and_then(|bytes| T::decode(&bytes[..]).ok());
        reply.ok_or_else(|| {
            Status::invalid_argument("the node's answer cannot be read; check --url")
        })
    }

    fn send(&self, call: &str, request: &RelayMessage) -> xerj_client::Result<RelayMessage> {
        self.in_flight.fetch_add(1, Ordering::Relaxed);
        let mut backoff = None;
        let outcome = loop {
            let outcome =
                self.client.relay(call, request, (call == "attend").then_some(ATTEND_TIMEOUT));
            let is_retryable = |error: &&Error| error.is_transient() || error.is_node_unreachable();
            let retryable_error = outcome.as_ref().err().filter(is_retryable);
            *self.connection_error.lock() = retryable_error.map(ToString::to_string);
            // `start_run` does not wait for the backend here, because the command does that itself
            // before its run starts.
            let should_retry = retryable_error
                .is_some_and(|error| call != "start_run" || !error.is_backend_unavailable());
            if !should_retry || !backoff.get_or_insert_with(|| Backoff::new(OUTAGE_TIMEOUT)).pause()
            {
                break outcome;
            }
        };
        self.in_flight.fetch_sub(1, Ordering::Relaxed);
        outcome
    }
}

/// Converts an error to a gRPC status. The code must never be one that means that a stage is down,
/// because the caller would then retry forever.
fn to_status(error: Error) -> Status {
    let message = error.to_string();
    match error {
        Error::Refused { status: RelayMessage::STALE, .. } => Status::aborted(message),
        _ if error.is_backend_unavailable() => Status::failed_precondition(message),
        _ => Status::invalid_argument(message),
    }
}
