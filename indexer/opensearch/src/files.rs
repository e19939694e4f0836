//! The documents of a folder's files index, which is the index that the code tools read.
//!
//! xerj computes the terms of these documents with the analysers of the embedded index, and the
//! cluster only splits them at spaces. Both engines therefore find the same candidates.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use itertools::Itertools;
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xerj_format::analysis::{PassageAnalyser, defined_names, visit_trigram_terms};
use xerj_format::datasets::TableRecord;
use xerj_format::schema::{sort_key, sort_keys_within};
use xerj_format::{FilePart, FileRecord};
use xerj_proto::uses::IMPORT_MARK;
use xerj_proto::{FileNote, Stamp, shard_hash};
use xxhash_rust::xxh3::xxh3_128;

use crate::{Cluster, Error, Result, names};

/// The number of records that are fetched in one request.
const RECORDS_PER_REQUEST: usize = 64;

/// The kinds of document in the files index.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum DocumentKind {
    /// The [`PathEntry`] that records which version of a path is indexed.
    Entry,
    /// A file, or one part of a very large file, with its passages as nested documents.
    File,
    /// The links that an earlier version of a file had and the current version lacks.
    Retired,
    /// The description of a table.
    Table,
}

/// Records which version of a path the cluster holds. The final stamp is written after all of the
/// path's other documents, so it never describes an incomplete write.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct PathEntry {
    /// The path, encoded so that it sorts in walk order.
    pub(crate) key: String,
    /// Whether the path may have documents besides its first part: later parts, tables or rows.
    #[serde(rename = "is_spread")]
    pub(crate) has_extra_documents: bool,
    stat: u64,
    content: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    modified: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note_kind: Option<i32>,
    #[serde(skip_serializing_if = "String::is_empty")]
    note: String,
}

/// The source of every other kind of document, which holds a protobuf record in base64.
#[derive(Deserialize)]
pub(crate) struct PackedRecord {
    record: String,
}

impl DocumentKind {
    /// Returns a query for the documents of this kind that match all of `filters`.
    pub(crate) fn query_with(self, filters: impl IntoIterator<Item = Value>) -> Value {
        let filters = [json!({"term": {"kind": self}})].into_iter().chain(filters);
        json!({"bool": {"filter": filters.collect_vec()}})
    }
}

impl PathEntry {
    /// Creates an entry. A zero stamp means that the path is known but out of date.
    pub(crate) fn new(
        path: &str,
        stamp: Stamp,
        note: Option<FileNote>,
        has_extra_documents: bool,
    ) -> Self {
        let (note_kind, note) = note.map(|note| (note.kind, note.reason)).unzip();
        let Stamp { stat, content, modified } = stamp;
        Self {
            key: sort_key(path),
            has_extra_documents,
            stat,
            content,
            modified,
            note_kind,
            note: note.unwrap_or_default(),
        }
    }

    /// Returns the stamp of the indexed version.
    pub(crate) fn stamp(&self) -> Stamp {
        Stamp { stat: self.stat, content: self.content, modified: self.modified }
    }

    /// Returns the reason that the file is not fully indexed, if there is one.
    pub(crate) fn note(&self) -> Option<FileNote> {
        self.note_kind.map(|kind| FileNote { kind, reason: self.note.clone() })
    }

    /// Returns the `_id` of the entry for a path.
    pub(crate) fn id(path: &str) -> String {
        format!("e{}", names::part_id(path, 0))
    }

    /// Returns the JSON source of the entry's document.
    pub(crate) fn source(&self, path: &str) -> String {
        let mut source = json!(self);
        source["kind"] = json!(DocumentKind::Entry);
        source["spot"] = shard_hash(path).into();
        source.to_string()
    }
}

impl PackedRecord {
    /// Decodes the record.
    pub(crate) fn unpack<T: Message + Default>(&self) -> Result<T> {
        let bytes = BASE64.decode(&self.record).map_err(Error::unreadable)?;
        T::decode(&bytes[..]).map_err(Error::unreadable)
    }
}

/// Encodes a record for the `record` field of a [`PackedRecord`].
pub(crate) fn pack(record: &impl Message) -> String {
    BASE64.encode(record.encode_to_vec())
}

/// Returns a query for the documents of a path and of everything under it.
pub(crate) fn path_prefix_query(scope: &str) -> Value {
    let keys = sort_keys_within(scope);
    json!({"range": {"key": {"gte": keys.start, "lt": keys.end}}})
}

/// Returns the `_id` of a file part in the files index, given its `_id` in the `-docs` index.
pub fn file_id(part_id: &str) -> String {
    format!("f{part_id}")
}

/// Encodes a trigram term, which may contain any byte, for the whitespace-separated `trigrams`
/// field.
pub(crate) fn encode_trigram(term: &str) -> String {
    term.chars().fold(String::new(), |mut encoded, character| {
        let _ = match character {
            ' ' => write!(encoded, "-"),
            '0'..='9' | 'a'..='z' | '_' => write!(encoded, "{character}"),
            _ => write!(encoded, "{:02X}.", u32::from(character)),
        };
        encoded
    })
}

/// Returns the JSON source of the document for a file part.
pub(crate) fn file_source(part: &FilePart, analyser: &mut PassageAnalyser) -> String {
    let FilePart { record, outline, text, markup, references } = part;
    let mut terms_of = |text: &str, count: &mut u64| {
        let mut terms = String::with_capacity(text.len());
        analyser.visit(text, |term| {
            *count += 1;
            terms.extend([term, " "]);
        });
        terms
    };
    let mut text_terms = 0;
    let mut name_terms = 0;
    let passages = outline.passages.iter().map(|passage| {
        let text = terms_of(&text[FilePart::bytes_of(passage)], &mut text_terms);
        json!({"text": text, "names": terms_of(&outline.enclosing_name(passage), &mut name_terms)})
    });
    let passages = passages.collect_vec();
    let mut trigrams = String::new();
    visit_trigram_terms(markup.as_ref().unwrap_or(text), |term| {
        trigrams.extend([&encode_trigram(term), " "])
    });
    let mut source = json!({
        "kind": DocumentKind::File,
        "key": sort_key(&record.path),
        "part": record.part,
        "language": Some(&record.language).filter(|language| !language.is_empty()),
        "defines": defined_names(&outline.symbols),
        "references": references,
        "imports": references.iter().filter(|term| term.starts_with(IMPORT_MARK)).collect_vec(),
        "path_words": terms_of(&record.path, &mut 0),
        "passage_count": passages.len(),
        "text_terms": text_terms,
        "name_terms": name_terms,
    });
    source["record"] = pack(record).into();
    source["trigrams"] = trigrams.into();
    source["passages"] = passages.into();
    source.to_string()
}

/// Returns the `_id` and the source of the document that keeps the retired links of `replaced`. The
/// id depends only on `replaced`, so applying a change twice creates one document.
pub(crate) fn retired_document(
    replaced: &FileRecord,
    retired: &FileRecord,
) -> Result<(String, String)> {
    let id = format!("r{:032x}", xxh3_128(&replaced.encode_to_vec()));
    let source = json!({
        "kind": DocumentKind::Retired,
        "key": id,
        "mentions": retired.mention_terms()?,
        "record": pack(retired),
    });
    Ok((id, source.to_string()))
}

/// Returns the `_id` and the source of the document that describes a table.
pub(crate) fn table_document(record: &TableRecord) -> (String, String) {
    let TableRecord { path, table } = record;
    let source = json!({
        "kind": DocumentKind::Table,
        "key": sort_key(path),
        "part": table.number,
        "record": pack(record),
    });
    (format!("t{}", names::part_id(path, table.number)), source.to_string())
}

impl Cluster {
    /// Fetches the entry of each path, or `None` for a path that is not indexed.
    pub(crate) fn entries(
        &self,
        index_id: u64,
        paths: &[&str],
        is_realtime: bool,
    ) -> Result<Vec<Option<PathEntry>>> {
        let alias = names::files_alias(index_id);
        let ids = paths.iter().map(|path| PathEntry::id(path)).collect_vec();
        let found = self.get(ids.iter().map(|id| (&*alias, &**id)), is_realtime)?;
        found
            .into_iter()
            .map(|document| document.map(|document| document.read()).transpose())
            .collect()
    }

    /// Fetches the modification time of each path, or `None` for a path that has none.
    pub fn modification_times(&self, index_id: u64, paths: &[&str]) -> Result<Vec<Option<i64>>> {
        let entries = self.entries(index_id, paths, false)?;
        Ok(entries.into_iter().map(|entry| entry?.modified).collect())
    }

    /// Fetches current or retired file records by their ids.
    pub fn records(
        &self,
        index_id: u64,
        ids: &[String],
        is_realtime: bool,
    ) -> Result<Vec<Option<FileRecord>>> {
        let alias = names::files_alias(index_id);
        let mut records = Vec::new();
        for ids in ids.chunks(RECORDS_PER_REQUEST) {
            for document in self.get(ids.iter().map(|id| (&*alias, &**id)), is_realtime)? {
                records.push(
                    document
                        .map(|document| document.read::<PackedRecord>()?.unpack())
                        .transpose()?,
                );
            }
        }
        Ok(records)
    }

    /// Returns the descriptions of a folder's tables that match `filter`, in walk order.
    pub(crate) fn tables(&self, index_id: u64, filter: Option<Value>) -> Result<Vec<TableRecord>> {
        let search =
            json!({"query": DocumentKind::Table.query_with(filter), "sort": ["key", "part"]});
        let hits = self.all_hits(&names::files_alias(index_id), search)?;
        hits.iter().map(|hit| hit.read::<PackedRecord>()?.unpack()).collect()
    }
}
