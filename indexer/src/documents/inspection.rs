//! Verifies the indices that may be damaged, and repairs or reports what it finds.

use std::sync::mpsc;

use parking_lot::Mutex;
use xerj_format::layout::index_id_of;
use xerj_format::{damage, directory};

use super::DocumentEngine;
use crate::store::vectors::damaged_stores;

/// Serialises inspections, so that two of them do not both rebuild the same store.
static INSPECTION_LOCK: Mutex<()> = Mutex::new(());

impl DocumentEngine {
    /// Inspects each mapped index once, and then each index that this process fails to read. It
    /// runs for the life of the process.
    ///
    /// The index of a folder can be rebuilt, so it is verified only as it is read. A mapped index
    /// cannot be rebuilt, so its operator should learn of damage while a good backup still exists.
    pub(crate) fn run_inspections(&self) {
        let (suspects, queue) = mpsc::channel();
        damage::listen(move |index_folder| {
            if let Some(index_id) = index_id_of(index_folder) {
                let _ = suspects.send(index_id);
            }
        });
        let mapped: Vec<_> = self.all().iter().map(|index| index.id).collect();
        for index_id in mapped.into_iter().chain(queue) {
            self.inspect_index(index_id);
        }
    }

    /// Inspects one index, which may be a folder's or a mapped one.
    pub(super) fn inspect_index(&self, index_id: u64) {
        let _guard = INSPECTION_LOCK.lock();
        if let Err(error) = self.try_to_inspect(index_id) {
            tracing::warn!(index_id, %error, "cannot verify an index");
        }
    }

    fn try_to_inspect(&self, index_id: u64) -> xerj_format::Result<()> {
        let engine = &self.shared.engine;
        let folder = engine.layout.index(index_id);
        let first_damage = directory::verify(&folder)?.damage.into_iter().next();
        // This is checked after the verification, because an index that was deleted meanwhile looks
        // damaged.
        if !engine.catalogue().has_index(index_id) {
            damage::forget(&folder);
            return Ok(());
        }
        let mapped = self.indices.lock().get(&index_id).cloned();
        match (first_damage, &mapped) {
            (Some(damage), Some(index)) => index.mark_damaged(&damage),
            (Some(damage), None) => drop(engine.replace_damaged(index_id, &damage)),
            (None, _) => {
                damage::forget(&folder);
                let stores = damaged_stores(&folder)?;
                for store in &stores {
                    tracing::warn!(store = %store.display(), "rebuilding a damaged vector store");
                    xerj_vectors::invalidate(store);
                }
                if !stores.is_empty() {
                    mapped.inspect(|index| index.rebuild_vectors());
                    engine.restart_backfill(index_id);
                }
            }
        }
        Ok(())
    }
}
