//! Folders and mapped indices in a cluster that several nodes share.
//!
//! Nothing is kept here that the cluster has not acknowledged. What all nodes must agree on is one
//! document there, the `shared` catalogue. `runs` and `changes` bring a folder's indices up to date,
//! and `checkpoints` tell the other nodes. `indices` and `writes` serve the document API.

mod changes;
mod checkpoints;
mod indices;
mod placing;
mod records;
mod runs;
mod shared;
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

use self::runs::Site;
use self::shared::Known;
use self::vectors::Vectors;
use crate::Cluster;

/// Locks are taken in this order: `changing`, `known`, the catalogue.
pub(crate) struct Clustered {
    stage: Arc<Stage>,
    cluster: Cluster,
    /// Tells this node's shares from those of others.
    node: u64,
    catalogue: Mutex<Catalogue>,
    /// Keeps this node's changes to the shared catalogue from conflicting with each other.
    changing: Mutex<()>,
    /// Held until the catalogue shows it, so that an older edition never follows a newer.
    known: Mutex<Known>,
    /// Why the shared catalogue could not be read the last time.
    away: Mutex<Option<String>>,
    /// Some of xerj's indices have a shard of which no copy is up.
    lacks_shards: AtomicBool,
    /// Held from the plan of a run until the catalogue has it.
    starting: Mutex<()>,
    /// By index id.
    sites: Mutex<HashMap<u64, Arc<Site>>>,
    vectors: Vectors,
    queued: AtomicU64,
    busy_micros: AtomicU64,
}

impl Clustered {
    /// A cluster that is away does not keep the node from starting.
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
        let clustered = Arc::new(Self {
            vectors: Vectors::new(Embedder::new(&stage.settings)),
            stage,
            cluster,
            node,
            catalogue: Catalogue::recover(layout)?.into(),
            changing: Mutex::default(),
            known: Mutex::default(),
            away: Mutex::default(),
            lacks_shards: AtomicBool::new(false),
            starting: Mutex::default(),
            sites: Mutex::default(),
            queued: AtomicU64::new(0),
            busy_micros: AtomicU64::new(0),
        });
        clustered.poll();
        let described = Arc::clone(&clustered);
        clustered.stage.describe_with(move |report| {
            report.queued = described.queued.load(Ordering::Relaxed);
            report.busy_ms = described.busy_micros.load(Ordering::Relaxed) / 1000;
            let away = described
                .away
                .lock()
                .clone()
                .map(|reason| BackendTrouble { reason, is_away: true });
            let waiting = |reason| BackendTrouble {
                reason: format!("waiting for the backend: {reason}"),
                is_away: false,
            };
            let lacks_shards = described.lacks_shards.load(Ordering::Relaxed);
            let lack = lacks_shards
                .then(|| "a shard has no copy; see the cluster's own health".to_owned());
            report.backend = away.or_else(|| described.cluster.trouble().or(lack).map(waiting));
        });
        Ok(clustered)
    }
}

impl From<crate::Error> for xerj_indexer::error::Error {
    fn from(error: crate::Error) -> Self {
        match error {
            crate::Error::Away(_) | crate::Error::Unanswered(_) => {
                Self::Away(error.to_string())
            }
            _ if error.is(xerj_proto::fault::Kind::INDEX_NOT_FOUND.name) => Self::Storage(
                "the prefix's indices are gone from the backend, as after `xerj autoindex remove` on \
                 another node; remove it if it is still listed, and index the folder again".into(),
            ),
            _ => Self::Storage(error.to_string()),
        }
    }
}

/// Starts the indexer's backend on the cluster that `settings` names. It blocks.
pub fn start(
    layout: Layout,
    stage: Arc<Stage>,
    settings: &BackendSettings,
) -> anyhow::Result<Backend> {
    let clustered = Clustered::recover(layout, stage, Cluster::new(settings)?)?;
    let follower = Arc::clone(&clustered);
    thread::Builder::new().name("following".into()).spawn(move || follower.follow())?;
    let housekeeper = Arc::clone(&clustered);
    thread::Builder::new().name("housekeeping".into()).spawn(move || housekeeper.keep_house())?;
    Ok((Arc::clone(&clustered) as _, clustered))
}
