//! What every stage owes the supervisor: a report for each poll, and to exit when it is gone.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::Context;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use crate::{Failure, Report, Settings, socket};

type Describe = Box<dyn Fn(&mut Report) + Send + Sync>;

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Does work that shares no state, so that a panic in it need not end the process. `None` if it
/// panics.
pub fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    IS_CONTAINED.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_CONTAINED.set(false);
    outcome.ok()
}

/// Whether this thread is within [`contained`].
pub fn is_contained() -> bool {
    IS_CONTAINED.get()
}

/// This process, as the supervisor sees it.
pub struct Stage {
    /// What the supervisor told it.
    pub settings: Settings,
    done: AtomicU64,
    bytes: AtomicU64,
    errors: AtomicU64,
    describe: OnceLock<Describe>,
}

impl Stage {
    /// A stage that reports to no one.
    pub fn detached(settings: Settings) -> Arc<Self> {
        Arc::new(Self {
            settings,
            done: AtomicU64::new(0),
            bytes: AtomicU64::new(0),
            errors: AtomicU64::new(0),
            describe: OnceLock::new(),
        })
    }

    /// Connects to the supervisor. From then on the process exits when the supervisor does.
    pub async fn enlist() -> anyhow::Result<Arc<Self>> {
        let (reports, outgoing) = mpsc::channel(1);
        reports.send(Report { pid: process::id(), ..Report::default() }).await?;
        let mut polls = socket::supervisor()
            .attend(ReceiverStream::new(outgoing))
            .await
            .context("no supervisor answers; stages are started by `xerj`, not by hand")?
            .into_inner();
        let settings = polls.message().await?.and_then(|poll| poll.settings);
        let stage = Self::detached(settings.context("the supervisor sent no settings")?);

        let reporting = Arc::clone(&stage);
        tokio::spawn(async move {
            while let Ok(Some(poll)) = polls.message().await {
                let _ = reports.send(reporting.report(poll.number)).await;
            }
            process::exit(1);
        });
        Ok(stage)
    }

    /// Tells the supervisor why this process is about to exit, for operators to see.
    pub async fn announce_failure(reason: String) {
        let _ = socket::supervisor().fail(Failure { pid: process::id(), reason }).await;
    }

    /// Sets what fills in this stage's own part of each report. It must not block.
    pub fn describe_with(&self, describe: impl Fn(&mut Report) + Send + Sync + 'static) {
        let _ = self.describe.set(Box::new(describe));
    }

    /// Counts finished items.
    pub fn count_done(&self, items: u64, bytes: u64) {
        self.done.fetch_add(items, Ordering::Relaxed);
        self.bytes.fetch_add(bytes, Ordering::Relaxed);
    }

    /// Counts a failed item.
    pub fn count_error(&self) {
        self.errors.fetch_add(1, Ordering::Relaxed);
    }

    fn report(&self, number: u64) -> Report {
        let mut report = Report {
            pid: process::id(),
            number,
            done: self.done.load(Ordering::Relaxed),
            bytes: self.bytes.load(Ordering::Relaxed),
            errors: self.errors.load(Ordering::Relaxed),
            rss_bytes: memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem as u64),
            ..Report::default()
        };
        if let Some(describe) = self.describe.get() {
            describe(&mut report);
        }
        report
    }
}
