//! Makes what the cluster has acknowledged searchable, and tells the other nodes of it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use xerj_format::datasets::{Datasets, shape_of};
use xerj_format::schema::path_of;
use xerj_indexer::backend::Folders;
use xerj_indexer::catalogue::{Catalogue, Change};
use xerj_indexer::error::{Error, Result};
use xerj_indexer::totals::totals_of;
use xerj_proto::{Folder, NoteKind, RunState, Share, Totals, epoch_millis};

use super::runs::Work;
use super::{Clustered, placing};
use crate::{Request, names};

const PAUSE: Duration = Duration::from_millis(250);
/// Checkpoints come soon at first, and then further apart, since each cuts the cluster's segments.
const FIRST_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_INTERVAL: Duration = Duration::from_secs(15);
/// How often a run tells the other nodes that it goes on.
const HEARTBEAT_MS: u64 = 20_000;

/// How far the last checkpoint is behind this node's changes.
pub(super) struct Lag {
    since: Option<Instant>,
    interval: Duration,
}

impl Default for Lag {
    /// An earlier indexer may have died before its checkpoint.
    fn default() -> Self {
        Self { since: Some(Instant::now()), interval: FIRST_INTERVAL }
    }
}

impl Lag {
    pub(super) fn note_change(&mut self) {
        self.since.get_or_insert_with(Instant::now);
    }

    fn is_due(&self) -> bool {
        self.since.is_some_and(|since| since.elapsed() >= self.interval)
    }
}

impl Clustered {
    /// Makes checkpoints as they fall due, and keeps this node's shares true. Never returns.
    pub(crate) fn keep_house(self: &Arc<Self>) {
        loop {
            thread::sleep(PAUSE);
            self.catalogue().checkpoint_if(Catalogue::is_checkpoint_due);
            let own: Vec<_> =
                self.catalogue().folders().filter(|it| !it.is_elsewhere).cloned().collect();
            self.sites.lock().retain(|index_id, _| self.catalogue().has_index(*index_id));
            for folder in own.iter().filter(|_| self.away.lock().is_none()) {
                let site = self.sites.lock().get(&folder.index_id).cloned();
                let is_due =
                    site.is_some_and(|it| it.lag.lock().is_due() && !it.checkpointing.is_locked());
                if is_due && folder.write_error.is_empty() {
                    // It may wait for one shard of the cluster, which must not hold up other
                    // folders. A failure is the run's, which says so.
                    let (backend, target) = (Arc::clone(self), folder.target());
                    let _ = thread::Builder::new().spawn(move || backend.checkpoint(target));
                } else if self.report(&mut folder.clone(), folder, folder.run_state()) {
                    let _ = self.change_shared::<Error>(|listing, _| {
                        let mut listed = listing.by_index(folder.index_id)?.clone();
                        self.report(&mut listed, folder, folder.run_state());
                        listing.apply(Change::Put(listed.into()));
                        Ok(())
                    });
                }
            }
        }
    }

    /// Gives this node's share of `listed` the state of its run. Returns whether that is news.
    fn report(&self, listed: &mut Folder, own: &Folder, state: RunState) -> bool {
        let run = own.run.as_ref().map_or(0, |run| run.id);
        let is_own = |it: &&mut Share| (it.node, it.shard, it.run) == (self.node, own.shard(), run);
        let Some(share) = listed.shares.iter_mut().find(is_own) else { return false };
        let is_news = match (share.state(), state) {
            (RunState::Running, RunState::Running) => {
                epoch_millis() > share.heard_at + HEARTBEAT_MS
            }
            // The others hear of a run's end before this node's own catalogue has it.
            (RunState::Completed, RunState::Running) => false,
            (told, _) => told != state,
        };
        if is_news {
            (share.state, share.heard_at) = (state.into(), epoch_millis());
            if state == RunState::Completed && listed.unfinished_shards().is_empty() {
                listed.indexed_at = listed.shares.iter().map(|share| share.started_at).min();
            }
        }
        is_news
    }
}

impl Work<'_> {
    /// `ending` is the state in which it ends the run, if it does.
    pub(super) fn checkpoint(&self, ending: Option<RunState>) -> Result<()> {
        let _turn = self.site.checkpointing.lock();
        let mut lag = self.site.lag.lock();
        lag.interval =
            if ending.is_some() { FIRST_INTERVAL } else { LONGEST_INTERVAL.min(lag.interval * 2) };
        if lag.since.take().is_none() && ending.is_none() {
            return Ok(());
        }
        drop(lag);
        self.announce(ending).inspect_err(|_| self.site.lag.lock().note_change())
    }

    fn announce(&self, ending: Option<RunState>) -> Result<()> {
        let index_id = self.folder.index_id;
        self.cluster.refresh(&names::all_aliases(index_id))?;
        let announced = loop {
            let attempt = || match self.try_to_announce(ending) {
                Err(Error::Away(reason)) => Err(crate::Error::Away(reason)),
                outcome => Ok(outcome),
            };
            if let Some(announced) = self.cluster.persist(attempt)?? {
                break announced;
            }
        };
        if let Err(error) = self.name_datasets(&announced) {
            tracing::warn!(prefix = announced.prefix, %error, "cannot give the datasets their aliases");
        }
        Ok(())
    }

    /// `None` if another node has announced while this one counted, since the last to write must
    /// have seen the others' files.
    fn try_to_announce(&self, ending: Option<RunState>) -> Result<Option<Folder>> {
        let (backend, index_id) = (self.backend, self.folder.index_id);
        let counted_at = backend.read_shared(&self.cluster)?.listing.by_index(index_id)?.generation;
        let (totals, mut announced) = (self.totals()?, None);
        backend.change_shared::<Error>(|listing, edition| {
            let mut folder = listing.by_index(index_id)?.clone();
            announced = (folder.generation == counted_at).then(|| {
                folder.totals = Some(listing.with_free_names(&folder, totals.clone()));
                folder.generation = edition;
                backend.report(
                    &mut folder,
                    &self.folder,
                    ending.unwrap_or(self.folder.run_state()),
                );
                listing.apply(Change::Put(folder.clone().into()));
                folder
            });
            Ok(())
        })?;
        Ok(announced)
    }

    fn totals(&self) -> Result<Totals> {
        let first = json!({"top_hits": {"size": 1, "sort": ["key"], "_source": false}});
        let aggs = json!({
            "kinds": {"terms": {"field": "kind"}},
            "notes": {"terms": {"field": "note_kind"}, "aggs": {"first": first}},
        });
        let files = names::files_alias(self.folder.index_id);
        let counted = self.cluster.search(&files, &json!({"size": 0, "aggs": aggs}))?.aggregations;
        let of_kind = |kind: &str| count(bucket(&counted["kinds"], kind.into()));
        let notes = |kind: NoteKind| {
            let notes = bucket(&counted["notes"], i32::from(kind).into());
            let first = notes.pointer("/first/hits/hits/0/sort/0").and_then(Value::as_str);
            Ok((count(notes), path_of(first.unwrap_or_default())))
        };
        let datasets = if of_kind("table") > 0 { self.datasets()? } else { Datasets::default() };
        totals_of(of_kind("entry"), of_kind("file"), notes, datasets)
    }

    fn datasets(&self) -> Result<Datasets> {
        let index_id = self.folder.index_id;
        let by_index =
            json!({"size": 0, "aggs": {"rows": {"terms": {"field": "_index", "size": 1000}}}});
        let counted = self.cluster.search(&names::all_aliases(index_id), &by_index)?.aggregations;
        let rows_of =
            |shape: u64| count(bucket(&counted["rows"], names::rows_index(index_id, shape).into()));

        let mut tables = self.cluster.tables(index_id)?;
        let without_index = tables.extract_if(.., |it| rows_of(shape_of(&it.table)) == 0).count();
        let mut datasets = Datasets::of(&tables);
        datasets.text_only_tables += without_index as u64;
        for dataset in &mut datasets.indexed {
            dataset.row_count = dataset.shapes.iter().copied().map(rows_of).sum();
        }
        Ok(datasets)
    }

    /// For those who ask the cluster itself. Nodes go by the catalogue.
    fn name_datasets(&self, folder: &Folder) -> Result<()> {
        let mut wanted = BTreeSet::new();
        for (name, dataset) in folder.dataset_indices() {
            wanted.extend(
                dataset
                    .shapes
                    .iter()
                    .map(|it| (names::rows_index(folder.index_id, *it), name.clone())),
            );
        }
        let (mut present, start) = (BTreeSet::new(), format!("{}-", folder.prefix));
        for (index, placed) in placing::indices_of(&self.cluster, folder.index_id)? {
            let own = placed
                .aliases
                .into_keys()
                .filter(|it| it.starts_with(&start) && names::is_reserved(&index));
            present.extend(own.map(|alias| (index.clone(), alias)));
        }
        let removed = present.difference(&wanted).map(|it| ("remove", it));
        let changes = removed.chain(wanted.difference(&present).map(|it| ("add", it)));
        let actions: Vec<_> = changes
            .map(|(action, (index, alias))| json!({action: {"index": index, "alias": alias}}))
            .collect();
        if !actions.is_empty() {
            self.cluster.ask::<Value>(&Request::post("/_aliases", &json!({"actions": actions})))?;
        }
        Ok(())
    }
}

fn bucket(terms: &Value, key: Value) -> &Value {
    let mut buckets = terms["buckets"].as_array().into_iter().flatten();
    buckets.find(|bucket| bucket["key"] == key).unwrap_or(&Value::Null)
}

fn count(bucket: &Value) -> u64 {
    bucket["doc_count"].as_u64().unwrap_or(0)
}
