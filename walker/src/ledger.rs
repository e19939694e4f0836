//! The account of one pass: what it has met, and what it still waits for.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use xerj_proto::{Outcome, PassProgress, Tally};

use crate::diff::Change;
use crate::left_out::LeftOutCounts;

#[derive(Default)]
pub(crate) struct Ledger {
    account: Mutex<Account>,
    settled: Notify,
    abandoned: AtomicBool,
}

#[derive(Default)]
pub(crate) struct Account {
    pub(crate) tally: Tally,
    pub(crate) walked: bool,
    /// Paths at which an extractor found no file.
    pub(crate) gone: Vec<String>,
    /// Paths that kill workers even as plain text, with the hash of their metadata.
    pub(crate) condemned: Vec<(String, u64)>,
    pub(crate) left_out: LeftOutCounts,
    pending: u64,
    bytes_done: u64,
    bytes_total: u64,
}

impl Ledger {
    pub(crate) fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock()
    }

    pub(crate) fn expect(&self, size: u64) {
        let mut account = self.account();
        account.pending += 1;
        account.bytes_total += size;
    }

    /// Books the end of a task that [`Self::expect`] announced. No outcome means that no worker
    /// survives the file.
    pub(crate) fn settle(&self, path: String, change: Change, outcome: Option<Outcome>) {
        let mut account = self.account();
        match outcome {
            Some(Outcome::Indexed) => account.tally.indexed += 1,
            Some(Outcome::Unchanged) => account.tally.unchanged += 1,
            Some(Outcome::Skipped) => account.tally.skipped += 1,
            Some(Outcome::Gone) => {
                account.tally.seen -= 1;
                account.gone.push(path);
            }
            Some(Outcome::Refused) => self.abandon(),
            None => account.condemned.push((path, change.stat)),
        }
        account.pending -= 1;
        account.bytes_done += change.size;
        if account.pending == 0 {
            self.settled.notify_one();
        }
    }

    /// Returns when no task is pending, or the pass is abandoned.
    pub(crate) async fn settled(&self) {
        while self.account().pending > 0 && !self.is_abandoned() {
            self.settled.notified().await;
        }
    }

    pub(crate) fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
        self.settled.notify_one();
    }

    pub(crate) fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Relaxed)
    }

    pub(crate) fn progress(&self, run_id: u64) -> PassProgress {
        let account = self.account();
        PassProgress {
            run_id,
            tally: Some(account.tally.clone()),
            walked: account.walked,
            pending: account.pending,
            bytes_done: account.bytes_done,
            bytes_total: account.bytes_total,
        }
    }

    /// With the rules that left something out, those that left out most first.
    pub(crate) fn final_tally(&self) -> Tally {
        let account = self.account();
        Tally { left_out: account.left_out.to_list(), ..account.tally.clone() }
    }
}
