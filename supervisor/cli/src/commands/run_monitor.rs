//! Waits for an indexing run to end and shows its progress, even if the node restarts meanwhile.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use xerj_api::{EmbeddingProgress, FolderStatus, RunState, StartRun};
use xerj_client::{Backoff, Client, retry_transient};

use crate::commands::interrupt::Interrupt;
use crate::commands::progress::ProgressDisplay;

/// The duration of each long poll, after which the progress and Ctrl-C are checked. The node ends a
/// poll as soon as the run ends.
const POLL_WAIT: Duration = Duration::from_millis(200);

/// The first delay between polls for vectors. It is short, because the vectors of a small change
/// are ready almost at once.
const INITIAL_VECTOR_POLL_DELAY: Duration = Duration::from_millis(5);

/// The number of consecutive embedder failures after which the command stops waiting for vectors.
const MAX_EMBEDDER_FAILURES: u32 = 3;

/// The maximum time for which a call is retried while the node is unavailable.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(45);

/// Polls the status of one run until it ends.
pub(crate) struct RunMonitor<'a> {
    client: &'a Client,
    display: &'a mut ProgressDisplay,
    interrupt: Interrupt,
    /// Whether the node has been reached before. If so, a refused connection may mean a restart and
    /// is retried. Otherwise it is reported at once.
    has_reached_node: bool,
    awaits_vectors: bool,
}

impl<'a> RunMonitor<'a> {
    pub(crate) fn new(client: &'a Client, display: &'a mut ProgressDisplay) -> Self {
        Self {
            client,
            display,
            interrupt: Interrupt::default(),
            has_reached_node: false,
            awaits_vectors: false,
        }
    }

    /// Sets whether to wait after the run until its vectors are computed or keep failing. Ctrl-C
    /// during that time ends only the wait.
    pub(crate) fn awaiting_vectors(self, awaits_vectors: bool) -> Self {
        Self { awaits_vectors, ..self }
    }

    /// Makes Ctrl-C cancel the run on the node.
    pub(crate) fn cancelling_on(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// Starts or joins a run, and returns its last status.
    pub(crate) fn run(mut self, request: &StartRun) -> Result<FolderStatus> {
        let start = request.clone();
        let status = self.call_with_retry(move |client, _| client.start_run(&start))?;
        self.follow(status, Some(request))
    }

    /// Waits for the run and returns its final status. If a restart of the node loses the run,
    /// `request` is sent to start it again.
    pub(crate) fn follow(
        mut self,
        mut status: FolderStatus,
        request: Option<&StartRun>,
    ) -> Result<FolderStatus> {
        self.has_reached_node = true;
        while status.state == RunState::Running {
            self.display.show(&status);
            if status.progress.as_ref().is_some_and(|progress| progress.waiting_on == "backend") {
                status.warnings.last().into_iter().for_each(|reason| self.display.warn(reason));
            }
            if self.interrupt.is_requested() {
                return self.cancel(&status.prefix);
            }
            let FolderStatus { prefix, run, .. } = status;
            let request = request.cloned();
            status = self.call_with_retry(move |client, had_outage| {
                let polled = client.folder_status(&prefix, POLL_WAIT);
                let is_lost = match &polled {
                    Ok(polled) => polled.run < run,
                    Err(error) => error.is_not_found(),
                };
                // If the prefix disappears without an outage, it was removed on purpose and the run
                // is not restarted.
                match &request {
                    Some(request) if had_outage && is_lost => client.start_run(request),
                    _ => polled,
                }
            })?;
        }
        if self.awaits_vectors && status.state == RunState::Completed {
            status.vectors = self.follow_vectors(status.clone())?;
        }
        Ok(status)
    }

    fn follow_vectors(&mut self, mut status: FolderStatus) -> Result<Option<EmbeddingProgress>> {
        let started = Instant::now();
        let mut initial_count = None;
        let mut pause = INITIAL_VECTOR_POLL_DELAY;
        let is_awaited = |vectors: &&EmbeddingProgress| {
            !vectors.complete && vectors.failures < MAX_EMBEDDER_FAILURES
        };
        while let Some(vectors) = status.vectors.as_ref().filter(is_awaited) {
            if self.interrupt.is_requested() {
                break;
            }
            if started.elapsed() >= POLL_WAIT && vectors.total > 0 {
                let initial_count = *initial_count.get_or_insert(vectors.done);
                self.display.show_vectors(&status, vectors, initial_count, started.elapsed());
            }
            thread::sleep(pause);
            pause = POLL_WAIT.min(pause * 2);
            let prefix = status.prefix;
            status = self
                .call_with_retry(move |client, _| client.folder_status(&prefix, Duration::ZERO))?;
        }
        Ok(status.vectors)
    }

    fn cancel(&self, prefix: &str) -> Result<FolderStatus> {
        let client = self.client.clone();
        let prefix = prefix.to_owned();
        match self.interrupt.wait_for(move || retry_transient(|| client.cancel_run(&prefix)))? {
            Ok(status) if status.state == RunState::Running => {
                Ok(FolderStatus { state: RunState::Cancelled, ..status })
            }
            Ok(status) => Ok(status),
            Err(error) => bail!("interrupted, but the run could not be cancelled: {error}"),
        }
    }

    /// Retries a call during an outage. The call's second argument says whether an outage has
    /// occurred.
    fn call_with_retry(
        &mut self,
        call: impl Fn(&Client, bool) -> xerj_client::Result<FolderStatus> + Clone + Send + 'static,
    ) -> Result<FolderStatus> {
        let mut backoff = Backoff::new(OUTAGE_TIMEOUT);
        let mut had_outage = false;
        loop {
            let client = self.client.clone();
            let call = call.clone();
            let error = match self.interrupt.wait_for(move || call(&client, had_outage))? {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            if !(error.is_transient() || (self.has_reached_node && error.is_node_unreachable())) {
                return Err(error.into());
            }
            // The signal itself can break a request, so the first failure after Ctrl-C is still
            // retried.
            if had_outage && self.interrupt.is_requested() {
                bail!(
                    "interrupted while the node was away, so its run may go on; the work done is \
                     kept, see `xerj autoindex status`"
                );
            }
            self.has_reached_node = true;
            had_outage = true;
            if error.is_backend_unavailable() {
                self.display.warn(&error.to_string());
                self.display.show_outage("backend");
                thread::sleep(POLL_WAIT);
                backoff = Backoff::new(OUTAGE_TIMEOUT);
            } else {
                self.display.show_outage("node");
            }
            if !backoff.pause() {
                bail!(
                    "gave up after {} s; the work done is kept, so repeat the command when the \
                     node is back: {error}",
                    OUTAGE_TIMEOUT.as_secs()
                );
            }
        }
    }
}
