//! A byte budget that bounds the memory of a queue.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

/// Limits the total size of the items in a queue. Each item holds a [`Reservation`] until it is
/// consumed.
#[derive(Debug)]
pub struct ByteBudget {
    limit: usize,
    used: Mutex<usize>,
    freed: Condvar,
}

impl ByteBudget {
    /// Creates a budget of `limit` bytes.
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, used: Mutex::new(0), freed: Condvar::new() })
    }

    /// Reserves `bytes`, and blocks while the budget is exhausted. The last reservation may exceed
    /// the limit, so that an item larger than the whole budget can still pass.
    pub fn reserve(self: &Arc<Self>, bytes: usize) -> Reservation {
        let mut used = self.used.lock();
        self.freed.wait_while(&mut used, |used| *used >= self.limit);
        *used += bytes;
        Reservation { budget: Arc::clone(self), bytes }
    }
}

/// A part of a [`ByteBudget`], which is released when this value is dropped.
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
