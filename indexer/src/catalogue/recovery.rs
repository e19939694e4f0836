//! Reads the catalogue back from its checkpoint and its journal, and compares it with the disk.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use prost::Message;
use xerj_format::journal::Journal;
use xerj_format::layout::{Layout, index_id_of};

use super::{CatalogueListing, Record};
use crate::store::{DELETED_EXTENSION, has_stored_documents};

/// The catalogue as read from its checkpoint and its journal.
pub(crate) struct StoredCatalogue {
    pub(crate) listing: CatalogueListing,
    pub(super) last_index_id: u64,
    pub(super) secrets_revision: u32,
    pub(super) checkpoint_offset: u64,
}

/// The index folders on disk that the catalogue does not list.
#[derive(Default)]
pub(crate) struct Leftovers {
    /// The remains of indices that were being created or deleted during a crash.
    pub(crate) disposable: Vec<PathBuf>,
    /// The indices that the catalogue has never listed, which happens if it is older than they are.
    pub(crate) unknown: Vec<PathBuf>,
}

impl StoredCatalogue {
    /// Reads the catalogue without modifying anything on disk. An unused data folder gives an empty
    /// catalogue.
    pub(crate) fn read(layout: &Layout) -> anyhow::Result<Self> {
        anyhow::ensure!(
            !is_checkpoint_missing(layout)?,
            "the catalogue in {} is missing; restore the data folder from a backup, or move \
             it away to start anew",
            layout.root().display()
        );
        let checkpoint = layout.read_catalogue()?;
        let mut stored = Self {
            last_index_id: checkpoint.last_index_id,
            secrets_revision: checkpoint.secrets_revision,
            checkpoint_offset: checkpoint.journal_offset,
            listing: checkpoint.into(),
        };
        let was_used = layout.catalogue_files().iter().any(|file| file.exists())
            || Journal::exists(&layout.journal())?;
        if was_used {
            Journal::read(&layout.journal(), stored.checkpoint_offset, |body| {
                let Some(change) = Record::decode(body).ok().and_then(|record| record.change)
                else {
                    return false;
                };
                stored.last_index_id = stored.last_index_id.max(change.highest_index_id());
                stored.listing.apply(change);
                true
            })?;
        }
        Ok(stored)
    }
}

/// Returns whether the data folder once had a checkpoint, and has lost both of its files.
fn is_checkpoint_missing(layout: &Layout) -> io::Result<bool> {
    if layout.catalogue_files().iter().any(|file| file.exists()) {
        return Ok(false);
    }
    if Journal::exists(&layout.journal())? {
        Journal::was_trimmed(&layout.journal())
    } else {
        Ok(!subfolders(&layout.indices())?.is_empty())
    }
}

pub(crate) fn leftover_indices(layout: &Layout, stored: &StoredCatalogue) -> io::Result<Leftovers> {
    let mut leftovers = Leftovers::default();
    for folder in subfolders(&layout.indices())? {
        let is_disposable = match index_id_of(&folder) {
            Some(id) if stored.listing.has_index(id) => continue,
            // The catalogue assigned this id and no longer lists it, so the index was deleted.
            Some(id) if id <= stored.last_index_id => true,
            Some(id) => is_unused(layout, id)?,
            None if folder.extension().is_some_and(|extension| extension == DELETED_EXTENSION) => {
                true
            }
            None => continue,
        };
        if is_disposable {
            leftovers.disposable.push(folder);
        } else {
            leftovers.unknown.push(folder);
        }
    }
    Ok(leftovers)
}

/// Returns whether the index has never held a document.
fn is_unused(layout: &Layout, index_id: u64) -> io::Result<bool> {
    if has_stored_documents(&layout.index(index_id))? {
        return Ok(false);
    }
    Ok(!Journal::extends_past(&layout.index_journal(index_id), 0)?)
}

fn subfolders(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        entries => entries?,
    };
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.is_dir());
    Ok(paths)
}
