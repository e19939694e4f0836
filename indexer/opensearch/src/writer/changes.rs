//! Applies a batch of file changes to a folder's indices.
//!
//! A cluster has no transactions, so each path's [`PathEntry`] is written twice. It first gets a
//! zero stamp, and gets the real stamp only after the cluster has acknowledged all of the path's
//! other documents. If anything fails in between, the next pass finds the path out of date.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_format::analysis::PassageAnalyser;
use xerj_format::datasets::{TableRecord, row_documents, shape_of};
use xerj_format::schema::sort_key;
use xerj_format::{FilePart, FileRecord, FormatError, file_source};
use xerj_indexer::error::{Error, Result};
use xerj_proto::{Content, FileChange, FileNote, FileNoteKind, Rows, Stamp, epoch_millis};

use super::modification_times::DatedFile;
use super::runs::FolderWriter;
use crate::files::{self, PathEntry};
use crate::{BulkAction, Error as ClusterError, Request, RetryPolicy, names};

/// All changes that one batch makes to a path.
#[derive(Default)]
struct PathUpdate {
    path: String,
    /// Whether the path's existing documents are deleted first.
    clears: bool,
    contents: Vec<Content>,
    rows: Vec<Rows>,
    note: Option<FileNote>,
    stamp: Option<Stamp>,
    /// The path's current entry in the cluster. It is only looked up if the path is cleared.
    existing: Option<PathEntry>,
}

/// The writes that precede the final stamps.
#[derive(Default)]
struct WritePlan {
    /// The zero stamps and retired links, which must be acknowledged before the documents are sent.
    intents: Vec<BulkAction>,
    documents: Vec<BulkAction>,
    /// For each action in `documents`, the position of the update that it belongs to.
    owners: Vec<usize>,
}

impl PathUpdate {
    /// Returns whether this update completes its file, which means that it carries the real stamp.
    fn is_complete(&self) -> bool {
        self.stamp.is_some_and(|stamp| stamp != Stamp::default())
    }

    /// Returns whether the path may have documents besides its first part after this update.
    fn has_extra_documents(&self) -> bool {
        !self.clears || !self.is_complete() || self.contents.len() > 1 || !self.rows.is_empty()
    }
}

impl FolderWriter<'_> {
    pub(super) fn apply(&self, changes: Vec<FileChange>) -> Result<()> {
        let index_id = self.folder.index_id;
        let mut updates = merge_by_path(changes);
        let files = names::files_alias(index_id);
        let replaced = self.fetch_existing(&mut updates)?;
        let extra_document_flags =
            updates.iter().map(PathUpdate::has_extra_documents).collect_vec();

        let mut plan = WritePlan::default();
        let mut analyser = PassageAnalyser::default();
        for (position, (update, replaced)) in updates.iter_mut().zip(replaced).enumerate() {
            self.plan_update(update, replaced, &mut plan, &mut analyser)?;
            plan.owners.resize(plan.documents.len(), position);
        }
        self.send(&plan.intents)?;
        let paths_with_extras = updates
            .iter()
            .filter(|update| {
                update.existing.as_ref().is_some_and(|existing| existing.has_extra_documents)
            })
            .map(|update| &*update.path)
            .collect_vec();
        self.delete_documents(&paths_with_extras)?;
        let outcomes = self.cluster.bulk(&plan.documents, RetryPolicy::Always);
        for (owner, outcome) in plan.owners.iter().zip(outcomes) {
            match outcome {
                Err(error @ ClusterError::Refused { status: 400 | 413, .. }) => {
                    self.state
                        .rejections
                        .lock()
                        .insert(updates[*owner].path.clone(), error.to_string());
                }
                outcome => drop(outcome?),
            }
        }

        // The time arrives with a file's last change, so parts from earlier batches still lack it.
        let continued = updates.iter().filter(|update| !update.clears).filter_map(|update| {
            Some(DatedFile {
                path: &update.path,
                modified: Some(update.stamp?.modified?),
                may_have_parts: true,
            })
        });
        self.set_modification_times(continued.collect())?;

        let mut entries = Vec::new();
        let mut rejected_files = Vec::new();
        for (update, has_extra_documents) in updates.into_iter().zip(extra_document_flags) {
            let rejection =
                update.is_complete().then(|| self.state.rejections.lock().remove(&update.path));
            let PathUpdate { path, clears, note, stamp, .. } = update;
            match (stamp, rejection.flatten()) {
                // The zero stamp makes the next run try the file again, when the cluster may accept
                // it.
                (_, Some(reason)) => rejected_files.push(FileChange::skipped(
                    path,
                    FileNoteKind::Junk,
                    reason,
                    Stamp::default(),
                )),
                (Some(stamp), None) => {
                    let source =
                        PathEntry::new(&path, stamp, note, has_extra_documents).source(&path);
                    entries.push(BulkAction::index(&files, &PathEntry::id(&path), &source));
                }
                (None, None) if clears => {
                    entries.push(BulkAction::delete(&files, &PathEntry::id(&path)))
                }
                (None, None) => {}
            }
        }
        self.send(&entries)?;
        if rejected_files.is_empty() { Ok(()) } else { self.apply(rejected_files) }
    }

    /// Fetches the existing entry of each cleared path, and returns the record that each update
    /// replaces.
    fn fetch_existing(&self, updates: &mut [PathUpdate]) -> Result<Vec<Option<FileRecord>>> {
        let index_id = self.folder.index_id;
        let cleared =
            updates.iter().filter(|update| update.clears).map(|update| &*update.path).collect_vec();
        let entries = self.cluster.entries(index_id, &cleared, true)?;
        for (update, existing) in updates.iter_mut().filter(|update| update.clears).zip(entries) {
            self.state.rejections.lock().remove(&update.path);
            update.existing = existing;
        }
        let existing = updates.iter().filter(|update| update.existing.is_some());
        let ids =
            existing.map(|update| files::file_id(&names::part_id(&update.path, 0))).collect_vec();
        let mut records = self.cluster.records(index_id, &ids, true)?.into_iter();
        Ok(updates
            .iter()
            .map(|update| update.existing.as_ref().and_then(|_| records.next()?))
            .collect())
    }

    /// Adds the bulk actions of one update to `plan`.
    fn plan_update(
        &self,
        update: &mut PathUpdate,
        replaced: Option<FileRecord>,
        plan: &mut WritePlan,
        analyser: &mut PassageAnalyser,
    ) -> Result<()> {
        let index_id = self.folder.index_id;
        let now = epoch_millis();
        let docs = names::alias(index_id);
        let files = names::files_alias(index_id);
        let has_extra_documents = update.has_extra_documents()
            || update.existing.as_ref().is_some_and(|entry| entry.has_extra_documents);
        let PathUpdate { path, clears, contents, rows, existing, stamp, .. } = update;
        let modified = stamp.and_then(|stamp| stamp.modified);
        if *clears && (existing.is_some() || !contents.is_empty() || !rows.is_empty()) {
            let intent = PathEntry::new(path, Stamp::default(), None, has_extra_documents);
            plan.intents.push(BulkAction::index(
                &files,
                &PathEntry::id(path),
                &intent.source(path),
            ));
        }

        let parts = contents.drain(..).map(|content| FilePart::new(path, content, now));
        let mut parts: Vec<_> = parts.try_collect().map_err(invalid)?;
        // A damaged record must not keep its file from being indexed again.
        if let Some(replaced) = replaced
            && let Ok(Some(retired)) =
                replaced.carry_link_history(parts.first_mut().map(|part| &mut part.record), now)
        {
            let (id, source) = files::retired_document(&replaced, &retired)?;
            plan.intents.push(BulkAction::index(&files, &id, &source));
        }
        if existing.is_some() && parts.is_empty() {
            let id = names::part_id(path, 0);
            plan.documents.extend([
                BulkAction::delete(&docs, &id),
                BulkAction::delete(&files, &files::file_id(&id)),
            ]);
        }
        for part in parts {
            let id = names::part_id(path, part.record.part);
            let mut source = file_source(&part.record, modified, &|_| true).map_err(invalid)?;
            if self.folder.wants_vectors() {
                let texts = vec![("body".to_owned(), part.text_to_embed())];
                self.backend.vectors.add_to(&mut source, texts, &self.cluster, index_id)?;
            }
            plan.documents.push(BulkAction::index(&docs, &id, &source));
            plan.documents.push(BulkAction::index(
                &files,
                &files::file_id(&id),
                &files::file_source(&part, analyser),
            ));
        }

        for Rows { table, offset, rows } in rows.drain(..) {
            let Some(table) = table.filter(|_| !rows.is_empty()) else { continue };
            if self.ensure_rows_index(&table)? {
                let alias = names::rows_alias(index_id, shape_of(&table));
                let index = |(id, source): (_, String)| {
                    BulkAction::index(&alias, &names::short_id(id), &source)
                };
                plan.documents.extend(row_documents(path, &table, offset, rows).map(index));
            }
            if offset == 0 {
                let (id, source) =
                    files::table_document(&TableRecord { path: path.clone(), table });
                plan.documents.push(BulkAction::index(&files, &id, &source));
            }
        }
        Ok(())
    }

    /// Deletes the documents of some paths from all of the folder's indices, but keeps their
    /// entries.
    fn delete_documents(&self, paths: &[&str]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let indices = names::all_aliases(self.folder.index_id);
        let keys = paths.iter().map(|path| sort_key(path)).collect_vec();
        let is_files_index = json!({"term": {"_index": names::files_index(self.folder.index_id)}});
        let kinds = [files::DocumentKind::File, files::DocumentKind::Table];
        let in_files_index = json!({
            "bool": {
                "filter": [is_files_index, {"terms": {"kind": kinds}}, {"terms": {"key": keys}}],
            },
        });
        let query =
            json!({"query": {"bool": {"should": [in_files_index, {"terms": {"ax_path": paths}}]}}});
        let request = Request::post(
            format!("/{indices}/_delete_by_query?conflicts=proceed&expand_wildcards=open,hidden"),
            &query,
        );
        // `_delete_by_query` skips unavailable shards, so the loop only ends when a complete search
        // finds nothing.
        let remaining_search = json!({"query": query["query"], "size": 1, "_source": false});
        loop {
            self.cluster.refresh(&indices)?;
            if self.cluster.search(&indices, &remaining_search)?.into_hits().is_empty() {
                return Ok(());
            }
            match self.cluster.send::<Value>(&request) {
                // The deletion's internal scroll is lost when a node leaves the cluster.
                Err(ClusterError::Refused { status: 404, .. }) => {}
                deleted => drop(deleted?),
            }
            self.backend.catalogue.lock().folder_by_target(self.folder.target())?;
        }
    }

    fn send(&self, actions: &[BulkAction]) -> Result<()> {
        for outcome in self.cluster.bulk(actions, RetryPolicy::Always) {
            outcome?;
        }
        Ok(())
    }
}

/// Merges the changes of each path into one update.
fn merge_by_path(changes: Vec<FileChange>) -> Vec<PathUpdate> {
    let mut updates = BTreeMap::<String, PathUpdate>::new();
    for FileChange { path, clear, content, note, stamp, rows } in changes {
        let update = updates.entry(path.clone()).or_default();
        if clear {
            *update = PathUpdate { clears: true, ..PathUpdate::default() };
        }
        update.path = path;
        update.contents.extend(content);
        update.rows.extend(rows);
        update.note = note.or(update.note.take());
        update.stamp = stamp.or(update.stamp);
    }
    updates.into_values().collect()
}

fn invalid(error: FormatError) -> Error {
    Error::Invalid(error.to_string())
}
