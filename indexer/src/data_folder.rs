//! Decides whether a node may start on a data folder. Nothing here changes the folder.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail};
use xerj_format::journal::JournalError;
use xerj_format::layout::Layout;
use xerj_proto::BackendSettings;

use crate::catalogue::{Recorded, leftover_indices};

/// The running indexer holds this file's lock.
pub(crate) const INDEXER_LOCK: &str = "indexer.lock";

/// Refuses a data folder that this build cannot read, or not with this backend, or that has lost
/// track of its indices.
pub fn check_data_folder(path: &Path, backend: Option<&BackendSettings>) -> anyhow::Result<()> {
    let layout = Layout::new(path);
    let shown = path.display();
    layout.check_version()?;
    let was_used = layout.indices().exists();
    match (backend, layout.read_node_id()?) {
        (None, Some(_)) => bail!(
            "the data folder {shown} is that of a node with a backend; give --backend, or choose \
             another folder with --data-dir"
        ),
        (Some(_), None) if was_used => bail!(
            "the data folder {shown} has its own indices, which a backend would hide; choose another \
             with --data-dir, and move what you need with `xerj export` and `xerj import`"
        ),
        // The supervisor refuses a folder that is in use, whose files may change while they are read.
        _ if is_in_use(path) => Ok(()),
        _ => check_catalogue(&layout).map(drop),
    }
}

/// Fails unless the catalogue is whole and knows of every index. Returns the folders that a crash
/// left behind, which may be deleted.
pub(crate) fn check_catalogue(layout: &Layout) -> anyhow::Result<Vec<PathBuf>> {
    let cure = format!(
        "nothing was changed; restore the data folder from a backup, or see what \
         `xerj check --data-dir {}` can do",
        layout.root().display()
    );
    let recorded = Recorded::read(layout).map_err(|error| match error.downcast_ref() {
        Some(JournalError::Damaged { .. } | JournalError::Missing(_)) => {
            anyhow!("the catalogue cannot be read in full, because {error}; {cure}")
        }
        _ => error,
    })?;
    let leftovers = leftover_indices(layout, &recorded)?;
    if let Some(unknown) = leftovers.unknown.first() {
        bail!(
            "the catalogue does not know of the index {}, so it is out of date; {cure}",
            unknown.display()
        );
    }
    Ok(leftovers.disposable)
}

pub(crate) fn is_in_use(data_folder: &Path) -> bool {
    File::open(data_folder.join(INDEXER_LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err())
}
