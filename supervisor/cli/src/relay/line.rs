//! Carries a call to the other node, through that node's restarts. Each does no harm twice.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use parking_lot::Mutex;
use prost::Message;
use tonic::Status;
use xerj_api::Relayed;
use xerj_client::{Backoff, Client, Credentials, Error};
use xerj_format::layout::VERSION;
use xerj_proto::{BackendSettings, BackendTrouble, Report};

/// How long the node may stay away.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(45);

/// Other calls may wait for the node's backend, so this is the one that finds a node frozen.
const ATTEND_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub(crate) struct Line {
    client: Client,
    under_way: Arc<AtomicU64>,
    trouble: Arc<Mutex<Option<String>>>,
    /// Why the node waits for its own backend.
    trouble_beyond: Arc<Mutex<Option<String>>>,
}

impl Line {
    pub(crate) fn new(node: &BackendSettings) -> xerj_client::Result<Self> {
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        let credentials = given(&node.authorization).as_deref().map(Credentials::header);
        let client = Client::trusting(
            given(&node.ca_cert).as_deref().map(Path::new),
            &node.urls.concat(),
            credentials,
        )?;
        Ok(Self {
            client,
            under_way: Arc::default(),
            trouble: Arc::default(),
            trouble_beyond: Arc::default(),
        })
    }

    pub(crate) fn describe(&self, report: &mut Report) {
        report.queued = self.under_way.load(Ordering::Relaxed);
        report.backend = self
            .trouble
            .lock()
            .clone()
            .or(self.trouble_beyond.lock().clone())
            .map(|reason| BackendTrouble { reason, is_away: true });
    }

    pub(crate) async fn look_beyond(&self, prefix: String) {
        let client = self.client.clone();
        let status =
            tokio::task::spawn_blocking(move || client.folder_status(&prefix, Duration::ZERO))
                .await;
        let waiting = status
            .ok()
            .and_then(Result::ok)
            .filter(|it| it.progress.iter().any(|it| it.waiting_on == "backend"));
        *self.trouble_beyond.lock() = waiting.and_then(|mut status| status.warnings.pop());
    }

    pub(crate) async fn call<T: Message + Default>(
        &self,
        call: &'static str,
        message: &impl Message,
    ) -> Result<T, Status> {
        let (line, request) = (
            self.clone(),
            Relayed { format: VERSION, message: BASE64.encode(message.encode_to_vec()) },
        );
        let sent = tokio::task::spawn_blocking(move || line.send(call, &request)).await;
        let reply =
            sent.map_err(|_| Status::unavailable("the relay is stopping"))?.map_err(status_of)?;
        let reply = BASE64.decode(reply.message).ok().and_then(|bytes| T::decode(&bytes[..]).ok());
        reply.ok_or_else(|| {
            Status::invalid_argument("the node's answer cannot be read; check --url")
        })
    }

    fn send(&self, call: &str, request: &Relayed) -> xerj_client::Result<Relayed> {
        self.under_way.fetch_add(1, Ordering::Relaxed);
        let mut backoff = None;
        let outcome = loop {
            let outcome =
                self.client.relay(call, request, (call == "attend").then_some(ATTEND_TIMEOUT));
            let is_passing = |error: &&Error| error.is_transient() || error.is_absent_node();
            let obstacle = outcome.as_ref().err().filter(is_passing);
            *self.trouble.lock() = obstacle.map(ToString::to_string);
            // The command itself waits for a backend before its run has started.
            let waits =
                obstacle.is_some_and(|error| call != "start_run" || !error.is_absent_backend());
            if !waits || !backoff.get_or_insert_with(|| Backoff::new(OUTAGE_PATIENCE)).pause() {
                break outcome;
            }
        };
        self.under_way.fetch_sub(1, Ordering::Relaxed);
        outcome
    }
}

/// No code here may mean that a stage is down, or the caller would try for ever.
fn status_of(error: Error) -> Status {
    let message = error.to_string();
    match error {
        Error::Refused { status: Relayed::STALE, .. } => Status::aborted(message),
        _ if error.is_absent_backend() => Status::failed_precondition(message),
        _ => Status::invalid_argument(message),
    }
}
