//! Defines the lines of an export. A header comes first, each index is followed by its documents,
//! and an end line comes last.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(super) const VERSION: u32 = 1;

/// The first line of an export. Later versions may add fields to it.
#[derive(Deserialize, Serialize)]
pub(super) struct Header {
    pub(super) xerj_export: u32,
}

/// A line of an export after the header.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ExportLine {
    Index(Index),
    Document(Document),
    /// The last line. A file without it has been truncated.
    End(Totals),
}

/// The definition of an index.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Index {
    pub(super) name: String,
    pub(super) mappings: Value,
    /// The settings, keyed by their full dotted names.
    pub(super) settings: BTreeMap<String, Value>,
    pub(super) aliases: Map<String, Value>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Document {
    pub(super) id: String,
    pub(super) source: Box<RawValue>,
}

/// The counts in the end line, which an import verifies.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Totals {
    pub(super) indices: u64,
    pub(super) documents: u64,
}

/// Replaces line breaks with spaces. This is safe, because a raw line break in JSON can only be
/// white space.
pub(super) fn on_one_line(json: &str) -> String {
    json.replace(['\n', '\r'], " ")
}
