//! The keys that connect documents to their vectors, and the texts that are embedded.
//!
//! A document does not hold its vectors. It holds an [`EmbeddingKey`] for each, which is the hash
//! of a text to embed or of a `dense_vector` value. For each [`VectorField`], a vector store beside
//! the index maps keys to vectors. As a result a merge moves no vectors, an unchanged text is not
//! embedded again, and a key that the store lacks only means that vector search cannot find the
//! document yet.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tantivy::{DocAddress, DocId};
use xerj_mapping::{FieldType, FieldValue, Mapping, VectorOptions};
use xerj_proto::Passage;
use xxhash_rust::xxh3::xxh3_64;

use crate::mapped::column_name;
use crate::schema::column;
use crate::{FileRecord, FormatError, Outline, Result, Snapshot};

/// The key of a vector in a vector store.
pub type EmbeddingKey = u64;

/// The number of bits that the path has in the key of a passage of source code.
const PATH_BITS: u32 = 24;

/// The maximum length of a passage that is embedded. A model reads little more than this.
const MAX_PASSAGE_BYTES: usize = 3000;
/// The maximum length of a whole file's text that is embedded. More text does not improve the
/// vector.
const MAX_FILE_BYTES: usize = 16 << 10;

/// The maximum length of the chunks in which a `semantic_text` is embedded. It is about as much as
/// a small model reads.
const MAX_CHUNK_BYTES: usize = 1500;

/// The offset from a `semantic_text`'s field number to the column of its keys. The field's own
/// column holds its token counts.
const KEY_COLUMN_OFFSET: u32 = 1 << 16;

/// A field that has a vector store.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum VectorField {
    /// The `body` of a folder's files.
    Files,
    /// The `semantic_text` field with this number.
    Semantic(u32),
    /// The `dense_vector` field with this number.
    Dense(u32),
}

/// The unit of text that gets a vector in a folder's index.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Granularity {
    /// Prose has a vector for each passage, and any other file has one for its whole text. The
    /// lexical embedder uses this.
    Files,
    /// Every passage has a vector.
    Passages,
}

/// The value of a `dense_vector`.
#[derive(Debug)]
pub struct DenseVector {
    /// The number of the vector's field.
    pub field_number: u32,
    /// The key that the document holds for this vector.
    pub key: EmbeddingKey,
    /// The components of the vector, as they were sent.
    pub values: Vec<f32>,
}

/// Identifies a segment together with its deletions. Two equal states have the same live documents.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct SegmentState(tantivy::index::SegmentId, Option<tantivy::Opstamp>);

impl VectorField {
    pub(crate) fn column_number(self) -> Option<u32> {
        match self {
            Self::Files => None,
            Self::Semantic(number) => Some(KEY_COLUMN_OFFSET + number),
            Self::Dense(number) => Some(number),
        }
    }
}

impl Granularity {
    /// Returns the granularity that an embedder uses.
    pub fn of(is_lexical: bool) -> Self {
        if is_lexical { Self::Files } else { Self::Passages }
    }
}

/// Returns the folder that holds all vector stores of an index.
pub fn stores_folder(index_folder: &Path) -> PathBuf {
    index_folder.join("vectors")
}

/// Returns the folder of one vector store. Each embedder has its own store, so that vectors of
/// different models are never mixed.
pub fn store_folder(index_folder: &Path, field: VectorField, embedder_identity: &str) -> PathBuf {
    stores_folder(index_folder).join(match field {
        VectorField::Files => format!("files-{embedder_identity}"),
        VectorField::Semantic(number) => format!("{number}-{embedder_identity}"),
        VectorField::Dense(number) => number.to_string(),
    })
}

/// Returns the embedder identity in the name of a store's folder, or `None` for the store of a
/// `dense_vector`.
pub fn embedder_of_store(folder_name: &str) -> Option<&str> {
    folder_name.split_once('-').map(|(_, identity)| identity)
}

/// Returns the fields of a mapping that have a vector store, with the options of each
/// `dense_vector`.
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

/// Returns the hash of a text, which is its key unless it is a passage of source code.
pub fn text_key(text: &str) -> EmbeddingKey {
    xxh3_64(text.as_bytes())
}

pub(crate) fn vector_key(values: &[f32]) -> EmbeddingKey {
    xxh3_64(&values.iter().flat_map(|value| value.to_le_bytes()).collect_vec())
}

/// Splits `text` into chunks of about equal length, each cut after a sentence or a word if one ends
/// nearby.
pub(crate) fn text_chunks(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let count = rest.len().div_ceil(MAX_CHUNK_BYTES);
        let mut end = rest.ceil_char_boundary(rest.len().checked_div(count)?);
        if count > 1 {
            let after = |mark: &&str| rest[..end].rfind(mark).map(|at| at + mark.len());
            let marks = ["\n\n", ". ", "。", "\n", " "];
            end = marks.iter().filter_map(after).find(|at| *at > end * 2 / 3).unwrap_or(end);
        }
        let (chunk, after) = rest.split_at(end);
        rest = after.trim_start();
        Some(chunk.trim_end())
    })
}

/// Returns the text that is embedded for a whole file, or `None` for prose, which is embedded by
/// passage.
pub(crate) fn file_text(record: &FileRecord, outline: &Outline, text: &str) -> Option<String> {
    (!record.is_prose).then(|| {
        let names = outline.symbols.iter().map(|symbol| &symbol.name).join(" ");
        let names = truncated(&names, MAX_FILE_BYTES / 2);
        let text = truncated(text, MAX_FILE_BYTES);
        [&record.path, "\n", names, "\n", text].concat()
    })
}

/// Returns the text that is embedded for a passage. In source code it starts with the path and the
/// enclosing symbol, which say much about what the code does.
fn passage_text(record: &FileRecord, outline: &Outline, text: &str, passage: &Passage) -> String {
    let rest = passage_text_after_path(record, outline, text, passage);
    if starts_with_path(record, passage) { [&*record.path, &rest].concat() } else { rest }
}

/// Returns the key of a passage's vector. In source code, its low bits are a hash of the path, and
/// the others are its [`key_without_path`].
pub(crate) fn passage_key(
    record: &FileRecord,
    outline: &Outline,
    text: &str,
    passage: &Passage,
) -> EmbeddingKey {
    let key = text_key(&passage_text_after_path(record, outline, text, passage));
    if !starts_with_path(record, passage) {
        return key;
    }
    key_without_path(key) << PATH_BITS | text_key(&record.path) >> (u64::BITS - PATH_BITS)
}

/// Returns the part of a passage's key that stays the same when its file is renamed.
pub fn key_without_path(key: EmbeddingKey) -> u64 {
    key >> PATH_BITS
}

fn starts_with_path(record: &FileRecord, passage: &Passage) -> bool {
    passage.symbol.is_some() || record.is_source_code()
}

fn passage_text_after_path(
    record: &FileRecord,
    outline: &Outline,
    text: &str,
    passage: &Passage,
) -> String {
    let body = text.get(passage.start_offset as usize..passage.end_offset as usize);
    let body = truncated(body.unwrap_or_default(), MAX_PASSAGE_BYTES).trim();
    let symbol = passage.symbol.and_then(|position| outline.symbols.get(position as usize));
    match symbol {
        Some(symbol) => [" ", &symbol.qualified_name(), "\n", body].concat(),
        None if record.is_source_code() => ["\n", body].concat(),
        None if body.contains(&passage.heading) => body.to_owned(),
        None => [&passage.heading, "\n", body].concat(),
    }
}

fn truncated(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

impl Snapshot {
    /// Returns the state of each segment, in the order of their ordinals.
    pub fn segment_states(&self) -> Vec<SegmentState> {
        let segments = self.searcher().segment_readers().iter();
        segments
            .map(|segment| SegmentState(segment.segment_id(), segment.delete_opstamp()))
            .collect()
    }

    /// Visits the embedding keys of a segment's live documents, in document order.
    pub fn visit_keys(
        &self,
        segment: u32,
        field: VectorField,
        granularity: Granularity,
        visit: &mut dyn FnMut(DocId, EmbeddingKey),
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
        let Some(keys) = columns.column_opt::<u64>(column::EMBEDDING_KEY)? else { return Ok(()) };
        let ordinals = columns.column_first_or_default::<u64>(column::ORDINAL)?;
        let mut has_file_key = false;
        for doc in segment.doc_ids_alive() {
            let key = keys.first(doc);
            let is_passage = ordinals.get_val(doc) > 0;
            if !is_passage {
                has_file_key = key.is_some();
            }
            let is_wanted = match granularity {
                Granularity::Files => !(is_passage && has_file_key),
                Granularity::Passages => is_passage,
            };
            if is_wanted && let Some(key) = key {
                visit(doc, key);
            }
        }
        Ok(())
    }

    /// Returns the keys and texts to embed for documents that [`Self::visit_keys`] gave. It is
    /// fastest if `docs` are in ascending order. A `semantic_text` field needs the index's mapping.
    pub fn texts_to_embed(
        &self,
        segment: u32,
        docs: &[DocId],
        field: VectorField,
        mapping: Option<&Mapping>,
    ) -> Result<Vec<(EmbeddingKey, String)>> {
        let texts = match (field, mapping) {
            (VectorField::Files, _) => return self.texts_of_files(segment, docs),
            (VectorField::Semantic(number), Some(mapping)) => {
                let mut texts = Vec::new();
                for doc in docs.iter().dedup() {
                    let source = self.document(DocAddress::new(segment, *doc))?.source;
                    // The error is ignored, because the mapping may have changed and now reject
                    // other fields of the source.
                    let _ = mapping.read(&source, &mut |field, value| match value {
                        FieldValue::Text(text) if field.number == number => {
                            texts.extend(text_chunks(text).map(String::from));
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

    /// Reads the values of a `dense_vector` field from a document's source.
    pub fn dense_vectors(
        &self,
        segment: u32,
        doc: DocId,
        field_number: u32,
        mapping: &Mapping,
    ) -> Result<Vec<DenseVector>> {
        let source = self.document(DocAddress::new(segment, doc))?.source;
        let mut vectors = Vec::new();
        // The error is ignored, because the mapping may have changed and now reject other fields of
        // the source.
        let _ = mapping.read(&source, &mut |field, value| match value {
            FieldValue::Vector(values) if field.number == field_number => {
                let key = vector_key(values);
                let values = values.to_vec();
                vectors.push(DenseVector { field_number, key, values });
            }
            _ => {}
        });
        Ok(vectors)
    }

    fn texts_of_files(&self, segment: u32, docs: &[DocId]) -> Result<Vec<(EmbeddingKey, String)>> {
        let columns = self.searcher().segment_reader(segment).fast_fields();
        let ordinals = columns.column_first_or_default::<u64>(column::ORDINAL)?;
        let keys = columns.column_first_or_default::<u64>(column::EMBEDDING_KEY)?;
        let file_of = |doc: &DocId| doc - ordinals.get_val(*doc) as DocId;
        let mut texts = Vec::new();
        for file_docs in docs.chunk_by(|a, b| file_of(a) == file_of(b)) {
            let file = file_of(&file_docs[0]);
            let record = self.file(DocAddress::new(segment, file))?;
            let outline = record.outline()?;
            let text = record.text()?;
            for doc in file_docs {
                let embedded = match (doc - file).checked_sub(1) {
                    None => file_text(&record, &outline, &text),
                    Some(position) => {
                        let passage = outline.passages.get(position as usize);
                        passage.map(|passage| passage_text(&record, &outline, &text, passage))
                    }
                };
                let embedded =
                    embedded.ok_or_else(|| FormatError::record("an embedding key has no text"))?;
                texts.push((keys.get_val(*doc), embedded));
            }
        }
        Ok(texts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_are_bounded_and_lose_only_whitespace() {
        let mut rng = fastrand::Rng::with_seed(3);
        let parts = ["word", " ", ". ", "\n\n", "数据库", "é", "x"];
        for _ in 0..200 {
            let kinds = rng.usize(..parts.len());
            let text: String =
                (0..rng.usize(..3000)).map(|_| parts[rng.usize(kinds..parts.len())]).collect();
            assert!(
                text_chunks(&text).all(|chunk| (1..MAX_CHUNK_BYTES + 4).contains(&chunk.len()))
            );
            let without_space = |text: String| text.replace(char::is_whitespace, "");
            assert_eq!(without_space(text_chunks(&text).collect()), without_space(text.clone()));
        }
    }
}
