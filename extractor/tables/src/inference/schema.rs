//! The public results of type inference: tables, their columns and their rows.

use xerj_input::Result;

use super::plan::TablePlan;

/// The result of the first pass over a file.
#[derive(Default)]
pub struct Survey {
    /// The tables that have at least one data row.
    pub tables: Vec<Table>,
    /// Messages for the user about what was skipped, what was assumed, and which values do not
    /// match their column's type.
    pub remarks: Vec<String>,
    /// The plan for each table, in the same order as `tables`.
    pub(super) plans: Vec<TablePlan>,
}

/// One table in a worksheet, a database or a text file.
#[derive(Debug)]
pub struct Table {
    /// The name of the sheet, which is empty if the format has no sheet names.
    pub sheet: String,
    /// The title over the table, such as `2024`. It is empty if there is none.
    pub title: String,
    /// The columns, in the order in which the file has them.
    pub columns: Vec<Column>,
    /// The number of data rows.
    pub row_count: u64,
    /// The doubts that could make a count or a sum wrong, and that concern no single column.
    pub remarks: Vec<String>,
}

/// One column of a table, which becomes a field of each row.
#[derive(Debug)]
pub struct Column {
    /// The field name, which is in snake case and unique within the table.
    pub name: String,
    /// The header as it is written in the file.
    pub header: String,
    /// The type that at least half of the column's values have.
    pub kind: ColumnType,
    /// Up to three distinct short values, each serialized as JSON.
    pub examples: Vec<String>,
    /// A note for the user about how the column was read. It is empty if there is nothing to say.
    pub remark: String,
}

/// The type of a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnType {
    /// The column has no values.
    Empty,
    /// The values are names, codes or identifiers.
    Keyword,
    /// The values are sentences.
    Text,
    /// The values are integers.
    Long,
    /// The values are numbers, and some have a fraction.
    Double,
    /// The values are dates, which are written in ISO 8601.
    Date,
    /// The values are true or false.
    Boolean,
}

/// One data row of a table.
pub struct Row<'a> {
    /// The index of the row's table in [`Survey::tables`].
    pub table: usize,
    /// The row number in the sheet, or the line on which the row starts in a text file.
    pub number: u64,
    /// The row as a JSON object. Empty cells are omitted, and a value that does not match its
    /// column's type is a string.
    pub values: &'a str,
}

pub(super) type RowVisitor<'a> = &'a mut dyn FnMut(Row<'_>) -> Result<()>;
