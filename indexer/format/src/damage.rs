//! A process-wide record of the damage that has been found in indices.
//!
//! Checksums are verified deep inside tantivy's reads, and their errors reach callers only as text.
//! Each finding is therefore also recorded here, where callers can tell damage from other failures.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;

type Listener = Box<dyn Fn(&Path) + Send + Sync>;

/// The damage found in each index, keyed by the index's folder.
static DAMAGE_BY_INDEX: Mutex<BTreeMap<PathBuf, Damage>> = Mutex::new(BTreeMap::new());
static LISTENER: OnceLock<Listener> = OnceLock::new();

/// A stored file that is missing or differs from what was written.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{} {problem}", .file.display())]
pub struct Damage {
    /// The file's full path.
    pub file: PathBuf,
    problem: &'static str,
}

impl Damage {
    pub(crate) fn wrong_checksum(file: PathBuf) -> Self {
        Self { file, problem: "does not match its checksum" }
    }

    pub(crate) fn missing(file: PathBuf) -> Self {
        Self { file, problem: "is missing" }
    }

    pub(crate) fn malformed(file: PathBuf) -> Self {
        Self { file, problem: "is malformed" }
    }

    /// Records this damage for the index that holds the file, and notifies the listener unless that
    /// index is already known to be damaged.
    pub(crate) fn record(self) -> Self {
        let index_folder = self.file.parent().unwrap_or(&self.file);
        // A reader can outlive the deletion of its index, and that is not damage.
        let is_known = index_folder.exists()
            && DAMAGE_BY_INDEX.lock().insert(index_folder.to_owned(), self.clone()).is_some();
        if !is_known {
            request_verification(index_folder);
        }
        self
    }
}

/// Returns the damage that has been found in the index in `index_folder`, if any.
pub fn found_in(index_folder: &Path) -> Option<Damage> {
    DAMAGE_BY_INDEX.lock().get(index_folder).cloned()
}

/// Clears the recorded damage of an index that has since been verified or deleted.
pub fn forget(index_folder: &Path) {
    DAMAGE_BY_INDEX.lock().remove(index_folder);
}

/// Tells the listener that an index should be verified.
pub fn request_verification(index_folder: &Path) {
    if let Some(listener) = LISTENER.get() {
        listener(index_folder);
    }
}

/// Sets the single listener of this process. The listener is called during reads, so it must not
/// block.
pub fn listen(listener: impl Fn(&Path) + Send + Sync + 'static) {
    let _ = LISTENER.set(Box::new(listener));
}

/// Returns the error message for a damaged index of the document API, which cannot be rebuilt from
/// a source folder.
pub fn damaged_index_message(index: &str, cause: &dyn std::fmt::Display) -> String {
    format!(
        "the index [{index}] is damaged: {cause}; stop the node and run `xerj check --repair`, or \
         delete the index and import a backup"
    )
}
