//! Defines the position of a hit in a document such as a PDF, whose line numbers refer only to the
//! extracted text.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The place where a person finds a hit in the original document.
///
/// All numbers count from 1. Every field is absent for a plain text file, which is indexed as it is
/// written.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Location {
    /// The attachment, the chapter, or a section such as the notes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// The position of the page in the file, which may differ from the number printed on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// The slide of a presentation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slide: Option<u32>,
    /// The cell of a notebook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<u32>,
    /// The sheet of a workbook, or the table of a database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// The first row of the hit on its sheet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u64>,
    /// The last row of the hit, if it differs from the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_row: Option<u64>,
}

/// Formats the location as, for example, `page 3` or `sheet Sales, rows 2-9`.
impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbered = |noun: &str, number: Option<u32>| Some(format!("{noun} {}", number?));
        let rows = self.row.map(|row| match self.end_row {
            Some(end_row) => format!("rows {row}-{end_row}"),
            None => format!("row {row}"),
        });
        let components = [
            self.part.clone(),
            numbered("page", self.page),
            numbered("slide", self.slide),
            numbered("cell", self.cell),
            self.sheet.as_ref().map(|sheet| format!("sheet {sheet}")),
            rows,
        ];
        formatter.write_str(&components.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
