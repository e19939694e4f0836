//! The answers that the gateway may not have heard.
//!
//! When the indexer dies during a write, the gateway sends the request again. Answers are in the
//! same journal record as their changes, so the next indexer knows which operations are done.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use xerj_proto::WRITE_REPEAT_WINDOW;

use super::record::Answer;

/// The answers to one request so far. Whoever works on the request holds the lock.
type Receipt = Arc<Mutex<Vec<Answer>>>;

#[derive(Default)]
pub(super) struct Receipts {
    settled_below: AtomicU64,
    by_request: Mutex<BTreeMap<u64, (Instant, Receipt)>>,
}

impl Receipts {
    pub(super) fn of(&self, request_id: u64) -> Receipt {
        let mut by_request = self.by_request.lock();
        let new = || (Instant::now(), Receipt::default());
        Arc::clone(&by_request.entry(request_id).or_insert_with(new).1)
    }

    /// Takes in what a journal holds. A request that is under way needs none of it, having met
    /// that index's failure to recover, and must not be waited for.
    pub(super) fn restore(&self, answers: Vec<Answer>) {
        for answer in answers {
            if let Some(mut receipt) = self.of(answer.request_id).try_lock() {
                receipt.push(answer);
            }
        }
    }

    /// Takes the gateway's latest word and not its highest, since a new gateway's clock may be behind.
    pub(super) fn settle_below(&self, request_id: u64) {
        self.settled_below.store(request_id, Ordering::Relaxed);
        self.forget_settled();
    }

    /// Returns whether any are left.
    pub(super) fn forget_settled(&self) -> bool {
        let mut by_request = self.by_request.lock();
        by_request.retain(|request_id, (seen_at, _)| self.may_come_again(*request_id, *seen_at));
        !by_request.is_empty()
    }

    pub(super) fn may_come_again(&self, request_id: u64, seen_at: Instant) -> bool {
        request_id >= self.settled_below.load(Ordering::Relaxed)
            && seen_at.elapsed() < WRITE_REPEAT_WINDOW * 3 / 2
    }
}
