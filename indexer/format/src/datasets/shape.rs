//! The shape of a table, which decides how its rows are indexed, and the types that each column is
//! indexed as.

use itertools::Itertools;
use tantivy::Term;
use xerj_proto::{Column, ColumnType, Table};
use xxhash_rust::xxh3::xxh3_64;

use crate::schema::FIELDS;

/// The maximum number of rows in a small table. A larger table omits the fields that would need a
/// unique term for each row.
const MAX_SMALL_TABLE_ROWS: u64 = 100_000;

/// The maximum number of columns in an indexed table. It bounds the number of tantivy columns that
/// rows use, however many tables there are.
const MAX_COLUMNS: usize = 1000;

/// The start of the term of each shape. No path starts with an empty component, so such a term
/// cannot collide with the key of a file.
pub(super) const SHAPE_KEY_PREFIX: &str = "\0\0";

/// Returns the shape of a table: a hash of its column names and types, in any order, and of whether
/// it is large.
pub fn shape_of(table: &Table) -> u64 {
    let columns = sorted_columns(table)
        .into_iter()
        .map(|column| format!("{}:{}", column.name, column.r#type));
    xxh3_64(format!("{} {}", columns.format(" "), is_large(table)).as_bytes())
}

/// Returns the term that all rows of a shape have.
pub fn shape_term(shape: u64) -> Term {
    Term::from_field_text(FIELDS.key, &shape_key(shape))
}

/// Returns the name of a column type in a mapping.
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

/// Returns the text of a shape's term.
pub(super) fn shape_key(shape: u64) -> String {
    format!("{SHAPE_KEY_PREFIX}{shape:x}")
}

/// Returns whether a table is so large that its rows omit the fields that need a unique term for
/// each row.
pub fn is_large(table: &Table) -> bool {
    table.row_count > MAX_SMALL_TABLE_ROWS
}

/// Returns whether a table has too many columns for its rows to be indexed.
pub fn is_too_wide(table: &Table) -> bool {
    table.columns.len() > MAX_COLUMNS
}

pub(super) fn sorted_columns(table: &Table) -> Vec<&Column> {
    table.columns.iter().sorted_by_key(|column| &column.name).collect()
}

/// Returns the types that a column's values are indexed as, narrowest first.
pub(super) fn indexed_types(kind: ColumnType, is_large: bool) -> &'static [ColumnType] {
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
