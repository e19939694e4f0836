//! A stage's connection to the supervisor. The stage answers each poll with a status report, and
//! exits when the supervisor is gone.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::Context;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use crate::{Failure, Report, Settings, socket};

type ReportCallback = Box<dyn Fn(&mut Report) + Send + Sync>;

thread_local! {
    static IS_CATCHING_PANIC: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and returns `None` if it panics. The work must share no state with the rest of the
/// process, so that its panic does not have to end the process.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    IS_CATCHING_PANIC.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING_PANIC.set(false);
    outcome.ok()
}

/// Returns whether the current thread is inside [`catch_panic`].
pub fn is_catching_panic() -> bool {
    IS_CATCHING_PANIC.get()
}

/// The settings of this process, and the counters that it reports to the supervisor.
pub struct Stage {
    /// The settings that the supervisor sent.
    pub settings: Settings,
    done: AtomicU64,
    bytes: AtomicU64,
    errors: AtomicU64,
    report_callback: OnceLock<ReportCallback>,
}

impl Stage {
    /// Creates a stage that is not connected to a supervisor.
    pub fn detached(settings: Settings) -> Arc<Self> {
        Arc::new(Self {
            settings,
            done: AtomicU64::new(0),
            bytes: AtomicU64::new(0),
            errors: AtomicU64::new(0),
            report_callback: OnceLock::new(),
        })
    }

    /// Connects to the supervisor. From then on the process exits when the supervisor does.
    pub async fn connect() -> anyhow::Result<Arc<Self>> {
        let (reports, outgoing) = mpsc::channel(1);
        reports.send(Report { pid: process::id(), ..Report::default() }).await?;
        let mut polls = socket::supervisor()
            .attend(ReceiverStream::new(outgoing))
            .await
            .context("no supervisor answers; stages are started by `xerj`, not by hand")?
            .into_inner();
        let settings = polls.message().await?.and_then(|poll| poll.settings);
        let stage = Self::detached(settings.context("the supervisor sent no settings")?);

        let reporter = Arc::clone(&stage);
        tokio::spawn(async move {
            while let Ok(Some(poll)) = polls.message().await {
                let _ = reports.send(reporter.report(poll.number)).await;
            }
            process::exit(1);
        });
        Ok(stage)
    }

    /// Tells the supervisor why this process is about to exit, so that operators can see the
    /// reason.
    pub async fn announce_failure(reason: String) {
        let _ = socket::supervisor().fail(Failure { pid: process::id(), reason }).await;
    }

    /// Sets the callback that fills in the stage-specific fields of each report. The callback must
    /// not block.
    pub fn set_report_callback(
        &self,
        report_callback: impl Fn(&mut Report) + Send + Sync + 'static,
    ) {
        let _ = self.report_callback.set(Box::new(report_callback));
    }

    /// Adds to the counts of finished items and bytes.
    pub fn count_done(&self, items: u64, bytes: u64) {
        self.done.fetch_add(items, Ordering::Relaxed);
        self.bytes.fetch_add(bytes, Ordering::Relaxed);
    }

    /// Adds one to the count of failed items.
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
        if let Some(report_callback) = self.report_callback.get() {
            report_callback(&mut report);
        }
        report
    }
}
