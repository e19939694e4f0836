//! The indexer's backend, which writes folders and mapped indices to a cluster that several nodes
//! may share.
//!
//! [`start`] creates the `ClusterBackend`, which acknowledges a write only after the cluster has.
//! The state that all nodes must agree on is one document in the cluster (`shared_catalogue`).
//!
//! - For folders, `runs` handles the indexer's calls with a `FolderWriter`, `changes` writes the
//!   documents of each file, and `checkpoints` publishes the results to the other nodes.
//! - For the document API, `indices` manages the indices and `writes` writes their documents.

mod changes;
mod checkpoints;
mod folder_state;
mod index_admin;
mod indices;
mod modification_times;
mod records;
mod row_indices;
mod runs;
mod shared_catalogue;
mod vectors;
mod writes;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;

use parking_lot::Mutex;
use xerj_embedders::client::Embedder;
use xerj_format::layout::Layout;
use xerj_indexer::backend::Backend;
use xerj_indexer::catalogue::Catalogue;
use xerj_proto::stage::Stage;
use xerj_proto::{BackendSettings, BackendTrouble};

use self::folder_state::FolderState;
use self::shared_catalogue::SharedCatalogue;
use self::vectors::VectorFields;
use crate::Cluster;

/// The indexer's backend for a cluster.
///
/// Locks are taken in this order: `update_lock`, `shared_catalogue`, `catalogue`.
pub(crate) struct ClusterBackend {
    stage: Arc<Stage>,
    cluster: Cluster,
    /// This node's id, which distinguishes its shares from those of other nodes.
    node: u64,
    /// This node's catalogue, which is the shared catalogue overlaid with this node's own runs.
    catalogue: Mutex<Catalogue>,
    /// Serialises this node's updates of the shared catalogue, so that they do not conflict.
    update_lock: Mutex<()>,
    /// The latest shared catalogue that was read. The lock is held until `catalogue` has adopted
    /// it, so that an older revision never replaces a newer one.
    shared_catalogue: Mutex<SharedCatalogue>,
    /// The error from the last attempt to read the shared catalogue, if that attempt failed.
    outage: Mutex<Option<String>>,
    /// Whether any of xerj's indices has a shard with no available copy.
    has_unassigned_shards: AtomicBool,
    /// This lock is held from planning a run until the run is in the catalogue.
    start_run_lock: Mutex<()>,
    /// The write state of each folder, by index id.
    folder_states: Mutex<HashMap<u64, Arc<FolderState>>>,
    vectors: VectorFields,
    queued: AtomicU64,
    busy_micros: AtomicU64,
}

impl ClusterBackend {
    /// Recovers the node's local state. The node starts even if the cluster is unavailable.
    pub(crate) fn recover(
        layout: Layout,
        stage: Arc<Stage>,
        cluster: Cluster,
    ) -> anyhow::Result<Arc<Self>> {
        let node = match layout.read_node_id()? {
            Some(node) => node,
            None => {
                let node = getrandom::u64().map_err(std::io::Error::other)?;
                layout.write_node_id(node)?;
                node
            }
        };
        layout.prepare()?;
        let backend = Arc::new(Self {
            vectors: VectorFields::new(Embedder::new(&stage.settings)),
            stage,
            cluster,
            node,
            catalogue: Catalogue::recover(layout)?.into(),
            update_lock: Mutex::default(),
            shared_catalogue: Mutex::default(),
            outage: Mutex::default(),
            has_unassigned_shards: AtomicBool::new(false),
            start_run_lock: Mutex::default(),
            folder_states: Mutex::default(),
            queued: AtomicU64::new(0),
            busy_micros: AtomicU64::new(0),
        });
        backend.poll();
        let reporter = Arc::clone(&backend);
        backend.stage.set_report_callback(move |report| {
            report.queued = reporter.queued.load(Ordering::Relaxed);
            report.busy_ms = reporter.busy_micros.load(Ordering::Relaxed) / 1000;
            let outage = reporter
                .outage
                .lock()
                .clone()
                .map(|reason| BackendTrouble { reason, is_away: true });
            let waiting = |reason| BackendTrouble {
                reason: format!("waiting for the backend: {reason}"),
                is_away: false,
            };
            let has_unassigned_shards = reporter.has_unassigned_shards.load(Ordering::Relaxed);
            let shard_problem = has_unassigned_shards
                .then(|| "a shard has no copy; see the cluster's own health".to_owned());
            let delay = reporter.cluster.retry_reason().or(shard_problem);
            report.backend = outage.or_else(|| delay.map(waiting));
        });
        Ok(backend)
    }
}

impl From<crate::Error> for xerj_indexer::error::Error {
    fn from(error: crate::Error) -> Self {
        match error {
            crate::Error::Unavailable(_) | crate::Error::Unanswered(_) => {
                Self::Unavailable(error.to_string())
            }
            _ if error.has_type(xerj_proto::fault::FaultKind::INDEX_NOT_FOUND.name) => Self::Storage(
                "the prefix's indices are gone from the backend, as after `xerj autoindex remove` \
                 on another node; remove it if it is still listed, and index the folder again"
                    .into(),
            ),
            _ => Self::Storage(error.to_string()),
        }
    }
}

/// Starts the indexer's backend on the cluster that `settings` names. This function does blocking
/// I/O.
pub fn start(
    layout: Layout,
    stage: Arc<Stage>,
    settings: &BackendSettings,
) -> anyhow::Result<Backend> {
    let backend = ClusterBackend::recover(layout, stage, Cluster::new(settings)?)?;
    let poller = Arc::clone(&backend);
    thread::Builder::new().name("catalogue-poll".into()).spawn(move || poller.poll_forever())?;
    let housekeeper = Arc::clone(&backend);
    thread::Builder::new()
        .name("housekeeping".into())
        .spawn(move || housekeeper.run_housekeeping())?;
    Ok((Arc::clone(&backend) as _, backend))
}
