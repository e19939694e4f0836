//! Converts the table rows of a file change into tantivy documents.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use prost::Message;
use serde_json::value::RawValue;
use tantivy::Term;
use xerj_mapping::analysis::Analyser;
use xerj_mapping::dates::DateFormat;
use xerj_mapping::sortable_bits;
use xerj_proto::{ColumnType, Rows, Table};

use super::fields::{
    FieldSlot, LOCATOR_FIELD, PATH_FIELD, SHEET_FIELD, TABLE_COLUMN, TITLE_FIELD,
    max_keyword_length, namespace,
};
use super::records::{RowRecord, TableRecord, rows_key, table_key_prefix};
use super::shape::{indexed_types, is_large, is_too_wide, shape_key, shape_of, sorted_columns};
use crate::mapped::packed_terms::PackedTerms;
use crate::mapped::{ID_COLUMN, boolean_term, term_prefix};
use crate::schema::{DocumentKind, FIELDS, sort_key};
use crate::writer_document::{ColumnName, Document, FieldValue, Operation};
use crate::{FormatError, Result};

/// Returns the operations that index `rows`. Unless the change clears its path, each addition is
/// preceded by a deletion of its own key, so that the change can be applied twice.
pub(crate) fn operations(path: &str, rows: Rows, is_cleared: bool) -> Result<Vec<Operation>> {
    let Rows { table: Some(table), offset, rows } = rows else { return Ok(Vec::new()) };
    let mut operations = Vec::with_capacity(rows.len() + 3);
    let file_key = sort_key(path);
    let batch_key = rows_key(path, table.number, offset);
    let table_key = table_key(path, &table);
    if !is_cleared {
        let replaced = [&batch_key].into_iter().chain((offset == 0).then_some(&table_key));
        let terms = replaced.map(|key| Term::from_field_text(FIELDS.key, key));
        operations.extend(terms.map(Operation::Delete));
    }
    if offset == 0 && !rows.is_empty() {
        operations.push(Operation::Add(table_document(path, &table)));
    }
    if is_too_wide(&table) {
        return Ok(operations);
    }

    let keys = [file_key, batch_key, shape_key(shape_of(&table))].map(Arc::new);
    let columns = sorted_columns(&table);
    let namespace = namespace(&table.columns);
    let dates = DateFormat::default();
    let is_large = is_large(&table);
    let mut record = RowRecord::of_table(path, &table);
    for (offset, row) in (offset..).zip(rows) {
        record.offset = offset;
        record.number = row.number;
        record.values = row.values;
        let mut indexed = RowFields {
            namespace: &namespace,
            dates: &dates,
            is_large,
            terms: PackedTerms(String::with_capacity(2 * (record.values.len() + path.len()))),
            columns: Vec::with_capacity(2 * columns.len() + 2),
        };
        let values: BTreeMap<&str, &RawValue> =
            serde_json::from_str(&record.values).map_err(FormatError::record)?;
        for (position, column) in columns.iter().enumerate() {
            if let Some(value) = values.get(column.name.as_str()) {
                indexed.add_cell(position, column.r#type(), value.get());
            }
        }
        indexed.add_keyword(PATH_FIELD, path);
        indexed.add_integer(TABLE_COLUMN, table.number.into());
        for (field, name) in [(SHEET_FIELD, &table.sheet), (TITLE_FIELD, &table.title)] {
            if !name.is_empty() {
                indexed.add_keyword(field, name);
            }
        }
        if !is_large {
            indexed.add_keyword(LOCATOR_FIELD, &record.locator());
            indexed.columns.push((ColumnName::new(ID_COLUMN), FieldValue::Text(record.id())));
        }

        let mut document = Document::new(DocumentKind::Row, offset);
        keys.iter().for_each(|key| document.add(FIELDS.key, FieldValue::whole(key)));
        document.add(FIELDS.record, FieldValue::Bytes(record.encode_to_vec()));
        document.add(FIELDS.mapped_terms, FieldValue::Text(indexed.terms.0));
        document.add(FIELDS.mapped_columns, FieldValue::Columns(indexed.columns));
        operations.push(Operation::Add(document));
    }
    Ok(operations)
}

/// Returns the document that describes a table.
pub(crate) fn table_document(path: &str, table: &Table) -> Document {
    let record = TableRecord { path: path.to_owned(), table: table.clone() };
    let mut document = Document::new(DocumentKind::Table, 0);
    document.add(FIELDS.key, FieldValue::Text(sort_key(path)));
    document.add(FIELDS.key, FieldValue::Text(table_key(path, table)));
    document.add(FIELDS.record, FieldValue::Bytes(record.encode_to_vec()));
    document
}

fn table_key(path: &str, table: &Table) -> String {
    format!("{}{}", table_key_prefix(path), table.number)
}

/// Collects the terms and column values of one row.
struct RowFields<'a> {
    namespace: &'a str,
    dates: &'a DateFormat,
    is_large: bool,
    terms: PackedTerms,
    columns: Vec<(ColumnName, FieldValue)>,
}

impl RowFields<'_> {
    fn add_cell(&mut self, position: usize, kind: ColumnType, json: &str) {
        self.add_typed(position, kind, json);
        if indexed_types(kind, self.is_large).contains(&ColumnType::Text)
            && let Some(text) = text_of(json)
        {
            self.add_string(position, max_keyword_length(kind), &text);
        }
    }

    /// Indexes a cell as its column's type. A value that does not fit the type arrives as a JSON
    /// string, and its quotes make it fail to parse here.
    fn add_typed(&mut self, position: usize, kind: ColumnType, json: &str) {
        let integer = match kind {
            ColumnType::Long => json.parse().ok(),
            ColumnType::Boolean => json.parse::<bool>().ok().map(i64::from),
            ColumnType::Date => {
                // The date format would also accept a bare number, as a year or as milliseconds.
                let date = text_of(json).filter(|text| text.as_bytes().get(4) == Some(&b'-'));
                date.and_then(|date| self.dates.parse(&date).ok())
            }
            _ => None,
        };
        if let Some(integer) = integer {
            let number = FieldSlot::Integer.number(position);
            self.add_integer(number, integer);
            if kind == ColumnType::Boolean {
                self.add_term(number, boolean_term(integer != 0), 0);
            }
        }
        if matches!(kind, ColumnType::Long | ColumnType::Double)
            && let Some(double) = json.parse::<f64>().ok().filter(|double| double.is_finite())
        {
            self.add_integer(FieldSlot::Double.number(position), sortable_bits(double));
        }
    }

    fn add_string(&mut self, position: usize, keyword_limit: usize, text: &str) {
        let words_field = FieldSlot::Words.number(position);
        let mut count = 0;
        Analyser::Standard.tokens(text, &mut |token| {
            count += 1;
            self.add_term(words_field, token.term, token.position);
        });
        self.add_integer(words_field, count);
        if text.len() <= keyword_limit || text.encode_utf16().nth(keyword_limit).is_none() {
            self.add_keyword(FieldSlot::Keyword.number(position), text);
        }
    }

    fn add_keyword(&mut self, number: u32, keyword: &str) {
        self.add_term(number, keyword, 0);
        self.columns.push((ColumnName::new(number), FieldValue::Text(keyword.to_owned())));
    }

    fn add_integer(&mut self, number: u32, value: i64) {
        self.columns.push((ColumnName::new(number), FieldValue::Integer(value)));
    }

    fn add_term(&mut self, number: u32, term: &str, position: u32) {
        self.terms.push_within(self.namespace, term_prefix(number), term, position);
    }
}

/// Returns the text of a JSON value: a string without its quotes and escapes, or a number or a
/// boolean as it is written.
fn text_of(json: &str) -> Option<Cow<'_, str>> {
    match json.strip_prefix('"') {
        Some(_) if json.contains('\\') => serde_json::from_str(json).ok().map(Cow::Owned),
        Some(rest) => rest.strip_suffix('"').map(Cow::Borrowed),
        None => Some(json.into()),
    }
}

#[cfg(test)]
mod tests {
    use tantivy::IndexWriter;
    use xerj_proto::{Column, Row};

    use super::*;
    use crate::{Snapshot, schema};

    #[test]
    fn rows_that_are_applied_twice_are_indexed_once() {
        let folder = tempfile::tempdir().unwrap();
        schema::create_index(folder.path()).unwrap();
        let index = crate::directory::open_for_writing(folder.path()).unwrap();
        let mut writer: IndexWriter<Document> = index.writer_with_num_threads(1, 16 << 20).unwrap();
        let column =
            Column { name: "n".into(), r#type: ColumnType::Long.into(), ..Column::default() };
        let table = Table { columns: vec![column], row_count: 4, ..Table::default() };
        for offset in [0, 0, 2, 2] {
            let row = |n| Row { number: n + 2, values: format!(r#"{{"n":{n}}}"#) };
            let rows = (offset..offset + 2).map(row).collect();
            let rows = Rows { table: Some(table.clone()), offset, rows };
            writer.run(operations("a#b.csv", rows, false).unwrap()).unwrap();
        }
        writer.commit().unwrap();

        let snapshot = Snapshot::open(folder.path()).unwrap();
        let dataset = &snapshot.datasets().unwrap().indexed[0];
        assert_eq!((dataset.table_count, dataset.row_count), (1, 4));
        let last = snapshot.row(snapshot.find_row("a#b.csv#0.4").unwrap().unwrap()).unwrap();
        assert_eq!(last.source, r#"{"n":3,"ax_path":"a#b.csv","ax_locator":"line 5"}"#);
        assert_eq!(snapshot.find_row("a#b.csv#0.5").unwrap(), None);
    }
}
