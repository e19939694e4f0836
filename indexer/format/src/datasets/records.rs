//! What is stored of tables and rows, and how it is found again.

use prost::Message;
use serde_json::Value;
use tantivy::schema::IndexRecordOption::Basic;
use tantivy::{DocAddress, DocSet, TERMINATED};
use xerj_proto::{Row, Table};

use crate::mapped::DocumentRecord;
use crate::schema::{FIELDS, Kind, column, sort_key};
use crate::{Result, Snapshot};

/// What is stored of a table.
#[derive(Clone, PartialEq, Message)]
pub struct TableRecord {
    /// Of its file.
    #[prost(string, tag = "1")]
    pub path: String,
    /// As the extractor described it.
    #[prost(message, required, tag = "2")]
    pub table: Table,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct RowRecord {
    #[prost(string, tag = "1")]
    pub(super) path: String,
    #[prost(uint32, tag = "2")]
    pub(super) table: u32,
    #[prost(string, tag = "3")]
    pub(super) sheet: String,
    /// How many rows of its table come before it.
    #[prost(uint64, tag = "4")]
    pub(super) offset: u64,
    /// Its line, or its row in the sheet.
    #[prost(uint64, tag = "5")]
    pub(super) number: u64,
    #[prost(string, tag = "6")]
    pub(super) values: String,
}

impl RowRecord {
    /// It counts rows, since several can start on one line.
    pub(super) fn id(&self) -> String {
        format!("{}#{}.{}", self.path, self.table, self.offset + 1)
    }

    pub(super) fn locator(&self) -> String {
        match self.sheet.as_str() {
            "" => format!("line {}", self.number),
            sheet => format!("sheet {sheet}, row {}", self.number),
        }
    }

    fn source(&self) -> String {
        let values = self.values.trim_end().strip_suffix('}').unwrap_or("{");
        let comma = if values.trim() == "{" { "" } else { "," };
        let (path, locator) = (Value::from(&*self.path), Value::from(self.locator()));
        format!(r#"{values}{comma}"ax_path":{path},"ax_locator":{locator}}}"#)
    }
}

/// The `_id` and the `_source` of some rows of a table, which `offset` others come before.
pub fn row_documents(
    path: &str,
    table: &Table,
    offset: u64,
    rows: Vec<Row>,
) -> impl Iterator<Item = (String, String)> + use<> {
    let (path, sheet) = (path.to_owned(), table.sheet.clone());
    let mut record = RowRecord { path, table: table.number, sheet, ..RowRecord::default() };
    (offset..).zip(rows).map(move |(offset, row)| {
        (record.offset, record.number, record.values) = (offset, row.number, row.values);
        (record.id(), record.source())
    })
}

/// The key of the rows that one change brings. Those of a table sort by their offsets.
pub(super) fn rows_key(path: &str, table: u32, offset: u64) -> String {
    format!("{}\0\0r{table}.{offset:016x}", sort_key(path))
}

impl Snapshot {
    /// All tables that have rows, in walk order.
    pub fn tables(&self) -> Result<Vec<TableRecord>> {
        let addresses = self.having(&Kind::Table.term())?.into_iter();
        let mut tables: Vec<TableRecord> =
            addresses.map(|address| self.record(address)).collect::<Result<_>>()?;
        tables.sort_by_cached_key(|record| (sort_key(&record.path), record.table.number));
        Ok(tables)
    }

    /// A row as a document, with `ax_path` and `ax_locator` in its source.
    pub fn row(&self, address: DocAddress) -> Result<DocumentRecord> {
        let row: RowRecord = self.record(address)?;
        Ok(DocumentRecord { id: row.id(), version: 1, seq_no: 0, source: row.source() })
    }

    /// The row that an `_id` names, in any dataset. An `_id` has no term, which would cost more
    /// than the rest of a row. So it is sought among the rows that came with the same change.
    pub fn find_row(&self, id: &str) -> Result<Option<DocAddress>> {
        let Some((path, table, offset)) = parse_id(id) else { return Ok(None) };
        let (first, last) = (rows_key(path, table, 0), rows_key(path, table, offset));
        for (number, segment) in (0..).zip(self.searcher().segment_readers()) {
            let inverted = segment.inverted_index(FIELDS.key)?;
            let mut keys = inverted.terms().range().ge(&first).le(&last).into_stream()?;
            while let Some((key, info)) = keys.next() {
                let digits = String::from_utf8_lossy(&key[key.len().saturating_sub(16)..]);
                let start = u64::from_str_radix(&digits, 16).unwrap_or_default();
                if offset.saturating_sub(start) >= info.doc_freq.into() {
                    continue;
                }
                let offsets = segment.fast_fields().u64(column::ORDINAL)?;
                let mut rows = inverted.read_postings_from_terminfo(info, Basic)?;
                while rows.doc() != TERMINATED {
                    let doc = rows.doc();
                    if offsets.first(doc) == Some(offset) && !segment.is_deleted(doc) {
                        return Ok(Some(DocAddress::new(number, doc)));
                    }
                    rows.advance();
                }
            }
        }
        Ok(None)
    }
}

fn parse_id(id: &str) -> Option<(&str, u32, u64)> {
    let (path, numbers) = id.rsplit_once('#')?;
    let (table, row) = numbers.split_once('.')?;
    Some((path, table.parse().ok()?, row.parse::<u64>().ok()?.checked_sub(1)?))
}
