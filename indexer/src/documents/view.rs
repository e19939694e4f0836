//! The real-time view of an index: its last commit, overlaid with the writes acknowledged since.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use xerj_format::Snapshot;
use xerj_format::mapped::DocumentRecord;
use xerj_proto::fault::{Fault, Result};

use super::record::DocumentChange;

/// The memory that a tombstone takes in addition to its id.
const TOMBSTONE_OVERHEAD_BYTES: usize = 96;

/// Looks up the current state of documents by id. It has its own lock, so that a get waits for
/// neither a sync nor a commit.
pub(super) struct RealtimeView {
    folder: PathBuf,
    layers: Mutex<Layers>,
}

#[derive(Default)]
struct Layers {
    /// The changes since the last commit, keyed by id. `None` is a deletion.
    uncommitted: HashMap<String, Option<Arc<DocumentRecord>>>,
    /// The version and the time of each recent deletion, keyed by id.
    tombstones: HashMap<String, (u64, Instant)>,
    committed: Option<Arc<Snapshot>>,
}

/// The current state of a document id.
pub(super) enum DocumentState {
    Absent,
    Deleted { version: u64 },
    Live(Arc<DocumentRecord>),
}

impl RealtimeView {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, layers: Mutex::default() }
    }

    /// Returns the state of `id`. A deletion is remembered with its version for `gc_deletes`.
    pub(super) fn find(&self, id: &str, gc_deletes: Duration) -> Result<DocumentState> {
        let mut layers = self.layers.lock();
        let tombstone = layers.tombstones.get(id).filter(|(_, at)| at.elapsed() < gc_deletes);
        if let Some(&(version, _)) = tombstone {
            return Ok(DocumentState::Deleted { version });
        }
        if let Some(document) = layers.uncommitted.get(id) {
            return Ok(document.clone().map_or(DocumentState::Absent, DocumentState::Live));
        }
        let snapshot = match layers.committed.take() {
            Some(snapshot) => snapshot,
            None => Arc::new(Snapshot::open(&self.folder).map_err(Fault::unreadable)?),
        };
        layers.committed = Some(Arc::clone(&snapshot));
        drop(layers);
        let document = snapshot.find_document(id).map_err(Fault::unreadable)?;
        Ok(document
            .map_or(DocumentState::Absent, |document| DocumentState::Live(Arc::new(document))))
    }

    /// Applies changes. A change with a sequence number below `first_uncommitted` is already
    /// committed, so it only updates the tombstones.
    pub(super) fn apply(&self, changes: Vec<DocumentChange>, first_uncommitted: u64) {
        let mut layers = self.layers.lock();
        let now = Instant::now();
        for DocumentChange { document, is_deletion } in changes {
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

    /// Drops the uncommitted changes and the old snapshot, because a new commit holds every change.
    pub(super) fn on_commit(&self) {
        let mut layers = self.layers.lock();
        let freed = (std::mem::take(&mut layers.uncommitted), layers.committed.take());
        drop(layers);
        drop(freed);
    }

    /// Closes the index's files until the next lookup.
    pub(super) fn release_files(&self) {
        self.layers.lock().committed = None;
    }

    pub(super) fn holds_files(&self) -> bool {
        self.layers.lock().committed.is_some()
    }

    /// Drops the tombstones older than `age`, and returns the memory that the others take.
    pub(super) fn expire_tombstones(&self, age: Duration) -> usize {
        let tombstones = &mut self.layers.lock().tombstones;
        let now = Instant::now();
        tombstones.retain(|_, (_, at)| now.duration_since(*at) < age);
        tombstones.shrink_to(tombstones.len() * 2);
        tombstones.keys().map(|id| id.len() + TOMBSTONE_OVERHEAD_BYTES).sum()
    }
}
