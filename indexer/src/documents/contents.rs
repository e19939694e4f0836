//! What an index holds as of its last acknowledged write: the last commit, and the changes since.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use xerj_format::Snapshot;
use xerj_format::mapped::DocumentRecord;
use xerj_proto::fault::{Fault, Result};

use super::record::Change;

/// What a tombstone costs in memory beside its id.
const TOMBSTONE_OVERHEAD_BYTES: usize = 96;

/// It has a lock of its own, so that a get waits for neither a sync nor a commit.
pub(super) struct Contents {
    folder: PathBuf,
    layers: Mutex<Layers>,
}

#[derive(Default)]
struct Layers {
    /// By id. `None` is a deletion.
    uncommitted: HashMap<String, Option<Arc<DocumentRecord>>>,
    /// By id: the version of a deletion, and its time.
    tombstones: HashMap<String, (u64, Instant)>,
    committed: Option<Arc<Snapshot>>,
}

/// What stands under an id.
pub(super) enum Current {
    Absent,
    Deleted { version: u64 },
    Live(Arc<DocumentRecord>),
}

impl Contents {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, layers: Mutex::default() }
    }

    pub(super) fn find(&self, id: &str, gc_deletes: Duration) -> Result<Current> {
        let mut layers = self.layers.lock();
        let tombstone = layers.tombstones.get(id).filter(|(_, at)| at.elapsed() < gc_deletes);
        if let Some(&(version, _)) = tombstone {
            return Ok(Current::Deleted { version });
        }
        if let Some(document) = layers.uncommitted.get(id) {
            return Ok(document.clone().map_or(Current::Absent, Current::Live));
        }
        let snapshot = match layers.committed.take() {
            Some(snapshot) => snapshot,
            None => Arc::new(Snapshot::open(&self.folder).map_err(Fault::unreadable)?),
        };
        layers.committed = Some(Arc::clone(&snapshot));
        drop(layers);
        let document = snapshot.find_document(id).map_err(Fault::unreadable)?;
        Ok(document.map_or(Current::Absent, |document| Current::Live(Arc::new(document))))
    }

    /// Takes changes in. Of those before `first_uncommitted`, only the tombstones matter.
    pub(super) fn apply(&self, changes: Vec<Change>, first_uncommitted: u64) {
        let (mut layers, now) = (self.layers.lock(), Instant::now());
        for Change { document, is_deletion } in changes {
            if is_deletion {
                layers.tombstones.insert(document.id.clone(), (document.version, now));
            } else if !layers.tombstones.is_empty() {
                layers.tombstones.remove(&document.id);
            }
            if document.seq_no >= first_uncommitted {
                let id = document.id.clone();
                layers.uncommitted.insert(id, (!is_deletion).then(|| Arc::new(document)));
            }
        }
    }

    pub(super) fn uncommitted(&self) -> Vec<(String, Option<Arc<DocumentRecord>>)> {
        self.layers.lock().uncommitted.clone().into_iter().collect()
    }

    /// A new commit holds every change.
    pub(super) fn note_commit(&self) {
        let mut layers = self.layers.lock();
        let freed = (std::mem::take(&mut layers.uncommitted), layers.committed.take());
        drop(layers);
        drop(freed);
    }

    /// Lets go of the index's files until the next lookup.
    pub(super) fn release_files(&self) {
        self.layers.lock().committed = None;
    }

    pub(super) fn holds_files(&self) -> bool {
        self.layers.lock().committed.is_some()
    }

    /// Drops the tombstones older than `age`, and returns the bytes of the rest.
    pub(super) fn expire_tombstones(&self, age: Duration) -> usize {
        let (tombstones, now) = (&mut self.layers.lock().tombstones, Instant::now());
        tombstones.retain(|_, (_, at)| now.duration_since(*at) < age);
        tombstones.shrink_to(tombstones.len() * 2);
        tombstones.keys().map(|id| id.len() + TOMBSTONE_OVERHEAD_BYTES).sum()
    }
}
