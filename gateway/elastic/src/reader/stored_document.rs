//! Fetches stored documents, and reads field values and tokens back from their sources.

use std::ops::Range;

use xerj_format::analysis::{name_tokens, word_tokens};
use xerj_format::mapped::{DocumentRecord, id_term};
use xerj_format::schema::FIELDS;
use xerj_format::{FileRecord, file_source};
use xerj_mapping::{Field, FieldType, FieldValue};
use xerj_proto::fault::{Fault, Result};

use crate::dsl::SourceFilter;
use crate::reader::{DocumentAddress, IndexReader, View};

/// A document as its index stores it.
#[derive(Debug)]
pub enum StoredDocument {
    /// A file, or one part of a very large one, with its modification time if that is known.
    File(Box<FileRecord>, Option<i64>),
    /// A document of the API, or a row of a dataset.
    Document(DocumentRecord),
}

impl IndexReader {
    /// Fetches the document at `address`.
    pub fn stored(&self, address: DocumentAddress) -> Result<StoredDocument> {
        let stored = match self.view {
            View::Files => self.snapshot.file(address.into()).and_then(|file| {
                let modified =
                    self.snapshot.entry(&file.path)?.and_then(|(_, stamp)| stamp.modified);
                Ok(StoredDocument::File(Box::new(file), modified))
            }),
            View::Documents => self.snapshot.document(address.into()).map(StoredDocument::Document),
            View::Rows(_) => self.snapshot.row(address.into()).map(StoredDocument::Document),
        };
        stored.map_err(Fault::unreadable)
    }

    /// Fetches the document with this `_id`, if there is one.
    pub fn find(&self, id: &str) -> Result<Option<(DocumentAddress, StoredDocument)>> {
        if self.is_dataset() {
            let Some(address) = self.find_row(id)? else { return Ok(None) };
            return Ok(Some((address, self.stored(address)?)).filter(|(_, row)| row.id() == id));
        }
        let mut terms = vec![id_term(id)];
        if self.is_file_view() {
            let paths = [id].into_iter().chain(id.rsplit_once('#').map(|(path, _)| path));
            terms = paths.map(|path| tantivy::Term::from_field_text(FIELDS.path, path)).collect();
        }
        for term in terms {
            for address in self.snapshot.documents_with_term(&term).map_err(Fault::unreadable)? {
                let stored = self.stored(address.into())?;
                if stored.id() == id {
                    return Ok(Some((address.into(), stored)));
                }
            }
        }
        Ok(None)
    }

    /// Visits a document's values for `fields` in the order of its source. The callback also
    /// receives the field's position in `fields`.
    pub(crate) fn visit_values(
        &self,
        stored: &StoredDocument,
        fields: &[&Field],
        visit: &mut dyn FnMut(usize, FieldValue<'_>),
    ) -> Result<()> {
        let rendered;
        let source = match stored {
            _ if fields.is_empty() => return Ok(()),
            StoredDocument::Document(document) => &document.source,
            StoredDocument::File(file, modified) => {
                let includes = fields.iter().map(|field| field.path.clone()).collect();
                rendered =
                    render(file, *modified, &SourceFilter { includes, ..Default::default() })?;
                &rendered
            }
        };
        // If the mapping has changed since the document was written, it may reject the rest of the
        // source. That part was not indexed under it either, so the error is ignored.
        let _ = self.mapping.read(source, &mut |field, value| {
            if let Some(position) = fields.iter().position(|wanted| wanted.path == field.path) {
                visit(position, value);
            }
        });
        Ok(())
    }

    /// Analyses `value` as it was indexed, and visits each term with its position and byte range.
    pub(crate) fn visit_tokens(
        &self,
        field: &Field,
        value: &str,
        visit: &mut dyn FnMut(&str, u32, Range<usize>),
    ) {
        match &field.kind {
            FieldType::Text(_) if self.is_file_view() && field.path == "defs" => {
                name_tokens(value, visit)
            }
            FieldType::Text(_) if self.is_file_view() => word_tokens(value, visit),
            FieldType::Text(options) => {
                options
                    .analyser
                    .tokens(value, &mut |token| visit(token.term, token.position, token.offsets));
            }
            _ => {
                visit(value, 0, 0..value.len());
                if let FieldType::Text(options) = &self.full_text_field(field).kind {
                    options.analyser.tokens(value, &mut |token| {
                        visit(token.term, token.position, token.offsets)
                    });
                }
            }
        }
    }
}

impl StoredDocument {
    /// Returns the `_id`. For a file, this is its path, followed by `#N` for each part after the
    /// first.
    pub fn id(&self) -> String {
        match self {
            Self::File(file, _) if file.part == 0 => file.path.clone(),
            Self::File(file, _) => format!("{}#{}", file.path, file.part),
            Self::Document(document) => document.id.clone(),
        }
    }

    /// Returns the `_version`, which is always 1 for a file.
    pub fn version(&self) -> u64 {
        match self {
            Self::File(..) => 1,
            Self::Document(document) => document.version,
        }
    }

    /// Returns the `_seq_no`, which is always 0 for a file.
    pub fn seq_no(&self) -> u64 {
        match self {
            Self::File(..) => 0,
            Self::Document(document) => document.seq_no,
        }
    }

    /// Returns the filtered `_source` as JSON, or `None` if the filter turns it off.
    pub fn source(&self, filter: &SourceFilter) -> Result<Option<String>> {
        match self {
            _ if filter.is_off => Ok(None),
            Self::File(file, modified) => render(file, *modified, filter).map(Some),
            Self::Document(document) => Ok(Some(filter.apply(&document.source))),
        }
    }
}

fn render(file: &FileRecord, modified: Option<i64>, filter: &SourceFilter) -> Result<String> {
    file_source(file, modified, &|field| filter.includes_field(field)).map_err(Fault::unreadable)
}
