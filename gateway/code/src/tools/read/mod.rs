//! Implements the `read` tool, which returns a range of lines, a definition, a page or the outline
//! of a file, or lists the files of a folder or a glob.
//!
//! `target` decides what each location names. `indexed_file` and `file_sections` read a file, and
//! `selection` and `listing` list several. The text comes from the index, so no path can reach a
//! file that was not indexed.

mod entry_page;
mod file_sections;
mod indexed_file;
mod listing;
mod location;
mod render;
mod render_lines;
mod render_listing;
mod render_outline;
mod reply;
mod request;
mod selection;
mod target;

use std::collections::BTreeSet;

use itertools::Itertools;
use xerj_api::{MAX_LIMIT, Reply, ReplyTo};
use xerj_format::Outline;
use xerj_format::lookup::PathPattern;

use self::indexed_file::{DEFAULT_LINES, IndexedFile};
pub use self::location::plain_locations;
use self::location::{LineSuffix, parse_printed};
pub use self::reply::{
    FolderCount, LineRange, ListingSummary, LocationResult, PageBreak, ReadHit, ReadSummary,
};
pub use self::request::ReadRequest;
use self::selection::Selection;
use self::target::{Resolved, Target, matching_paths, only_file, resolve};
use crate::document_pages::{DocumentPage, document_pages, location};
use crate::hit_tables::{self, Fixtures};
use crate::scope::{named_file, unknown_path};
use crate::user_path::relative_path;
use crate::{Corpus, Result, Tool, ToolError};

impl Tool for ReadRequest {
    fn package(&self) -> Option<&str> {
        self.package.as_deref()
    }

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        self.check()?;
        let mut reply = match &self.locations()[..] {
            [] => self.read_location(corpora, ""),
            [only] => self.read_location(corpora, only),
            several => self.read_several(corpora, several),
        }?;
        let places = reply.hits.iter().filter(|hit| hit.start_line > 0).flat_map(|hit| {
            let later_sheets = hit.turns.iter().map(|turn| &turn.location);
            [&hit.location].into_iter().chain(later_sheets).map(move |location| (hit, location))
        });
        reply.summary.tables = hit_tables::describe(corpora, places, Fixtures::Described)?;
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        let spellings = |text: &str| [text.to_owned(), parse_printed(text).0];
        let paths = self.locations().into_iter().flat_map(spellings).unique();
        paths.flat_map(|path| named_file(Some(path.as_str()), corpus)).collect()
    }

    /// The entries of a listing come from the disk and cite no lines, so they are not checked.
    fn files_to_check(
        &self,
        corpus: &Corpus,
        reply: Option<&ReplyTo<Self>>,
    ) -> Result<BTreeSet<String>> {
        let mut files = BTreeSet::from_iter(self.named_files(corpus));
        let own_index = corpus.folder.docs_index();
        let hits = reply.iter().flat_map(|reply| &reply.hits);
        let cited = hits.filter(|hit| hit.index == own_index && hit.start_line > 0);
        files.extend(cited.map(|hit| hit.path.clone()));
        // A file that gave no hit may lack a line or a symbol only because the index is behind.
        let has_all_hits = reply.is_some_and(|reply| {
            !reply.hits.is_empty() && reply.summary.locations.iter().all(|each| each.hit_count > 0)
        });
        for text in self.locations().into_iter().filter(|_| !has_all_hits) {
            let resolved = resolve(std::slice::from_ref(corpus), text);
            if let Ok(Resolved { target: Target::File((_, path)), .. }) = resolved {
                files.insert(path);
            }
        }
        Ok(files)
    }
}

impl ReadRequest {
    /// Reads each location on its own. The request fails only if all of them do.
    fn read_several(&self, corpora: &[Corpus], locations: &[&str]) -> Result<ReplyTo<Self>> {
        let mut reply: ReplyTo<Self> = Reply::new(Vec::new(), 0);
        for text in locations {
            let mut result = LocationResult { path: text.to_string(), ..LocationResult::default() };
            match self.read_location(corpora, text) {
                Ok(Reply { hits, total, summary, .. }) => {
                    result = LocationResult { hit_count: hits.len(), total, summary, ..result };
                    reply.hits.extend(hits);
                    reply.total += total;
                }
                Err(error) => result.error = Some(explain(error, corpora)?),
            }
            reply.summary.locations.push(result);
        }
        let errors = reply.summary.locations.iter().map(|result| result.error.as_deref());
        match errors.collect::<Option<Vec<_>>>() {
            Some(errors) => Err(ToolError::NotFound(errors.iter().unique().join(". "))),
            None => Ok(reply),
        }
    }

    fn read_location(&self, corpora: &[Corpus], text: &str) -> Result<ReplyTo<Self>> {
        let Resolved { target, lines, is_by_end } = resolve(corpora, text)?;
        let (corpus, path) = match target {
            Target::File(file) => file,
            Target::Listing(selections) if lines.is_none() && !self.needs_one_file() => {
                return self.list(corpora, text, &selections);
            }
            Target::Listing(selections) => {
                let mut files = Vec::new();
                for Selection { corpus, pattern } in selections {
                    let paths = matching_paths(corpus, &pattern)?;
                    files.extend(paths.into_iter().map(|path| (corpus, path)));
                }
                only_file(corpora, text, files)?
            }
        };
        let mut reply = self.read_file(&IndexedFile::open(corpus, &path)?, lines)?;
        reply.summary.matched_by_end = is_by_end.then_some(path);
        Ok(reply)
    }

    fn list(
        &self,
        corpora: &[Corpus],
        text: &str,
        selections: &[Selection<'_>],
    ) -> Result<ReplyTo<Self>> {
        let (hits, total, summary) = listing::list(selections, self.entry_page())?;
        let is_folder = matches!(selections[0].pattern, PathPattern::Within(_));
        if total == 0 && !is_folder {
            return Err(unknown_path(text, corpora));
        }
        let mut reply: ReplyTo<Self> = Reply::new(hits, total);
        reply.summary.listing = Some(summary);
        Ok(reply)
    }

    fn read_file(
        &self,
        file: &IndexedFile<'_>,
        suffix: Option<LineSuffix>,
    ) -> Result<ReplyTo<Self>> {
        let total_lines = file.total_lines()?;
        let places = file.places()?;
        let pages = document_pages(&places, total_lines);
        let mut summary = ReadSummary { total_lines, ..ReadSummary::default() };
        let first_line = self.start_line.or(self.offset.map(|offset| offset.max(1)));
        let has_lines = first_line.or(self.end_line).or(self.limit).is_some();

        let mut hits = if self.outline {
            summary.unparsed_lines = file.unparsed_lines()?;
            let mut entries = file.read_outline(&pages, self.symbol())?;
            if let Some((start, end)) = suffix {
                let end = end.unwrap_or(total_lines);
                entries.retain(|entry| entry.end_line >= start && entry.start_line <= end);
            }
            entries
        } else if let Some(symbol) = self.symbol() {
            file.read_symbol(symbol)?
        } else if let Some(page) = self.page {
            file.read_page(page, &pages, total_lines)?
        } else if !has_lines && let Some((line, None)) = suffix {
            // A line past the end is passed on unchanged, so that the error names it.
            let lines = if line > total_lines { line..=line } else { file.range_around(line)? };
            vec![file.read_lines(lines, total_lines)?]
        } else {
            let start = first_line.or(suffix.map(|(start, _)| start)).unwrap_or(1);
            let end_after = |count: u32| start.saturating_add(count.saturating_sub(1));
            let suffix_end = suffix.and_then(|(_, end)| end).filter(|_| !has_lines);
            summary.requested_end_line = self.end_line.or(self.limit.map(end_after)).or(suffix_end);
            let end = summary.requested_end_line.unwrap_or(end_after(DEFAULT_LINES));
            vec![file.read_lines(start..=end, total_lines)?]
        };
        let total = hits.len() as u64;
        if self.outline {
            hits = self.entry_page().of(hits, MAX_LIMIT)?;
        }
        for hit in &mut hits {
            locate_in_document(hit, &places, &pages);
            if self.outline {
                hit.turns.clear();
            }
        }
        Ok(Reply { summary, ..Reply::new(hits, total) })
    }
}

/// Returns the message for one location that failed. An error of the index fails the request.
fn explain(error: ToolError, corpora: &[Corpus]) -> Result<String> {
    match &error {
        ToolError::Engine(_) => return Err(error),
        ToolError::UnknownPath { path, .. } => {
            for corpus in corpora {
                if let Some(relative) = relative_path(path, &corpus.folder)
                    && let Some(reason) = listing::exclusion_reason(corpus, &relative)?
                {
                    return Ok(format!("`{path}` is not indexed: {reason}"));
                }
            }
        }
        _ => {}
    }
    Ok(error.to_string())
}

/// Sets the page on which a hit starts, and lists the page breaks within the hit.
fn locate_in_document(hit: &mut ReadHit, places: &Outline, pages: &[DocumentPage]) {
    let next_page = pages.partition_point(|page| *page.lines.start() <= hit.start_line);
    let later_pages =
        pages[next_page..].iter().take_while(|page| *page.lines.start() <= hit.end_line);
    hit.turns = later_pages
        .map(|page| PageBreak { line: *page.lines.start(), location: page.location.clone() })
        .collect();
    let first_page_end = hit.turns.first().map_or(hit.end_line, |page_break| page_break.line - 1);
    hit.location = location(places, hit.start_line..=first_page_end);
}
