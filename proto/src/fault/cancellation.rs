//! Stops work whose client has left, whose timeout has passed, or whose reply grows too large.
//!
//! A thread cannot be cancelled from outside, so long loops ask [`check_cancelled`] as they go.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use crate::fault::{Fault, Kind, Result};

/// The status that proxies log for a client that left. Nobody is there to get it.
const ABANDONED: Kind = Kind::new("task_cancelled_exception", 499);

/// [`with_timeout`] catches this fault, so no client sees it.
const TIMED_OUT: Kind = Kind::new("timeout_exception", 408);

const MAX_REPLY_BYTES: usize = 256 << 20;

thread_local! {
    static REPLY_BYTES: Cell<usize> = const { Cell::new(0) };
    static CURRENT: RefCell<CancellationToken> = RefCell::default();
}

/// Work is wanted for as long as this lives.
#[derive(Default)]
pub struct CancelOnDrop(Arc<()>);

/// Tells whether the work of one request should stop. The default token never does.
///
/// Each thread has a current token. Work that moves to a thread pool must take its token along.
#[derive(Clone, Default)]
pub struct CancellationToken {
    interest: Option<Weak<()>>,
    deadline: Option<Instant>,
}

/// Gives a thread its previous token back, also after a panic.
struct RestoreToken(CancellationToken);

impl CancelOnDrop {
    /// Makes `work` fail at its next [`check_cancelled`] once this is dropped, on any thread.
    pub fn in_work<T, W: FnOnce() -> T>(&self, work: W) -> impl FnOnce() -> T + use<T, W> {
        let token = CancellationToken { interest: Some(Arc::downgrade(&self.0)), deadline: None };
        move || {
            REPLY_BYTES.set(0);
            token.run(work)
        }
    }
}

impl CancellationToken {
    /// The token of the request that this thread works for.
    pub fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    /// Runs `work` with this token as the thread's current one.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        let _restore = RestoreToken(CURRENT.replace(self.clone()));
        work()
    }

    fn check(&self) -> Result<()> {
        if self.interest.as_ref().is_some_and(|interest| interest.strong_count() == 0) {
            return Err(Fault::new(ABANDONED, "the client has left, so the search was stopped"));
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

/// Fails if this thread works for an [`CancelOnDrop`] that has ended, or is past its timeout.
///
/// Once it has failed, it keeps failing. A loop that cannot return an error may therefore just
/// stop early, as long as its caller checks again before it uses or caches the result.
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

/// Counts what the work for an [`CancelOnDrop`] adds to its reply, and fails once that is too much.
pub fn add_to_reply(bytes: usize) -> Result<()> {
    REPLY_BYTES.set(REPLY_BYTES.get().saturating_add(bytes));
    if REPLY_BYTES.get() > MAX_REPLY_BYTES && CURRENT.with_borrow(|token| token.interest.is_some())
    {
        let (most, cure) = (MAX_REPLY_BYTES >> 20, "ask for fewer hits, or narrow [_source]");
        return Err(Fault::new(Kind::TOO_LARGE, format!("the reply would pass {most} MB; {cure}")));
    }
    check_cancelled()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_work_of_an_ended_interest_is_unwanted() {
        let interest = CancelOnDrop::default();
        assert!(interest.in_work(check_cancelled)().is_ok());
        let work = interest.in_work(check_cancelled);
        drop(interest);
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
