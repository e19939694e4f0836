//! Replaces the damaged index of a folder with a new one, which a run then fills from the disk.

use std::fs;

use xerj_format::damage::Damage;
use xerj_format::layout::Layout;
use xerj_proto::Folder;

use super::EmbeddedEngine;
use super::folders::begin_run;
use crate::catalogue::{Catalogue, RunPlan};
use crate::error::Error;

impl EmbeddedEngine {
    /// Starts a rebuild, or else tells followers why the index stays damaged. Returns the error for
    /// the call that found the damage. The caller must not hold the lock of any store.
    pub(crate) fn replace_damaged(&self, index_id: u64, damage: &Damage) -> Error {
        let mut catalogue = self.catalogue();
        let Ok(folder) = catalogue.folder_by_index_id(index_id).cloned() else {
            return Error::Stale;
        };
        // A disk that also damages the new index would keep the node rebuilding for ever.
        let outcome = if folder.is_rebuilding() {
            let obstacle = "it was damaged again while it was rebuilt; check the disk, and run \
                            `xerj autoindex`";
            Err(obstacle.to_owned())
        } else {
            rebuild(&self.layout, &mut catalogue, &folder, damage)
        };
        match outcome {
            Ok(()) => {
                drop(catalogue);
                tracing::warn!(prefix = folder.prefix, %damage, "rebuilding a damaged index");
                self.delete_index(index_id);
                Error::Stale
            }
            Err(obstacle) => {
                let message =
                    format!("the index of {} is damaged: {damage}; {obstacle}", folder.root);
                if folder.damage != message {
                    tracing::error!(prefix = folder.prefix, message);
                    catalogue.fail_run(index_id, message.clone());
                }
                catalogue.report_damage(index_id, message.clone());
                Error::Storage(message)
            }
        }
    }
}

/// Returns a message that says why a folder's index cannot be rebuilt and what the user can do, or
/// `None` if it can be rebuilt.
pub(crate) fn rebuild_blocker(folder: &Folder) -> Option<String> {
    // An empty folder may be the mount point of a disk that is not mounted.
    let has_files = || fs::read_dir(&folder.root).is_ok_and(|mut files| files.next().is_some());
    if folder.is_pushed() {
        Some(
            "its files are on another machine, so run `xerj autoindex --push` there again"
                .to_owned(),
        )
    } else if has_files() {
        None
    } else {
        Some(format!(
            "its files are gone, so bring them back and run `xerj autoindex`, restore the data \
             folder from a backup, or run `xerj autoindex remove {}`",
            folder.prefix
        ))
    }
}

/// Records a new, empty index and a run to fill it, in place of the damaged index. The caller must
/// delete the damaged one.
pub(crate) fn rebuild(
    layout: &Layout,
    catalogue: &mut Catalogue,
    folder: &Folder,
    damage: &Damage,
) -> Result<(), String> {
    if let Some(obstacle) = rebuild_blocker(folder) {
        return Err(obstacle);
    }
    let begun = catalogue.plan_rebuild(folder, damage.to_string()).and_then(|plan| match plan {
        RunPlan::Run { folder, .. } => begin_run(layout, catalogue, *folder).map(drop),
        RunPlan::Answered(_) => Err(Error::Stale),
    });
    begun.map_err(|error| {
        format!("it cannot be rebuilt now ({error}), so run `xerj autoindex` later")
    })
}
