//! Collects what the rules record, and converts it into an [`Outline`].
//!
//! Nesting is computed from byte ranges rather than from the tree, so it is also correct across
//! regions that were parsed separately.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::mem;
use std::ops::Range;

use crate::language::Region;
use crate::lines::Lines;
use crate::raw_definition::{ContainerSource, RawDefinition};
use crate::uses::{self, RawUses};
use crate::{IncompleteReason, Outline, Symbol, attributes};

/// The maximum length of a container path. A longer path loses its outermost names, because deep
/// nesting would otherwise take quadratic space.
const MAX_CONTAINER_BYTES: usize = 512;

/// Everything that the rules have recorded for one text, as byte ranges.
#[derive(Default)]
pub(crate) struct RawOutline {
    pub(crate) entries: Vec<RawDefinition>,
    /// The ranges of comments, attributes and decorators.
    pub(crate) preamble_ranges: Vec<Range<usize>>,
    /// The regions that are still to be parsed.
    pub(crate) regions: Vec<Region>,
    /// The ranges of the syntax errors that remain after recovery.
    pub(crate) error_ranges: Vec<Range<usize>>,
    /// The names that a host has blanked for the parser, although they are uses.
    pub(crate) hidden_names: Vec<Range<usize>>,
    pub(crate) uses: RawUses,
}

/// A definition that may contain the ones that follow it.
struct Enclosing {
    bytes: Range<usize>,
    first_line: u32,
    container: String,
    /// The container followed by the definition's own name.
    path: String,
    /// The index of the symbol that becomes the parent of the contained definitions.
    symbol: Option<u32>,
}

impl Enclosing {
    /// Returns whether a later definition is nested in this one. Definitions with identical ranges
    /// are siblings, like the names in `int a, b;`.
    fn contains(&self, bytes: &Range<usize>) -> bool {
        bytes.start < self.bytes.end && *bytes != self.bytes
    }
}

impl RawOutline {
    /// Adds the results for one `region` of the text, and makes their offsets relative to the whole
    /// text.
    pub(crate) fn merge(&mut self, found: RawOutline, region: &Range<usize>) {
        let to_absolute = |byte: usize| region.start + byte.min(region.len());
        let shift = |bytes: Range<usize>| to_absolute(bytes.start)..to_absolute(bytes.end);
        self.entries.extend(found.entries.into_iter().map(|entry| RawDefinition {
            name_at: to_absolute(entry.name_at),
            bytes: shift(entry.bytes),
            ..entry
        }));
        self.preamble_ranges.extend(found.preamble_ranges.into_iter().map(shift));
        self.error_ranges.extend(found.error_ranges.into_iter().map(shift));
        self.hidden_names.extend(found.hidden_names.into_iter().map(shift));
        self.uses.merge(found.uses, region.start);
        let regions = found.regions.into_iter();
        self.regions.extend(regions.map(|inner| Region { bytes: shift(inner.bytes), ..inner }));
    }

    /// Adds the results of parsing parts of the same text again, and skips duplicates.
    pub(crate) fn add_new(&mut self, reparsed: RawOutline) {
        self.uses.merge(reparsed.uses, 0);
        if reparsed.entries.is_empty() && reparsed.regions.is_empty() {
            return;
        }
        let key = |entry: &RawDefinition| (entry.name_at, entry.name.clone());
        let mut names: HashSet<_> = self.entries.iter().map(key).collect();
        self.entries.extend(reparsed.entries.into_iter().filter(|entry| names.insert(key(entry))));
        let mut queued_ranges: HashSet<_> =
            self.regions.iter().map(|region| region.bytes.clone()).collect();
        let regions = reparsed.regions.into_iter();
        self.regions.extend(regions.filter(|region| queued_ranges.insert(region.bytes.clone())));
        self.preamble_ranges.extend(reparsed.preamble_ranges);
    }

    /// Nests the definitions, converts their offsets to lines, and resolves the uses. Names are
    /// read from `code`, which differs from `text` if a host has rewritten it.
    pub(crate) fn into_outline(mut self, text: &str, code: &str, max_symbols: usize) -> Outline {
        attributes::remove_redundant(&mut self.entries);
        let uses = uses::build_uses(mem::take(&mut self.uses), &self.entries, code);
        if self.entries.is_empty() {
            return Outline { uses, ..Outline::default() };
        }
        let lines = Lines::new(text, self.preamble_ranges);
        self.entries.sort_by_key(|entry| (entry.bytes.start, Reverse(entry.bytes.end)));
        let mut symbols = Vec::new();
        let mut open: Vec<Enclosing> = Vec::new();
        for entry in self.entries {
            while open.pop_if(|outer| !outer.contains(&entry.bytes)).is_some() {}
            let outer = open.last();
            let parent = outer.and_then(|outer| outer.symbol);
            let owner = match (outer, entry.container_source) {
                (Some(outer), ContainerSource::Enclosing) => outer.path.as_str(),
                (Some(outer), ContainerSource::Outer) => outer.container.as_str(),
                (None, _) | (_, ContainerSource::Qualifier) => "",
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
                let incomplete_reason = Some(IncompleteReason::TooManySymbols);
                return Outline { symbols, uses, incomplete_reason, ..Outline::default() };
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
        Outline { symbols, uses, ..Outline::default() }
    }
}

/// Joins two dotted paths, dropping leading names as needed to respect [`MAX_CONTAINER_BYTES`].
fn join(mut outer: &str, inner: &str) -> String {
    while !outer.is_empty() && outer.len() + inner.len() >= MAX_CONTAINER_BYTES {
        outer = outer.split_once('.').map_or("", |(_, rest)| rest);
    }
    let dot = if outer.is_empty() || inner.is_empty() { "" } else { "." };
    [outer, dot, inner].concat()
}
