//! Keeps answers from being drawn from a damaged index, or from one that is still being rebuilt.

use std::time::Duration;

use tokio::sync::mpsc;
use tonic::transport::Channel;
use xerj_format::damage;
use xerj_format::layout::index_id_of;
use xerj_proto::documents_client::DocumentsClient;
use xerj_proto::fault::{Fault, Kind};
use xerj_proto::{InspectRequest, socket};

use super::{Catalogue, IndexKind, Listed, ListedIndex};
use crate::error::UNAVAILABLE;

/// How long a request waits for the index of a folder to be rebuilt.
const REBUILD_TIMEOUT: Duration = Duration::from_secs(10);

impl IndexKind {
    /// Why the index must not be read now, if it must not.
    pub(crate) fn damage(&self) -> Option<Fault> {
        match self {
            Self::Folder(listed) => listed.damage(),
            Self::Dataset(dataset) => dataset.owner.damage(),
            Self::Mapped(listed) => listed.damage(),
        }
    }
}

impl Listed {
    pub(crate) fn damage(&self) -> Option<Fault> {
        if !self.folder.damage.is_empty() {
            return Some(Fault::new(Kind::DAMAGED, &self.folder.damage));
        }
        self.awaits_rebuild().then(|| {
            let root = &self.folder.root;
            let reason = format!("the index of {root} was damaged, and is being rebuilt from the folder; try again soon");
            Fault::new(UNAVAILABLE, reason)
        })
    }

    pub(crate) fn awaits_rebuild(&self) -> bool {
        let has_met_damage = || self.backend.damage(self.folder.index_id).is_some();
        self.folder.damage.is_empty() && (self.folder.is_rebuilding() || has_met_damage())
    }
}

impl ListedIndex {
    pub(crate) fn damage(&self) -> Option<Fault> {
        let message = if self.entry.damage.is_empty() {
            let cause = self.backend.damage(self.entry.index_id)?;
            damage::advice_for_documents(&self.entry.name, &cause)
        } else {
            self.entry.damage.clone()
        };
        Some(Fault::new(Kind::DAMAGED, message))
    }
}

impl Catalogue {
    /// Waits a while for the indices of these folders to be rebuilt, if any is damaged.
    pub(crate) async fn await_rebuilds(&self, folders: &[Listed]) {
        let rebuilt = self.wait_for(|view| {
            let mut latest = folders.iter().filter_map(|listed| view.folder(&listed.folder.prefix));
            !latest.any(Listed::awaits_rebuild)
        });
        let _ = tokio::time::timeout(REBUILD_TIMEOUT, rebuilt).await;
    }

    /// Has the indexer inspect each index in which this process meets damage. Never returns.
    pub(crate) async fn report_damage(&self, indexer: DocumentsClient<Channel>) {
        let (suspects, mut queue) = mpsc::unbounded_channel();
        damage::listen(move |index_folder| drop(suspects.send(index_folder.to_owned())));
        while let Some(index_folder) = queue.recv().await {
            let Some(index_id) = index_id_of(&index_folder) else { continue };
            let inspect = || async { indexer.clone().inspect(InspectRequest { index_id }).await };
            if let Ok(inspected) = socket::until_answered(inspect).await {
                // From this version on the catalogue says whether the index is damaged. A search
                // that met the damage is given time to find the record of it before it goes.
                self.reach(inspected.version).await;
                tokio::spawn(async move {
                    tokio::time::sleep(REBUILD_TIMEOUT).await;
                    damage::forget(&index_folder);
                });
            }
        }
    }
}
