//! Collects the nested keys of one file, within limits.

use xerj_proto::Symbol;
use xerj_proto::keys::{ITEM_KIND, KEY_KIND};

const MAX_DEPTH: usize = 32;
const MAX_NAME_BYTES: usize = 200;

/// The number of elements of an array whose keys are kept. A longer array is a list of records,
/// whose keys repeat.
const MAX_ITEMS: u32 = 100;

/// The keys of a file. A reader opens each key, reports the lines of its value, and closes it.
#[derive(Default)]
pub(super) struct KeyTree {
    entries: Vec<Entry>,
    /// The position of each open entry, outermost first. It is `None` if a limit drops the entry.
    open: Vec<Option<usize>>,
    /// The last line that holds something other than a comment.
    last_line: u32,
}

struct Entry {
    symbol: Symbol,
    depth: usize,
    /// The last line of the value before this entry. Only later lines can be its comment.
    previous_line: u32,
}

impl KeyTree {
    pub(super) fn open_key(&mut self, name: &str, line: u32) {
        let name = (name.len() <= MAX_NAME_BYTES).then_some(name);
        self.open_entry(name, KEY_KIND, line);
    }

    /// Opens the element of an array that has this position, counted from 0.
    pub(super) fn open_item(&mut self, position: u32, line: u32) {
        let name = (position < MAX_ITEMS).then(|| position.to_string());
        self.open_entry(name.as_deref(), ITEM_KIND, line);
    }

    fn open_entry(&mut self, name: Option<&str>, kind: &str, line: u32) {
        let depth = self.open.len();
        let is_kept = depth < MAX_DEPTH && self.open.last() != Some(&None);
        let parent = self.open.last().copied().flatten().map(|position| position as u32);
        let name = name.filter(|_| is_kept);
        self.open.push(name.map(|_| self.entries.len()));
        if let Some(name) = name {
            let symbol = Symbol {
                name: name.to_owned(),
                kind: kind.to_owned(),
                line,
                start_line: line,
                parent,
                ..Symbol::default()
            };
            self.entries.push(Entry { symbol, depth, previous_line: self.last_line });
        }
        self.extend_to(line);
    }

    /// Notes that the open entries reach at least to this line.
    pub(super) fn extend_to(&mut self, line: u32) {
        self.last_line = self.last_line.max(line);
    }

    /// Returns whether the latest entry is on this line.
    pub(super) fn is_opened_on(&self, line: u32) -> bool {
        self.entries.last().is_some_and(|entry| entry.symbol.line == line)
    }

    /// Returns the number of open entries.
    pub(super) fn depth(&self) -> usize {
        self.open.len()
    }

    /// Closes the innermost entries, until only `depth` are open.
    pub(super) fn close_to(&mut self, depth: usize) {
        for position in self.open.drain(depth.min(self.open.len())..).flatten() {
            self.entries[position].symbol.end_line = self.last_line;
        }
    }

    /// Returns at most `max_keys` entries in file order. The most deeply nested are dropped first.
    pub(super) fn finish(mut self, lines: &[&str], max_keys: usize) -> Vec<Symbol> {
        self.close_to(0);
        let mut kept: Vec<usize> = (0..self.entries.len()).collect();
        if kept.len() > max_keys {
            kept.sort_by_key(|position| self.entries[*position].depth);
            kept.truncate(max_keys);
            kept.sort_unstable();
        }
        let new_position = |old: u32| kept.partition_point(|kept| *kept < old as usize) as u32;
        let is_comment = |line: &u32| {
            let text = lines.get(*line as usize - 1).map_or("", |text| text.trim_start());
            ["#", "//", "/*", "*"].iter().any(|marker| text.starts_with(marker))
        };
        let to_symbol = |position: &usize| {
            let entry = &mut self.entries[*position];
            let mut symbol = std::mem::take(&mut entry.symbol);
            let comment = (entry.previous_line + 1..symbol.line).rev().take_while(is_comment);
            symbol.start_line = comment.last().unwrap_or(symbol.line);
            symbol.parent = symbol.parent.map(new_position);
            symbol
        };
        kept.iter().map(to_symbol).collect()
    }
}

/// The objects and arrays that are open in a stream of nested values.
#[derive(Default)]
pub(super) struct Nesting(Vec<Collection>);

struct Collection {
    /// The depth of the tree before the collection, and while none of its members is open.
    outer_depth: usize,
    inner_depth: usize,
    /// For an array, the number of its elements so far.
    items: Option<u32>,
}

impl Nesting {
    /// Starts an object or an array. If it is an element of an array, it becomes an item.
    pub(super) fn start(&mut self, tree: &mut KeyTree, is_array: bool, line: u32) {
        let outer_depth = tree.depth();
        if let Some(position) = self.count_element() {
            tree.open_item(position, line);
        }
        self.0.push(Collection {
            outer_depth,
            inner_depth: tree.depth(),
            items: is_array.then_some(0),
        });
    }

    /// Ends the innermost collection. `closing_line` is the line of its bracket, if it has one.
    pub(super) fn end(&mut self, tree: &mut KeyTree, closing_line: Option<u32>) {
        let Some(collection) = self.0.pop() else { return };
        tree.close_to(collection.inner_depth);
        tree.extend_to(closing_line.unwrap_or(0));
        tree.close_to(collection.outer_depth);
    }

    /// Closes the previous key of the innermost object.
    pub(super) fn close_member(&self, tree: &mut KeyTree) {
        if let Some(collection) = self.0.last() {
            tree.close_to(collection.inner_depth);
        }
    }

    /// Counts a value if it is an element of an array, and returns its position there.
    pub(super) fn count_element(&mut self) -> Option<u32> {
        let items = self.0.last_mut()?.items.as_mut()?;
        *items += 1;
        Some(*items - 1)
    }

    pub(super) fn is_in_object(&self) -> bool {
        self.0.last().is_some_and(|collection| collection.items.is_none())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
