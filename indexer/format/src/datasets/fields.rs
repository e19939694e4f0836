//! The mapping that a dataset presents, and the field numbers of its columns.
//!
//! A column's field numbers derive from its position among the sorted column names. All datasets
//! therefore share a small set of tantivy columns. Only their terms are kept apart, by a
//! [`namespace`] prefix.

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_mapping::{Field, FieldType, Mapping};
use xerj_proto::fault::Result;
use xerj_proto::{Column, ColumnType, Dataset};
use xxhash_rust::xxh3::xxh3_64;

use super::shape::type_name;

/// The field number of `ax_path`.
pub const PATH_FIELD: u32 = 1;
pub(super) const LOCATOR_FIELD: u32 = 2;
/// The field number of the column that records which table of its file a row belongs to.
pub const TABLE_COLUMN: u32 = 3;
const FIRST_SLOT: u32 = 4;
/// The field numbers of `ax_sheet` and `ax_table`, which lie above the slots of the widest table.
pub(super) const SHEET_FIELD: u32 = 5000;
pub(super) const TITLE_FIELD: u32 = 5001;

/// One of the ways in which a column is indexed. Each slot of a column has its own field number.
#[derive(Clone, Copy)]
pub(super) enum FieldSlot {
    /// Holds longs, dates and booleans.
    Integer,
    Double,
    Keyword,
    Words,
}

impl FieldSlot {
    pub(super) fn number(self, position: usize) -> u32 {
        FIRST_SLOT + position as u32 * (Self::Words as u32 + 1) + self as u32
    }

    fn of(kind: &FieldType) -> Self {
        match kind {
            FieldType::Text(_) => Self::Words,
            FieldType::Keyword => Self::Keyword,
            kind if kind.is_integral() => Self::Integer,
            _ => Self::Double,
        }
    }
}

/// Returns the prefix of all terms of the tables that have these column names.
pub fn namespace<'a>(columns: impl IntoIterator<Item = &'a Column>) -> String {
    let names = columns.into_iter().map(|column| &column.name).sorted().join(" ");
    xxh3_64(names.as_bytes()).to_le_bytes()[..4].iter().map(|byte| char::from(byte >> 1)).collect()
}

/// Returns the maximum length of a value that is indexed as a keyword, in UTF-16 code units as
/// `ignore_above` counts them. A longer value can be found only by its words.
pub(super) fn max_keyword_length(kind: ColumnType) -> usize {
    if kind == ColumnType::Text { 256 } else { 8191 }
}

/// Returns the mapping of a dataset: its columns, and the fields that say where a row is from.
pub fn mapping(dataset: &Dataset) -> Result<Mapping> {
    let locator = if dataset.is_large {
        json!({"type": "keyword", "index": false, "doc_values": false})
    } else {
        json!({"type": "keyword"})
    };
    let built_in =
        ["ax_path", "ax_sheet", "ax_table"].map(|name| (name, json!({"type": "keyword"})));
    let built_in = built_in.into_iter().chain([("ax_locator", locator)]);
    let columns =
        dataset.columns.iter().map(|column| (column.name.as_str(), definition(column.r#type())));
    numbered_mapping(dataset, columns.chain(built_in))
}

/// Returns a mapping with a text field named after each keyword column, for the queries that match
/// words.
pub fn word_fields(dataset: &Dataset) -> Result<Mapping> {
    let keywords = dataset.columns.iter().filter(|column| column.r#type() == ColumnType::Keyword);
    numbered_mapping(
        dataset,
        keywords.map(|column| (column.name.as_str(), json!({"type": "text"}))),
    )
}

/// Returns the column that a field or its subfield, such as `city.keyword`, is made from.
pub fn column_of(field: &str) -> &str {
    field.split_once('.').map_or(field, |(column, _)| column)
}

fn definition(kind: ColumnType) -> Value {
    let name = type_name(kind);
    let fields = json!({"keyword": {"type": "keyword", "ignore_above": max_keyword_length(kind)}});
    match kind {
        ColumnType::Text => json!({"type": name, "fields": fields}),
        ColumnType::Empty | ColumnType::Keyword => {
            json!({"type": name, "ignore_above": max_keyword_length(kind), "fields": fields})
        }
        ColumnType::Long | ColumnType::Double => {
            json!({"type": name, "ignore_malformed": true, "coerce": false})
        }
        ColumnType::Date | ColumnType::Boolean => json!({"type": name, "ignore_malformed": true}),
    }
}

fn numbered_mapping<'a>(
    dataset: &Dataset,
    definitions: impl Iterator<Item = (&'a str, Value)>,
) -> Result<Mapping> {
    let names = dataset.columns.iter().map(|column| &column.name).sorted().collect_vec();
    Mapping::with_numbered_fields(definitions, |field: &Field| {
        match names.binary_search(&&field.source_path) {
            Ok(position) => FieldSlot::of(&field.kind).number(position),
            Err(_) if field.path == "ax_path" => PATH_FIELD,
            Err(_) if field.path == "ax_sheet" => SHEET_FIELD,
            Err(_) if field.path == "ax_table" => TITLE_FIELD,
            Err(_) => LOCATOR_FIELD,
        }
    })
}
