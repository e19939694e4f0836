//! What bounds a queue in bytes.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

/// Bounds the bytes in a queue: each item carries a [`Reservation`] until it is consumed.
#[derive(Debug)]
pub struct ByteBudget {
    limit: usize,
    used: Mutex<usize>,
    freed: Condvar,
}

impl ByteBudget {
    /// A budget of `limit` bytes.
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, used: Mutex::new(0), freed: Condvar::new() })
    }

    /// Blocks while the budget is spent. The item that spends it may overshoot, so that one larger
    /// than the whole budget passes too.
    pub fn reserve(self: &Arc<Self>, bytes: usize) -> Reservation {
        let mut used = self.used.lock();
        self.freed.wait_while(&mut used, |used| *used >= self.limit);
        *used += bytes;
        Reservation { budget: Arc::clone(self), bytes }
    }
}

/// Gives its bytes back when it is dropped.
#[derive(Debug)]
pub struct Reservation {
    budget: Arc<ByteBudget>,
    bytes: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        *self.budget.used.lock() -= self.bytes;
        self.budget.freed.notify_all();
    }
}
