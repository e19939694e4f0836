//! The mapping that a dataset shows, and the numbers of its fields.
//!
//! A column's numbers come from its position among the sorted names. So all datasets share a few
//! of tantivy's columns, and only the terms are kept apart, by a [`namespace`].

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_mapping::{Field, FieldType, Mapping};
use xerj_proto::fault::Result;
use xerj_proto::{Column, ColumnType, Dataset};
use xxhash_rust::xxh3::xxh3_64;

use super::shape::type_name;

/// The number of `ax_path`.
pub const PATH_FIELD: u32 = 1;
pub(super) const LOCATOR_FIELD: u32 = 2;
/// The number of the column that says which table of its file a row is in.
pub const TABLE_COLUMN: u32 = 3;
const FIRST_SLOT: u32 = 4;

/// One of the ways in which a column is indexed.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// Longs, dates and booleans.
    Integer,
    Double,
    Keyword,
    Words,
}

impl Slot {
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

/// What the terms of the tables with these columns start with.
pub fn namespace<'a>(columns: impl IntoIterator<Item = &'a Column>) -> String {
    let names = columns.into_iter().map(|column| &column.name).sorted().join(" ");
    xxh3_64(names.as_bytes()).to_le_bytes()[..4].iter().map(|byte| char::from(byte >> 1)).collect()
}

/// A longer value is found by its words only. In UTF-16 code units, as `ignore_above` counts.
pub(super) fn longest_keyword(kind: ColumnType) -> usize {
    if kind == ColumnType::Text { 256 } else { 8191 }
}

/// Its columns, `ax_path` and `ax_locator`.
pub fn mapping(dataset: &Dataset) -> Result<Mapping> {
    let locator = match dataset.is_large {
        true => json!({"type": "keyword", "index": false, "doc_values": false}),
        false => json!({"type": "keyword"}),
    };
    let own = [("ax_path", json!({"type": "keyword"})), ("ax_locator", locator)];
    let columns = dataset.columns.iter().map(|it| (it.name.as_str(), definition(it.r#type())));
    numbered(dataset, columns.chain(own))
}

/// A text field under the name of each keyword column, for the queries that go by words.
pub fn word_fields(dataset: &Dataset) -> Result<Mapping> {
    let keywords = dataset.columns.iter().filter(|it| it.r#type() == ColumnType::Keyword);
    numbered(dataset, keywords.map(|column| (column.name.as_str(), json!({"type": "text"}))))
}

fn definition(kind: ColumnType) -> Value {
    let name = type_name(kind);
    let fields = json!({"keyword": {"type": "keyword", "ignore_above": longest_keyword(kind)}});
    match kind {
        ColumnType::Text => json!({"type": name, "fields": fields}),
        ColumnType::Empty | ColumnType::Keyword => {
            json!({"type": name, "ignore_above": longest_keyword(kind), "fields": fields})
        }
        ColumnType::Long | ColumnType::Double => {
            json!({"type": name, "ignore_malformed": true, "coerce": false})
        }
        ColumnType::Date | ColumnType::Boolean => json!({"type": name, "ignore_malformed": true}),
    }
}

fn numbered<'a>(
    dataset: &Dataset,
    definitions: impl Iterator<Item = (&'a str, Value)>,
) -> Result<Mapping> {
    let names = dataset.columns.iter().map(|column| &column.name).sorted().collect_vec();
    Mapping::numbered(definitions, |field: &Field| match names.binary_search(&&field.source_path) {
        Ok(position) => Slot::of(&field.kind).number(position),
        Err(_) if field.path == "ax_path" => PATH_FIELD,
        Err(_) => LOCATOR_FIELD,
    })
}
