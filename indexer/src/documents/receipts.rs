//! The answers to recent write requests, which are kept so that a retried request is not applied
//! twice.
//!
//! If the indexer dies during a write, the gateway sends the request again. Answers are in the same
//! journal record as their changes, so the next indexer knows which operations have been applied.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use xerj_proto::WRITE_RETRY_WINDOW;

use super::record::WriteAnswer;

/// The answers to one request so far. The thread that handles the request holds the lock.
type Receipt = Arc<Mutex<Vec<WriteAnswer>>>;

#[derive(Default)]
pub(super) struct Receipts {
    settled_below: AtomicU64,
    by_request: Mutex<BTreeMap<u64, (Instant, Receipt)>>,
}

impl Receipts {
    /// Returns the receipt of a request, which is empty if the request is new.
    pub(super) fn of(&self, request_id: u64) -> Receipt {
        let mut by_request = self.by_request.lock();
        let new = || (Instant::now(), Receipt::default());
        Arc::clone(&by_request.entry(request_id).or_insert_with(new).1)
    }

    /// Restores the answers that a journal holds. A request in progress is skipped: waiting for it
    /// could deadlock, and it has already seen this index fail to recover, so it does not need
    /// them.
    pub(super) fn restore(&self, answers: Vec<WriteAnswer>) {
        for answer in answers {
            if let Some(mut receipt) = self.of(answer.request_id).try_lock() {
                receipt.push(answer);
            }
        }
    }

    /// Records that the gateway will not retry any request below `request_id`. The latest value is
    /// used rather than the highest, because a new gateway's clock may be behind.
    pub(super) fn settle_below(&self, request_id: u64) {
        self.settled_below.store(request_id, Ordering::Relaxed);
        self.forget_settled();
    }

    /// Drops the receipts of the requests that cannot be retried any more. Returns whether any
    /// receipts remain.
    pub(super) fn forget_settled(&self) -> bool {
        let mut by_request = self.by_request.lock();
        by_request.retain(|request_id, (seen_at, _)| self.may_be_retried(*request_id, *seen_at));
        !by_request.is_empty()
    }

    pub(super) fn may_be_retried(&self, request_id: u64, seen_at: Instant) -> bool {
        request_id >= self.settled_below.load(Ordering::Relaxed)
            && seen_at.elapsed() < WRITE_RETRY_WINDOW * 3 / 2
    }
}
