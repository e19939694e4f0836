//! Cancels work when its client disconnects, its timeout passes, or its reply grows too large.
//!
//! A thread cannot be stopped from outside, so long loops call [`check_cancelled`] regularly.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use crate::fault::{Fault, FaultKind, Result};

/// The error for a client that disconnected. No client receives it, and 499 is the status that
/// proxies log for this case.
const CLIENT_DISCONNECTED: FaultKind = FaultKind::new("task_cancelled_exception", 499);

/// The error for a timeout. [`with_timeout`] catches it, so no client sees it.
const TIMED_OUT: FaultKind = FaultKind::new("timeout_exception", 408);

const MAX_REPLY_BYTES: usize = 256 << 20;

thread_local! {
    static REPLY_BYTES: Cell<usize> = const { Cell::new(0) };
    static CURRENT: RefCell<CancellationToken> = RefCell::default();
}

/// A guard that cancels the work that it has wrapped when it is dropped.
#[derive(Default)]
pub struct CancelOnDrop(Arc<()>);

/// Signals whether the work of one request should stop. The default token is never cancelled.
///
/// Each thread has a current token. Work that moves to a thread pool must pass its token on.
#[derive(Clone, Default)]
pub struct CancellationToken {
    /// A reference to the [`CancelOnDrop`] guard, which dangles once the work is cancelled.
    guard: Option<Weak<()>>,
    deadline: Option<Instant>,
}

/// Restores a thread's previous token when dropped, even during a panic.
struct RestoreToken(CancellationToken);

impl CancelOnDrop {
    /// Wraps `work` so that it fails at its next [`check_cancelled`] once this guard is dropped.
    /// The result may run on any thread.
    pub fn wrap<T, W: FnOnce() -> T>(&self, work: W) -> impl FnOnce() -> T + use<T, W> {
        let token = CancellationToken { guard: Some(Arc::downgrade(&self.0)), deadline: None };
        move || {
            REPLY_BYTES.set(0);
            token.run(work)
        }
    }
}

impl CancellationToken {
    /// Returns the token of the request that the current thread is working on.
    pub fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    /// Runs `work` with this token as the thread's current one.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        let _restore = RestoreToken(CURRENT.replace(self.clone()));
        work()
    }

    fn check(&self) -> Result<()> {
        if self.guard.as_ref().is_some_and(|guard| guard.strong_count() == 0) {
            return Err(Fault::new(
                CLIENT_DISCONNECTED,
                "the client disconnected, so the search was cancelled",
            ));
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Fault::new(TIMED_OUT, "the search has passed its [timeout]; raise it"));
        }
        Ok(())
    }
}

impl Drop for RestoreToken {
    fn drop(&mut self) {
        CURRENT.set(std::mem::take(&mut self.0));
    }
}

/// Fails if the current thread's work has been cancelled or has passed its timeout.
///
/// Once this check has failed, it keeps failing. A loop that cannot return an error may therefore
/// just stop early, as long as its caller checks again before it uses or caches the result.
pub fn check_cancelled() -> Result<()> {
    CURRENT.with_borrow(CancellationToken::check)
}

/// Runs `work`, and returns `None` if the timeout stopped it at a [`check_cancelled`].
pub fn with_timeout<T>(
    timeout: Option<Duration>,
    work: impl FnOnce() -> Result<T>,
) -> Result<Option<T>> {
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let token = CancellationToken { deadline, ..CancellationToken::current() };
    match token.run(work) {
        Err(fault) if fault.kind == TIMED_OUT && deadline.is_some() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Adds `bytes` to the size of the current request's reply, and fails once the reply is too large.
/// The limit only applies to work that a [`CancelOnDrop`] has wrapped.
pub fn count_reply_bytes(bytes: usize) -> Result<()> {
    REPLY_BYTES.set(REPLY_BYTES.get().saturating_add(bytes));
    if REPLY_BYTES.get() > MAX_REPLY_BYTES && CURRENT.with_borrow(|token| token.guard.is_some()) {
        let max_megabytes = MAX_REPLY_BYTES >> 20;
        let remedy = "ask for fewer hits, or narrow [_source]";
        let reason = format!("the reply would pass {max_megabytes} MB; {remedy}");
        return Err(Fault::new(FaultKind::TOO_LARGE, reason));
    }
    check_cancelled()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropping_a_guard_cancels_only_the_work_that_it_wrapped() {
        let guard = CancelOnDrop::default();
        assert!(guard.wrap(check_cancelled)().is_ok());
        let work = guard.wrap(check_cancelled);
        drop(guard);
        assert!(work().is_err());
        assert!(check_cancelled().is_ok());
    }

    #[test]
    fn a_timeout_stops_only_its_own_work() {
        assert_eq!(with_timeout(Some(Duration::ZERO), check_cancelled), Ok(None));
        assert_eq!(with_timeout(Some(Duration::MAX), check_cancelled), Ok(Some(())));
        assert!(check_cancelled().is_ok());
        let fail = || Err::<(), _>(Fault::parsing("wrong"));
        assert_eq!(with_timeout(Some(Duration::ZERO), fail), Err(Fault::parsing("wrong")));
    }
}
