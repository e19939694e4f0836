//! Declares the request and the reply of the `read` tool.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, CodeRequest, Location};

use crate::interface::{Interface, Locate, NoShorthands};

/// The arguments of `read`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct ReadRequest {
    /// A file, or a location as printed: a.py:40, a.py:40-90
    pub path: String,
    /// The first line, counted from 1
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u32>,
    /// The last line; by default 200 lines are read
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    /// A definition or heading in the file
    #[arg(long, value_name = "NAME", conflicts_with_all = ["start_line", "end_line"])]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// A document's page, slide, cell or sheet, by its position
    #[arg(long, value_name = "N")]
    #[arg(conflicts_with_all = ["start_line", "end_line", "symbol", "outline"])]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// List the file's definitions or headings
    #[arg(long, conflicts_with_all = ["start_line", "end_line", "symbol"])]
    pub outline: bool,
    /// Look in this installed dependency instead
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// Reply size in tokens; up to 6000 over MCP
    #[arg(long, value_name = "N")]
    #[serde(skip)]
    pub max_tokens: Option<usize>,
}

impl CodeRequest for ReadRequest {
    const NAME: &str = "read";
    type Hit = ReadHit;
    type Summary = ReadSummary;
}

impl Interface for ReadRequest {
    const DESCRIPTION: &str = "Read part of a file, with line numbers: a range, one definition, \
        or its outline. path:LINE gives the definition around that line.";
    const SUMMARY: &str = "Print lines, a definition or the outline of an indexed file";
    const EXAMPLES: &str = "Examples:
  xerj read shop/cart.py:7          the definition around line 7
  xerj read shop/cart.py:1-40
  xerj read shop/cart.py --symbol Cart.due
  xerj read shop/cart.py --outline
  xerj read manual.pdf --page 12";

    type Shorthands = NoShorthands;

    fn complete(&mut self, _: NoShorthands, locate: Locate<'_>) -> Result<(), &'static str> {
        self.path = locate(&self.path);
        Ok(())
    }
}

/// A range of lines from a file, or one entry of its outline.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ReadHit {
    /// The name of the index that holds the file.
    pub index: String,
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The page, cell or sheet of the first line, if the file is a document.
    #[serde(flatten)]
    pub location: Location,
    /// The first line, counted from 1. In an outline, this is the line of the name.
    pub start_line: u32,
    /// The last line, inclusive.
    pub end_line: u32,
    /// The text of the lines. In an outline, this is only the first line.
    pub text: String,
    /// The further pages, slides or sheets of a document that start within the lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<PageBreak>,
    /// Whether the requested range continues beyond `text`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clipped: bool,
    /// The qualified name or the heading, if a symbol or an outline was requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The kind of the definition, or `heading` or `page`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// In an outline, the number of definitions that enclose this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u32>,
}

/// The start of a new page, slide, cell or sheet within a hit.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct PageBreak {
    /// The first line of the new page.
    pub line: u32,
    /// The page that starts on that line.
    #[serde(flatten)]
    pub location: Location,
}

impl Cites for ReadHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// The part of a reply of `read` that describes the whole file.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ReadSummary {
    /// The number of lines in the file.
    pub total_lines: u32,
    /// In the reply to an outline, the lines on which syntax errors may hide definitions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unparsed_lines: Vec<LineRange>,
}

/// A range of lines in a file.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct LineRange {
    /// The first line, counted from 1.
    pub start_line: u32,
    /// The last line, inclusive.
    pub end_line: u32,
}
