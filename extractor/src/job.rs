//! Defines the unit of work that the thread pool runs.

use tokio::sync::mpsc;
use xerj_proto::{Lease, WorkerMessage};

/// The connection on which an extractor reports to the walker.
pub(crate) type WalkerConnection = mpsc::UnboundedSender<WorkerMessage>;

/// A lease on one file, together with the connection on which its result goes back to the walker.
pub(crate) struct Job {
    pub(crate) lease: Lease,
    pub(crate) walker: WalkerConnection,
}
