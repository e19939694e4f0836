//! Defines the units of work that the thread pool runs.

use tokio::sync::mpsc;
use xerj_proto::{Lease, ScanReply, ScanRequest, WorkerMessage};

/// The connection on which an extractor reports to the walker.
pub(crate) type WalkerConnection = mpsc::UnboundedSender<WorkerMessage>;

/// A lease on one file, together with the connection on which its result goes back to the walker.
pub(crate) struct Job {
    pub(crate) lease: Lease,
    pub(crate) walker: WalkerConnection,
}

/// A part of a scan, together with the connection on which its reply goes back to the walker.
pub(crate) struct ScanJob {
    pub(crate) request: ScanRequest,
    pub(crate) walker: mpsc::UnboundedSender<ScanReply>,
}
