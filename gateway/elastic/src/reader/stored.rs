//! A document that was fetched.

use std::ops::Range;

use xerj_format::analysis::{name_tokens, word_tokens};
use xerj_format::mapped::{DocumentRecord, id_term};
use xerj_format::schema::FIELDS;
use xerj_format::{FileRecord, file_source};
use xerj_mapping::{Field, FieldType, FieldValue};
use xerj_proto::fault::{Fault, Result};

use crate::dsl::SourceFilter;
use crate::reader::{Address, Reader, View};

/// What an index stores of a document.
#[derive(Debug)]
pub enum Stored {
    /// A file, or one part of a very large one.
    File(Box<FileRecord>),
    /// A document of the API, or a row.
    Document(DocumentRecord),
}

impl Reader {
    /// Fetches a document.
    pub fn stored(&self, address: Address) -> Result<Stored> {
        let stored = match self.view {
            View::Files => self.snapshot.file(address.into()).map(Box::new).map(Stored::File),
            View::Documents => self.snapshot.document(address.into()).map(Stored::Document),
            View::Rows(_) => self.snapshot.row(address.into()).map(Stored::Document),
        };
        stored.map_err(Fault::unreadable)
    }

    /// The document with this `_id`.
    pub fn find(&self, id: &str) -> Result<Option<(Address, Stored)>> {
        if self.is_dataset() {
            let Some(address) = self.find_row(id)? else { return Ok(None) };
            return Ok(Some((address, self.stored(address)?)).filter(|(_, row)| row.id() == id));
        }
        let mut terms = vec![id_term(id)];
        if self.is_files() {
            let paths = [id].into_iter().chain(id.rsplit_once('#').map(|(path, _)| path));
            terms = paths.map(|path| tantivy::Term::from_field_text(FIELDS.path, path)).collect();
        }
        for term in terms {
            for address in self.snapshot.having(&term).map_err(Fault::unreadable)? {
                let stored = self.stored(address.into())?;
                if stored.id() == id {
                    return Ok(Some((address.into(), stored)));
                }
            }
        }
        Ok(None)
    }

    /// Visits a document's values of some fields in the order of its source, each with the
    /// position of its field among them.
    pub fn visit_values(
        &self,
        stored: &Stored,
        fields: &[&Field],
        visit: &mut dyn FnMut(usize, FieldValue<'_>),
    ) -> Result<()> {
        let rendered;
        let source = match stored {
            _ if fields.is_empty() => return Ok(()),
            Stored::Document(document) => &document.source,
            Stored::File(file) => {
                let includes = fields.iter().map(|field| field.path.clone()).collect();
                rendered = render(file, &SourceFilter { includes, ..Default::default() })?;
                &rendered
            }
        };
        // A mapping that has changed since may refuse the rest of a source, which was then not
        // indexed under it either.
        let _ = self.mapping.read(source, &mut |field, value| {
            if let Some(position) = fields.iter().position(|wanted| wanted.path == field.path) {
                visit(position, value);
            }
        });
        Ok(())
    }

    /// Visits the terms that a value of a field was indexed by, each with its position and bytes.
    pub fn visit_tokens(
        &self,
        field: &Field,
        value: &str,
        visit: &mut dyn FnMut(&str, u32, Range<usize>),
    ) {
        match &field.kind {
            FieldType::Text(_) if self.is_files() && field.path == "defs" => {
                name_tokens(value, visit)
            }
            FieldType::Text(_) if self.is_files() => word_tokens(value, visit),
            FieldType::Text(options) => {
                options.analyser.tokens(value, &mut |it| visit(it.term, it.position, it.offsets));
            }
            _ => {
                visit(value, 0, 0..value.len());
                if let FieldType::Text(options) = &self.by_words(field).kind {
                    options
                        .analyser
                        .tokens(value, &mut |it| visit(it.term, it.position, it.offsets));
                }
            }
        }
    }
}

impl Stored {
    /// `_id`.
    pub fn id(&self) -> String {
        match self {
            Self::File(file) if file.part == 0 => file.path.clone(),
            Self::File(file) => format!("{}#{}", file.path, file.part),
            Self::Document(document) => document.id.clone(),
        }
    }

    /// `_version`. A file has no history.
    pub fn version(&self) -> u64 {
        match self {
            Self::File(_) => 1,
            Self::Document(document) => document.version,
        }
    }

    /// `_seq_no`.
    pub fn seq_no(&self) -> u64 {
        match self {
            Self::File(_) => 0,
            Self::Document(document) => document.seq_no,
        }
    }

    /// `_source` as JSON; `None` if the filter turns it off.
    pub fn source(&self, filter: &SourceFilter) -> Result<Option<String>> {
        match self {
            _ if filter.is_off => Ok(None),
            Self::File(file) => render(file, filter).map(Some),
            Self::Document(document) => Ok(Some(filter.apply(&document.source))),
        }
    }
}

fn render(file: &FileRecord, filter: &SourceFilter) -> Result<String> {
    file_source(file, &|field| filter.admits(field)).map_err(Fault::unreadable)
}
