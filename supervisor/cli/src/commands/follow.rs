//! Staying with a run to its end, whatever is restarted meanwhile.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use xerj_api::{FolderStatus, RunState, StartRun, Vectors};
use xerj_client::{Backoff, Client, through_restarts};

use crate::commands::interrupt::Interrupt;
use crate::commands::progress::ProgressDisplay;

/// How often progress and Ctrl-C are looked at. The end of a run is seen at once.
const POLL_WAIT: Duration = Duration::from_millis(200);

/// The vectors of a small change are made within moments of its run.
const FIRST_VECTORS_PAUSE: Duration = Duration::from_millis(5);

/// An embedder that has failed this often in a row is not waited for.
const MAX_FAILURES: u32 = 3;

/// How long the node may stay away.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(45);

pub(crate) struct Follower<'a> {
    client: &'a Client,
    display: &'a mut ProgressDisplay,
    interrupt: Interrupt,
    /// A node that was never there is a mistake; one that has gone may be restarting.
    has_met_node: bool,
    awaits_vectors: bool,
}

impl<'a> Follower<'a> {
    pub(crate) fn new(client: &'a Client, display: &'a mut ProgressDisplay) -> Self {
        Self {
            client,
            display,
            interrupt: Interrupt::default(),
            has_met_node: false,
            awaits_vectors: false,
        }
    }

    /// Stays on after the run, until its vectors are made or keep failing. Ctrl-C ends only the wait.
    pub(crate) fn awaiting_vectors(self, awaits_vectors: bool) -> Self {
        Self { awaits_vectors, ..self }
    }

    /// Has Ctrl-C cancel the run on the node.
    pub(crate) fn cancelling_on(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// Starts or joins a run, and returns its last status.
    pub(crate) fn run(mut self, request: &StartRun) -> Result<FolderStatus> {
        let start = request.clone();
        let status = self.patiently(move |client, _| client.start_run(&start))?;
        self.follow(status, Some(request))
    }

    /// Returns the run's last status. `request` starts it again if a restart loses it.
    pub(crate) fn follow(
        mut self,
        mut status: FolderStatus,
        request: Option<&StartRun>,
    ) -> Result<FolderStatus> {
        self.has_met_node = true;
        while status.state == RunState::Running {
            self.display.show(&status);
            if status.progress.as_ref().is_some_and(|progress| progress.waiting_on == "backend") {
                status.warnings.last().into_iter().for_each(|reason| self.display.warn(reason));
            }
            if self.interrupt.is_requested() {
                return self.cancel(&status.prefix);
            }
            let (prefix, run, request) = (status.prefix, status.run, request.cloned());
            status = self.patiently(move |client, was_away| {
                let polled = client.folder_status(&prefix, POLL_WAIT);
                let is_lost = match &polled {
                    Ok(polled) => polled.run < run,
                    Err(error) => error.is_not_found(),
                };
                // Without an outage, a prefix that has gone was removed on purpose.
                match &request {
                    Some(request) if was_away && is_lost => client.start_run(request),
                    _ => polled,
                }
            })?;
        }
        if self.awaits_vectors && status.state == RunState::Completed {
            status.vectors = self.follow_vectors(status.clone())?;
        }
        Ok(status)
    }

    fn follow_vectors(&mut self, mut status: FolderStatus) -> Result<Option<Vectors>> {
        let (started, mut first_done) = (Instant::now(), None);
        let mut pause = FIRST_VECTORS_PAUSE;
        let is_awaited = |vectors: &&Vectors| !vectors.complete && vectors.failures < MAX_FAILURES;
        while let Some(vectors) = status.vectors.as_ref().filter(is_awaited) {
            if self.interrupt.is_requested() {
                break;
            }
            if started.elapsed() >= POLL_WAIT && vectors.total > 0 {
                let first_done = *first_done.get_or_insert(vectors.done);
                self.display.show_vectors(&status, vectors, first_done, started.elapsed());
            }
            thread::sleep(pause);
            pause = POLL_WAIT.min(pause * 2);
            let prefix = status.prefix;
            status =
                self.patiently(move |client, _| client.folder_status(&prefix, Duration::ZERO))?;
        }
        Ok(status.vectors)
    }

    fn cancel(&self, prefix: &str) -> Result<FolderStatus> {
        let (client, prefix) = (self.client.clone(), prefix.to_owned());
        match self.interrupt.wait_for(move || through_restarts(|| client.cancel_run(&prefix)))? {
            Ok(status) if status.state == RunState::Running => {
                Ok(FolderStatus { state: RunState::Cancelled, ..status })
            }
            Ok(status) => Ok(status),
            Err(error) => bail!("interrupted, but the run could not be cancelled: {error}"),
        }
    }

    /// Repeats a call through an outage. The call is told whether there has been one.
    fn patiently(
        &mut self,
        call: impl Fn(&Client, bool) -> xerj_client::Result<FolderStatus> + Clone + Send + 'static,
    ) -> Result<FolderStatus> {
        let mut backoff = Backoff::new(OUTAGE_PATIENCE);
        let mut was_away = false;
        loop {
            let (client, call) = (self.client.clone(), call.clone());
            let error = match self.interrupt.wait_for(move || call(&client, was_away))? {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            if !(error.is_transient() || (self.has_met_node && error.is_absent_node())) {
                return Err(error.into());
            }
            // The signal itself can break a request, so one more attempt is due after Ctrl-C.
            if was_away && self.interrupt.is_requested() {
                bail!(
                    "interrupted while the node was away, so its run may go on; the work done is \
                     kept, see `xerj autoindex status`"
                );
            }
            (self.has_met_node, was_away) = (true, true);
            if error.is_absent_backend() {
                self.display.warn(&error.to_string());
                self.display.show_outage("backend");
                thread::sleep(POLL_WAIT);
                backoff = Backoff::new(OUTAGE_PATIENCE);
            } else {
                self.display.show_outage("node");
            }
            if !backoff.pause() {
                bail!(
                    "gave up after {} s; the work done is kept, so repeat the command when the node \
                     is back: {error}",
                    OUTAGE_PATIENCE.as_secs()
                );
            }
        }
    }
}
