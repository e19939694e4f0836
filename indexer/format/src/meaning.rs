//! Which vectors the documents of an index have, and which texts they are made from.
//!
//! A document holds no vector, only keys: the hash of a text to embed, or of a `dense_vector`. A
//! store beside the index maps keys to vectors. So a merge moves none, a text that did not change is
//! not embedded again, and a key that the store lacks is only not found yet.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tantivy::{DocAddress, DocId};
use xerj_mapping::{FieldType, FieldValue, Mapping, VectorOptions};
use xerj_proto::Passage;
use xxhash_rust::xxh3::xxh3_64;

use crate::mapped::column_name;
use crate::schema::column;
use crate::{FileRecord, FormatError, Outline, Result, Snapshot};

/// Names a vector in a store.
pub type Key = u64;

/// A model reads little more of a passage, and a file's vector says no more for the rest.
const MAX_PASSAGE_BYTES: usize = 3000;
const MAX_FILE_BYTES: usize = 16 << 10;

/// A `semantic_text` is embedded in pieces of at most this, which is about what a small model reads.
const MAX_PIECE_BYTES: usize = 1500;

/// A `semantic_text`'s own column has its lengths, so its keys are in the one this far behind.
const KEY_COLUMNS: u32 = 1 << 16;

/// What has a store of vectors.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum VectorField {
    /// The `body` of a folder's files.
    Files,
    /// A `semantic_text`, by its number.
    Semantic(u32),
    /// A `dense_vector`, by its number.
    Dense(u32),
}

/// What has a vector in a folder's index.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Granularity {
    /// Each passage of prose, and each other file as a whole. For the lexical embedder.
    Files,
    /// Each passage.
    Passages,
}

/// The value of a `dense_vector`.
#[derive(Debug)]
pub struct DenseVector {
    /// The number of its field.
    pub field_number: u32,
    /// What its document holds.
    pub key: Key,
    /// As they were sent.
    pub values: Vec<f32>,
}

/// Equal for two segments with the same live documents.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct SegmentState(tantivy::index::SegmentId, u32);

impl VectorField {
    pub(crate) fn column_number(self) -> Option<u32> {
        match self {
            Self::Files => None,
            Self::Semantic(number) => Some(KEY_COLUMNS + number),
            Self::Dense(number) => Some(number),
        }
    }
}

impl Granularity {
    /// What an embedder works by.
    pub fn of(is_lexical: bool) -> Self {
        if is_lexical { Self::Files } else { Self::Passages }
    }
}

/// The folder that holds an index's stores.
pub fn stores_folder(index_folder: &Path) -> PathBuf {
    index_folder.join("vectors")
}

/// Each embedder has a store of its own, so that vectors are never mixed.
pub fn store_folder(index_folder: &Path, field: VectorField, embedder_identity: &str) -> PathBuf {
    stores_folder(index_folder).join(match field {
        VectorField::Files => format!("files-{embedder_identity}"),
        VectorField::Semantic(number) => format!("{number}-{embedder_identity}"),
        VectorField::Dense(number) => number.to_string(),
    })
}

/// The identity in the name of a store's folder; `None` for that of a `dense_vector`.
pub fn embedder_of_store(folder_name: &str) -> Option<&str> {
    folder_name.split_once('-').map(|(_, identity)| identity)
}

/// The fields of a mapping that have a store, with the options of those that are dense.
pub fn vector_fields(mapping: &Mapping) -> Vec<(VectorField, Option<VectorOptions>)> {
    let fields = mapping.fields().filter(|field| field.is_indexed);
    let with_store = fields.filter_map(|field| match &field.kind {
        FieldType::Text(text) if text.is_semantic => {
            Some((VectorField::Semantic(field.number), None))
        }
        FieldType::Vector(options) => Some((VectorField::Dense(field.number), Some(*options))),
        _ => None,
    });
    with_store.collect()
}

pub(crate) fn text_key(text: &str) -> Key {
    xxh3_64(text.as_bytes())
}

pub(crate) fn vector_key(values: &[f32]) -> Key {
    xxh3_64(&values.iter().flat_map(|value| value.to_le_bytes()).collect_vec())
}

/// Pieces of about equal length, each cut after a sentence or a word if one is near.
pub(crate) fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let count = rest.len().div_ceil(MAX_PIECE_BYTES);
        let mut end = rest.ceil_char_boundary(rest.len().checked_div(count)?);
        if count > 1 {
            let after = |mark: &&str| rest[..end].rfind(mark).map(|at| at + mark.len());
            let marks = ["\n\n", ". ", "。", "\n", " "];
            end = marks.iter().filter_map(after).find(|at| *at > end * 2 / 3).unwrap_or(end);
        }
        let (piece, after) = rest.split_at(end);
        rest = after.trim_start();
        Some(piece.trim_end())
    })
}

/// What a file is embedded by as a whole; `None` for prose, which goes by its passages.
pub(crate) fn file_text(record: &FileRecord, outline: &Outline, text: &str) -> Option<String> {
    (!record.is_prose).then(|| {
        let names = outline.symbols.iter().map(|symbol| &symbol.name).join(" ");
        let (names, text) = (start_of(&names, MAX_FILE_BYTES / 2), start_of(text, MAX_FILE_BYTES));
        [&record.path, "\n", names, "\n", text].concat()
    })
}

/// What a passage is embedded by. In source code, where it stands says much of what it does.
pub(crate) fn passage_text(
    record: &FileRecord,
    outline: &Outline,
    text: &str,
    passage: &Passage,
) -> String {
    let own = text.get(passage.start_offset as usize..passage.end_offset as usize);
    let own = start_of(own.unwrap_or_default(), MAX_PASSAGE_BYTES).trim();
    let symbol = passage.symbol.and_then(|position| outline.symbols.get(position as usize));
    match symbol {
        Some(symbol) => format!("{} {}\n{own}", record.path, symbol.qualified_name()),
        None if !record.language.is_empty() => format!("{}\n{own}", record.path),
        None if own.contains(&passage.heading) => own.to_owned(),
        None => format!("{}\n{own}", passage.heading),
    }
}

fn start_of(text: &str, most_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(most_bytes)]
}

impl Snapshot {
    /// Of each segment, in the order of their ordinals.
    pub fn segment_states(&self) -> Vec<SegmentState> {
        let segments = self.searcher().segment_readers().iter();
        segments.map(|segment| SegmentState(segment.segment_id(), segment.num_docs())).collect()
    }

    /// Visits the keys of a segment's live documents, in the order of the documents.
    pub fn visit_keys(
        &self,
        segment: u32,
        field: VectorField,
        granularity: Granularity,
        visit: &mut dyn FnMut(DocId, Key),
    ) -> Result<()> {
        let segment = self.searcher().segment_reader(segment);
        let columns = segment.fast_fields();
        if let Some(number) = field.column_number() {
            let Some(keys) = columns.column_opt::<i64>(&column_name(number))? else {
                return Ok(());
            };
            for doc in segment.doc_ids_alive() {
                keys.values_for_doc(doc).for_each(|key| visit(doc, key.cast_unsigned()));
            }
            return Ok(());
        }
        let Some(keys) = columns.column_opt::<u64>(column::MEANING)? else { return Ok(()) };
        let ordinals = columns.column_first_or_default::<u64>(column::ORDINAL)?;
        let mut has_file_key = false;
        for doc in segment.doc_ids_alive() {
            let (key, is_passage) = (keys.first(doc), ordinals.get_val(doc) > 0);
            has_file_key = if is_passage { has_file_key } else { key.is_some() };
            let is_wanted = match granularity {
                Granularity::Files => !(is_passage && has_file_key),
                Granularity::Passages => is_passage,
            };
            key.filter(|_| is_wanted).into_iter().for_each(|key| visit(doc, key));
        }
        Ok(())
    }

    /// The texts of documents that [`Self::visit_keys`] gave, each with its key. It is quickest if
    /// they ascend. A `semantic_text` needs the index's mapping.
    pub fn texts_to_embed(
        &self,
        segment: u32,
        docs: &[DocId],
        field: VectorField,
        mapping: Option<&Mapping>,
    ) -> Result<Vec<(Key, String)>> {
        let texts = match (field, mapping) {
            (VectorField::Files, _) => self.texts_of_files(segment, docs)?,
            (VectorField::Semantic(number), Some(mapping)) => {
                let mut texts = Vec::new();
                for doc in docs.iter().dedup() {
                    let source = self.document(DocAddress::new(segment, *doc))?.source;
                    // A mapping that has changed since may refuse other parts of the source.
                    let _ = mapping.read(&source, &mut |field, value| match value {
                        FieldValue::Text(text) if field.number == number => {
                            texts.extend(pieces(text).map(String::from));
                        }
                        _ => {}
                    });
                }
                texts
            }
            _ => Vec::new(),
        };
        Ok(texts.into_iter().map(|text| (text_key(&text), text)).collect())
    }

    /// What a document's source has for a `dense_vector`.
    pub fn dense_vectors(
        &self,
        segment: u32,
        doc: DocId,
        field_number: u32,
        mapping: &Mapping,
    ) -> Result<Vec<DenseVector>> {
        let source = self.document(DocAddress::new(segment, doc))?.source;
        let mut vectors = Vec::new();
        // A mapping that has changed since may refuse other parts of the source.
        let _ = mapping.read(&source, &mut |field, value| match value {
            FieldValue::Vector(values) if field.number == field_number => {
                let (key, values) = (vector_key(values), values.to_vec());
                vectors.push(DenseVector { field_number, key, values });
            }
            _ => {}
        });
        Ok(vectors)
    }

    fn texts_of_files(&self, segment: u32, docs: &[DocId]) -> Result<Vec<String>> {
        let columns = self.searcher().segment_reader(segment).fast_fields();
        let ordinals = columns.column_first_or_default::<u64>(column::ORDINAL)?;
        let file_of = |doc: &DocId| doc - ordinals.get_val(*doc) as DocId;
        let mut texts = Vec::new();
        for of_file in docs.chunk_by(|a, b| file_of(a) == file_of(b)) {
            let file = file_of(&of_file[0]);
            let record = self.file(DocAddress::new(segment, file))?;
            let (outline, text) = (record.outline()?, record.text()?);
            for doc in of_file {
                let embedded = match (doc - file).checked_sub(1) {
                    None => file_text(&record, &outline, &text),
                    Some(position) => {
                        let passage = outline.passages.get(position as usize);
                        passage.map(|passage| passage_text(&record, &outline, &text, passage))
                    }
                };
                texts.push(embedded.ok_or_else(|| FormatError::record("a key has no text"))?);
            }
        }
        Ok(texts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_are_bounded_and_lose_only_space() {
        let mut dice = fastrand::Rng::with_seed(3);
        let parts = ["word", " ", ". ", "\n\n", "数据库", "é", "x"];
        for _ in 0..200 {
            let kinds = dice.usize(..parts.len());
            let text: String =
                (0..dice.usize(..3000)).map(|_| parts[dice.usize(kinds..parts.len())]).collect();
            assert!(pieces(&text).all(|piece| (1..MAX_PIECE_BYTES + 4).contains(&piece.len())));
            let without_space = |text: String| text.replace(char::is_whitespace, "");
            assert_eq!(without_space(pieces(&text).collect()), without_space(text.clone()));
        }
    }
}
