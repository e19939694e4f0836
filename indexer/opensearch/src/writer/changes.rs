//! Brings the documents of some paths up to date.
//!
//! A cluster has no transactions, so a path's entry brackets its other documents: it gets a zero
//! stamp first, and the true one only when the cluster has acknowledged all the rest. Whatever
//! happens in between, the next pass finds the path out of date.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_format::analysis::PassageAnalyser;
use xerj_format::datasets::{TableRecord, is_too_wide, row_documents, shape_of};
use xerj_format::schema::sort_key;
use xerj_format::{FilePart, FileRecord, FormatError, file_source};
use xerj_indexer::error::{Error, Result};
use xerj_proto::{Content, FileChange, Note, NoteKind, Rows, Stamp, Table, epoch_millis};

use super::placing;
use super::runs::Work;
use crate::files::{
    Entry, {self},
};
use crate::{Action, Error as ClusterError, Repeat, Request, names};

/// Each takes a shard of the cluster. The tables of further shapes are text only.
const MAX_SHAPES: usize = 64;

/// All that one batch says of a path.
#[derive(Default)]
struct Update {
    path: String,
    clears: bool,
    contents: Vec<Content>,
    rows: Vec<Rows>,
    note: Option<Note>,
    stamp: Option<Stamp>,
    /// What the cluster holds of a path that is cleared.
    held: Option<Entry>,
}

/// What is written before the true stamps. The documents wait until the intents are acknowledged.
#[derive(Default)]
struct Steps {
    intents: Vec<Action>,
    documents: Vec<Action>,
    /// For each of the documents, the position of its update.
    owners: Vec<usize>,
}

impl Update {
    fn is_last(&self) -> bool {
        self.stamp.is_some_and(|stamp| stamp != Stamp::default())
    }

    fn is_spread(&self) -> bool {
        !self.clears || !self.is_last() || self.contents.len() > 1 || !self.rows.is_empty()
    }
}

impl Work<'_> {
    pub(super) fn apply(&self, changes: Vec<FileChange>) -> Result<()> {
        let (index_id, mut updates) = (self.folder.index_id, fold(changes));
        let files = names::files_alias(index_id);
        let replaced = self.look_up(&mut updates)?;
        let spread = updates.iter().map(Update::is_spread).collect_vec();

        let (mut steps, mut analyser) = (Steps::default(), PassageAnalyser::default());
        for (position, (update, replaced)) in updates.iter_mut().zip(replaced).enumerate() {
            self.plan(update, replaced, &mut steps, &mut analyser)?;
            steps.owners.resize(steps.documents.len(), position);
        }
        self.send(&steps.intents)?;
        let scattered =
            updates.iter().filter(|it| it.held.as_ref().is_some_and(|held| held.is_spread));
        self.sweep_away(&scattered.map(|update| &*update.path).collect_vec())?;
        for (owner, outcome) in
            steps.owners.iter().zip(self.cluster.bulk(&steps.documents, Repeat::Freely))
        {
            match outcome {
                Err(error @ ClusterError::Refused { status: 400 | 413, .. }) => {
                    self.site
                        .refused
                        .lock()
                        .insert(updates[*owner].path.clone(), error.to_string());
                }
                outcome => drop(outcome?),
            }
        }

        let (mut entries, mut junk) = (Vec::new(), Vec::new());
        for (update, is_spread) in updates.into_iter().zip(spread) {
            let refusal = update.is_last().then(|| self.site.refused.lock().remove(&update.path));
            let Update { path, clears, note, stamp, .. } = update;
            match (stamp, refusal.flatten()) {
                // Without a stamp it is tried again by the next run, when the cluster may take it.
                (_, Some(reason)) => {
                    junk.push(FileChange::skipped(path, NoteKind::Junk, reason, Stamp::default()))
                }
                (Some(stamp), None) => {
                    let source = Entry::new(&path, stamp, note, is_spread).source(&path);
                    entries.push(Action::index(&files, &Entry::id(&path), &source));
                }
                (None, None) if clears => entries.push(Action::delete(&files, &Entry::id(&path))),
                (None, None) => {}
            }
        }
        self.send(&entries)?;
        if junk.is_empty() { Ok(()) } else { self.apply(junk) }
    }

    /// Fills in what is held, and gives the record that each update replaces.
    fn look_up(&self, updates: &mut [Update]) -> Result<Vec<Option<FileRecord>>> {
        let index_id = self.folder.index_id;
        let cleared = updates.iter().filter(|it| it.clears).map(|it| &*it.path).collect_vec();
        let entries = self.cluster.entries(index_id, &cleared, true)?;
        for (update, held) in updates.iter_mut().filter(|it| it.clears).zip(entries) {
            self.site.refused.lock().remove(&update.path);
            update.held = held;
        }
        let held = updates.iter().filter(|update| update.held.is_some());
        let ids = held.map(|update| files::file_id(&names::part_id(&update.path, 0))).collect_vec();
        let mut records = self.cluster.records(index_id, &ids, true)?.into_iter();
        Ok(updates
            .iter()
            .map(|update| update.held.as_ref().and_then(|_| records.next()?))
            .collect())
    }

    fn plan(
        &self,
        update: &mut Update,
        replaced: Option<FileRecord>,
        steps: &mut Steps,
        analyser: &mut PassageAnalyser,
    ) -> Result<()> {
        let (index_id, now) = (self.folder.index_id, epoch_millis());
        let (docs, files) = (names::alias(index_id), names::files_alias(index_id));
        let is_spread = update.is_spread() || update.held.as_ref().is_some_and(|it| it.is_spread);
        let Update { path, clears, contents, rows, held, .. } = update;
        if *clears && (held.is_some() || !contents.is_empty() || !rows.is_empty()) {
            let intent = Entry::new(path, Stamp::default(), None, is_spread);
            steps.intents.push(Action::index(&files, &Entry::id(path), &intent.source(path)));
        }

        let parts = contents.drain(..).map(|content| FilePart::new(path, content, now));
        let mut parts: Vec<_> = parts.try_collect().map_err(invalid)?;
        // A damaged record must not keep its file from being indexed again.
        if let Some(replaced) = replaced
            && let Ok(Some(retired)) =
                replaced.give_way(parts.first_mut().map(|it| &mut it.record), now)
        {
            let (id, source) = files::retired_document(&replaced, &retired)?;
            steps.intents.push(Action::index(&files, &id, &source));
        }
        if held.is_some() && parts.is_empty() {
            let id = names::part_id(path, 0);
            steps
                .documents
                .extend([Action::delete(&docs, &id), Action::delete(&files, &files::file_id(&id))]);
        }
        for part in parts {
            let id = names::part_id(path, part.record.part);
            let mut source = file_source(&part.record, &|_| true).map_err(invalid)?;
            if self.folder.wants_vectors() {
                let texts = vec![("body".to_owned(), part.text_to_embed())];
                self.backend.vectors.add_to(&mut source, texts, &self.cluster, index_id)?;
            }
            steps.documents.push(Action::index(&docs, &id, &source));
            steps.documents.push(Action::index(
                &files,
                &files::file_id(&id),
                &files::file_source(&part, analyser),
            ));
        }

        for Rows { table, offset, rows } in rows.drain(..) {
            let Some(table) = table.filter(|_| !rows.is_empty()) else { continue };
            if self.has_room_for(&table)? {
                let alias = names::rows_alias(index_id, shape_of(&table));
                let index = |(id, source): (_, String)| {
                    Action::index(&alias, &names::short_id(id), &source)
                };
                steps.documents.extend(row_documents(path, &table, offset, rows).map(index));
            }
            if offset == 0 {
                let (id, source) =
                    files::table_document(&TableRecord { path: path.clone(), table });
                steps.documents.push(Action::index(&files, &id, &source));
            }
        }
        Ok(())
    }

    /// Whether the table's rows have an index, which is made if need be.
    fn has_room_for(&self, table: &Table) -> Result<bool> {
        let (index_id, shape) = (self.folder.index_id, shape_of(table));
        let mut shapes = self.site.shapes.lock();
        if is_too_wide(table) || shapes.contains(&shape) {
            return Ok(!is_too_wide(table));
        }
        let (name, placed) =
            (names::rows_index(index_id, shape), placing::indices_of(&self.cluster, index_id)?);
        if !placed.contains_key(&name) {
            // Two of them are `-docs` and the files index, unless the folder has been forgotten.
            if !(2..MAX_SHAPES + 2).contains(&placed.len()) {
                return Ok(false);
            }
            let blueprint =
                self.cluster.rows_blueprint(table).map_err(|fault| Error::Storage(fault.reason))?;
            placing::create(&self.cluster, &name, &names::rows_alias(index_id, shape), blueprint)?;
        }
        shapes.insert(shape);
        Ok(true)
    }

    /// Deletes all documents of some paths but their entries, wherever they are.
    fn sweep_away(&self, paths: &[&str]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let indices = names::all_aliases(self.folder.index_id);
        let (keys, own_index) = (
            paths.iter().map(|path| sort_key(path)).collect_vec(),
            json!({"term": {"_index": names::files_index(self.folder.index_id)}}),
        );
        let kinds = [files::Kind::File, files::Kind::Table];
        let of_files = json!({"bool": {"filter": [own_index, {"terms": {"kind": kinds}}, {"terms": {"key": keys}}]}});
        let query =
            json!({"query": {"bool": {"should": [of_files, {"terms": {"ax_path": paths}}]}}});
        let request = Request::post(
            format!("/{indices}/_delete_by_query?conflicts=proceed&expand_wildcards=open,hidden"),
            &query,
        );
        // It passes over a shard that is away, so only a whole search that finds nothing ends it.
        let left = json!({"query": query["query"], "size": 1, "_source": false});
        loop {
            self.cluster.refresh(&indices)?;
            if self.cluster.search(&indices, &left)?.into_hits().is_empty() {
                return Ok(());
            }
            match self.cluster.ask::<Value>(&request) {
                // A node that leaves takes the deletion's own scroll with it.
                Err(ClusterError::Refused { status: 404, .. }) => {}
                deleted => drop(deleted?),
            }
            self.backend.catalogue.lock().by_target(self.folder.target())?;
        }
    }

    fn send(&self, actions: &[Action]) -> Result<()> {
        Ok(self
            .cluster
            .bulk(actions, Repeat::Freely)
            .into_iter()
            .try_for_each(|it| it.map(drop))?)
    }
}

fn fold(changes: Vec<FileChange>) -> Vec<Update> {
    let mut updates = BTreeMap::<String, Update>::new();
    for FileChange { path, clear, content, note, stamp, rows } in changes {
        let update = updates.entry(path.clone()).or_default();
        if clear {
            *update = Update { clears: true, ..Update::default() };
        }
        update.path = path;
        update.contents.extend(content);
        update.rows.extend(rows);
        (update.note, update.stamp) = (note.or(update.note.take()), stamp.or(update.stamp));
    }
    updates.into_values().collect()
}

fn invalid(error: FormatError) -> Error {
    Error::Invalid(error.to_string())
}
