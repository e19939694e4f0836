//! Helpers that poll for a condition until a timeout.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

/// The maximum time that any wait takes. Only a failing test reaches it, so it can be long enough
/// for a heavily loaded machine.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(90);

/// Polls `condition` until it returns a value. On timeout, panics with a message that names `what`.
#[track_caller]
pub(crate) fn wait_for<T>(what: &str, condition: impl FnMut() -> Option<T>) -> T {
    let Some(value) = poll(condition) else { panic!("gave up waiting for {what}") };
    value
}

/// Waits until a counter that is reported with a delay reaches `expected`, and asserts that it has
/// not gone higher.
#[track_caller]
pub(crate) fn assert_count_reaches(what: &str, expected: u64, mut count: impl FnMut() -> Value) {
    let reached = wait_for(what, || count().as_u64().filter(|count| *count >= expected));
    assert_eq!(reached, expected, "{what}");
}

/// Polls `condition` like [`wait_for`], but returns `None` on timeout.
pub(crate) fn poll<T>(mut condition: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + TIMEOUT;
    while Instant::now() < deadline {
        if let Some(value) = condition() {
            return Some(value);
        }
        thread::sleep(Duration::from_millis(5));
    }
    None
}
