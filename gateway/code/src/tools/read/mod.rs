//! Implements the `read` tool, which returns a range of lines, a definition, a page or the outline
//! of a file.
//!
//! The text comes from the index, so no path can reach a file that was not indexed.

mod indexed_file;
mod render;
mod render_outline;
mod request;

use xerj_api::{Reply, ReplyTo};
use xerj_format::Outline;

use self::indexed_file::{DEFAULT_LINES, IndexedFile};
pub use self::request::{LineRange, PageBreak, ReadHit, ReadRequest, ReadSummary};
use crate::document_pages::{DocumentPage, document_pages, location};
use crate::scope::named_file;
use crate::user_path::split_location;
use crate::{Corpus, Result, Tool, ToolError};

impl Tool for ReadRequest {
    fn package(&self) -> Option<&str> {
        self.package.as_deref()
    }

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let has_lines = self.start_line.is_some() || self.end_line.is_some();
        let symbol = self.symbol.as_deref().filter(|symbol| !symbol.is_empty());
        let selectors = [has_lines, symbol.is_some(), self.page.is_some(), self.outline];
        if selectors.into_iter().filter(|is_given| *is_given).count() > 1 {
            return Err(ToolError::Invalid(
                "give lines, or `symbol`, or `page`, or `outline`, and not several".into(),
            ));
        }
        let (path, line_suffix) = split_location(&self.path);
        // A file's real name may end in something like `:12`, so the whole argument is tried first.
        let file =
            IndexedFile::find(corpora, &self.path).or_else(|_| IndexedFile::find(corpora, path))?;
        let line_suffix = line_suffix.filter(|_| !file.path.ends_with(self.path.trim()));
        let total_lines = file.total_lines()?;
        let places = file.places()?;
        let pages = document_pages(&places, total_lines);

        let mut hits = if let Some(symbol) = symbol {
            file.read_symbol(symbol)?
        } else if self.outline {
            file.read_outline(&pages)?
        } else if let Some(page) = self.page {
            file.read_page(page, &pages, total_lines)?
        } else if !has_lines && let Some((line, None)) = line_suffix {
            // A line past the end is passed on unchanged, so that the error names it.
            let lines = if line > total_lines { line..=line } else { file.range_around(line)? };
            vec![file.read_lines(lines, total_lines)?]
        } else {
            let suffix_start = line_suffix.map(|(start, _)| start);
            let suffix_end = line_suffix.and_then(|(_, end)| end).filter(|_| !has_lines);
            let start = self.start_line.or(suffix_start).unwrap_or(1);
            let default_end = start.saturating_add(DEFAULT_LINES - 1);
            let end = self.end_line.or(suffix_end).unwrap_or(default_end);
            vec![file.read_lines(start..=end, total_lines)?]
        };
        for hit in &mut hits {
            locate_in_document(hit, &places, &pages);
            if self.outline {
                hit.turns.clear();
            }
        }
        let total = hits.len() as u64;
        let mut reply: ReplyTo<Self> = Reply::new(hits, total);
        reply.summary.total_lines = total_lines;
        if self.outline {
            reply.summary.unparsed_lines = file.unparsed_lines()?;
        }
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        let found = IndexedFile::find(std::slice::from_ref(corpus), split_location(&self.path).0);
        let indexed_path = found.map(|file| file.path);
        indexed_path.into_iter().chain(named_file(Some(self.path.as_str()), corpus)).collect()
    }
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
