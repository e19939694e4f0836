//! Turns Ctrl-C into a request to cancel the run, instead of an immediate exit.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use anyhow::{Result, bail};
use tokio::signal::unix::{SignalKind, signal};

use crate::commands::output;

/// The time after Ctrl-C at which the command explains that it is still waiting. A healthy node
/// answers sooner.
const NOTICE_DELAY: Duration = Duration::from_millis(400);

/// The maximum time to wait for the node after Ctrl-C.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);

const CHECK_PERIOD: Duration = Duration::from_millis(50);

/// A shared flag that records when the user pressed Ctrl-C.
#[derive(Clone, Default)]
pub(crate) struct Interrupt(Arc<OnceLock<Instant>>);

impl Interrupt {
    /// Installs the handler. The first Ctrl-C only sets the flag. A second one exits the process,
    /// in case the node does not answer.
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

    /// Makes a call to the node, and abandons it soon after Ctrl-C. The call runs on its own
    /// thread, because a blocking request cannot be interrupted.
    pub(crate) fn wait_for<T: Send + 'static>(
        &self,
        call: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        static NOTICE: Once = Once::new();
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || drop(sender.send(call())));
        let seconds = CANCEL_TIMEOUT.as_secs();
        loop {
            match receiver.recv_timeout(CHECK_PERIOD) {
                Ok(reply) => return Ok(reply),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!("a bug in xerj ended a request"),
            }
            let waited = self.0.get().map(Instant::elapsed).unwrap_or_default();
            if waited >= CANCEL_TIMEOUT {
                bail!(
                    "interrupted, but the node did not answer in {seconds} s, so its run may go \
                     on; the work done is kept, and `xerj status` shows which stage is stuck"
                );
            }
            if waited >= NOTICE_DELAY {
                NOTICE.call_once(|| {
                    output::note(&format!(
                        "waiting up to {seconds} s for the node's indexer to cancel the run; \
                         Ctrl-C again exits now"
                    ));
                });
            }
        }
    }
}
