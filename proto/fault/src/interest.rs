//! Stops work whose client has left, or whose reply grows too large.
//!
//! A thread cannot be cancelled from outside, so long loops ask [`check_wanted`] as they go.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Weak};

use crate::{Fault, Kind, Result};

/// The status that proxies log for a client that left. Nobody is there to get it.
const ABANDONED: Kind = Kind::new("task_cancelled_exception", 499);

const MAX_REPLY_BYTES: usize = 256 << 20;

thread_local! {
    static REPLY_BYTES: Cell<usize> = const { Cell::new(0) };
    static CURRENT: RefCell<Option<Weak<()>>> = const { RefCell::new(None) };
}

/// Work is wanted for as long as this lives.
#[derive(Default)]
pub struct Interest(Arc<()>);

/// Keeps a panic from leaving its thread with an interest that has ended.
struct Serving;

impl Interest {
    /// Makes `work` fail at its next [`check_wanted`] once this is dropped, on any thread.
    pub fn in_work<T, W: FnOnce() -> T>(&self, work: W) -> impl FnOnce() -> T + use<T, W> {
        let interest = Arc::downgrade(&self.0);
        move || {
            CURRENT.set(Some(interest));
            REPLY_BYTES.set(0);
            let _serving = Serving;
            work()
        }
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        CURRENT.set(None);
    }
}

/// Fails if this thread works for an [`Interest`] that has ended.
pub fn check_wanted() -> Result<()> {
    match CURRENT.with_borrow(|interest| interest.as_ref().map(Weak::strong_count)) {
        Some(0) => Err(Fault::new(ABANDONED, "the client has left, so the search was stopped")),
        _ => Ok(()),
    }
}

/// Counts what the work for an [`Interest`] adds to its reply, and fails once that is too much.
pub fn add_to_reply(bytes: usize) -> Result<()> {
    REPLY_BYTES.set(REPLY_BYTES.get().saturating_add(bytes));
    if REPLY_BYTES.get() > MAX_REPLY_BYTES && CURRENT.with_borrow(Option::is_some) {
        let (most, cure) = (MAX_REPLY_BYTES >> 20, "ask for fewer hits, or narrow [_source]");
        return Err(Fault::new(Kind::TOO_LARGE, format!("the reply would pass {most} MB; {cure}")));
    }
    check_wanted()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_work_of_an_ended_interest_is_unwanted() {
        let interest = Interest::default();
        assert!(interest.in_work(check_wanted)().is_ok());
        let work = interest.in_work(check_wanted);
        drop(interest);
        assert!(work().is_err());
        assert!(check_wanted().is_ok());
    }
}
