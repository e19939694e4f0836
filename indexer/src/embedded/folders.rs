//! Implements [`FolderBackend`] for the embedded engine.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering;

use parking_lot::MutexGuard;
use xerj_format::layout::Layout;
use xerj_format::schema::DocumentKind;
use xerj_proto::path::walk_order;
use xerj_proto::{
    AdoptRequest, FileChange, FinishRunRequest, Folder, FolderChanged, ManifestEntry,
    ManifestRequest, StartRunRequest, Target,
};

use super::EmbeddedEngine;
use super::donor::choose_donor;
use crate::backend::{FileVisitor, FolderBackend, Manifest};
use crate::catalogue::{Catalogue, RunPlan};
use crate::error::{Error, Result};
use crate::store::FolderStore;

/// The number of files from which a run waits for its merges before it ends, so that the node is
/// idle afterwards. A smaller run must not wait for a merge that it happens to trigger.
const LARGE_RUN_FILES: u64 = 1000;

impl FolderBackend for EmbeddedEngine {
    fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.catalogue.lock()
    }

    /// Does nothing, because no other node shares these indices.
    fn sync(&self) -> Result<()> {
        Ok(())
    }

    fn start_run(&self, request: StartRunRequest) -> Result<FolderChanged> {
        // This reads from the disk, so it is done before the catalogue is locked.
        let folders: Vec<_> = self.catalogue().folders().cloned().collect();
        let donor = choose_donor(&self.layout, &request, &folders);
        let mut catalogue = self.catalogue();
        let (started, replaced) = match catalogue.plan_run(request)? {
            RunPlan::Answered(answer) => return Ok(*answer),
            RunPlan::Run { mut folder, replaced } => {
                let run = folder.run.get_or_insert_default();
                run.donor_index_id = donor.filter(|_| !run.rebuilds).unwrap_or_default();
                (begin_run(&self.layout, &mut catalogue, *folder)?, replaced)
            }
        };
        drop(catalogue);
        if let Some(index_id) = replaced {
            self.delete_index(index_id);
            if let Some(folder) = &started.folder {
                self.forget_packages(&folder.prefix)?;
            }
        }
        Ok(started)
    }

    fn finish_run(&self, request: FinishRunRequest) -> Result<FolderChanged> {
        let target = request.target.unwrap_or_default();
        self.checkpoint(target)?;
        let is_large = request.tally.as_ref().is_some_and(|tally| tally.indexed >= LARGE_RUN_FILES);
        if is_large && request.error.is_empty() {
            self.await_merges(target)?;
        }
        // A run that resumes after a crash may change nothing, and the totals are not journalled.
        let totals = self.with_store(target, |store| store.totals())?;
        self.catalogue().finish_run(request, Some(totals))
    }

    fn forget(&self, prefix: &str) -> Result<FolderChanged> {
        // The packages go first, so that a crash leaves none without an owner. A request may add
        // another until the owner is gone.
        self.forget_packages(prefix)?;
        let forgotten = self.catalogue().forget(prefix)?;
        if let Some(folder) = &forgotten.folder {
            self.delete_index(folder.index_id);
        }
        self.forget_packages(prefix)?;
        Ok(forgotten)
    }

    fn manifest(&self, request: ManifestRequest) -> Result<Manifest> {
        let ManifestRequest { target, scopes, after, shard } = request;
        let manifest =
            self.with_store(target.unwrap_or_default(), |store| store.manifest(scopes))?;
        let data_folder = self.layout.root().to_owned();
        Ok(Box::new(move |visit| {
            let is_wanted = |path: &str| {
                walk_order(path, &after).is_gt() && shard.is_none_or(|shard| shard.contains(path))
            };
            let visited = manifest.visit(|entry| {
                if is_wanted(&entry.path) { visit(entry) } else { ControlFlow::Continue(()) }
            });
            visited.map_err(|cause| Error::storage(&data_folder, cause))
        }))
    }

    fn apply(&self, target: Target, changes: Vec<FileChange>) -> Result<()> {
        let count = changes.len() as u64;
        self.queued.fetch_add(count, Ordering::Relaxed);
        let applied = self.apply_queued(target, changes);
        self.queued.fetch_sub(count, Ordering::Relaxed);
        applied
    }

    fn adopt(&self, request: AdoptRequest) -> Result<()> {
        let count = request.files.len() as u64;
        self.queued.fetch_add(count, Ordering::Relaxed);
        let adopted = self.adopt_queued(&request);
        self.queued.fetch_sub(count, Ordering::Relaxed);
        adopted
    }

    fn reuse(&self, target: Target, files: Vec<ManifestEntry>) -> Result<Vec<bool>> {
        let donor = self.catalogue().folder_by_target(target)?.donor_index_id();
        let donor = donor.map(|index_id| self.layout.index(index_id));
        self.with_store(target, |store| {
            let reuse = |ManifestEntry { path, stamp }: ManifestEntry| {
                let is_wanted = xerj_proto::fault::check_cancelled().is_ok();
                Ok(is_wanted && store.reuse(&path, stamp.unwrap_or_default(), donor.as_deref())?)
            };
            files.into_iter().map(reuse).collect()
        })
    }

    fn checkpoint(&self, target: Target) -> Result<FolderChanged> {
        self.with_store(target, |store| self.commit(target.index_id, store))?;
        let catalogue = self.catalogue();
        Ok(catalogue.unchanged_reply(catalogue.folder_by_target(target)?))
    }

    fn prune_history(&self, target: Target) -> Result<()> {
        self.with_store(target, |store| {
            let was_dirty = store.is_dirty();
            store.prune_history()?;
            if was_dirty { Ok(()) } else { self.commit(target.index_id, store) }
        })
    }

    fn visit_files(&self, target: Target, visit: &mut FileVisitor<'_>) -> Result<()> {
        self.with_store(target, |store| {
            let snapshot = store.committed()?;
            let addresses = snapshot.documents_with_term(&DocumentKind::File.term())?;
            addresses.into_iter().try_for_each(|address| visit(snapshot.file(address)?))
        })
    }

    fn migrate(&self) {
        self.migrate_indices();
    }

    fn stop(&self) {
        self.for_each_store(|index_id, store| self.commit(index_id, store));
        self.catalogue().checkpoint_if(Catalogue::needs_checkpoint);
    }
}

impl EmbeddedEngine {
    /// Removes the packages that were indexed for the folder with the prefix `owner`.
    fn forget_packages(&self, owner: &str) -> Result<()> {
        loop {
            let mut catalogue = self.catalogue();
            let package = catalogue.folders().find(|folder| folder.is_package_of(owner)).cloned();
            let Some(package) = package else { return Ok(()) };
            catalogue.forget(&package.prefix)?;
            drop(catalogue);
            self.delete_index(package.index_id);
        }
    }
}

/// Records a planned run, after creating an index for its folder if it has none.
pub(super) fn begin_run(
    layout: &Layout,
    catalogue: &mut Catalogue,
    mut folder: Folder,
) -> Result<FolderChanged> {
    if folder.index_id == 0 {
        folder.index_id = catalogue.new_index_id();
        FolderStore::create(layout, folder.index_id)
            .map_err(|cause| Error::storage(layout.root(), cause))?;
    }
    catalogue.put(folder)
}
