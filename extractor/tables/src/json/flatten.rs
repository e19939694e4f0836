//! Makes a row of cells of one JSON object.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::{Cell, Grid, MAX_COLUMNS};

/// Objects that lie deeper stay JSON, in one cell.
const MAX_DEPTH: usize = 5;

/// Of one key in one object. JSON promises to keep only one.
const MAX_REPEATS: usize = 4;

/// What is kept of a key.
const MAX_KEY_BYTES: usize = 200;

/// The columns so far, by their keys joined with dots.
#[derive(Default)]
pub(super) struct Columns {
    paths: Vec<String>,
    positions: HashMap<String, usize>,
    /// Most objects have their keys in the same order, which spares the hashing.
    expected: usize,
    path: String,
}

impl Columns {
    /// Tells the grid of each new column. `None` if `object` is not a JSON object.
    pub(super) fn cells<'a>(
        &mut self,
        object: &'a str,
        grid: &mut dyn Grid,
    ) -> Option<Vec<Cell<'a>>> {
        let members = serde_json::from_str(object).ok()?;
        let mut cells = Vec::with_capacity(self.paths.len());
        self.expected = 0;
        self.path.clear();
        self.add(members, 1, &mut cells, grid);
        Some(cells)
    }

    fn add<'a>(
        &mut self,
        Members(members): Members<'a>,
        depth: usize,
        cells: &mut Vec<Cell<'a>>,
        grid: &mut dyn Grid,
    ) {
        let parent = self.path.len();
        for (Key(key), value) in members {
            self.path.truncate(parent);
            self.path.push_str(&key[..key.floor_char_boundary(MAX_KEY_BYTES)]);
            let value = value.get();
            if value.starts_with('{')
                && depth < MAX_DEPTH
                && let Ok(members) = serde_json::from_str(value)
            {
                self.path.push('.');
                self.add(members, depth + 1, cells, grid);
                continue;
            }
            let mut position = self.position(grid);
            // A key that an object has twice gets two columns.
            for _ in 1..MAX_REPEATS {
                if cells.get(position).is_none_or(|cell| *cell == Cell::Empty) {
                    break;
                }
                self.path.push(' ');
                position = self.position(grid);
            }
            if cells.len() <= position {
                cells.resize(position + 1, Cell::Empty);
            }
            if cells[position] == Cell::Empty {
                cells[position] = cell(value);
            }
        }
    }

    /// All keys past the limit share one position, so that the limit is reported.
    fn position(&mut self, grid: &mut dyn Grid) -> usize {
        let position = if self.paths.get(self.expected) == Some(&self.path) {
            self.expected
        } else if let Some(position) = self.positions.get(&self.path) {
            *position
        } else if self.paths.len() < MAX_COLUMNS {
            grid.column(&self.path);
            self.positions.insert(self.path.clone(), self.paths.len());
            self.paths.push(self.path.clone());
            self.paths.len() - 1
        } else {
            MAX_COLUMNS
        };
        self.expected = position + 1;
        position
    }
}

fn cell(json: &str) -> Cell<'_> {
    let as_written = Cell::Text(json.into());
    match json.as_bytes() {
        b"null" => Cell::Empty,
        b"true" => Cell::Boolean(true),
        b"false" => Cell::Boolean(false),
        [b'"', ..] => serde_json::from_str(json).map_or(as_written, |Key(text)| Cell::Text(text)),
        [b'[' | b'{', ..] => Cell::Text(readable(json).into()),
        // Digits that are too many for an integer stay exact as text.
        _ if !json.contains(['.', 'e', 'E']) => json.parse().map_or(as_written, Cell::Integer),
        _ => json.parse().ok().filter(|n: &f64| n.is_finite()).map_or(as_written, Cell::Float),
    }
}

/// A list of strings with commas between them, and anything else as JSON on one line.
fn readable(json: &str) -> String {
    match serde_json::from_str::<Vec<String>>(json) {
        Ok(strings) => strings.join(", "),
        Err(_) => {
            let mut strings = super::Strings::default();
            let is_kept = |byte: &u8| strings.has(*byte) || !byte.is_ascii_whitespace();
            String::from_utf8_lossy(&json.bytes().filter(is_kept).collect::<Vec<_>>()).into_owned()
        }
    }
}

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// In order, with repeated keys, and with numbers as they are written.
struct Members<'a>(Vec<(Key<'a>, &'a RawValue)>);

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
