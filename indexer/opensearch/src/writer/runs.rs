//! What a cluster does for each call about a folder.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard, RwLock};
use serde_json::json;
use xerj_format::schema::{path_of, sort_key};
use xerj_indexer::backend::{FileVisitor, Folders, Manifest};
use xerj_indexer::catalogue::{Catalogue, Change, Plan};
use xerj_indexer::error::{Error, Result};
use xerj_proto::path::on_disk;
use xerj_proto::{
    FileChange, FinishRunRequest, Folder, FolderChanged, ManifestEntry, ManifestRequest, Options,
    RunState, Shard, Share, Stamp, StartRunRequest, Target, epoch_millis,
};

use super::checkpoints::Lag;
use super::{Clustered, placing};
use crate::files::{
    Entry, Kind, {self},
};
use crate::{Action, Cluster, Repeat, names};

/// Each is a clause, of which a search may have a thousand.
const SCOPES_A_SEARCH: usize = 500;
const SAMPLED_PATHS: usize = 100;

/// What this node knows of its own work on a folder.
#[derive(Default)]
pub(super) struct Site {
    /// Shared by changes on their way. A manifest waits for them, so that it shows all of an
    /// earlier epoch.
    changes: RwLock<()>,
    /// The paths of those changes. The batch of a worker that has died may still be among them.
    written: Mutex<HashSet<String>>,
    has_written: Condvar,
    /// Held through a checkpoint, so that one that finds nothing to do returns after the last.
    pub(super) checkpointing: Mutex<()>,
    pub(super) lag: Mutex<Lag>,
    /// The shapes of tables whose rows are known to have an index.
    pub(super) shapes: Mutex<HashSet<u64>>,
    /// Why the cluster has refused a part of a file whose last change is still to come.
    pub(super) refused: Mutex<HashMap<String, String>>,
    /// How many retired records were left when the link history was last pruned.
    pub(super) retired_after_pruning: Mutex<u64>,
}

/// One call's way to a folder's indices. It waits for the cluster for as long as its epoch lasts.
pub(super) struct Work<'a> {
    pub(super) backend: &'a Clustered,
    pub(super) cluster: Cluster,
    pub(super) folder: Folder,
    pub(super) site: Arc<Site>,
}

impl Site {
    fn with_paths<T>(&self, paths: HashSet<String>, write: impl FnOnce() -> T) -> T {
        let mut written = self.written.lock();
        self.has_written.wait_while(&mut written, |written| !written.is_disjoint(&paths));
        written.extend(paths.iter().cloned());
        let outcome = MutexGuard::unlocked(&mut written, write);
        written.retain(|path| !paths.contains(path));
        self.has_written.notify_all();
        outcome
    }
}

impl Clustered {
    /// A failure that waiting does not cure ends the run.
    pub(super) fn work<T>(
        &self,
        target: Target,
        action: impl FnOnce(&Work<'_>) -> Result<T>,
    ) -> Result<T> {
        let catalogue = self.catalogue();
        let (folder, published) = (catalogue.by_target(target)?.clone(), catalogue.follow());
        drop(catalogue);
        let is_current = move |_| published.borrow().folders.iter().any(|it| it.target() == target);
        let site = Arc::clone(self.sites.lock().entry(target.index_id).or_default());
        let work =
            Work { backend: self, cluster: self.cluster.with_patience(is_current), folder, site };
        action(&work).map_err(|error| {
            let mut catalogue = self.catalogue();
            if matches!(error, Error::Stale) || catalogue.by_target(target).is_err() {
                return Error::Stale;
            }
            tracing::error!(index_id = target.index_id, %error, "a write failed");
            self.stage.count_error();
            catalogue.give_up(target.index_id, error.to_string());
            error
        })
    }

    fn change<T>(&self, target: Target, action: impl FnOnce(&Work<'_>) -> Result<T>) -> Result<T> {
        self.work(target, |work| {
            let _on_its_way = work.site.changes.read();
            self.catalogue().by_target(target)?;
            let started = Instant::now();
            let outcome = action(work);
            work.site.lag.lock().note_change();
            self.busy_micros.fetch_add(started.elapsed().as_micros() as u64, Ordering::Relaxed);
            outcome
        })
    }

    fn delete_folder(&self, index_id: u64) -> Result<()> {
        placing::delete(&self.cluster, index_id)?;
        self.change_shared(|listing, _| {
            if let Ok(folder) = listing.by_index(index_id) {
                listing.apply(Change::Forget(folder.prefix.clone()));
            }
            Ok(())
        })
    }

    /// Lists the folder if no node has, and this node as the one that indexes its shard.
    /// Returns whether that ends another node's watch.
    fn claim(&self, own: &Folder, is_new: bool) -> Result<bool> {
        let mut ends_watch = false;
        self.change_shared(|listing, edition| {
            listing.check_prefix_is_free(&own.prefix)?;
            let mut folder = match listing.folder(&own.prefix) {
                Ok(listed) => listed.clone(),
                Err(_) if is_new => {
                    let Folder { prefix, root, index_id, default_prefix, .. } = own.clone();
                    Folder {
                        prefix,
                        root,
                        index_id,
                        default_prefix,
                        generation: edition,
                        ..Folder::default()
                    }
                }
                Err(unknown) => return Err(unknown),
            };
            // Another node may have listed it since the plan was made.
            let is_same_tree =
                folder.root == own.root || folder.shard_count().is_some() && own.shard().is_some();
            if folder.index_id != own.index_id || is_new && !is_same_tree {
                return Err(Error::prefix_taken(&folder));
            }
            let Options { no_semantic, no_graph, brain, .. } =
                own.options.clone().unwrap_or_default();
            folder.options = Some(Options { no_semantic, no_graph, brain, ..Options::default() });
            let run = own.run.clone().unwrap_or_default();
            let replaced = folder.set_share(Share {
                is_watched: own.is_watched(),
                node: self.node,
                shard: own.shard(),
                run: run.id,
                state: RunState::Running.into(),
                started_at: run.started_at,
                heard_at: epoch_millis(),
            });
            ends_watch = replaced.iter().any(|it| it.is_watched && it.node != self.node);
            listing.apply(Change::Put(folder.into()));
            Ok(())
        })?;
        Ok(ends_watch)
    }

    /// A shard of some other tree would remove all the files in its range. So a node that joins
    /// from a new place must have a fair part of a sample of them.
    fn check_is_same_tree(&self, listed: &Folder, root: &str) -> Result<()> {
        let sample = json!({"query": Kind::Entry.among([]), "size": SAMPLED_PATHS, "sort": ["spot"], "_source": ["key"]});
        let sample =
            self.cluster.search(&names::files_alias(listed.index_id), &sample)?.into_hits();
        let is_here = |entry: Entry| on_disk(root, &path_of(&entry.key)).exists();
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

impl Folders for Clustered {
    fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.catalogue.lock()
    }

    fn sync(&self) -> Result<()> {
        let is_away = || self.away.lock().clone().map_or(Ok(()), |reason| Err(Error::Away(reason)));
        is_away()?;
        self.read_shared(&self.cluster).map(drop).map_err(|error| Error::Away(error.to_string()))
    }

    fn start_run(&self, mut request: StartRunRequest) -> Result<FolderChanged> {
        let options = request.options.get_or_insert_default();
        if request.fresh && options.shard.is_some() {
            return Err(Error::Invalid(
                "--fresh would delete the other shards' work; use `xerj autoindex remove` once, and \
                 then run each shard".into(),
            ));
        }
        // Asked without waiting, so that wrong credentials are told from a cluster that is away.
        let at_once = self.cluster.with_patience(|_| false);
        options.no_semantic |= !at_once.dialect()?.has_knn;
        self.read_shared(&at_once)?;

        let _turn = self.starting.lock();
        let (mut folder, replaced) = match self.catalogue().plan_run(request)? {
            Plan::Answered(answer) => return Ok(*answer),
            Plan::Run { folder, replaced } => (*folder, replaced),
        };
        let listed = self.catalogue().by_index(folder.index_id).ok().cloned();
        if let Some(listed) = listed.filter(|listed| listed.root != folder.root) {
            self.check_is_same_tree(&listed, &folder.root)?;
        }
        replaced.map(|index_id| self.delete_folder(index_id)).transpose()?;
        let is_new = folder.index_id == 0;
        if is_new {
            let id = placing::create_named(
                &self.cluster,
                &folder.docs_index(),
                self.cluster.docs_blueprint()?,
            )?;
            placing::create(
                &self.cluster,
                &names::files_index(id),
                &names::files_alias(id),
                self.cluster.files_blueprint(),
            )?;
            folder.index_id = id;
        }
        let ends_watch = self.claim(&folder, is_new)?;
        folder.run.get_or_insert_default().ended_watch |= ends_watch;

        let known = self.known.lock();
        folder.epoch = self.catalogue().tick();
        let started = self.catalogue().put(folder)?;
        self.show(&known);
        Ok(started)
    }

    fn finish_run(&self, request: FinishRunRequest) -> Result<FolderChanged> {
        let state = if request.error.is_empty() { RunState::Completed } else { RunState::Failed };
        // The others hear first, so that every node has it once this one says that it is done.
        self.work(request.target.unwrap_or_default(), |work| work.checkpoint(Some(state)))?;
        self.catalogue().finish_run(request, None)
    }

    fn forget(&self, prefix: &str) -> Result<FolderChanged> {
        self.sync()?;
        let folder = self.catalogue().folder(prefix)?.clone();
        self.delete_folder(folder.index_id)?;
        Ok(self.catalogue().unchanged(&folder))
    }

    fn manifest(&self, request: ManifestRequest) -> Result<Manifest> {
        let ManifestRequest { target, scopes, after, shard } = request;
        let target = target.unwrap_or_default();
        let alias = names::files_alias(target.index_id);
        let cluster = self.work(target, |work| {
            drop(work.site.changes.write());
            work.cluster.refresh(&alias)?;
            Ok(work.cluster.clone())
        })?;
        Ok(Box::new(move |visit| {
            let spots = shard
                .map(Shard::spots)
                .map(|it| json!({"range": {"spot": {"gte": it.start, "lt": it.end}}}));
            for scopes in scopes.chunks(SCOPES_A_SEARCH) {
                let within: Vec<_> = scopes.iter().map(|scope| files::within(scope)).collect();
                let filters = [
                    json!({"bool": {"should": within}}),
                    json!({"range": {"key": {"gt": sort_key(&after)}}}),
                ];
                let mut search = json!({"query": Kind::Entry.among(filters.into_iter().chain(spots.clone())), "sort": ["key"], "_source": ["key", "stat", "content"]});
                while let hits = cluster.next_hits(&alias, &mut search).map_err(superseded)?
                    && !hits.is_empty()
                {
                    for hit in hits {
                        let entry: Entry = hit.read()?;
                        if visit(ManifestEntry {
                            path: path_of(&entry.key),
                            stamp: Some(entry.stamp()),
                        })
                        .is_break()
                        {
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
        let (count, text_bytes) =
            (changes.len() as u64, contents.map(|it| it.text.len() as u64).sum());
        self.queued.fetch_add(count, Ordering::Relaxed);
        let applied = self.change(target, |work| {
            let paths: HashSet<_> = changes.iter().map(|change| change.path.clone()).collect();
            work.site.with_paths(paths, || match xerj_proto::fault::check_cancelled() {
                Ok(()) => work.apply(changes),
                Err(_) => Ok(()),
            })
        });
        self.queued.fetch_sub(count, Ordering::Relaxed);
        applied.inspect(|()| self.stage.count_done(files, text_bytes))
    }

    fn restamp(&self, target: Target, path: String, stamp: Stamp) -> Result<bool> {
        self.change(target, |Work { cluster, .. }| {
            let held = cluster.entries(target.index_id, &[&path], true)?.pop().flatten();
            let Some(held) = held.filter(|held| held.stamp().content == stamp.content) else {
                return Ok(false);
            };
            let source = Entry::new(&path, stamp, held.note(), held.is_spread).source(&path);
            let action =
                Action::index(&names::files_alias(target.index_id), &Entry::id(&path), &source);
            cluster.bulk(&[action], Repeat::Freely).pop().transpose()?;
            Ok(true)
        })
    }

    fn checkpoint(&self, target: Target) -> Result<FolderChanged> {
        self.work(target, |work| work.checkpoint(None))?;
        let catalogue = self.catalogue();
        Ok(catalogue.unchanged(catalogue.by_target(target)?))
    }

    fn prune_history(&self, target: Target) -> Result<()> {
        self.work(target, |work| work.prune_history())
    }

    fn visit_files(&self, target: Target, visit: &mut FileVisitor<'_>) -> Result<()> {
        self.work(target, |work| work.visit_records(Kind::File, &mut |_, record| visit(record)))
    }

    fn stop(&self) {
        self.catalogue().checkpoint_if(Catalogue::needs_checkpoint);
    }
}

/// Work stops waiting for the cluster only when its epoch has ended.
fn superseded(error: crate::Error) -> Error {
    match error {
        crate::Error::Away(_) => Error::Stale,
        other => other.into(),
    }
}
