//! What decides how a table's rows are indexed, and which types its columns can be read as.

use itertools::Itertools;
use tantivy::Term;
use xerj_proto::{Column, ColumnType, Table};
use xxhash_rust::xxh3::xxh3_64;

use crate::schema::FIELDS;

/// A larger table does without what costs a term of its own for each row.
const MAX_ROWS_OF_SMALL: u64 = 100_000;

/// Bounds the columns of tantivy's that rows use, however many tables there are.
const MAX_COLUMNS: usize = 1000;

/// A hash of the names and types of its columns, in any order, and of whether it is large.
pub fn shape_of(table: &Table) -> u64 {
    let columns = sorted_columns(table).into_iter().map(|it| format!("{}:{}", it.name, it.r#type));
    xxh3_64(format!("{} {}", columns.format(" "), is_large(table)).as_bytes())
}

/// The term that the rows of a shape have.
pub fn shape_term(shape: u64) -> Term {
    Term::from_field_text(FIELDS.key, &shape_key(shape))
}

/// As a mapping spells it.
pub fn type_name(kind: ColumnType) -> &'static str {
    match kind {
        ColumnType::Empty | ColumnType::Keyword => "keyword",
        ColumnType::Text => "text",
        ColumnType::Long => "long",
        ColumnType::Double => "double",
        ColumnType::Date => "date",
        ColumnType::Boolean => "boolean",
    }
}

/// No path starts with an empty component, so this is no file's key.
pub(super) fn shape_key(shape: u64) -> String {
    format!("\0\0{shape:x}")
}

/// Whether its rows do without what costs a term for each.
pub fn is_large(table: &Table) -> bool {
    table.row_count > MAX_ROWS_OF_SMALL
}

/// Whether it has too many columns for its rows to be indexed.
pub fn is_too_wide(table: &Table) -> bool {
    table.columns.len() > MAX_COLUMNS
}

pub(super) fn sorted_columns(table: &Table) -> Vec<&Column> {
    table.columns.iter().sorted_by_key(|column| &column.name).collect()
}

/// The types that a column's values are indexed as, the narrowest first.
pub(super) fn readings(kind: ColumnType, is_large: bool) -> &'static [ColumnType] {
    use ColumnType::{Boolean, Date, Double, Empty, Keyword, Long, Text};
    match kind {
        Empty => &[Empty, Boolean, Date, Long, Double, Keyword, Text],
        Long if is_large => &[Long, Double],
        Long => &[Long, Double, Keyword, Text],
        Keyword => &[Keyword, Text],
        Text => &[Text],
        Double => &[Double],
        Date => &[Date],
        Boolean => &[Boolean],
    }
}
