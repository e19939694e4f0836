//! Converts a change to a file into the deletions and additions of tantivy documents.

use std::sync::Arc;

use prost::Message;
use tantivy::Term;
use tantivy::schema::Field;
use xerj_proto::{FileChange, FileNote, Reservation, Stamp, epoch_millis};

use crate::analysis::{build_bloom_filter, definition_lines};
use crate::embedding_keys::{file_text, passage_key, text_key};
use crate::modification_times::MODIFIED_COLUMN;
use crate::record::{FileRecord, NoteRecord};
use crate::schema::{DocumentKind, FIELDS, note_prefix, retired_key, sort_key};
use crate::writer_document::{ColumnName, FieldValue};
pub use crate::writer_document::{Document, Operation};
use crate::{FilePart, Result, datasets};

/// Returns the operations that apply a change. They must reach the writer as one batch, so that a
/// file's passages directly follow its document.
///
/// Each addition is preceded by a deletion of its own key, so that a change can be applied twice.
/// If the change clears its path, the caller must do the deletion instead, with [`clearing_term`].
/// `replaced` is the record of the cleared file, whose links are carried over or retired.
pub fn operations(change: FileChange, replaced: Option<FileRecord>) -> Result<Vec<Operation>> {
    let now = epoch_millis();
    let mut batch = BatchBuilder::new(&change.path, change.clear);
    let part = change.content.map(|content| FilePart::new(&change.path, content, now));
    let mut part = part.transpose()?;
    // A retired record lacks the key of its path, so that no later change deletes it.
    if let Some(replaced) = replaced
        && let Some(retired) =
            replaced.carry_link_history(part.as_mut().map(|part| &mut part.record), now)?
    {
        batch.operations.push(Operation::Add(retired_document(&retired)?));
    }
    if let Some(part) = part {
        batch.add_part(part);
    }
    if let Some(rows) = change.rows {
        batch.operations.extend(datasets::operations(&change.path, rows, change.clear)?);
    }
    if let Some(note) = change.note {
        batch.add_note(change.path, note);
    }
    if let Some(stamp) = change.stamp {
        batch.add_entry(stamp);
    }
    Ok(batch.operations)
}

/// Returns only the documents that [`operations`] adds, for a segment that holds no earlier version
/// of the change.
pub fn additions(change: FileChange, replaced: Option<FileRecord>) -> Result<Vec<Document>> {
    Ok(added_documents(operations(change, replaced)?))
}

/// Returns the documents of a file's part, without changing its record.
pub(crate) fn part_documents(part: FilePart) -> Vec<Document> {
    let mut batch = BatchBuilder::new(&part.record.path, part.record.part == 0);
    batch.add_part(part);
    added_documents(batch.operations)
}

fn added_documents(operations: Vec<Operation>) -> Vec<Document> {
    let added = operations.into_iter().filter_map(|operation| match operation {
        Operation::Add(document) => Some(document),
        Operation::Delete(_) => None,
    });
    added.collect()
}

/// Returns the document of a [retired record](crate::links).
pub fn retired_document(retired: &FileRecord) -> Result<Document> {
    let mut document = Document::new(DocumentKind::Retired, 0);
    for term in retired.mention_terms()? {
        document.add(FIELDS.key, FieldValue::Text(retired_key(&term)));
    }
    document.add(FIELDS.record, FieldValue::Bytes(retired.encode_to_vec()));
    Ok(document)
}

/// Returns the term that all documents of a path have, given the path's sort key.
pub fn clearing_term(key: &str) -> Term {
    Term::from_field_text(FIELDS.key, key)
}

/// Keeps `reservation` alive until the writer has consumed the whole batch. tantivy bounds its
/// queue only by count, so this is what bounds the queue in bytes.
pub fn hold_until_consumed(operations: &mut [Operation], reservation: Reservation) {
    if let Some(Operation::Add(last)) = operations.last_mut() {
        last.reservation = Some(reservation);
    }
}

/// Collects the operations for one file change.
struct BatchBuilder {
    key: Arc<String>,
    cleared: bool,
    operations: Vec<Operation>,
}

impl BatchBuilder {
    fn new(path: &str, cleared: bool) -> Self {
        Self { key: Arc::new(sort_key(path)), cleared, operations: Vec::new() }
    }

    fn add_part(&mut self, FilePart { record, outline, text, markup, references }: FilePart) {
        let text = Arc::new(text);
        // No path has an empty component, so this cannot collide with the key of a file.
        let part_key =
            (!self.cleared).then(|| Arc::new(format!("{}\0\0{}", self.key, record.part)));
        if let Some(part_key) = &part_key {
            self.delete_previous(FIELDS.key, part_key);
        }

        let mut file = self.document(DocumentKind::File, 0, part_key.as_ref());
        file.add(FIELDS.record, FieldValue::Bytes(record.encode_to_vec()));
        if let Some(whole) = file_text(&record, &outline, &text) {
            file.add(FIELDS.embedding_key, FieldValue::Number(text_key(&whole)));
        }
        let key_of = |passage| passage_key(&record, &outline, &text, passage);
        let passage_keys: Vec<_> = outline.passages.iter().map(key_of).collect();
        file.add(FIELDS.path, FieldValue::Text(record.path.clone()));
        file.add(FIELDS.path_words, FieldValue::Text(record.path));
        file.add(FIELDS.format, FieldValue::Text(record.format));
        file.add(FIELDS.title, FieldValue::Text(record.title));
        file.add(FIELDS.body, FieldValue::whole(&text));
        // The segment builder compares these terms with those of the body, so they follow it.
        for term in references {
            file.add(FIELDS.references, FieldValue::Text(term));
        }
        if let Some(bloom_filter) = build_bloom_filter(markup.as_ref().unwrap_or(&text)) {
            file.add(FIELDS.bloom_filter, FieldValue::Bytes(bloom_filter));
        }
        let original_text = markup.map_or_else(|| FieldValue::whole(&text), FieldValue::Text);
        file.add(FIELDS.trigrams, original_text);
        if !record.language.is_empty() {
            file.add(FIELDS.language, FieldValue::Text(record.language));
            file.add(FIELDS.defs, FieldValue::Text(definition_lines(&outline.symbols)));
            file.add(FIELDS.symbol_count, FieldValue::Integer(record.symbol_count.into()));
        }
        self.operations.push(Operation::Add(file));

        for ((ordinal, passage), key) in (1..).zip(&outline.passages).zip(passage_keys) {
            let range = FilePart::bytes_of(passage);
            let mut document = self.document(DocumentKind::Passage, ordinal, part_key.as_ref());
            document.add(FIELDS.passage, FieldValue::Slice(Arc::clone(&text), range));
            document.add(FIELDS.embedding_key, FieldValue::Number(key));
            document.add(FIELDS.names, FieldValue::Text(outline.enclosing_name(passage)));
            self.operations.push(Operation::Add(document));
        }
    }

    fn add_note(&mut self, path: String, note: FileNote) {
        let term = format!("{}{}", note_prefix(note.kind()), self.key);
        self.delete_previous(FIELDS.note, &term);
        let mut document = self.document(DocumentKind::Note(note.kind()), 0, None);
        document.add(FIELDS.note, FieldValue::Text(term));
        document.add(FIELDS.record, FieldValue::Bytes(NoteRecord { path, note }.encode_to_vec()));
        self.operations.push(Operation::Add(document));
    }

    fn add_entry(&mut self, stamp: Stamp) {
        self.delete_previous(FIELDS.entry, &Arc::clone(&self.key));
        let mut document = self.document(DocumentKind::Entry, 0, None);
        document.add(FIELDS.entry, FieldValue::whole(&self.key));
        document.add(FIELDS.stat, FieldValue::Number(stamp.stat));
        document.add(FIELDS.content, FieldValue::Number(stamp.content));
        if let Some(millis) = stamp.modified {
            let column = (ColumnName::new(MODIFIED_COLUMN), FieldValue::Integer(millis));
            document.add(FIELDS.mapped_columns, FieldValue::Columns(vec![column]));
        }
        self.operations.push(Operation::Add(document));
    }

    /// Deletes the documents with this term, unless the whole path is being cleared anyway.
    fn delete_previous(&mut self, field: Field, term: &str) {
        if !self.cleared {
            self.operations.push(Operation::Delete(Term::from_field_text(field, term)));
        }
    }

    fn document(
        &self,
        kind: DocumentKind,
        ordinal: u64,
        part_key: Option<&Arc<String>>,
    ) -> Document {
        let mut document = Document::new(kind, ordinal);
        for key in [&self.key].into_iter().chain(part_key) {
            document.add(FIELDS.key, FieldValue::whole(key));
        }
        document
    }
}
