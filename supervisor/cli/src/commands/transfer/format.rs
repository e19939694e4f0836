//! The lines of an export: a header, then each index before its documents, then an end.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(super) const VERSION: u32 = 1;

/// The first line. Later versions may add to it.
#[derive(Deserialize, Serialize)]
pub(super) struct Header {
    pub(super) xerj_export: u32,
}

/// Any other line.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line {
    Index(Index),
    Document(Document),
    /// A file without it was cut short.
    End(Totals),
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Index {
    pub(super) name: String,
    pub(super) mappings: Value,
    /// By their full names.
    pub(super) settings: BTreeMap<String, Value>,
    pub(super) aliases: Map<String, Value>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Document {
    pub(super) id: String,
    pub(super) source: Box<RawValue>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Totals {
    pub(super) indices: u64,
    pub(super) documents: u64,
}

/// In JSON, a line break can only be white space.
pub(super) fn on_one_line(json: &str) -> String {
    json.replace(['\n', '\r'], " ")
}
