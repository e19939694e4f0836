//! Where a person finds a hit in a document, whose lines are not its own.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Numbers count from 1. In a file that is indexed as it is written, all of it is absent.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Location {
    /// An attachment, a chapter, or a section such as the notes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// By its position in the file, not by the number printed on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// Of a presentation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slide: Option<u32>,
    /// Of a notebook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<u32>,
    /// Of a workbook; or a database's table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// The first row of the hit on its sheet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u64>,
    /// The last, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_row: Option<u64>,
}

/// Such as `page 3`, or `sheet Sales, rows 2-9`.
impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbered = |noun: &str, number: Option<u32>| Some(format!("{noun} {}", number?));
        let rows = self.row.map(|row| match self.end_row {
            Some(end_row) => format!("rows {row}-{end_row}"),
            None => format!("row {row}"),
        });
        let steps = [
            self.part.clone(),
            numbered("page", self.page),
            numbered("slide", self.slide),
            numbered("cell", self.cell),
            self.sheet.as_ref().map(|sheet| format!("sheet {sheet}")),
            rows,
        ];
        formatter.write_str(&steps.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
