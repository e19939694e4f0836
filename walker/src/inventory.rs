//! Lists what is on disk in part of a folder, and what the rules decide about each path.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use xerj_proto::path::on_disk;
use xerj_proto::{Folder, Inventory, InventoryEntry, PathState};

use crate::error::PassError;
use crate::rules::GitCache;
use crate::scopes::Scopes;
use crate::walk::{WalkEvent, walk_until};

/// The limit on the size of the paths in one reply.
const MAX_BYTES: usize = 16 << 20;

/// Lists `paths` and everything under them, in walk order. This function blocks.
///
/// It tells no more about an excluded path than its explanation does: the walk does not enter an
/// excluded directory, and an excluded file has no size or date.
pub(crate) fn take_inventory(
    folder: &Folder,
    git: &GitCache,
    paths: Vec<String>,
    timeout: Duration,
) -> Result<Inventory, PassError> {
    let started_at = Instant::now();
    let mut inventory = Inventory::default();
    let mut bytes = 0;
    walk_until(folder, git, &Scopes::new(paths), &mut |path, event| {
        let mut entry = InventoryEntry { path: path.to_owned(), ..InventoryEntry::default() };
        match event {
            WalkEvent::DependsOn(_) => return true,
            WalkEvent::Folder => entry.set_state(PathState::Folder),
            WalkEvent::File(metadata) => {
                entry.set_state(PathState::File);
                entry.size = Some(metadata.size());
                entry.modified = Some(metadata.mtime());
            }
            WalkEvent::Unreadable(error) => {
                entry.set_state(PathState::Unreadable);
                entry.reason = error.to_string();
            }
            WalkEvent::LeftOut(exclusion) => {
                entry.set_state(PathState::LeftOut);
                entry.reason.clone_from(&exclusion.label);
            }
        }
        entry.is_directory = entry.state() != PathState::File
            && on_disk(&folder.root, path).symlink_metadata().is_ok_and(|found| found.is_dir());
        bytes += entry.path.len() + entry.reason.len();
        // A directory is reported again if its contents exclude it or cannot be read.
        inventory.entries.pop_if(|previous| previous.path == path);
        inventory.entries.push(entry);
        inventory.is_incomplete = bytes > MAX_BYTES || started_at.elapsed() > timeout;
        !inventory.is_incomplete
    })?;
    if inventory.is_incomplete {
        inventory.entries.clear();
    }
    Ok(inventory)
}
