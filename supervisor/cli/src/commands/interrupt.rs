//! Ctrl-C as a request to wind down.

use std::sync::mpsc::{
    RecvTimeoutError, {self},
};
use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use anyhow::{Result, bail};
use tokio::signal::unix::{SignalKind, signal};

use crate::commands::output;

/// A healthy node has answered by now, so a longer wait needs explaining.
const SILENT_WAIT: Duration = Duration::from_millis(400);

/// How long after Ctrl-C the node may take.
const PATIENCE: Duration = Duration::from_secs(5);

const CHECK_PERIOD: Duration = Duration::from_millis(50);

/// Tells whether, and since when, the user wants to stop.
#[derive(Clone, Default)]
pub(crate) struct Interrupt(Arc<OnceLock<Instant>>);

impl Interrupt {
    /// From now on, Ctrl-C is only noted. A second one exits, in case the node does not answer.
    pub(crate) fn catch() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let mut presses = runtime.block_on(async { signal(SignalKind::interrupt()) })?;
        let interrupt = Self::default();
        let pressed_at = Arc::clone(&interrupt.0);
        thread::spawn(move || {
            runtime.block_on(presses.recv());
            pressed_at.get_or_init(Instant::now);
            runtime.block_on(presses.recv());
            output::note(
                "error: interrupted twice; the run may go on, see `xerj autoindex status`",
            );
            process::exit(1);
        });
        Ok(interrupt)
    }

    pub(crate) fn is_requested(&self) -> bool {
        self.0.get().is_some()
    }

    /// Makes a call to the node, and abandons it soon after Ctrl-C. It runs on a thread of its
    /// own, since a blocking request cannot be broken off.
    pub(crate) fn wait_for<T: Send + 'static>(
        &self,
        call: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        static EXPLANATION: Once = Once::new();
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || drop(sender.send(call())));
        let seconds = PATIENCE.as_secs();
        loop {
            match receiver.recv_timeout(CHECK_PERIOD) {
                Ok(reply) => return Ok(reply),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!("a bug in xerj ended a request"),
            }
            let waited = self.0.get().map(Instant::elapsed).unwrap_or_default();
            if waited >= PATIENCE {
                bail!(
                    "interrupted, but the node did not answer in {seconds} s, so its run may go on; \
                     the work done is kept, and `xerj status` shows which stage is stuck"
                );
            }
            if waited >= SILENT_WAIT {
                EXPLANATION.call_once(|| {
                    output::note(&format!(
                        "waiting up to {seconds} s for the node's indexer to cancel the run; \
                         Ctrl-C again exits now"
                    ));
                });
            }
        }
    }
}
