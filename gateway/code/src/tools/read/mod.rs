//! `read`: lines, a symbol, a page or the outline of an indexed file. The text comes from the index,
//! so no path can reach a file that was not indexed.

pub(crate) mod render;
pub(crate) mod render_outline;
mod request;

use std::ops::RangeInclusive;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_format::lookup::{Filter, Selector};
use xerj_format::{FileRecord, Outline};
use xerj_proto::Symbol;
use xerj_proto::fault::close_names;

pub use self::request::{ReadHit, ReadRequest, ReadSummary, Turn};
use crate::file::{Lines, head, without_line_end};
use crate::name::Name;
use crate::places::{Leaf, leaves, location};
use crate::scope::{Narrowing, named_file, relative_path, split_location};
use crate::sections::sections;
use crate::{Corpus, Result, Tool, ToolError, bytes_per_hit};

const DEFAULT_LINES: u32 = 200;

/// What `path:LINE` gives before and after its line, where no short definition is around it.
const LINES_AROUND: u32 = 20;

const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_OUTLINE_LINE_BYTES: usize = 300;

/// A file in its parts, of which all but the very large have one.
struct File<'a> {
    corpus: &'a Corpus,
    path: String,
    /// The first line and the key of each part, in order.
    parts: Vec<(u32, xerj_format::lookup::FileKey)>,
}

impl Tool for ReadRequest {
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let has_lines = self.start_line.is_some() || self.end_line.is_some();
        let symbol = self.symbol.as_deref().filter(|symbol| !symbol.is_empty());
        if [has_lines, symbol.is_some(), self.page.is_some(), self.outline]
            .into_iter()
            .filter(|given| *given)
            .count()
            > 1
        {
            return Err(ToolError::Invalid(
                "give lines, or `symbol`, or `page`, or `outline`, and not several".into(),
            ));
        }
        let (path, cited) = split_location(&self.path);
        let file = File::find(corpora, &self.path).or_else(|_| File::find(corpora, path))?;
        let cited = cited.filter(|_| !file.path.ends_with(self.path.trim()));
        let total_lines = Lines::of(&file.part(file.parts.len() - 1)?)?.numbers().end - 1;
        let places = file.places()?;
        let leaves = leaves(&places, total_lines);
        let mut hits = match (symbol, cited) {
            (Some(symbol), _) => file.symbol(symbol)?,
            _ if self.outline => file.outline(&leaves)?,
            _ if let Some(page) = self.page => file.page(page, &leaves, total_lines)?,
            (_, Some((line, None))) if !has_lines && line > total_lines => {
                vec![file.lines(line..=line, total_lines)?]
            }
            (_, Some((line, None))) if !has_lines => {
                vec![file.lines(file.around(line)?, total_lines)?]
            }
            _ => {
                let start = self.start_line.or(cited.map(|(start, _)| start)).unwrap_or(1);
                let end = self.end_line.or(cited.and_then(|(_, end)| end).filter(|_| !has_lines));
                vec![file.lines(
                    start..=end.unwrap_or(start.saturating_add(DEFAULT_LINES - 1)),
                    total_lines,
                )?]
            }
        };
        for hit in &mut hits {
            let passed = leaves.partition_point(|leaf| *leaf.lines.start() <= hit.start_line);
            let is_further = |leaf: &&Leaf| *leaf.lines.start() <= hit.end_line;
            let turn =
                |leaf: &Leaf| Turn { line: *leaf.lines.start(), location: leaf.location.clone() };
            let turns: Vec<_> = leaves[passed..].iter().take_while(is_further).map(turn).collect();
            let last = turns.first().map_or(hit.end_line, |turn| turn.line - 1);
            hit.location = location(&places, hit.start_line..=last);
            hit.turns = if self.outline { Vec::new() } else { turns };
        }
        let total = hits.len() as u64;
        let mut reply: ReplyTo<Self> = Reply::new(hits, total);
        reply.summary.total_lines = total_lines;
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        let found = File::find(std::slice::from_ref(corpus), split_location(&self.path).0);
        found
            .map(|file| file.path)
            .into_iter()
            .chain(named_file(Some(&self.path), corpus))
            .collect()
    }
}

impl<'a> File<'a> {
    fn find(corpora: &'a [Corpus], path: &str) -> Result<Self> {
        if path.trim().is_empty() {
            return Err(ToolError::Invalid(
                "the path is empty; give a file, as the other tools print it".into(),
            ));
        }
        let mut found = Vec::new();
        for corpus in corpora {
            if let Some(exact) = relative_path(path, &corpus.folder) {
                found.extend(
                    corpus
                        .index
                        .files(Selector::Path(&exact), &Filter::default())?
                        .into_iter()
                        .map(|file| (corpus, file)),
                );
            }
        }
        if found.is_empty() {
            for scope in (Narrowing { path: Some(path), ..Narrowing::default() }).scopes(corpora)? {
                found.extend(
                    scope
                        .corpus
                        .index
                        .files(Selector::All, &scope.filter)?
                        .into_iter()
                        .map(|file| (scope.corpus, file)),
                );
            }
        }
        let place = |(corpus, file): &(&Corpus, xerj_format::lookup::FileEntry)| match corpora.len()
        {
            1 => file.path.clone(),
            _ => format!("{}/{}", corpus.folder.root, file.path),
        };
        let places: Vec<_> = found.iter().map(place).dedup().collect();
        let ([_], Some((corpus, first))) = (&places[..], found.first()) else {
            return Err(match places.len() {
                0 => ToolError::UnknownPath {
                    path: split_location(path).0.to_owned(),
                    message: format!(
                        "`{path}` has no indexed text: it is binary, a key, or unreadable"
                    ),
                },
                count => ToolError::Invalid(format!(
                    "`{path}` names {count} files; give one, such as {}",
                    places.iter().take(8).join(", ")
                )),
            });
        };
        let mut parts = Vec::new();
        // One folder may be indexed under several prefixes.
        for (_, file) in
            found.iter().filter(|(other, _)| other.folder.prefix == corpus.folder.prefix)
        {
            let record = corpus.index.file(file.key)?;
            parts.push((record.part, record.first_line, file.key));
        }
        let parts =
            parts.into_iter().sorted().map(|(_, first_line, key)| (first_line, key)).collect();
        Ok(Self { corpus, path: first.path.clone(), parts })
    }

    fn part(&self, number: usize) -> Result<FileRecord> {
        Ok(self.corpus.index.file(self.parts[number].1)?)
    }

    /// Those of all its parts. Only a file whose first part has places has any.
    fn places(&self) -> Result<Outline> {
        let mut places = self.part(0)?.outline()?.places;
        for number in (1..self.parts.len()).filter(|_| !places.is_empty()).collect::<Vec<_>>() {
            places.extend(self.part(number)?.outline()?.places);
        }
        Ok(Outline { places, ..Outline::default() })
    }

    fn page(&self, page: u32, leaves: &[Leaf], total_lines: u32) -> Result<Vec<ReadHit>> {
        let wanted = leaves.iter().filter(|leaf| leaf.number == Some(page));
        let hits: Vec<_> =
            wanted.map(|leaf| self.lines(leaf.lines.clone(), total_lines)).try_collect()?;
        let path = &self.path;
        match leaves.iter().filter_map(|leaf| leaf.number).max() {
            _ if !hits.is_empty() => Ok(hits),
            None => Err(ToolError::Invalid(format!(
                "{path} has no pages; ask for some of its lines, 1-{total_lines}, or for its outline"
            ))),
            Some(last) => Err(ToolError::Invalid(format!(
                "{path} has no text on page {page}; its last page with text is {last}"
            ))),
        }
    }

    fn hit(&self, lines: RangeInclusive<u32>, text: &str) -> ReadHit {
        let (start_line, end_line) = lines.into_inner();
        let (index, path) = (self.corpus.folder.docs_index(), self.path.clone());
        ReadHit { index, path, start_line, end_line, text: text.to_owned(), ..ReadHit::default() }
    }

    fn lines(&self, lines: RangeInclusive<u32>, total_lines: u32) -> Result<ReadHit> {
        let (start, end) = lines.into_inner();
        if start == 0 || end < start || start > total_lines.max(1) {
            let path = &self.path;
            return Err(ToolError::Invalid(format!(
                "{path} has lines 1-{total_lines}, and not {start}-{end}; ask for some of those"
            )));
        }
        let mut whole = String::new();
        for (number, (first_line, _)) in self.parts.iter().enumerate() {
            let ends_before = self.parts.get(number + 1).is_some_and(|(next, _)| *next < start);
            if !ends_before && *first_line <= end && whole.len() <= MAX_TEXT_BYTES {
                whole.push_str(Lines::of(&self.part(number)?)?.with_ends(start..=end));
            }
        }
        let whole = without_line_end(&whole);
        let text = head(whole, MAX_TEXT_BYTES);
        let end = start + text.matches('\n').count() as u32;
        Ok(ReadHit { clipped: text.len() < whole.len(), ..self.hit(start..=end, text) })
    }

    fn around(&self, line: u32) -> Result<RangeInclusive<u32>> {
        let symbols = self.part(0)?.outline()?.symbols;
        let around = crate::file::enclosing(&symbols, line)
            .filter(|symbol| symbol.end_line - symbol.start_line < DEFAULT_LINES);
        let nearby = line.saturating_sub(LINES_AROUND).max(1)..=line.saturating_add(LINES_AROUND);
        Ok(around.map_or(nearby, |symbol| symbol.start_line..=symbol.end_line))
    }

    fn symbol(&self, wanted: &str) -> Result<Vec<ReadHit>> {
        let record = self.part(0)?;
        let lines = Lines::of(&record)?;
        let sections = sections(&record.outline()?);
        let name = Name::parse(wanted.trim_start_matches('#').strip_prefix(' ').unwrap_or(wanted))?;
        let fitting = sections.iter().filter_map(|symbol| {
            Some(((name.fit(symbol, &self.path)?, symbol.kind == "prototype"), symbol))
        });
        let best = fitting.min_set_by_key(|(fit, _)| *fit);
        if best.is_empty() {
            let names = || sections.iter().map(|symbol| symbol.name.as_str()).unique();
            let cure = match close_names(name.bare, names()) {
                _ if sections.is_empty() => {
                    "no definitions were read from it, as from any file that is \
                                             too large or cannot be parsed; grep it"
                        .to_owned()
                }
                close if close.is_empty() => "its outline lists what it has".to_owned(),
                close => format!("close: {}", close.join(", ")),
            };
            return Err(ToolError::NotFound(format!("{} has no `{wanted}`; {cure}", self.path)));
        }
        let max_bytes = bytes_per_hit(best.len(), MAX_TEXT_BYTES);
        let hit = |(_, symbol): (_, &Symbol)| {
            let span = symbol.start_line..=symbol.end_line;
            let text = head(lines.get(span.clone()), max_bytes);
            let clipped = text.len() < lines.get(span.clone()).len();
            named(ReadHit { clipped, ..self.hit(span, text) }, symbol)
        };
        Ok(best.into_iter().map(hit).collect())
    }

    /// A document without headings is outlined by its pages.
    fn outline(&self, leaves: &[Leaf]) -> Result<Vec<ReadHit>> {
        let record = self.part(0)?;
        let lines = Lines::of(&record)?;
        let sections = sections(&record.outline()?);
        let hit = |symbol: &Symbol| {
            let outer = |symbol: &Symbol| sections.get(symbol.parent? as usize);
            let depth = std::iter::successors(outer(symbol), |symbol| outer(symbol))
                .take(64)
                .count() as u32;
            let text = head(lines.line(symbol.line), MAX_OUTLINE_LINE_BYTES);
            named(
                ReadHit { depth: Some(depth), ..self.hit(symbol.line..=symbol.end_line, text) },
                symbol,
            )
        };
        let page = |leaf: &Leaf| ReadHit {
            symbol: Some(leaf.location.to_string()),
            kind: Some("page".into()),
            ..self.hit(
                leaf.lines.clone(),
                head(lines.line(*leaf.lines.start()), MAX_OUTLINE_LINE_BYTES),
            )
        };
        Ok(match sections.is_empty() {
            true => leaves.iter().map(page).collect(),
            false => sections.iter().map(hit).collect(),
        })
    }
}

fn named(hit: ReadHit, symbol: &Symbol) -> ReadHit {
    ReadHit { symbol: Some(symbol.qualified_name()), kind: Some(symbol.kind.clone()), ..hit }
}
