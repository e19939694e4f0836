//! Retries calls to a node, whose stages may be restarted at any time.

use std::thread;
use std::time::{Duration, Instant};

use crate::Result;

const INITIAL_DELAY: Duration = Duration::from_millis(2);
const MAX_DELAY: Duration = Duration::from_millis(250);

/// The maximum time spent on retries. A stage restarts within about a second, unless it is in a
/// crash loop.
const RETRY_TIMEOUT: Duration = Duration::from_secs(10);

/// An exponential backoff between attempts, with a deadline.
#[derive(Debug)]
pub struct Backoff {
    deadline: Instant,
    next_delay: Duration,
}

impl Backoff {
    /// Creates a backoff whose deadline is `timeout` from now.
    pub fn new(timeout: Duration) -> Self {
        Self { deadline: Instant::now() + timeout, next_delay: INITIAL_DELAY }
    }

    /// Sleeps for the next delay and returns true. Returns false at once if the deadline has passed
    /// or the call has been cancelled.
    pub fn pause(&mut self) -> bool {
        if Instant::now() >= self.deadline || xerj_proto::fault::check_cancelled().is_err() {
            return false;
        }
        thread::sleep(self.next_delay);
        self.next_delay = (self.next_delay * 5 / 4).min(MAX_DELAY);
        true
    }
}

/// Retries an idempotent call for as long as it fails with a transient error, up to a timeout.
pub fn retry_transient<T>(mut call: impl FnMut() -> Result<T>) -> Result<T> {
    let mut backoff = Backoff::new(RETRY_TIMEOUT);
    loop {
        match call() {
            Err(error) if error.is_transient() && backoff.pause() => {}
            outcome => return outcome,
        }
    }
}
