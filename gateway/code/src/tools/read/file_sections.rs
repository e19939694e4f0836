//! Reads the named parts of a file: its definitions, headings or keys, and their outline.

use std::iter::successors;

use itertools::Itertools;
use xerj_format::FileRecord;
use xerj_proto::Symbol;
use xerj_proto::fault::similar_names;
use xerj_proto::keys::{ITEM_KIND, KEY_KIND};

use super::indexed_file::{IndexedFile, MAX_TEXT_BYTES};
use super::reply::ReadHit;
use crate::document_pages::DocumentPage;
use crate::key_path::{KeyPath, with_container};
use crate::limits::bytes_per_hit;
use crate::lines::{FileLines, truncate_at_line};
use crate::sections::sections;
use crate::symbol_name::SymbolName;
use crate::tools::def::split_names;
use crate::trace_name::TraceName;
use crate::{Result, ToolError};

const MAX_OUTLINE_LINE_BYTES: usize = 300;
const MAX_OUTLINE_DEPTH: usize = 64;

impl IndexedFile<'_> {
    /// Reads the definitions, sections or keys that match a name best.
    pub(super) fn read_symbol(&self, requested_name: &str) -> Result<Vec<ReadHit>> {
        let record = self.part(0)?;
        let lines = FileLines::of(&record)?;
        let sections = sections_of(&record)?;
        let best = self.best_matches(&sections, requested_name)?;
        let max_bytes = bytes_per_hit(best.len(), MAX_TEXT_BYTES);
        let hit = |position: usize| {
            let symbol = &sections[position];
            let span = symbol.start_line..=symbol.end_line;
            let text = truncate_at_line(lines.get(span.clone()), max_bytes);
            let clipped = text.len() < lines.get(span.clone()).len();
            with_symbol(ReadHit { clipped, ..self.hit(span, text) }, symbol)
        };
        Ok(best.into_iter().map(hit).collect())
    }

    /// Returns a hit for each definition, heading or key, or only for those in `within`. A document
    /// without headings gets a hit for each page instead.
    pub(super) fn read_outline(
        &self,
        pages: &[DocumentPage],
        within: Option<&str>,
    ) -> Result<Vec<ReadHit>> {
        let record = self.part(0)?;
        let lines = FileLines::of(&record)?;
        let sections = sections_of(&record)?;
        let roots = within.map(|name| self.best_matches(&sections, name)).transpose()?;
        // A method may be defined outside its type, as in Go and Rust.
        let root_names: Vec<_> =
            roots.iter().flatten().map(|root| sections[*root].qualified_name()).unique().collect();
        let is_root = |position: usize| match &roots {
            Some(roots) => {
                roots.binary_search(&position).is_ok()
                    || (root_names.contains(&sections[position].container)
                        && !is_key(&sections[position]))
            }
            None => true,
        };
        let first_line = |line: u32| truncate_at_line(lines.line(line), MAX_OUTLINE_LINE_BYTES);
        let section_hit = |(position, symbol): (usize, &Symbol)| {
            let parent_of = |position: &usize| Some(sections.get(*position)?.parent? as usize);
            let ancestry = successors(Some(position), parent_of).take(MAX_OUTLINE_DEPTH);
            let depth = ancestry.positions(is_root).last()? as u32;
            let hit = self.hit(symbol.line..=symbol.end_line, first_line(symbol.line));
            let name = Some(symbol.name.clone());
            Some(with_symbol(ReadHit { depth: Some(depth), name, ..hit }, symbol))
        };
        let page_hit = |page: &DocumentPage| ReadHit {
            symbol: Some(page.location.to_string()),
            kind: Some("page".into()),
            ..self.hit(page.lines.clone(), first_line(*page.lines.start()))
        };
        if sections.is_empty() {
            Ok(pages.iter().map(page_hit).collect())
        } else {
            Ok(sections.iter().enumerate().filter_map(section_hit).collect())
        }
    }

    /// Returns the positions of the sections that match a name best, in order. There is at least
    /// one.
    fn best_matches(&self, sections: &[Symbol], requested_name: &str) -> Result<Vec<usize>> {
        // A heading may be given with its Markdown marker, as in `## Usage`.
        let text =
            requested_name.trim_start_matches('#').strip_prefix(' ').unwrap_or(requested_name);
        let name = SymbolName::parse(text)?;
        let matching = |name: &SymbolName<'_>, kind: Option<&str>| {
            best_positions(sections, |position| {
                let symbol = &sections[position];
                let name_match = name.match_symbol(symbol, &self.path)?;
                let has_kind = kind.is_none_or(|kind| symbol.kind == kind);
                has_kind.then_some((name_match, symbol.kind == "prototype"))
            })
        };
        let names = split_names(text);
        let mut best;
        if sections.first().is_some_and(is_key) {
            let path = KeyPath::parse(text);
            best = best_positions(sections, |position| path.match_key(sections, position));
        } else {
            best = matching(&name, None);
            if best.is_empty() && names.len() <= 1 {
                let readings = TraceName::readings(text).into_iter();
                let mut found =
                    readings.map(|reading| matching(&reading.as_symbol_name(), reading.kind));
                best = found.find(|positions| !positions.is_empty()).unwrap_or_default();
            }
        }
        if !best.is_empty() {
            return Ok(best);
        }
        // A heading may contain commas, so the text is a list only if it matches nothing whole.
        if names.len() > 1 {
            let each = names.iter().unique().map(|name| self.best_matches(sections, name));
            let positions: Vec<usize> = each.flatten_ok().try_collect()?;
            return Ok(positions.into_iter().sorted().dedup().collect());
        }
        let names = sections.iter().map(|symbol| symbol.name.as_str()).unique();
        let similar = similar_names(name.bare, names);
        let remedy = if sections.is_empty() {
            "no definitions were read from it, as from any file that is too large or cannot be \
             parsed; grep it"
                .to_owned()
        } else if similar.is_empty() {
            "its outline lists what it has".to_owned()
        } else {
            format!("did you mean: {}", similar.join(", "))
        };
        Err(ToolError::NotFound(format!("{} has no `{requested_name}`; {remedy}", self.path)))
    }
}

/// Returns a file's keys if it has any, and otherwise its definitions and headings.
fn sections_of(record: &FileRecord) -> Result<Vec<Symbol>> {
    let keys = record.keys()?;
    if keys.is_empty() {
        return Ok(sections(&record.outline()?));
    }
    Ok((0..keys.len()).map(|position| with_container(&keys, position)).collect())
}

fn is_key(symbol: &Symbol) -> bool {
    [KEY_KIND, ITEM_KIND].contains(&symbol.kind.as_str())
}

/// Returns the positions that have the lowest rank, among those that have one.
fn best_positions<R: Copy + Ord>(
    sections: &[Symbol],
    rank: impl Fn(usize) -> Option<R>,
) -> Vec<usize> {
    let ranked = (0..sections.len()).filter_map(|position| Some((rank(position)?, position)));
    ranked.min_set_by_key(|(rank, _)| *rank).into_iter().map(|(_, position)| position).collect()
}

fn with_symbol(hit: ReadHit, symbol: &Symbol) -> ReadHit {
    ReadHit { symbol: Some(symbol.qualified_name()), kind: Some(symbol.kind.clone()), ..hit }
}
