//! Decides whether a node may start on a data folder, without modifying the folder.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail};
use xerj_format::journal::JournalError;
use xerj_format::layout::Layout;
use xerj_proto::BackendSettings;

use crate::catalogue::{StoredCatalogue, leftover_indices};

/// The name of the file that the running indexer keeps locked.
pub(crate) const INDEXER_LOCK: &str = "indexer.lock";

/// Fails if this build cannot read the data folder, if the folder does not suit `backend`, or if
/// its catalogue does not list all of its indices.
pub fn check_data_folder(path: &Path, backend: Option<&BackendSettings>) -> anyhow::Result<()> {
    let layout = Layout::new(path);
    let shown = path.display();
    layout.check_version()?;
    let was_used = layout.indices().exists();
    match (backend, layout.read_node_id()?) {
        (None, Some(_)) => bail!(
            "the data folder {shown} belongs to a node with a backend; give --backend, or choose \
             another folder with --data-dir"
        ),
        (Some(_), None) if was_used => bail!(
            "the data folder {shown} has its own indices, which a backend would hide; choose \
             another with --data-dir, and move what you need with `xerj export` and `xerj import`"
        ),
        // The files of a folder in use may change while they are read, and the supervisor refuses
        // such a folder anyway.
        _ if is_in_use(path) => Ok(()),
        _ => check_catalogue(&layout).map(drop),
    }
}

/// Fails unless the catalogue is intact and lists every index. Returns the folders that a crash
/// left behind, which may be deleted.
pub(crate) fn check_catalogue(layout: &Layout) -> anyhow::Result<Vec<PathBuf>> {
    let remedy = format!(
        "nothing was changed; restore the data folder from a backup, or see what \
         `xerj check --data-dir {}` can do",
        layout.root().display()
    );
    let stored = StoredCatalogue::read(layout).map_err(|error| match error.downcast_ref() {
        Some(JournalError::Damaged { .. } | JournalError::Missing(_)) => {
            anyhow!("the catalogue cannot be read in full, because {error}; {remedy}")
        }
        _ => error,
    })?;
    let leftovers = leftover_indices(layout, &stored)?;
    if let Some(unknown) = leftovers.unknown.first() {
        bail!(
            "the catalogue does not know of the index {}, so it is out of date; {remedy}",
            unknown.display()
        );
    }
    Ok(leftovers.disposable)
}

pub(crate) fn is_in_use(data_folder: &Path) -> bool {
    File::open(data_folder.join(INDEXER_LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err())
}
