//! The background thread that prunes the link history of each folder.

use std::collections::HashMap;
use std::thread;
use std::time::Duration;

use tokio::runtime::Handle;
use xerj_proto::{Folder, RunState};

use crate::backend::FolderBackend;

/// The minimum time between two checks of the history, however often a folder changes.
const CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// Prunes the history of each folder after it has changed, for as long as the indexer runs.
pub(crate) fn run_pruning(backend: &dyn FolderBackend, runtime: &Handle) {
    let mut catalogues = backend.catalogue().follow();
    let mut pruned_generations: HashMap<u64, u64> = HashMap::new();
    while runtime.block_on(catalogues.changed()).is_ok() {
        let folders = catalogues.borrow_and_update().folders.clone();
        pruned_generations.retain(|id, _| folders.iter().any(|folder| folder.index_id == *id));
        for folder in folders.iter().filter(|folder| is_idle(folder)) {
            let earlier = pruned_generations.insert(folder.index_id, folder.generation);
            if earlier != Some(folder.generation) {
                // The backend reports a failure itself, and the next change tries again.
                let _ = backend.prune_history(folder.target());
            }
        }
        thread::sleep(CHECK_INTERVAL);
    }
}

fn is_idle(folder: &Folder) -> bool {
    let has_failed = !folder.write_error.is_empty() || !folder.damage.is_empty();
    folder.run_state() != RunState::Running && !folder.is_elsewhere && !has_failed
}
