//! Runs a pattern on the files that may match it, and counts the matches.

use xerj_api::{Reply, ReplyTo};
use xerj_format::lookup::{FileEntry, PartText};
use xerj_resolve::EnclosingSymbols;

use super::hit_builder::{HitBuilder, MatchedLines};
use super::page::Page;
use super::{GrepRequest, Pattern};
use crate::file_role::FileRole;
use crate::parallel::try_map;
use crate::scope::FolderScope;
use crate::{Corpus, Result};

/// The amount of text that is still searched after the limit has been reached, in order to count
/// the total.
pub(super) const MAX_COUNTING_BYTES: u64 = 32 << 20;

/// The maximum number of files that are searched in parallel. Batches start small and double in
/// size, so that the search for a common pattern stops early.
const MAX_BATCH_FILES: usize = 256;
const FIRST_BATCH_FILES: usize = 16;

pub(super) struct GrepSearch<'a> {
    pub(super) request: &'a GrepRequest,
    pub(super) pattern: Pattern,
}

/// One stored part of a file that may match. Only a very large file has several.
struct Candidate<'a> {
    corpus: &'a Corpus,
    file: FileEntry,
    role: FileRole,
}

/// The matches in one file.
#[derive(Default)]
struct FileMatches<'a> {
    /// The amount of text that was searched.
    bytes: u64,
    /// The number of matches. Those that share a line count as one.
    hits: u64,
    /// The number of lines that the matches cover.
    lines: u64,
    /// The first hits that have the role of the file, grouped by its stored parts.
    parts: Vec<MatchedLines<'a>>,
    /// The first hits in the file's test modules, if it is not a test itself.
    in_tests: Vec<MatchedLines<'a>>,
}

/// The matches in one stored part of a file.
struct PartMatches<'a> {
    number: u32,
    bytes: u64,
    may_have_test_module: bool,
    matched: MatchedLines<'a>,
}

impl GrepSearch<'_> {
    /// Searches the scopes for `limit` hits from `offset` on. It stops after about `max_bytes` of
    /// text.
    pub(super) fn run(
        &self,
        scopes: &[FolderScope<'_>],
        offset: usize,
        limit: usize,
        mut max_bytes: u64,
    ) -> Result<ReplyTo<GrepRequest>> {
        let mut candidates = Vec::new();
        for FolderScope { corpus, filter } in scopes {
            for file in corpus.index.files(self.pattern.selector(), filter)? {
                candidates.push(Candidate { corpus, role: FileRole::of(&file.path), file });
            }
        }
        candidates.sort_by_key(|candidate| candidate.role);
        let is_same_file = |a: &Candidate<'_>, b: &Candidate<'_>| {
            a.file.path == b.file.path && std::ptr::eq(a.corpus, b.corpus)
        };
        let files: Vec<_> = candidates.chunk_by(is_same_file).collect();

        // Only line numbers are collected here, since most matches in a batch may never be shown.
        let mut reply: ReplyTo<GrepRequest> = Reply::new(Vec::new(), 0);
        let mut page = Page::new(offset, limit);
        let mut rest = &files[..];
        let mut batch_size = FIRST_BATCH_FILES;
        let mut searched_bytes = 0;
        while !rest.is_empty() && searched_bytes < max_bytes {
            let (batch, later) = rest.split_at(batch_size.min(rest.len()));
            rest = later;
            batch_size = (batch_size * 2).min(MAX_BATCH_FILES);
            let hits_wanted = page.hits_wanted();
            let searched = try_map(batch, |parts| self.search_file(parts, hits_wanted))?;
            for (parts, file) in batch.iter().zip(searched) {
                searched_bytes += file.bytes;
                reply.summary.files += u64::from(file.hits > 0);
                reply.summary.lines += file.lines;
                reply.total += if self.request.files_only { file.hits.min(1) } else { file.hits };
                for part in file.parts {
                    page.add(parts[0].role, MatchedLines { count_in_file: file.lines, ..part });
                }
                for part in file.in_tests {
                    page.hold_back(MatchedLines { count_in_file: file.lines, ..part });
                }
            }
            if hits_wanted > 0 && page.hits_wanted() == 0 {
                max_bytes = max_bytes.min(searched_bytes + MAX_COUNTING_BYTES);
            }
        }
        let builder = HitBuilder { request: self.request, pattern: &self.pattern };
        reply.hits = builder.hits(&page.finish())?;
        let without_context = reply.hits.iter().filter(|hit| hit.context_omitted);
        reply.summary.hits_without_context = without_context.count() as u64;
        reply.total_is_lower_bound = !rest.is_empty();
        let next_offset = offset.saturating_add(reply.hits.len()) as u64;
        let has_more = reply.total_is_lower_bound || next_offset < reply.total;
        reply.summary.next_offset = has_more.then_some(next_offset);
        Ok(reply)
    }

    /// Counts the matches in a file, and keeps those that may be among the next `hits_wanted`.
    fn search_file<'a>(
        &self,
        parts: &'a [Candidate<'a>],
        hits_wanted: usize,
    ) -> Result<FileMatches<'a>> {
        let mut searched_parts = try_map(parts, |part| self.search_part(part, hits_wanted > 0))?;
        searched_parts.sort_by_key(|part| part.number);
        let max_hits = self.request.max_count.unwrap_or(usize::MAX);
        let mut matches = FileMatches::default();
        let mut last_line = None;
        for PartMatches { bytes, may_have_test_module, mut matched, .. } in searched_parts {
            let spans = &mut matched.spans;
            // A line that is longer than a part can match in two of them.
            if last_line.is_some() && spans.first().map(|span| span.last) == last_line {
                spans.remove(0);
            }
            last_line = spans.last().map(|span| span.last).or(last_line);
            spans.truncate(max_hits - matches.hits as usize);
            let is_first = matches.hits == 0;
            matches.bytes += bytes;
            matches.hits += spans.len() as u64;
            matches.lines += spans.iter().map(|span| span.line_count()).sum::<u64>();
            if self.request.files_only {
                spans.truncate(usize::from(is_first));
            }
            if may_have_test_module {
                keep_first(hits_wanted, split_off_tests(&mut matched)?, &mut matches.in_tests);
            }
            keep_first(hits_wanted, matched, &mut matches.parts);
        }
        Ok(matches)
    }

    fn search_part<'a>(
        &self,
        Candidate { corpus, file, role }: &'a Candidate<'a>,
        wants_hits: bool,
    ) -> Result<PartMatches<'a>> {
        let PartText { part, first_line, text, format } = corpus.index.text(file.key)?;
        let mut spans = self.pattern.matches(&text, &format)?;
        for span in &mut spans {
            span.first += first_line;
            span.last += first_line;
        }
        let may_have_test_module = wants_hits
            && *role < FileRole::Test
            && !spans.is_empty()
            && FileRole::may_name_test_module(&text);
        let matched = MatchedLines { corpus, file, spans, count_in_file: 0 };
        Ok(PartMatches { number: part, bytes: text.len() as u64, may_have_test_module, matched })
    }
}

/// Removes and returns the hits that lie in a test module.
fn split_off_tests<'a>(matched: &mut MatchedLines<'a>) -> Result<MatchedLines<'a>> {
    let symbols = matched.corpus.index.file(matched.file.key)?.outline()?.symbols;
    let enclosing = EnclosingSymbols::new(&symbols);
    let in_tests = matched.spans.extract_if(.., |span| {
        let symbol = enclosing.at(&symbols, span.first);
        symbol.is_some_and(|symbol| FileRole::Source.within(&symbol.container) == FileRole::Test)
    });
    let spans = in_tests.collect();
    Ok(MatchedLines { spans, ..*matched })
}

/// Adds the hits of `part` to `kept`, until that has `max_hits`.
fn keep_first<'a>(max_hits: usize, mut part: MatchedLines<'a>, kept: &mut Vec<MatchedLines<'a>>) {
    let kept_hits: usize = kept.iter().map(|part| part.spans.len()).sum();
    part.spans.truncate(max_hits - kept_hits);
    if !part.spans.is_empty() {
        part.spans.shrink_to_fit();
        kept.push(part);
    }
}
