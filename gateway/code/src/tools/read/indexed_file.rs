//! Finds the file that a `read` request names, and reads parts of it from the index.

use std::ops::RangeInclusive;

use itertools::Itertools;
use xerj_format::lookup::{FileEntry, FileFilter, FileKey, FileSelector};
use xerj_format::{FileRecord, Outline};
use xerj_proto::Symbol;
use xerj_proto::fault::similar_names;
use xerj_resolve::enclosing_symbol;

use super::request::{LineRange, ReadHit};
use crate::document_pages::DocumentPage;
use crate::limits::bytes_per_hit;
use crate::lines::{FileLines, truncate_at_line, without_line_end};
use crate::scope::ScopeArguments;
use crate::sections::sections;
use crate::symbol_name::SymbolName;
use crate::user_path::{relative_path, split_location};
use crate::{Corpus, Result, ToolError};

/// The number of lines that are read when a request gives no last line.
pub(super) const DEFAULT_LINES: u32 = 200;

/// The number of lines that `path:LINE` returns on each side of the line, if no short definition
/// encloses it.
const LINES_AROUND: u32 = 20;

const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_OUTLINE_LINE_BYTES: usize = 300;
const MAX_OUTLINE_DEPTH: usize = 64;

/// A file in the index. A very large file is stored in several parts, and any other in one.
pub(super) struct IndexedFile<'a> {
    corpus: &'a Corpus,
    pub(super) path: String,
    /// The first line number and the key of each part, in order.
    parts: Vec<(u32, FileKey)>,
}

impl<'a> IndexedFile<'a> {
    /// Finds the one file that `path` names. It tries the exact path first, and then treats it as a
    /// suffix or a glob.
    pub(super) fn find(corpora: &'a [Corpus], path: &str) -> Result<Self> {
        if path.trim().is_empty() {
            return Err(ToolError::Invalid(
                "the path is empty; give a file, as the other tools print it".into(),
            ));
        }
        let mut found = Vec::new();
        for corpus in corpora {
            if let Some(exact) = relative_path(path, &corpus.folder) {
                let files =
                    corpus.index.files(FileSelector::Path(&exact), &FileFilter::default())?;
                found.extend(files.into_iter().map(|file| (corpus, file)));
            }
        }
        if found.is_empty() {
            let arguments = ScopeArguments { path: Some(path).into(), ..ScopeArguments::default() };
            for scope in arguments.scopes(corpora)? {
                let files = scope.corpus.index.files(FileSelector::All, &scope.filter)?;
                found.extend(files.into_iter().map(|file| (scope.corpus, file)));
            }
        }
        let display_path = |(corpus, file): &(&Corpus, FileEntry)| {
            if corpora.len() == 1 {
                file.path.clone()
            } else {
                format!("{}/{}", corpus.folder.root, file.path)
            }
        };
        let paths: Vec<_> = found.iter().map(display_path).dedup().collect();
        let Some((corpus, first)) = found.first().filter(|_| paths.len() == 1) else {
            return Err(match paths.len() {
                0 => has_no_text(path),
                count => ToolError::Invalid(format!(
                    "`{path}` names {count} files; give one, such as {}",
                    paths.iter().take(8).join(", ")
                )),
            });
        };
        let mut parts = Vec::new();
        for file in corpus.index.files(FileSelector::Path(&first.path), &FileFilter::default())? {
            let record = corpus.index.file(file.key)?;
            parts.push((record.part, record.first_line, file.key));
        }
        if parts.is_empty() {
            return Err(has_no_text(path));
        }
        let parts =
            parts.into_iter().sorted().map(|(_, first_line, key)| (first_line, key)).collect();
        Ok(Self { corpus, path: first.path.clone(), parts })
    }

    fn part(&self, number: usize) -> Result<FileRecord> {
        Ok(self.corpus.index.file(self.parts[number].1)?)
    }

    pub(super) fn total_lines(&self) -> Result<u32> {
        let last_part = self.part(self.parts.len() - 1)?;
        Ok(FileLines::of(&last_part)?.numbers().end - 1)
    }

    /// Returns the lines that could not be parsed. Only a file with a single part is parsed at all.
    pub(super) fn unparsed_lines(&self) -> Result<Vec<LineRange>> {
        let ranges = self.part(0)?.unparsed_lines.into_iter();
        let to_reply = |range: xerj_proto::LineRange| LineRange {
            start_line: range.start_line,
            end_line: range.end_line,
        };
        Ok(ranges.map(to_reply).collect())
    }

    /// Returns an outline that holds only the page and row markers, for all parts of the file. If
    /// the first part has no markers, no part has any.
    pub(super) fn places(&self) -> Result<Outline> {
        let mut places = self.part(0)?.outline()?.places;
        if !places.is_empty() {
            for number in 1..self.parts.len() {
                places.extend(self.part(number)?.outline()?.places);
            }
        }
        Ok(Outline { places, ..Outline::default() })
    }

    /// Reads the page, slide, cell or sheet with this number.
    pub(super) fn read_page(
        &self,
        number: u32,
        pages: &[DocumentPage],
        total_lines: u32,
    ) -> Result<Vec<ReadHit>> {
        let requested = pages.iter().filter(|page| page.number == Some(number));
        let hits: Vec<_> =
            requested.map(|page| self.read_lines(page.lines.clone(), total_lines)).try_collect()?;
        if !hits.is_empty() {
            return Ok(hits);
        }
        let path = &self.path;
        match pages.iter().filter_map(|page| page.number).max() {
            None => Err(ToolError::Invalid(format!(
                "{path} has no pages; ask for some of its lines, 1-{total_lines}, or for its \
                 outline"
            ))),
            Some(last) => Err(ToolError::Invalid(format!(
                "{path} has no text on page {number}; its last page with text is {last}"
            ))),
        }
    }

    fn hit(&self, lines: RangeInclusive<u32>, text: &str) -> ReadHit {
        let (start_line, end_line) = lines.into_inner();
        let index = self.corpus.folder.docs_index();
        let path = self.path.clone();
        ReadHit { index, path, start_line, end_line, text: text.to_owned(), ..ReadHit::default() }
    }

    /// Reads a range of lines, which may span several parts. Text beyond `MAX_TEXT_BYTES` is cut
    /// off.
    pub(super) fn read_lines(
        &self,
        lines: RangeInclusive<u32>,
        total_lines: u32,
    ) -> Result<ReadHit> {
        let (start, end) = lines.into_inner();
        if start == 0 || end < start || start > total_lines.max(1) {
            let path = &self.path;
            return Err(ToolError::Invalid(format!(
                "{path} has lines 1-{total_lines}, so {start}-{end} is not a valid range"
            )));
        }
        let mut full_text = String::new();
        for (number, (first_line, _)) in self.parts.iter().enumerate() {
            let ends_before = self.parts.get(number + 1).is_some_and(|(next, _)| *next < start);
            if !ends_before && *first_line <= end && full_text.len() <= MAX_TEXT_BYTES {
                full_text.push_str(FileLines::of(&self.part(number)?)?.with_ends(start..=end));
            }
        }
        let full_text = without_line_end(&full_text);
        let text = truncate_at_line(full_text, MAX_TEXT_BYTES);
        let end = start + text.matches('\n').count() as u32;
        Ok(ReadHit { clipped: text.len() < full_text.len(), ..self.hit(start..=end, text) })
    }

    /// Returns the lines to show for `path:LINE`: the enclosing definition if it is short, and
    /// otherwise the nearby lines.
    pub(super) fn range_around(&self, line: u32) -> Result<RangeInclusive<u32>> {
        let symbols = self.part(0)?.outline()?.symbols;
        let definition = enclosing_symbol(&symbols, line)
            .filter(|symbol| symbol.end_line - symbol.start_line < DEFAULT_LINES);
        let nearby = line.saturating_sub(LINES_AROUND).max(1)..=line.saturating_add(LINES_AROUND);
        Ok(definition.map_or(nearby, |symbol| symbol.start_line..=symbol.end_line))
    }

    /// Reads the definitions or sections that match a name best.
    pub(super) fn read_symbol(&self, requested_name: &str) -> Result<Vec<ReadHit>> {
        let record = self.part(0)?;
        let lines = FileLines::of(&record)?;
        let sections = sections(&record.outline()?);
        // A heading may be given with its Markdown marker, as in `## Usage`.
        let without_marker =
            requested_name.trim_start_matches('#').strip_prefix(' ').unwrap_or(requested_name);
        let name = SymbolName::parse(without_marker)?;
        let matching = sections.iter().filter_map(|symbol| {
            let rank = (name.match_symbol(symbol, &self.path)?, symbol.kind == "prototype");
            Some((rank, symbol))
        });
        let best = matching.min_set_by_key(|(rank, _)| *rank);
        if best.is_empty() {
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
            return Err(ToolError::NotFound(format!(
                "{} has no `{requested_name}`; {remedy}",
                self.path
            )));
        }
        let max_bytes = bytes_per_hit(best.len(), MAX_TEXT_BYTES);
        let hit = |(_, symbol): (_, &Symbol)| {
            let span = symbol.start_line..=symbol.end_line;
            let text = truncate_at_line(lines.get(span.clone()), max_bytes);
            let clipped = text.len() < lines.get(span.clone()).len();
            with_symbol(ReadHit { clipped, ..self.hit(span, text) }, symbol)
        };
        Ok(best.into_iter().map(hit).collect())
    }

    /// Returns a hit for each definition or heading. A document without headings gets a hit for
    /// each page instead.
    pub(super) fn read_outline(&self, pages: &[DocumentPage]) -> Result<Vec<ReadHit>> {
        let record = self.part(0)?;
        let lines = FileLines::of(&record)?;
        let sections = sections(&record.outline()?);
        let first_line = |line: u32| truncate_at_line(lines.line(line), MAX_OUTLINE_LINE_BYTES);
        let section_hit = |symbol: &Symbol| {
            let parent_of = |symbol: &Symbol| sections.get(symbol.parent? as usize);
            let ancestors = std::iter::successors(parent_of(symbol), |symbol| parent_of(symbol));
            let depth = ancestors.take(MAX_OUTLINE_DEPTH).count() as u32;
            let hit = self.hit(symbol.line..=symbol.end_line, first_line(symbol.line));
            with_symbol(ReadHit { depth: Some(depth), ..hit }, symbol)
        };
        let page_hit = |page: &DocumentPage| ReadHit {
            symbol: Some(page.location.to_string()),
            kind: Some("page".into()),
            ..self.hit(page.lines.clone(), first_line(*page.lines.start()))
        };
        if sections.is_empty() {
            Ok(pages.iter().map(page_hit).collect())
        } else {
            Ok(sections.iter().map(section_hit).collect())
        }
    }
}

fn with_symbol(hit: ReadHit, symbol: &Symbol) -> ReadHit {
    ReadHit { symbol: Some(symbol.qualified_name()), kind: Some(symbol.kind.clone()), ..hit }
}

fn has_no_text(path: &str) -> ToolError {
    ToolError::UnknownPath {
        path: split_location(path).0.to_owned(),
        message: format!("`{path}` has no indexed text: it is binary, a key, or unreadable"),
    }
}
