//! `read`: part of an indexed file.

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
    #[arg(long, value_name = "N", conflicts_with_all = ["start_line", "end_line", "symbol", "outline"])]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// List the file's definitions or headings
    #[arg(long, conflicts_with_all = ["start_line", "end_line", "symbol"])]
    pub outline: bool,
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
    const DESCRIPTION: &str = "Read part of a file, with line numbers: a range, one definition, or its outline. \
        path:LINE gives the definition around that line.";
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
