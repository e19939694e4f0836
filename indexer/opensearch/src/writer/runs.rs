//! Implements the indexer's operations on folders, from starting a run to removing a folder.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use parking_lot::MutexGuard;
use serde_json::json;
use xerj_format::schema::{path_of, sort_key};
use xerj_indexer::backend::{FileVisitor, FolderBackend, Manifest};
use xerj_indexer::catalogue::{Catalogue, CatalogueChange, RunPlan};
use xerj_indexer::error::{Error, Result};
use xerj_proto::path::on_disk;
use xerj_proto::{
    AdoptRequest, FileChange, FinishRunRequest, Folder, FolderChanged, ManifestEntry,
    ManifestRequest, Options, RunState, Shard, Share, StartRunRequest, Target, epoch_millis,
};

use super::folder_state::FolderState;
use super::modification_times::DatedFile;
use super::{ClusterBackend, index_admin};
use crate::files::{self, DocumentKind, PathEntry};
use crate::{BulkAction, Cluster, RetryPolicy, names};

/// Each scope becomes a clause, and a search may have only about a thousand clauses.
const SCOPES_PER_SEARCH: usize = 500;
const SAMPLED_PATHS: usize = 100;

/// Access to a folder's indices for the duration of one call. Its client retries for as long as the
/// folder's epoch stays the same.
pub(super) struct FolderWriter<'a> {
    pub(super) backend: &'a ClusterBackend,
    pub(super) cluster: Cluster,
    pub(super) folder: Folder,
    pub(super) state: Arc<FolderState>,
}

impl ClusterBackend {
    /// Runs `action` with a writer for the target folder. A permanent failure ends the folder's
    /// run.
    pub(super) fn with_writer<T>(
        &self,
        target: Target,
        action: impl FnOnce(&FolderWriter<'_>) -> Result<T>,
    ) -> Result<T> {
        let catalogue = self.catalogue();
        let folder = catalogue.folder_by_target(target)?.clone();
        let published = catalogue.follow();
        drop(catalogue);
        let is_current =
            move |_| published.borrow().folders.iter().any(|folder| folder.target() == target);
        let state = Arc::clone(self.folder_states.lock().entry(target.index_id).or_default());
        let writer = FolderWriter {
            backend: self,
            cluster: self.cluster.with_retry_condition(is_current),
            folder,
            state,
        };
        action(&writer).map_err(|error| {
            let mut catalogue = self.catalogue();
            if matches!(error, Error::Stale) || catalogue.folder_by_target(target).is_err() {
                return Error::Stale;
            }
            tracing::error!(index_id = target.index_id, %error, "a write failed");
            self.stage.count_error();
            catalogue.fail_run(target.index_id, error.to_string());
            error
        })
    }

    /// Runs an action that modifies the folder's documents, and schedules a checkpoint for it.
    fn modify_documents<T>(
        &self,
        target: Target,
        action: impl FnOnce(&FolderWriter<'_>) -> Result<T>,
    ) -> Result<T> {
        self.with_writer(target, |writer| {
            let _in_flight = writer.state.batches_in_flight.read();
            self.catalogue().folder_by_target(target)?;
            let started = Instant::now();
            let outcome = action(writer);
            writer.state.schedule.lock().record_change();
            self.busy_micros.fetch_add(started.elapsed().as_micros() as u64, Ordering::Relaxed);
            outcome
        })
    }

    fn delete_folder(&self, index_id: u64) -> Result<()> {
        index_admin::delete(&self.cluster, index_id)?;
        self.update_shared_catalogue(|listing, _| {
            if let Ok(folder) = listing.folder_by_index_id(index_id) {
                listing.apply(CatalogueChange::Forget(folder.prefix.clone()));
            }
            Ok(())
        })
    }

    /// Adds the folder to the shared catalogue if it is new, and registers this node as the indexer
    /// of its shard (a [`Share`]). Returns whether that ends another node's watch.
    fn claim(&self, local: &Folder, is_new: bool) -> Result<bool> {
        let mut ends_watch = false;
        self.update_shared_catalogue(|listing, revision| {
            listing.check_prefix_is_free(&local.prefix)?;
            let mut folder = match listing.folder(&local.prefix) {
                Ok(listed) => listed.clone(),
                Err(_) if is_new => {
                    let Folder { prefix, root, index_id, default_prefix, .. } = local.clone();
                    Folder {
                        prefix,
                        root,
                        index_id,
                        default_prefix,
                        generation: revision,
                        ..Folder::default()
                    }
                }
                Err(unknown) => return Err(unknown),
            };
            // Another node may have added the folder since the run was planned.
            let is_same_tree = folder.root == local.root
                || folder.shard_count().is_some() && local.shard().is_some();
            if folder.index_id != local.index_id || is_new && !is_same_tree {
                return Err(Error::prefix_taken(&folder));
            }
            let Options { no_semantic, no_graph, brain, .. } =
                local.options.clone().unwrap_or_default();
            folder.options = Some(Options { no_semantic, no_graph, brain, ..Options::default() });
            let run = local.run.clone().unwrap_or_default();
            let replaced = folder.set_share(Share {
                is_watched: local.is_watched(),
                node: self.node,
                shard: local.shard(),
                run: run.id,
                state: RunState::Running.into(),
                started_at: run.started_at,
                heard_at: epoch_millis(),
            });
            ends_watch = replaced.iter().any(|share| share.is_watched && share.node != self.node);
            listing.apply(CatalogueChange::Put(folder.into()));
            Ok(())
        })?;
        Ok(ends_watch)
    }

    /// Checks that `root` has at least half of a sample of the indexed files. Indexing a shard of a
    /// different tree would remove all indexed files in that shard's range.
    fn check_is_same_tree(&self, listed: &Folder, root: &str) -> Result<()> {
        let sample = json!({
            "query": DocumentKind::Entry.query_with([]),
            "size": SAMPLED_PATHS,
            "sort": ["spot"],
            "_source": ["key"],
        });
        let sample =
            self.cluster.search(&names::files_alias(listed.index_id), &sample)?.into_hits();
        let is_here = |entry: PathEntry| on_disk(root, &path_of(&entry.key)).exists();
        let found = sample.iter().filter(|hit| hit.read().is_ok_and(is_here)).count();
        if found * 2 >= sample.len() {
            return Ok(());
        }
        Err(Error::Conflict(format!(
            "the prefix `{}` belongs to {}, and {root} has only {found} of {} files that it holds; \
             give the same tree, or choose another prefix",
            listed.prefix,
            listed.root,
            sample.len()
        )))
    }
}

impl FolderBackend for ClusterBackend {
    fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.catalogue.lock()
    }

    fn sync(&self) -> Result<()> {
        if let Some(reason) = self.outage.lock().clone() {
            return Err(Error::Unavailable(reason));
        }
        self.read_shared_catalogue(&self.cluster)
            .map(drop)
            .map_err(|error| Error::Unavailable(error.to_string()))
    }

    fn start_run(&self, mut request: StartRunRequest) -> Result<FolderChanged> {
        let options = request.options.get_or_insert_default();
        if request.fresh && options.shard.is_some() {
            return Err(Error::Invalid(
                "--fresh would delete the other shards' work; use `xerj autoindex remove` once, \
                 and then run each shard"
                    .into(),
            ));
        }
        // These requests are not retried, so that wrong credentials are reported as such and not as
        // an unavailable cluster.
        let without_retries = self.cluster.with_retry_condition(|_| false);
        options.no_semantic |= !without_retries.dialect()?.has_knn;
        self.read_shared_catalogue(&without_retries)?;

        let _guard = self.start_run_lock.lock();
        let (mut folder, replaced) = match self.catalogue().plan_run(request)? {
            RunPlan::Answered(answer) => return Ok(*answer),
            RunPlan::Run { folder, replaced } => (*folder, replaced),
        };
        let listed = self.catalogue().folder_by_index_id(folder.index_id).ok().cloned();
        if let Some(listed) = listed.filter(|listed| listed.root != folder.root) {
            self.check_is_same_tree(&listed, &folder.root)?;
        }
        replaced.map(|index_id| self.delete_folder(index_id)).transpose()?;
        let is_new = folder.index_id == 0;
        if is_new {
            let id = index_admin::create_named(
                &self.cluster,
                &folder.docs_index(),
                self.cluster.docs_index_definition()?,
            )?;
            index_admin::create(
                &self.cluster,
                &names::files_index(id),
                &names::files_alias(id),
                self.cluster.files_index_definition(),
            )?;
            folder.index_id = id;
        } else {
            // An earlier release may have created the index without this field.
            let added = json!({"properties": {"ax_modified": {"type": "date"}}});
            index_admin::put_mappings(&self.cluster, folder.index_id, &added)?;
        }
        let ends_watch = self.claim(&folder, is_new)?;
        folder.run.get_or_insert_default().ended_watch |= ends_watch;

        let shared = self.shared_catalogue.lock();
        folder.epoch = self.catalogue().next_sequence_number();
        let started = self.catalogue().put(folder)?;
        self.adopt(&shared);
        Ok(started)
    }

    fn finish_run(&self, request: FinishRunRequest) -> Result<FolderChanged> {
        let state = if request.error.is_empty() { RunState::Completed } else { RunState::Failed };
        // The shared catalogue is updated first, so that every node can see the result once this
        // node reports that the run is done.
        self.with_writer(request.target.unwrap_or_default(), |writer| {
            writer.checkpoint(Some(state))
        })?;
        self.catalogue().finish_run(request, None)
    }

    fn forget(&self, prefix: &str) -> Result<FolderChanged> {
        self.sync()?;
        let folder = self.catalogue().folder(prefix)?.clone();
        self.delete_folder(folder.index_id)?;
        Ok(self.catalogue().unchanged_reply(&folder))
    }

    fn manifest(&self, request: ManifestRequest) -> Result<Manifest> {
        let ManifestRequest { target, scopes, after, shard } = request;
        let target = target.unwrap_or_default();
        let alias = names::files_alias(target.index_id);
        let cluster = self.with_writer(target, |writer| {
            drop(writer.state.batches_in_flight.write());
            writer.cluster.refresh(&alias)?;
            Ok(writer.cluster.clone())
        })?;
        Ok(Box::new(move |visit| {
            let shard_filter = shard
                .map(Shard::hash_range)
                .map(|range| json!({"range": {"spot": {"gte": range.start, "lt": range.end}}}));
            for scopes in scopes.chunks(SCOPES_PER_SEARCH) {
                let within: Vec<_> =
                    scopes.iter().map(|scope| files::path_prefix_query(scope)).collect();
                let filters = [
                    json!({"bool": {"should": within}}),
                    json!({"range": {"key": {"gt": sort_key(&after)}}}),
                ];
                let query =
                    DocumentKind::Entry.query_with(filters.into_iter().chain(shard_filter.clone()));
                let mut search = json!({
                    "query": query,
                    "sort": ["key"],
                    "_source": ["key", "stat", "content"],
                });
                while let hits =
                    cluster.next_hits(&alias, &mut search).map_err(stale_if_unavailable)?
                    && !hits.is_empty()
                {
                    for hit in hits {
                        let entry: PathEntry = hit.read()?;
                        let path = path_of(&entry.key);
                        if visit(ManifestEntry { path, stamp: Some(entry.stamp()) }).is_break() {
                            return Ok(());
                        }
                    }
                }
            }
            Ok(())
        }))
    }

    fn apply(&self, target: Target, changes: Vec<FileChange>) -> Result<()> {
        let files = changes.iter().filter(|change| change.clear).count() as u64;
        let contents = changes.iter().filter_map(|change| change.content.as_ref());
        let count = changes.len() as u64;
        let text_bytes = contents.map(|content| content.text.len() as u64).sum();
        self.queued.fetch_add(count, Ordering::Relaxed);
        let applied = self.modify_documents(target, |writer| {
            let paths: HashSet<_> = changes.iter().map(|change| change.path.clone()).collect();
            writer.state.with_paths_locked(paths, || match xerj_proto::fault::check_cancelled() {
                Ok(()) => writer.apply(changes),
                Err(_) => Ok(()),
            })
        });
        self.queued.fetch_sub(count, Ordering::Relaxed);
        applied.inspect(|()| self.stage.count_done(files, text_bytes))
    }

    fn adopt(&self, _: AdoptRequest) -> Result<()> {
        Err(Error::Invalid("a cluster takes changes to files, not segments".into()))
    }

    fn reuse(&self, target: Target, files: Vec<ManifestEntry>) -> Result<Vec<bool>> {
        self.modify_documents(target, |writer| {
            let cluster = &writer.cluster;
            let paths: Vec<_> = files.iter().map(|file| &*file.path).collect();
            let entries = cluster.entries(target.index_id, &paths, true)?;
            let alias = names::files_alias(target.index_id);
            let mut is_reused = Vec::new();
            let mut actions = Vec::new();
            let mut touched = Vec::new();
            for (ManifestEntry { path, stamp }, entry) in files.iter().zip(entries) {
                let stamp = stamp.unwrap_or_default();
                let same = entry.filter(|entry| entry.stamp().content == stamp.content);
                is_reused.push(same.is_some());
                if let Some(entry) = &same
                    && entry.stamp().modified != stamp.modified
                {
                    let may_have_parts = entry.has_extra_documents;
                    touched.push(DatedFile { path, modified: stamp.modified, may_have_parts });
                }
                actions.extend(same.map(|entry| {
                    let updated =
                        PathEntry::new(path, stamp, entry.note(), entry.has_extra_documents);
                    BulkAction::index(&alias, &PathEntry::id(path), &updated.source(path))
                }));
            }
            // The stamps come last, so that an interrupted update is repeated by the next pass.
            writer.set_modification_times(touched)?;
            for outcome in cluster.bulk(&actions, RetryPolicy::Always) {
                outcome?;
            }
            Ok(is_reused)
        })
    }

    fn checkpoint(&self, target: Target) -> Result<FolderChanged> {
        self.with_writer(target, |writer| writer.checkpoint(None))?;
        let catalogue = self.catalogue();
        Ok(catalogue.unchanged_reply(catalogue.folder_by_target(target)?))
    }

    fn prune_history(&self, target: Target) -> Result<()> {
        self.with_writer(target, |writer| writer.prune_history())
    }

    fn visit_files(&self, target: Target, visit: &mut FileVisitor<'_>) -> Result<()> {
        self.with_writer(target, |writer| {
            writer.visit_records(DocumentKind::File, &mut |_, record| visit(record))
        })
    }

    fn stop(&self) {
        self.catalogue().checkpoint_if(Catalogue::needs_checkpoint);
    }
}

/// Converts an error from a [`FolderWriter`]'s client, which only stops retrying when the folder's
/// epoch has ended.
fn stale_if_unavailable(error: crate::Error) -> Error {
    match error {
        crate::Error::Unavailable(_) => Error::Stale,
        other => other.into(),
    }
}
