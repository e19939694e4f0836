//! `read`: part of an indexed file.

use serde::{Deserialize, Serialize};

use super::{Cites, CodeRequest, Location};

/// What to read: lines, a symbol, a page or the outline. With none of these, the start of the file.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadRequest {
    /// A file, also with `:LINE` or `:START-END` as the other tools print it.
    pub path: String,
    /// Counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u32>,
    /// Included; by default 200 lines are read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    /// A definition, bare or qualified, or a heading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// A document's page, slide or cell, or a workbook's sheet by its position.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// One hit for each definition or heading, whose `text` is the line of its name.
    pub outline: bool,
}

impl CodeRequest for ReadRequest {
    const NAME: &str = "read";
    type Hit = ReadHit;
    type Summary = ReadSummary;
}

/// Some lines.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ReadHit {
    /// The index that holds it.
    pub index: String,
    /// Its file.
    pub path: String,
    /// In a document: where the first line is.
    #[serde(flatten)]
    pub location: Location,
    /// Counted from 1; in an outline, the line of the name.
    pub start_line: u32,
    /// The last line, included.
    pub end_line: u32,
    /// Those lines.
    pub text: String,
    /// In a document: each further page, slide or the like that starts among them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<Turn>,
    /// What was asked for goes on past `text`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clipped: bool,
    /// For a symbol or an outline: its qualified name, or the heading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// Its kind, `heading` or `page`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// In an outline: how many definitions enclose it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u32>,
}

/// The start of a page, a slide or the like.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Turn {
    /// Its first line.
    pub line: u32,
    /// Which it is.
    #[serde(flatten)]
    pub location: Location,
}

impl Cites for ReadHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// Of the file as a whole.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ReadSummary {
    /// Its length.
    pub total_lines: u32,
}
