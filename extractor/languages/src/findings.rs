//! What the rules recorded, and how it becomes symbols.
//!
//! Nesting is worked out here from ranges of bytes, so it also holds across regions that were
//! parsed apart.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::mem;
use std::ops::Range;

use crate::language::Region;
use crate::lines::Lines;
use crate::uses::{
    Notes, {self},
};
use crate::{Kind, Outline, Shortfall, Symbol};

/// A longer path loses its outermost names, or deep nesting would take quadratic space.
const MAX_CONTAINER_BYTES: usize = 512;

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) entries: Vec<Entry>,
    /// Comments, attributes and decorators.
    pub(crate) leading: Vec<Range<usize>>,
    /// What is still to be parsed.
    pub(crate) regions: Vec<Region>,
    pub(crate) uses: Notes,
}

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) name_at: usize,
    pub(crate) bytes: Range<usize>,
    pub(crate) qualifier: String,
    pub(crate) encloses: bool,
    pub(crate) owner: Owner,
}

/// Where an entry's container comes from.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    /// What encloses it, and then its qualifier.
    Enclosing,
    /// The container of what encloses it.
    Outer,
    /// Its qualifier alone.
    Qualifier,
}

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Symbol(Kind),
    /// Lends its name to the path of what it encloses, but is not listed.
    Container,
}

impl Entry {
    pub(crate) fn kind(&self) -> Option<Kind> {
        match self.role {
            Role::Symbol(kind) => Some(kind),
            Role::Container => None,
        }
    }
}

struct Enclosing {
    bytes: Range<usize>,
    first_line: u32,
    container: String,
    path: String,
    symbol: Option<u32>,
}

impl Enclosing {
    /// Entries with the same bytes are siblings, as the names in `int a, b;` are.
    fn contains(&self, bytes: &Range<usize>) -> bool {
        bytes.start < self.bytes.end && *bytes != self.bytes
    }
}

impl Findings {
    /// Takes in what was found in the part `region` of the text.
    pub(crate) fn absorb(&mut self, found: Findings, region: &Range<usize>) {
        let place = |byte: usize| region.start + byte.min(region.len());
        let shift = |bytes: Range<usize>| place(bytes.start)..place(bytes.end);
        self.entries.extend(found.entries.into_iter().map(|entry| Entry {
            name_at: place(entry.name_at),
            bytes: shift(entry.bytes),
            ..entry
        }));
        self.leading.extend(found.leading.into_iter().map(shift));
        self.uses.absorb(found.uses, region.start);
        let regions = found.regions.into_iter();
        self.regions.extend(regions.map(|inner| Region { bytes: shift(inner.bytes), ..inner }));
    }

    /// Takes in what only a second reading of the same text found.
    pub(crate) fn add_new(&mut self, again: Findings) {
        self.uses.absorb(again.uses, 0);
        if again.entries.is_empty() && again.regions.is_empty() {
            return;
        }
        let key = |entry: &Entry| (entry.name_at, entry.name.clone());
        let mut names: HashSet<_> = self.entries.iter().map(key).collect();
        self.entries.extend(again.entries.into_iter().filter(|entry| names.insert(key(entry))));
        let mut parts: HashSet<_> = self.regions.iter().map(|it| it.bytes.clone()).collect();
        self.regions.extend(again.regions.into_iter().filter(|it| parts.insert(it.bytes.clone())));
        self.leading.extend(again.leading);
    }

    pub(crate) fn into_outline(mut self, text: &str, max_symbols: usize) -> Outline {
        let uses = uses::work_out(mem::take(&mut self.uses), &self.entries, text);
        if self.entries.is_empty() {
            return Outline { uses, ..Outline::default() };
        }
        let lines = Lines::new(text, self.leading);
        self.entries.sort_by_key(|entry| (entry.bytes.start, Reverse(entry.bytes.end)));
        let mut symbols = Vec::new();
        let mut open: Vec<Enclosing> = Vec::new();
        for entry in self.entries {
            while open.pop_if(|outer| !outer.contains(&entry.bytes)).is_some() {}
            let outer = open.last();
            let parent = outer.and_then(|outer| outer.symbol);
            let owner = match (outer, entry.owner) {
                (Some(outer), Owner::Enclosing) => outer.path.as_str(),
                (Some(outer), Owner::Outer) => outer.container.as_str(),
                (None, _) | (_, Owner::Qualifier) => "",
            };
            let container = join(owner, &entry.qualifier);
            let line = lines.line_of(entry.name_at);
            let first_line = lines.line_of(entry.bytes.start).min(line);
            let shares_line = outer.is_some_and(|outer| outer.first_line == first_line);
            if entry.encloses {
                open.push(Enclosing {
                    bytes: entry.bytes.clone(),
                    first_line,
                    container: container.clone(),
                    path: join(&container, &entry.name),
                    symbol: entry.kind().map(|_| symbols.len() as u32).or(parent),
                });
            }
            let Some(kind) = entry.kind() else { continue };
            if symbols.len() == max_symbols {
                return Outline { symbols, uses, shortfall: Some(Shortfall::TooManySymbols) };
            }
            symbols.push(Symbol {
                name: entry.name,
                kind,
                line,
                start_line: if shares_line { first_line } else { lines.preamble_of(first_line) },
                end_line: lines.last_line_of(&entry.bytes).max(line),
                container,
                parent,
            });
        }
        Outline { symbols, uses, shortfall: None }
    }
}

fn join(mut outer: &str, inner: &str) -> String {
    while !outer.is_empty() && outer.len() + inner.len() >= MAX_CONTAINER_BYTES {
        outer = outer.split_once('.').map_or("", |(_, rest)| rest);
    }
    let dot = if outer.is_empty() || inner.is_empty() { "" } else { "." };
    [outer, dot, inner].concat()
}
