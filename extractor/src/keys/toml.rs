//! Reads the keys of TOML. Each part of a dotted key or of a table's header is a key of its own.

use std::collections::HashMap;

use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};
use toml_parser::{ParseError, Source};

use super::LineCounter;
use super::tree::{KeyTree, Nesting};

/// The parser recurses into inline tables and arrays, so their depth must be limited.
const MAX_NESTING: u32 = 64;

/// The parser recovers from errors, so this function reads to the end of any text.
pub(super) fn read(text: &str, tree: &mut KeyTree) -> Result<(), u32> {
    let source = Source::new(text);
    let mut events: Vec<Event> = Vec::new();
    let mut errors: Option<ParseError> = None;
    let mut receiver = RecursionGuard::new(&mut events, MAX_NESTING);
    parse_document(&source.lex().into_vec(), &mut receiver, &mut errors);

    let mut lines = LineCounter::new(text);
    let mut tables = Tables::default();
    let mut inline = Nesting::default();
    let mut names: Vec<String> = Vec::new();
    for event in events {
        let line = lines.line_at(event.span().start());
        match event.kind() {
            EventKind::SimpleKey => {
                let mut name = String::new();
                if let Some(raw) = source.get(event) {
                    raw.decode_key(&mut name, &mut ());
                }
                names.push(name);
            }
            EventKind::StdTableClose => tables.open_table(tree, std::mem::take(&mut names), line),
            EventKind::ArrayTableClose => tables.open_item(tree, std::mem::take(&mut names), line),
            EventKind::KeyValSep if inline.is_empty() => {
                tables.open_keys(tree, tables.header_depth, std::mem::take(&mut names), line);
            }
            EventKind::KeyValSep => {
                inline.close_member(tree);
                names.drain(..).for_each(|name| tree.open_key(&name, line));
            }
            EventKind::InlineTableOpen => inline.start(tree, false, line),
            EventKind::ArrayOpen => inline.start(tree, true, line),
            EventKind::InlineTableClose | EventKind::ArrayClose => inline.end(tree, Some(line)),
            EventKind::Scalar => {
                inline.count_element();
                tree.extend_to(lines.line_at(event.span().end()));
            }
            EventKind::Newline => names.clear(),
            _ => {}
        }
    }
    Ok(())
}

/// The keys that are open outside any inline value. Consecutive headers and keys that start with
/// the same names share those keys, so `tool.ruff` includes a `[tool.ruff.lint]` that follows it.
#[derive(Default)]
struct Tables {
    /// The name of each open key, or `None` for an element of an array of tables.
    open: Vec<Option<String>>,
    /// The number of entries of `open` that belong to the current header.
    header_depth: usize,
    /// The number of elements so far in each array of tables.
    item_counts: HashMap<Vec<String>, u32>,
}

impl Tables {
    /// Opens the keys `names` below the first `depth` entries.
    fn open_keys(&mut self, tree: &mut KeyTree, mut depth: usize, names: Vec<String>, line: u32) {
        let mut names = names.into_iter().peekable();
        while names.next_if(|name| self.has_key_at(depth, name)).is_some() {
            depth += 1;
            // A name below an array of tables belongs to its latest element.
            if names.peek().is_some() && self.open.get(depth) == Some(&None) {
                depth += 1;
            }
        }
        self.open.truncate(depth);
        tree.close_to(depth);
        for name in names {
            tree.open_key(&name, line);
            self.open.push(Some(name));
        }
    }

    fn has_key_at(&self, depth: usize, name: &str) -> bool {
        self.open.get(depth).is_some_and(|open| open.as_deref() == Some(name))
    }

    fn open_table(&mut self, tree: &mut KeyTree, names: Vec<String>, line: u32) {
        self.open_keys(tree, 0, names, line);
        self.header_depth = self.open.len();
    }

    fn open_item(&mut self, tree: &mut KeyTree, names: Vec<String>, line: u32) {
        self.open_keys(tree, 0, names.clone(), line);
        // An array inside an element starts again in each element, with a key that is new.
        let is_new_inner_array = self.open.contains(&None) && tree.is_opened_on(line);
        let count = self.item_counts.entry(names).or_default();
        if is_new_inner_array {
            *count = 0;
        }
        tree.open_item(*count, line);
        *count += 1;
        self.open.push(None);
        self.header_depth = self.open.len();
    }
}
