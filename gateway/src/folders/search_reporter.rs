//! Tells the walker which watched folders are being searched, so that it rescans them more often.
//!
//! A code tool signals its interest by waiting for the walker to apply recent changes. A search
//! never waits for the walker, so it sends a report through [`SearchReporter`] instead.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tonic::transport::Channel;
use xerj_proto::walker_client::WalkerClient;
use xerj_proto::{Folder, RefreshRequest};

/// The minimum time between two reports for one folder. The walker treats a folder as in use for
/// several minutes after a report, so it does not need to hear about every search.
const REPORT_INTERVAL: Duration = Duration::from_secs(10);

/// Sends the walker rate-limited reports of searches.
pub(crate) struct SearchReporter {
    /// The time of the last report for each index id. Entries expire after [`REPORT_INTERVAL`].
    reported_at: Mutex<HashMap<u64, Instant>>,
    /// The runtime that sends the reports. It is stored because searches also run on threads
    /// outside the runtime.
    runtime: Handle,
}

impl SearchReporter {
    pub(crate) fn new() -> Self {
        Self { reported_at: Mutex::default(), runtime: Handle::current() }
    }

    /// Reports a search of `folder` in the background, if the folder is watched and has not been
    /// reported recently.
    pub(crate) fn report(&self, walker: &WalkerClient<Channel>, folder: &Folder) {
        if folder.is_watched() && self.claim_report(folder.index_id) {
            let mut walker = walker.clone();
            let request = RefreshRequest { folder: Some(folder.clone()), paths: Vec::new() };
            // A failure is harmless, because a walker that is down rescans when it restarts.
            self.runtime.spawn(async move { walker.refresh(request).await });
        }
    }

    /// Returns whether a report is due for the index, and if so records it as sent.
    fn claim_report(&self, index_id: u64) -> bool {
        let mut reported_at = self.reported_at.lock();
        reported_at.retain(|_, time| time.elapsed() < REPORT_INTERVAL);
        let is_due = !reported_at.contains_key(&index_id);
        reported_at.entry(index_id).or_insert_with(Instant::now);
        is_due
    }
}
