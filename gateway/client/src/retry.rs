//! Waiting for a node whose stages may be restarted at any time.

use std::thread;
use std::time::{Duration, Instant};

use crate::Result;

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// A stage is back within a second or so, unless it is in a crash loop.
const RESTART_PATIENCE: Duration = Duration::from_secs(10);

/// Growing pauses between attempts, up to a deadline.
#[derive(Debug)]
pub struct Backoff {
    deadline: Instant,
    next_pause: Duration,
}

impl Backoff {
    /// The time runs from now.
    pub fn new(patience: Duration) -> Self {
        Self { deadline: Instant::now() + patience, next_pause: FIRST_PAUSE }
    }

    /// Sleeps and returns true, or returns false when the time is up or the call is cancelled.
    pub fn pause(&mut self) -> bool {
        if Instant::now() >= self.deadline || xerj_proto::fault::check_cancelled().is_err() {
            return false;
        }
        thread::sleep(self.next_pause);
        self.next_pause = (self.next_pause * 5 / 4).min(LONGEST_PAUSE);
        true
    }
}

/// Repeats a call, which must be harmless to repeat, while the node is there but cannot answer.
pub fn through_restarts<T>(mut call: impl FnMut() -> Result<T>) -> Result<T> {
    let mut backoff = Backoff::new(RESTART_PATIENCE);
    loop {
        match call() {
            Err(error) if error.is_transient() && backoff.pause() => {}
            outcome => return outcome,
        }
    }
}
