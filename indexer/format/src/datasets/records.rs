//! The stored records of tables and rows, and the lookups that read them.

use std::collections::HashMap;
use std::ops::ControlFlow;

use prost::Message;
use serde_json::Value;
use tantivy::schema::IndexRecordOption::Basic;
use tantivy::{DocAddress, DocSet, TERMINATED};
use xerj_proto::{Row, Rows, Table};

use super::shape::shape_of;
use crate::mapped::DocumentRecord;
use crate::schema::{DocumentKind, FIELDS, column, sort_key};
use crate::{Result, Snapshot};

/// The maximum number of rows that are indexed again as one change.
const MAX_BATCH_ROWS: usize = 1000;

/// The stored record of a table.
#[derive(Clone, PartialEq, Message)]
pub struct TableRecord {
    /// The path of the table's file.
    #[prost(string, tag = "1")]
    pub path: String,
    /// The table as the extractor described it.
    #[prost(message, required, tag = "2")]
    pub table: Table,
}

impl TableRecord {
    /// Names the table for a user, as in `sales.xlsx, sheet Europe, block 2024`.
    pub fn label(&self) -> String {
        let mut label = self.path.clone();
        for (noun, name) in [("sheet", &self.table.sheet), ("block", &self.table.title)] {
            if !name.is_empty() {
                label += &format!(", {noun} {name}");
            }
        }
        label
    }
}

/// The place of a table and its number of rows.
#[derive(Clone)]
pub struct TableSize {
    /// The table's position among all tables of the folder, in walk order.
    pub position: usize,
    /// The path of the table's file.
    pub path: String,
    /// The table's position in its file.
    pub number: u32,
    /// The number of rows that the table declares.
    pub row_count: u64,
}

/// The stored record of a row.
#[derive(Clone, PartialEq, Message)]
pub(super) struct RowRecord {
    #[prost(string, tag = "1")]
    pub(super) path: String,
    #[prost(uint32, tag = "2")]
    pub(super) table: u32,
    #[prost(string, tag = "3")]
    pub(super) sheet: String,
    /// The number of rows that precede this one in its table.
    #[prost(uint64, tag = "4")]
    pub(super) offset: u64,
    /// The row's line number in the file, or its row number in the sheet.
    #[prost(uint64, tag = "5")]
    pub(super) number: u64,
    #[prost(string, tag = "6")]
    pub(super) values: String,
    #[prost(string, tag = "7")]
    pub(super) title: String,
}

impl RowRecord {
    /// Creates a record with the fields that all rows of a table share.
    pub(super) fn of_table(path: &str, table: &Table) -> Self {
        Self {
            path: path.to_owned(),
            table: table.number,
            sheet: table.sheet.clone(),
            title: table.title.clone(),
            ..Self::default()
        }
    }

    /// Returns the row's `_id`. The id counts rows rather than lines, because several rows can
    /// start on one line.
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
        let path = Value::from(&*self.path);
        let locator = Value::from(self.locator());
        let mut source = format!(r#"{values}{comma}"ax_path":{path},"ax_locator":{locator}"#);
        for (name, value) in [("ax_sheet", &self.sheet), ("ax_table", &self.title)] {
            if !value.is_empty() {
                source += &format!(r#","{name}":{}"#, Value::from(value.as_str()));
            }
        }
        source + "}"
    }
}

/// Returns the `_id` and the `_source` of each of `rows`, which start at row `offset` of the table.
pub fn row_documents(
    path: &str,
    table: &Table,
    offset: u64,
    rows: Vec<Row>,
) -> impl Iterator<Item = (String, String)> + use<> {
    let mut record = RowRecord::of_table(path, table);
    (offset..).zip(rows).map(move |(offset, row)| {
        record.offset = offset;
        record.number = row.number;
        record.values = row.values;
        (record.id(), record.source())
    })
}

/// Returns the key shared by the rows that arrive in one change. The keys of one table sort by
/// offset.
pub(super) fn rows_key(path: &str, table: u32, offset: u64) -> String {
    format!("{}\0\0r{table}.{offset:016x}", sort_key(path))
}

/// Returns the start of the key of each table in a file. The table's number follows it.
pub(super) fn table_key_prefix(path: &str) -> String {
    format!("{}\0\0t", sort_key(path))
}

impl Snapshot {
    /// Returns all tables that have rows, in walk order.
    pub fn tables(&self) -> Result<Vec<TableRecord>> {
        let addresses = self.documents_with_term(&DocumentKind::Table.term())?.into_iter();
        let mut tables: Vec<TableRecord> =
            addresses.map(|address| self.record(address)).collect::<Result<_>>()?;
        tables.sort_by_cached_key(|record| (sort_key(&record.path), record.table.number));
        Ok(tables)
    }

    /// Returns the tables that have one of `shapes`, in walk order. The records are read once for
    /// all datasets, of which one search may open thousands.
    pub fn table_sizes(&self, shapes: &[u64]) -> Result<Vec<TableSize>> {
        let mut cached = self.table_sizes.lock();
        if cached.is_none() {
            let mut by_shape = HashMap::<u64, Vec<TableSize>>::new();
            for (position, TableRecord { path, table }) in self.tables()?.into_iter().enumerate() {
                let size =
                    TableSize { position, path, number: table.number, row_count: table.row_count };
                by_shape.entry(shape_of(&table)).or_default().push(size);
            }
            *cached = Some(by_shape);
        }
        let of_shapes = shapes.iter().filter_map(|shape| cached.as_ref()?.get(shape));
        let mut sizes: Vec<TableSize> = of_shapes.flatten().cloned().collect();
        sizes.sort_by_key(|size| size.position);
        Ok(sizes)
    }

    /// Returns the tables of one file that have rows, in their order.
    pub fn tables_of(&self, path: &str) -> Result<Vec<TableRecord>> {
        let prefix = table_key_prefix(path);
        let mut addresses = Vec::new();
        self.visit_terms(
            FIELDS.key,
            prefix.clone()..format!("{prefix}{}", char::MAX),
            |_, address| {
                addresses.push(address);
                ControlFlow::Continue(())
            },
        )?;
        let mut tables: Vec<TableRecord> =
            addresses.into_iter().map(|address| self.record(address)).collect::<Result<_>>()?;
        tables.sort_by_key(|record| record.table.number);
        Ok(tables)
    }

    /// Returns a row as a document, whose source also says where the row is from.
    pub fn row(&self, address: DocAddress) -> Result<DocumentRecord> {
        let row: RowRecord = self.record(address)?;
        Ok(DocumentRecord { id: row.id(), version: 1, seq_no: 0, source: row.source() })
    }

    /// Reads the rows at `addresses`, which must be in document order, and visits them as the
    /// changes that would index them again.
    pub(crate) fn visit_row_batches(
        &self,
        addresses: impl Iterator<Item = DocAddress>,
        tables: &HashMap<(&str, u32), &Table>,
        mut visit: impl FnMut(&str, Rows) -> Result<()>,
    ) -> Result<()> {
        let mut batch: Option<(String, Rows)> = None;
        for address in addresses {
            let RowRecord { path, table, offset, number, values, .. } = self.record(address)?;
            let is_complete = |(batch_path, rows): &mut (String, Rows)| {
                *batch_path != path
                    || rows.table.as_ref().is_some_and(|known| known.number != table)
                    || rows.offset + rows.rows.len() as u64 != offset
                    || rows.rows.len() == MAX_BATCH_ROWS
            };
            if let Some((path, rows)) = batch.take_if(is_complete) {
                visit(&path, rows)?;
            }
            let (_, rows) = batch.get_or_insert_with(|| {
                let table = tables.get(&(&*path, table)).copied().cloned();
                (path, Rows { table, offset, rows: Vec::new() })
            });
            rows.rows.push(Row { number, values });
        }
        batch.map_or(Ok(()), |(path, rows)| visit(&path, rows))
    }

    /// Finds the row with this `_id`, in any dataset.
    ///
    /// An `_id` is not indexed as a term, because that would cost more than the rest of the row.
    /// Instead, this scans the rows that arrived in the same change.
    pub fn find_row(&self, id: &str) -> Result<Option<DocAddress>> {
        let Some((path, table, offset)) = parse_id(id) else { return Ok(None) };
        let first = rows_key(path, table, 0);
        let last = rows_key(path, table, offset);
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

/// Parses a row's `_id` into its path, its table number and its offset in the table.
fn parse_id(id: &str) -> Option<(&str, u32, u64)> {
    let (path, numbers) = id.rsplit_once('#')?;
    let (table, row) = numbers.split_once('.')?;
    Some((path, table.parse().ok()?, row.parse::<u64>().ok()?.checked_sub(1)?))
}
