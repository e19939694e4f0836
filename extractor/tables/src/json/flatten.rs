//! Flattens a JSON object into a row of cells, with one column for each nested key.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::scanner::StringTracker;
use crate::{Cell, CellSink, MAX_COLUMNS};

/// The maximum nesting depth that is flattened. A deeper object stays in one cell as JSON.
const MAX_DEPTH: usize = 5;

/// The maximum number of values that are kept for a duplicate key in one object. Most JSON parsers
/// keep only one.
const MAX_REPEATS: usize = 4;

/// The length to which a key is truncated.
const MAX_KEY_BYTES: usize = 200;

/// The columns seen so far. Each is identified by its path, which is its keys joined with dots.
#[derive(Default)]
pub(super) struct Flattener {
    paths: Vec<String>,
    positions: HashMap<String, usize>,
    /// The position that the next key probably has. Most objects list their keys in the same order,
    /// so checking this position first avoids a hash lookup.
    expected_position: usize,
    /// The path of the key that is being added.
    path: String,
}

impl Flattener {
    /// Returns the cells of `object`, or `None` if it is not a JSON object. Each new column is
    /// announced to `sink`.
    pub(super) fn cells<'a>(
        &mut self,
        object: &'a str,
        sink: &mut dyn CellSink,
    ) -> Option<Vec<Cell<'a>>> {
        let members = serde_json::from_str(object).ok()?;
        let mut cells = Vec::with_capacity(self.paths.len());
        self.expected_position = 0;
        self.path.clear();
        self.add(members, 1, &mut cells, sink);
        Some(cells)
    }

    fn add<'a>(
        &mut self,
        Members(members): Members<'a>,
        depth: usize,
        cells: &mut Vec<Cell<'a>>,
        sink: &mut dyn CellSink,
    ) {
        let parent_length = self.path.len();
        for (JsonString(key), value) in members {
            self.path.truncate(parent_length);
            self.path.push_str(&key[..key.floor_char_boundary(MAX_KEY_BYTES)]);
            let value = value.get();
            if value.starts_with('{')
                && depth < MAX_DEPTH
                && let Ok(members) = serde_json::from_str(value)
            {
                self.path.push('.');
                self.add(members, depth + 1, cells, sink);
                continue;
            }
            let mut position = self.position(sink);
            // A duplicate key gets a column of its own, whose path has a space appended.
            for _ in 1..MAX_REPEATS {
                if cells.get(position).is_none_or(|cell| *cell == Cell::Empty) {
                    break;
                }
                self.path.push(' ');
                position = self.position(sink);
            }
            if cells.len() <= position {
                cells.resize(position + 1, Cell::Empty);
            }
            if cells[position] == Cell::Empty {
                cells[position] = cell(value);
            }
        }
    }

    /// Returns the column position of the current path, adding a column if the path is new. All
    /// paths past the column limit share one extra position, which causes the limit to be reported.
    fn position(&mut self, sink: &mut dyn CellSink) -> usize {
        let position = if self.paths.get(self.expected_position) == Some(&self.path) {
            self.expected_position
        } else if let Some(position) = self.positions.get(&self.path) {
            *position
        } else if self.paths.len() < MAX_COLUMNS {
            sink.add_column(&self.path);
            self.positions.insert(self.path.clone(), self.paths.len());
            self.paths.push(self.path.clone());
            self.paths.len() - 1
        } else {
            MAX_COLUMNS
        };
        self.expected_position = position + 1;
        position
    }
}

/// Converts a JSON value to a cell.
fn cell(json: &str) -> Cell<'_> {
    let as_written = Cell::Text(json.into());
    match json.as_bytes() {
        b"null" => Cell::Empty,
        b"true" => Cell::Boolean(true),
        b"false" => Cell::Boolean(false),
        [b'"', ..] => {
            serde_json::from_str(json).map_or(as_written, |JsonString(text)| Cell::Text(text))
        }
        [b'[' | b'{', ..] => Cell::Text(nested_value_text(json).into()),
        // An integer that does not fit in 64 bits is kept as text, so that it loses no digits.
        _ if !json.contains(['.', 'e', 'E']) => json.parse().map_or(as_written, Cell::Integer),
        _ => json
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .map_or(as_written, Cell::Float),
    }
}

/// Renders an array of strings as a comma-separated list, and any other value as compact JSON.
fn nested_value_text(json: &str) -> String {
    match serde_json::from_str::<Vec<String>>(json) {
        Ok(strings) => strings.join(", "),
        Err(_) => {
            let mut strings = StringTracker::default();
            let is_kept =
                |byte: &u8| strings.next_is_in_string(*byte) || !byte.is_ascii_whitespace();
            String::from_utf8_lossy(&json.bytes().filter(is_kept).collect::<Vec<_>>()).into_owned()
        }
    }
}

/// A JSON string, which borrows from the input unless it contains escapes.
#[derive(serde::Deserialize)]
struct JsonString<'a>(#[serde(borrow)] Cow<'a, str>);

/// The members of an object in their original order, including duplicate keys. The values are left
/// unparsed, so that numbers keep their spelling.
struct Members<'a>(Vec<(JsonString<'a>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
