//! `def`: where a name is defined.

use serde::{Deserialize, Serialize};

use super::{Cites, CodeRequest, Location, NoSummary};

/// What to look up.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct DefRequest {
    /// Bare, or qualified as in `Cart.due` or `sync::Mutex`.
    pub name: String,
    /// Only definitions of this kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// Where to look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Where not to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<String>,
    /// Only files in this language.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// How many hits; 10 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

impl CodeRequest for DefRequest {
    const NAME: &str = "def";
    type Hit = DefHit;
    type Summary = NoSummary;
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
