//! Waiting for conditions.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

/// Only a failing test waits this long, so it can allow for a loaded machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

/// Returns the condition's first value, or panics with `what` was awaited.
#[track_caller]
pub(crate) fn wait_for<T>(what: &str, condition: impl FnMut() -> Option<T>) -> T {
    let Some(value) = poll(condition) else { panic!("gave up waiting for {what}") };
    value
}

/// For a count that is reported late: waits until it has reached `expected`, which it must not pass.
#[track_caller]
pub(crate) fn assert_comes_to(what: &str, expected: u64, mut count: impl FnMut() -> Value) {
    let reached = wait_for(what, || count().as_u64().filter(|count| *count >= expected));
    assert_eq!(reached, expected, "{what}");
}

/// As [`wait_for`], without the panic.
pub(crate) fn poll<T>(mut condition: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(value) = condition() {
            return Some(value);
        }
        thread::sleep(Duration::from_millis(5));
    }
    None
}
