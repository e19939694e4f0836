//! Checkpoints, which make acknowledged writes searchable and publish them to the other nodes.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use xerj_format::datasets::{Datasets, shape_of};
use xerj_format::schema::path_of;
use xerj_indexer::backend::FolderBackend;
use xerj_indexer::catalogue::{Catalogue, CatalogueChange};
use xerj_indexer::error::{Error, Result};
use xerj_indexer::totals::totals_of;
use xerj_proto::{FileNoteKind, Folder, RunState, Share, Totals, epoch_millis};

use super::runs::FolderWriter;
use super::{ClusterBackend, index_admin};
use crate::{Request, names};

const HOUSEKEEPING_INTERVAL: Duration = Duration::from_millis(250);
/// The interval at which a running node tells the other nodes that it is still alive.
const HEARTBEAT_MS: u64 = 20_000;

impl ClusterBackend {
    /// Starts checkpoints when they are due, and keeps this node's shares in the shared catalogue
    /// up to date. This function never returns.
    pub(crate) fn run_housekeeping(self: &Arc<Self>) {
        loop {
            thread::sleep(HOUSEKEEPING_INTERVAL);
            self.catalogue().checkpoint_if(Catalogue::is_checkpoint_due);
            let own_folders: Vec<_> =
                self.catalogue().folders().filter(|folder| !folder.is_elsewhere).cloned().collect();
            self.folder_states.lock().retain(|index_id, _| self.catalogue().has_index(*index_id));
            for folder in own_folders.iter().filter(|_| self.outage.lock().is_none()) {
                let folder_state = self.folder_states.lock().get(&folder.index_id).cloned();
                let is_due = folder_state.is_some_and(|state| {
                    state.schedule.lock().is_due() && !state.checkpoint_lock.is_locked()
                });
                if is_due && folder.write_error.is_empty() {
                    // A checkpoint gets its own thread, because it may wait for a shard and must
                    // not block other folders. A failure is reported through the folder's run.
                    let backend = Arc::clone(self);
                    let target = folder.target();
                    let _ = thread::Builder::new().spawn(move || backend.checkpoint(target));
                } else if self.update_share(&mut folder.clone(), folder, folder.run_state()) {
                    let _ = self.update_shared_catalogue::<Error>(|listing, _| {
                        let mut listed = listing.folder_by_index_id(folder.index_id)?.clone();
                        self.update_share(&mut listed, folder, folder.run_state());
                        listing.apply(CatalogueChange::Put(listed.into()));
                        Ok(())
                    });
                }
            }
        }
    }

    /// Sets the run state of this node's share in `listed`, the shared catalogue's copy of the
    /// folder. Returns whether the share changed.
    fn update_share(&self, listed: &mut Folder, local: &Folder, state: RunState) -> bool {
        let run = local.run.as_ref().map_or(0, |run| run.id);
        let is_own = |share: &&mut Share| {
            (share.node, share.shard, share.run) == (self.node, local.shard(), run)
        };
        let Some(share) = listed.shares.iter_mut().find(is_own) else { return false };
        let has_changed = match (share.state(), state) {
            (RunState::Running, RunState::Running) => {
                epoch_millis() > share.heard_at + HEARTBEAT_MS
            }
            // The end of a run reaches the shared catalogue before it reaches this node's own.
            (RunState::Completed, RunState::Running) => false,
            (published, _) => published != state,
        };
        if has_changed {
            share.state = state.into();
            share.heard_at = epoch_millis();
            if state == RunState::Completed && listed.unfinished_shards().is_empty() {
                listed.indexed_at = listed.shares.iter().map(|share| share.started_at).min();
            }
        }
        has_changed
    }
}

impl FolderWriter<'_> {
    /// Makes the folder's writes searchable and publishes a new generation. If the checkpoint ends
    /// the run, `final_state` is the run's final state.
    pub(super) fn checkpoint(&self, final_state: Option<RunState>) -> Result<()> {
        let _guard = self.state.checkpoint_lock.lock();
        let has_changes = self.state.schedule.lock().start_checkpoint(final_state.is_some());
        if !has_changes && final_state.is_none() {
            return Ok(());
        }
        self.publish(final_state).inspect_err(|_| self.state.schedule.lock().record_change())
    }

    fn publish(&self, final_state: Option<RunState>) -> Result<()> {
        let index_id = self.folder.index_id;
        self.cluster.refresh(&names::all_aliases(index_id))?;
        let published = loop {
            let attempt = || match self.try_publish(final_state) {
                Err(Error::Unavailable(reason)) => Err(crate::Error::Unavailable(reason)),
                outcome => Ok(outcome),
            };
            if let Some(published) = self.cluster.with_retries(attempt)?? {
                break published;
            }
        };
        if let Err(error) = self.update_dataset_aliases(&published) {
            tracing::warn!(prefix = published.prefix, %error, "cannot update dataset aliases");
        }
        Ok(())
    }

    /// Counts the folder's totals and publishes them. Returns `None` if another node published in
    /// the meantime, because the last totals to be written must include the files of all nodes.
    fn try_publish(&self, final_state: Option<RunState>) -> Result<Option<Folder>> {
        let backend = self.backend;
        let index_id = self.folder.index_id;
        let generation_before = backend
            .read_shared_catalogue(&self.cluster)?
            .listing
            .folder_by_index_id(index_id)?
            .generation;
        let totals = self.totals()?;
        let mut published = None;
        backend.update_shared_catalogue::<Error>(|listing, revision| {
            let mut folder = listing.folder_by_index_id(index_id)?.clone();
            published = (folder.generation == generation_before).then(|| {
                folder.totals = Some(listing.rename_conflicting_datasets(&folder, totals.clone()));
                folder.generation = revision;
                backend.update_share(
                    &mut folder,
                    &self.folder,
                    final_state.unwrap_or(self.folder.run_state()),
                );
                listing.apply(CatalogueChange::Put(folder.clone().into()));
                folder
            });
            Ok(())
        })?;
        Ok(published)
    }

    fn totals(&self) -> Result<Totals> {
        let first = json!({"top_hits": {"size": 1, "sort": ["key"], "_source": false}});
        let aggs = json!({
            "kinds": {"terms": {"field": "kind"}},
            "notes": {"terms": {"field": "note_kind"}, "aggs": {"first": first}},
        });
        let files = names::files_alias(self.folder.index_id);
        let body = json!({"size": 0, "aggs": aggs});
        let aggregations = self.cluster.search(&files, &body)?.aggregations;
        let of_kind = |kind: &str| doc_count(bucket(&aggregations["kinds"], kind.into()));
        let notes = |kind: FileNoteKind| {
            let notes = bucket(&aggregations["notes"], i32::from(kind).into());
            let first = notes.pointer("/first/hits/hits/0/sort/0").and_then(Value::as_str);
            Ok((doc_count(notes), path_of(first.unwrap_or_default())))
        };
        let datasets = if of_kind("table") > 0 { self.datasets()? } else { Datasets::default() };
        totals_of(of_kind("entry"), of_kind("file"), notes, datasets)
    }

    fn datasets(&self) -> Result<Datasets> {
        let index_id = self.folder.index_id;
        let by_index =
            json!({"size": 0, "aggs": {"rows": {"terms": {"field": "_index", "size": 1000}}}});
        let aggregations =
            self.cluster.search(&names::all_aliases(index_id), &by_index)?.aggregations;
        let rows_of = |shape: u64| {
            doc_count(bucket(&aggregations["rows"], names::rows_index(index_id, shape).into()))
        };

        let mut tables = self.cluster.tables(index_id, None)?;
        let without_index =
            tables.extract_if(.., |record| rows_of(shape_of(&record.table)) == 0).count();
        let mut datasets = Datasets::of(&tables);
        datasets.text_only_tables += without_index as u64;
        for dataset in &mut datasets.indexed {
            dataset.row_count = dataset.shapes.iter().copied().map(rows_of).sum();
        }
        Ok(datasets)
    }

    /// Gives each dataset an alias, for users who query the cluster directly. Nodes use the
    /// catalogue instead.
    fn update_dataset_aliases(&self, folder: &Folder) -> Result<()> {
        let mut wanted = BTreeSet::new();
        for (name, dataset) in folder.dataset_indices() {
            wanted.extend(
                dataset
                    .shapes
                    .iter()
                    .map(|shape| (names::rows_index(folder.index_id, *shape), name.clone())),
            );
        }
        let mut present = BTreeSet::new();
        let alias_prefix = format!("{}-", folder.prefix);
        for (index, info) in index_admin::indices_of(&self.cluster, folder.index_id)? {
            let dataset_aliases = info
                .aliases
                .into_keys()
                .filter(|alias| alias.starts_with(&alias_prefix) && names::is_reserved(&index));
            present.extend(dataset_aliases.map(|alias| (index.clone(), alias)));
        }
        let removed = present.difference(&wanted).map(|pair| ("remove", pair));
        let changes = removed.chain(wanted.difference(&present).map(|pair| ("add", pair)));
        let actions: Vec<_> = changes
            .map(|(action, (index, alias))| json!({action: {"index": index, "alias": alias}}))
            .collect();
        if !actions.is_empty() {
            self.cluster
                .send::<Value>(&Request::post("/_aliases", &json!({"actions": actions})))?;
        }
        Ok(())
    }
}

fn bucket(terms: &Value, key: Value) -> &Value {
    let mut buckets = terms["buckets"].as_array().into_iter().flatten();
    buckets.find(|bucket| bucket["key"] == key).unwrap_or(&Value::Null)
}

fn doc_count(bucket: &Value) -> u64 {
    bucket["doc_count"].as_u64().unwrap_or(0)
}
