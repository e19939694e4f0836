//! What the code tools keep of a folder: the documents of its [files index](names::files_index).
//!
//! Their terms are made here, by the analysers of the embedded index, and the cluster only splits
//! them at spaces. So both engines give the same candidates.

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
use xerj_proto::{Note, Stamp, spot_of};
use xxhash_rust::xxh3::xxh3_128;

use crate::{Cluster, Error, Result, names};

/// Records are fetched this many at a time.
const RECORDS_A_REQUEST: usize = 64;

/// What a document stands for.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The [`Entry`] of a path.
    Entry,
    /// A file, or one part of a very large one, with its passages nested in it.
    File,
    /// The links that a file has ceased to have.
    Retired,
    /// A table's description.
    Table,
}

/// Which version of a path the cluster holds. It is written last, so it never claims too much.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Entry {
    /// The path, spelt so that it sorts in walk order.
    pub key: String,
    /// It may have more documents than one id names: later parts, tables or rows.
    pub is_spread: bool,
    stat: u64,
    content: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    note_kind: Option<i32>,
    #[serde(skip_serializing_if = "String::is_empty")]
    note: String,
}

/// The source of any other kind.
#[derive(Deserialize)]
pub struct Packed {
    record: String,
}

impl Kind {
    /// The query for its documents among those that match all of `filters`.
    pub fn among(self, filters: impl IntoIterator<Item = Value>) -> Value {
        let filters = [json!({"term": {"kind": self}})].into_iter().chain(filters);
        json!({"bool": {"filter": filters.collect_vec()}})
    }
}

impl Entry {
    /// A zero stamp says that the path is known, and out of date.
    pub fn new(path: &str, stamp: Stamp, note: Option<Note>, is_spread: bool) -> Self {
        let (note_kind, note) = note.map(|note| (note.kind, note.reason)).unzip();
        let Stamp { stat, content } = stamp;
        Self {
            key: sort_key(path),
            is_spread,
            stat,
            content,
            note_kind,
            note: note.unwrap_or_default(),
        }
    }

    /// Of the version that is held.
    pub fn stamp(&self) -> Stamp {
        Stamp { stat: self.stat, content: self.content }
    }

    /// Why the file is not indexed in full.
    pub fn note(&self) -> Option<Note> {
        self.note_kind.map(|kind| Note { kind, reason: self.note.clone() })
    }

    /// The `_id` of the entry of a path.
    pub fn id(path: &str) -> String {
        format!("e{}", names::part_id(path, 0))
    }

    /// Its document's source.
    pub fn source(&self, path: &str) -> String {
        let mut source = json!(self);
        (source["kind"], source["spot"]) = (json!(Kind::Entry), spot_of(path).into());
        source.to_string()
    }
}

impl Packed {
    /// The record in it.
    pub fn unpack<T: Message + Default>(&self) -> Result<T> {
        let bytes = BASE64.decode(&self.record).map_err(Error::unreadable)?;
        T::decode(&bytes[..]).map_err(Error::unreadable)
    }
}

/// A record as [`Packed`] holds it.
pub fn pack(record: &impl Message) -> String {
    BASE64.encode(record.encode_to_vec())
}

/// The query for the documents of a path and of everything under it.
pub fn within(scope: &str) -> Value {
    let keys = sort_keys_within(scope);
    json!({"range": {"key": {"gte": keys.start, "lt": keys.end}}})
}

/// The `_id` of a file's document, from the one that it has in `-docs`.
pub fn file_id(part_id: &str) -> String {
    format!("f{part_id}")
}

/// A term of the trigram analyser, which may hold any byte, as `trigrams` has it.
pub fn spelt_trigram(term: &str) -> String {
    term.chars().fold(String::new(), |mut spelt, byte| {
        let _ = match byte {
            ' ' => write!(spelt, "-"),
            '0'..='9' | 'a'..='z' | '_' => write!(spelt, "{byte}"),
            _ => write!(spelt, "{:02X}.", u32::from(byte)),
        };
        spelt
    })
}

/// The source of a file's document.
pub fn file_source(part: &FilePart, analyser: &mut PassageAnalyser) -> String {
    let FilePart { record, outline, text, markup, references } = part;
    let mut terms_of = |text: &str, count: &mut u64| {
        let mut terms = String::with_capacity(text.len());
        analyser.visit(text, |term| {
            *count += 1;
            terms.extend([term, " "]);
        });
        terms
    };
    let (mut text_terms, mut name_terms) = (0, 0);
    let passages = outline.passages.iter().map(|passage| {
        let text = terms_of(&text[FilePart::bytes_of(passage)], &mut text_terms);
        json!({"text": text, "names": terms_of(&outline.name_over(passage), &mut name_terms)})
    });
    let passages = passages.collect_vec();
    let mut trigrams = String::new();
    visit_trigram_terms(markup.as_ref().unwrap_or(text), |term| {
        trigrams.extend([&spelt_trigram(term), " "])
    });
    let mut source = json!({
        "kind": Kind::File,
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
    (source["record"], source["trigrams"], source["passages"]) =
        (pack(record).into(), trigrams.into(), passages.into());
    source.to_string()
}

/// The `_id` and the source of what `replaced` has left behind. The id follows from that alone, so
/// a change that is applied twice retires once.
pub fn retired_document(replaced: &FileRecord, retired: &FileRecord) -> Result<(String, String)> {
    let id = format!("r{:032x}", xxh3_128(&replaced.encode_to_vec()));
    let source = json!({"kind": Kind::Retired, "key": id, "mentions": retired.mention_terms()?, "record": pack(retired)});
    Ok((id, source.to_string()))
}

/// The `_id` and the source of a table's description.
pub fn table_document(record: &TableRecord) -> (String, String) {
    let TableRecord { path, table } = record;
    let source = json!({"kind": Kind::Table, "key": sort_key(path), "part": table.number, "record": pack(record)});
    (format!("t{}", names::part_id(path, table.number)), source.to_string())
}

impl Cluster {
    /// The entries of some paths.
    pub fn entries(
        &self,
        index_id: u64,
        paths: &[&str],
        is_realtime: bool,
    ) -> Result<Vec<Option<Entry>>> {
        let (alias, ids) =
            (names::files_alias(index_id), paths.iter().map(|path| Entry::id(path)).collect_vec());
        let found = self.get(ids.iter().map(|id| (&*alias, &**id)), is_realtime)?;
        found.into_iter().map(|got| got.map(|got| got.read()).transpose()).collect()
    }

    /// The records of files, or retired ones, by their ids.
    pub fn records(
        &self,
        index_id: u64,
        ids: &[String],
        is_realtime: bool,
    ) -> Result<Vec<Option<FileRecord>>> {
        let (alias, mut records) = (names::files_alias(index_id), Vec::new());
        for ids in ids.chunks(RECORDS_A_REQUEST) {
            for got in self.get(ids.iter().map(|id| (&*alias, &**id)), is_realtime)? {
                records.push(got.map(|got| got.read::<Packed>()?.unpack()).transpose()?);
            }
        }
        Ok(records)
    }

    /// A folder's tables, in walk order.
    pub fn tables(&self, index_id: u64) -> Result<Vec<TableRecord>> {
        let search = json!({"query": Kind::Table.among([]), "sort": ["key", "part"]});
        let hits = self.all_hits(&names::files_alias(index_id), search)?;
        hits.iter().map(|hit| hit.read::<Packed>()?.unpack()).collect()
    }
}
