//! `def`: where a name is defined.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, CodeRequest, Location, NoSummary};

use crate::interface::{Interface, Locate, NoShorthands, limit_parser, locate_all};

/// The arguments of `def`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct DefRequest {
    /// Bare or qualified: open, Reader.open, io::Reader
    pub name: String,
    /// Only this kind, such as function, class or struct
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Only this file, folder or glob
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<String>,
    /// Only this language, such as python
    #[arg(long, short = 't', value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// How many definitions; default 10
    #[arg(long, value_name = "N", value_parser = limit_parser())]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

impl CodeRequest for DefRequest {
    const NAME: &str = "def";
    type Hit = DefHit;
    type Summary = NoSummary;
}

impl Interface for DefRequest {
    const DESCRIPTION: &str = "Where a function, type or other name is defined, with its code. Real \
        definitions come before prototypes and tests. A misspelt name gets suggestions.";
    const SUMMARY: &str = "Print the definitions of a name";
    const EXAMPLES: &str = "Examples:
  xerj def Session.open
  xerj def Reader --kind struct --path src";

    type Shorthands = NoShorthands;

    fn complete(&mut self, _: NoShorthands, locate: Locate<'_>) -> Result<(), &'static str> {
        locate_all([&mut self.path, &mut self.exclude], locate);
        Ok(())
    }
}

/// One definition. Real ones come before prototypes, and source before tests.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DefHit {
    /// The index that holds it.
    pub index: String,
    /// Its file.
    pub path: String,
    /// In a document.
    #[serde(flatten)]
    pub location: Location,
    /// The line of the name.
    pub line: u32,
    /// The last line, included.
    pub end_line: u32,
    /// Bare.
    pub name: String,
    /// Such as `function` or `struct`.
    pub kind: String,
    /// The enclosing names, joined by dots.
    pub container: Option<String>,
    /// From `line` to `end_line`, or if `clipped` the start of that.
    pub text: String,
    /// The definition is longer than `text`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clipped: bool,
    /// Its lines directly above `line`: comments, attributes, a return type.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub preamble: String,
}

impl Cites for DefHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}
