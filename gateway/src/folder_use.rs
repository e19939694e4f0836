//! Tells the walker which watched folders are being searched, so that it sweeps them often.
//!
//! A code tool does so by waiting for the walker. A search never waits, and so reports its use here.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use xerj_proto::{Folder, RefreshRequest};

use crate::node::Node;

/// The walker takes a folder to be in use for minutes, so it need not hear of every search.
const REPORT_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct UseReports {
    /// When each index was last reported, for as long as that is recent.
    reported_at: Mutex<HashMap<u64, Instant>>,
    /// Searches run on threads outside the runtime too.
    runtime: Handle,
}

impl UseReports {
    pub(crate) fn new() -> Self {
        Self { reported_at: Mutex::default(), runtime: Handle::current() }
    }

    fn is_due(&self, index_id: u64) -> bool {
        let mut reported_at = self.reported_at.lock();
        reported_at.retain(|_, time| time.elapsed() < REPORT_INTERVAL);
        let is_due = !reported_at.contains_key(&index_id);
        reported_at.entry(index_id).or_insert_with(Instant::now);
        is_due
    }
}

impl Node {
    /// Records that a search has read the folder's index.
    pub(crate) fn note_searched(&self, folder: &Folder) {
        self.note_asked(&folder.prefix);
        if folder.is_watched() && self.use_reports.is_due(folder.index_id) {
            let mut walker = self.walker.clone();
            let request = RefreshRequest { folder: Some(folder.clone()), paths: Vec::new() };
            // A walker that is down makes a pass when it starts, so a failure loses nothing.
            self.use_reports.runtime.spawn(async move { walker.refresh(request).await });
        }
    }
}
