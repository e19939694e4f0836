//! Converts a JSON source into the terms and column values of its tantivy document.

use prost::Message;
use xerj_mapping::{Field, FieldType, FieldValue as Value, Mapping, TextOptions};
use xerj_proto::fault::Fault;

use super::packed_terms::PackedTerms;
use super::{DocumentRecord, ID_COLUMN, boolean_term, term_prefix};
use crate::embedding_keys::{
    DenseVector, EmbeddingKey, VectorField, text_chunks, text_key, vector_key,
};
use crate::schema::{DocumentKind, FIELDS};
use crate::writer_document::{ColumnName, Document, FieldValue, Operation};

/// The maximum token position. tantivy's positions are 32 bits wide, and it adds offsets to them.
const MAX_POSITION: u32 = i32::MAX as u32;

/// The maximum number of values in one document. A value takes about 100 bytes while it is indexed,
/// but as few as two in its source.
const MAX_VALUES: usize = 2_000_000;

/// The terms, column values and vectors of a JSON source under a mapping.
#[derive(Debug, Default)]
pub struct AnalysedSource {
    terms: PackedTerms,
    columns: Vec<(ColumnName, FieldValue)>,
    texts: Vec<TextFieldState>,
    /// Pairs of a field number and a keyword. They are deduplicated, as Elasticsearch's doc values
    /// are.
    keywords: Vec<(u32, String)>,
    vectors: Vec<DenseVector>,
}

/// The token count and the next position of one text field, across its values so far.
#[derive(Debug)]
struct TextFieldState {
    field_number: u32,
    tokens: u32,
    next_position: u32,
}

impl AnalysedSource {
    /// Analyses `source`. Also returns the extended mapping if the source has fields that `mapping`
    /// lacks.
    pub fn new(
        mapping: &Mapping,
        source: &str,
    ) -> xerj_proto::fault::Result<(Self, Option<Mapping>)> {
        Self::with_limit(mapping, source, MAX_VALUES)
    }

    /// Analyses a source that an index has already accepted, however many values it has.
    pub fn of_stored(mapping: &Mapping, source: &str) -> xerj_proto::fault::Result<Self> {
        Ok(Self::with_limit(mapping, source, usize::MAX)?.0)
    }

    fn with_limit(
        mapping: &Mapping,
        source: &str,
        max_values: usize,
    ) -> xerj_proto::fault::Result<(Self, Option<Mapping>)> {
        let mut analysed = Self::default();
        analysed.terms.0.reserve(source.len() * 3 / 2);
        let mut is_over_limit = false;
        let extended_mapping = mapping.read(source, &mut |field, value| {
            is_over_limit |= analysed.columns.len() + analysed.keywords.len() > max_values;
            if !is_over_limit {
                analysed.add(field, value);
            }
        })?;
        if is_over_limit || analysed.columns.len() + analysed.keywords.len() > max_values {
            return Err(Fault::illegal_argument(format!(
                "the document has over {max_values} numbers, dates and keywords to index; split it \
                 up, or map its largest field as an object with [enabled] set to false"
            )));
        }
        if analysed.texts.iter().any(|text| text.next_position > MAX_POSITION) {
            return Err(Fault::illegal_argument(
                "a text field has too many positions; lower its position_increment_gap",
            ));
        }
        Ok((analysed, extended_mapping))
    }

    /// Takes the document's dense vectors. They must be in their vector stores before the document
    /// is committed.
    pub fn take_dense_vectors(&mut self) -> Vec<DenseVector> {
        std::mem::take(&mut self.vectors)
    }

    /// Returns the operation that adds the document.
    pub fn into_operation(mut self, record: &DocumentRecord) -> Operation {
        self.keywords.sort_unstable();
        self.keywords.dedup();
        let keywords = self.keywords.into_iter().chain([(ID_COLUMN, record.id.clone())]);
        let keywords = keywords.map(|(number, keyword)| (number, FieldValue::Text(keyword)));
        let lengths = self.texts.iter();
        let lengths =
            lengths.map(|text| (text.field_number, FieldValue::Integer(text.tokens.into())));
        let values = keywords.chain(lengths);
        self.columns.extend(values.map(|(number, value)| (ColumnName::new(number), value)));

        let mut document = Document::new(DocumentKind::Document, record.seq_no);
        document.add(FIELDS.key, FieldValue::Text(record.id.clone()));
        document.add(FIELDS.record, FieldValue::Bytes(record.encode_to_vec()));
        document.add(FIELDS.mapped_terms, FieldValue::Text(self.terms.0));
        document.add(FIELDS.mapped_columns, FieldValue::Columns(self.columns));
        Operation::Add(document)
    }

    fn add(&mut self, field: &Field, value: Value<'_>) {
        let prefix = term_prefix(field.number);
        match (&field.kind, value) {
            (FieldType::Text(options), Value::Text(text)) if field.is_indexed => {
                self.add_text(field.number, options, text);
                for chunk in text_chunks(text).take_while(|_| options.is_semantic) {
                    self.add_key(VectorField::Semantic(field.number), text_key(chunk));
                }
            }
            (_, Value::Vector(values)) if field.is_indexed => {
                let field_number = field.number;
                let key = vector_key(values);
                self.add_key(VectorField::Dense(field_number), key);
                self.vectors.push(DenseVector { field_number, key, values: values.to_vec() });
            }
            (FieldType::Text(_), _) | (_, Value::Vector(_)) => {}
            _ if !field.is_indexed && !field.has_doc_values => {}
            (_, Value::Text(keyword)) => {
                self.terms.push(prefix, keyword, 0);
                self.keywords.push((field.number, keyword.to_owned()));
            }
            (kind, Value::Number(number)) => {
                if matches!(kind, FieldType::Boolean) {
                    self.terms.push(prefix, boolean_term(number != 0), 0);
                }
                self.columns.push((ColumnName::new(field.number), FieldValue::Integer(number)));
            }
        }
    }

    fn add_key(&mut self, field: VectorField, key: EmbeddingKey) {
        let name = field.column_number().map(ColumnName::new);
        self.columns.extend(name.map(|name| (name, FieldValue::Integer(key.cast_signed()))));
    }

    fn add_text(&mut self, field_number: u32, options: &TextOptions, value: &str) {
        let known = self.texts.iter().rposition(|text| text.field_number == field_number);
        let position = known.unwrap_or_else(|| {
            self.texts.push(TextFieldState { field_number, tokens: 0, next_position: 0 });
            self.texts.len() - 1
        });
        let text = &mut self.texts[position];
        let prefix = term_prefix(field_number);
        let start = text.next_position;
        let positions = options.analyser.tokens(value, &mut |token| {
            text.tokens += 1;
            self.terms.push(prefix, token.term, start.saturating_add(token.position));
        });
        text.next_position =
            start.saturating_add(positions).saturating_add(options.position_increment_gap);
    }
}
