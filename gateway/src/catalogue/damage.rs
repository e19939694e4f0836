//! Prevents reads from an index that is damaged or is still being rebuilt after damage.

use std::time::Duration;

use tokio::sync::mpsc;
use tonic::transport::Channel;
use xerj_format::damage;
use xerj_format::layout::index_id_of;
use xerj_proto::documents_client::DocumentsClient;
use xerj_proto::fault::{Fault, FaultKind};
use xerj_proto::{InspectRequest, socket};

use super::{Catalogue, FolderHandle, IndexKind, MappedIndexHandle};
use crate::error::UNAVAILABLE;

/// How long a request waits for the index of a folder to be rebuilt.
const REBUILD_TIMEOUT: Duration = Duration::from_secs(10);

impl IndexKind {
    /// Returns the error to report if the index must not be read now.
    pub(crate) fn damage(&self) -> Option<Fault> {
        match self {
            Self::Folder(handle) => handle.damage(),
            Self::Dataset(dataset) => dataset.owner.damage(),
            Self::Mapped(handle) => handle.damage(),
        }
    }
}

impl FolderHandle {
    /// Returns the error to report if the folder's index is damaged or is being rebuilt.
    pub(crate) fn damage(&self) -> Option<Fault> {
        if !self.folder.damage.is_empty() {
            return Some(Fault::new(FaultKind::DAMAGED, &self.folder.damage));
        }
        self.awaits_rebuild().then(|| {
            let root = &self.folder.root;
            let reason = format!(
                "the index of {root} was damaged, and is being rebuilt from the folder; try again \
                 soon"
            );
            Fault::new(UNAVAILABLE, reason)
        })
    }

    /// Returns whether the index is being rebuilt, or has newly found damage that a rebuild will
    /// repair.
    pub(crate) fn awaits_rebuild(&self) -> bool {
        let has_found_damage = || self.backend.damage(self.folder.index_id).is_some();
        self.folder.damage.is_empty() && (self.folder.is_rebuilding() || has_found_damage())
    }
}

impl MappedIndexHandle {
    /// Returns the error to report if the catalogue or this gateway knows the index to be damaged.
    pub(crate) fn damage(&self) -> Option<Fault> {
        let message = if self.entry.damage.is_empty() {
            let cause = self.backend.damage(self.entry.index_id)?;
            damage::damaged_index_message(&self.entry.name, &cause)
        } else {
            self.entry.damage.clone()
        };
        Some(Fault::new(FaultKind::DAMAGED, message))
    }
}

impl Catalogue {
    /// Waits up to [`REBUILD_TIMEOUT`] for any damaged index among `folders` to be rebuilt.
    pub(crate) async fn await_rebuilds(&self, folders: &[FolderHandle]) {
        let rebuilt = self.wait_for(|view| {
            let mut latest =
                folders.iter().filter_map(|handle| view.folder_or_package(&handle.folder.prefix));
            !latest.any(FolderHandle::awaits_rebuild)
        });
        let _ = tokio::time::timeout(REBUILD_TIMEOUT, rebuilt).await;
    }

    /// Asks the indexer to inspect each index in which this process finds damage. This function
    /// runs for the life of the process.
    pub(crate) async fn report_damage(&self, indexer: DocumentsClient<Channel>) {
        let (suspects, mut queue) = mpsc::unbounded_channel();
        damage::listen(move |index_folder| drop(suspects.send(index_folder.to_owned())));
        while let Some(index_folder) = queue.recv().await {
            let Some(index_id) = index_id_of(&index_folder) else { continue };
            let inspect = || async { indexer.clone().inspect(InspectRequest { index_id }).await };
            if let Ok(inspected) = socket::retry_while_down(inspect).await {
                // From this version on, the catalogue records whether the index is damaged. The
                // local record is dropped only after a delay, so that the search which found the
                // damage can still look it up.
                self.wait_for_version(inspected.version).await;
                tokio::spawn(async move {
                    tokio::time::sleep(REBUILD_TIMEOUT).await;
                    damage::forget(&index_folder);
                });
            }
        }
    }
}
