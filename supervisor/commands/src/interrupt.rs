//! Ctrl-C as a request to wind down.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, process, thread};

use tokio::signal::unix::{SignalKind, signal};

use crate::output;

/// Tells whether the user has pressed Ctrl-C.
#[derive(Clone, Default)]
pub(crate) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on, Ctrl-C is only noted. A second one exits, in case the node does not answer.
    pub(crate) fn catch() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let mut presses = runtime.block_on(async { signal(SignalKind::interrupt()) })?;
        let interrupt = Self::default();
        let pressed = Arc::clone(&interrupt.0);
        thread::spawn(move || {
            runtime.block_on(presses.recv());
            pressed.store(true, Ordering::Relaxed);
            runtime.block_on(presses.recv());
            output::note(
                "error: interrupted twice; the run may go on, see `xerj autoindex status`",
            );
            process::exit(1);
        });
        Ok(interrupt)
    }

    pub(crate) fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
