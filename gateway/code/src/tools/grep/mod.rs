//! Implements the `grep` tool, which finds the lines that match a pattern.
//!
//! The search has three steps. `trigram_plan` derives a trigram query from the [`Pattern`], and the
//! index returns the files that may match. The pattern is then run on the stored text of those
//! files. Finally, `hit_builder` turns the matching lines into hits.

mod flags;
mod hit_builder;
mod pattern;
mod render;
mod request;
mod trigram_plan;

use xerj_api::{Reply, ReplyTo};
use xerj_format::lookup::{FileEntry, PartText};

use self::hit_builder::{HitBuilder, MatchedLines};
pub use self::pattern::Pattern;
pub use self::request::{GrepHit, GrepRequest, GrepSummary};
use crate::definitions::suggest_definitions;
use crate::file_role::FileRole;
use crate::limits::checked_limit;
use crate::parallel::try_map;
use crate::scope::{FolderScope, ScopeArguments, named_file};
use crate::symbol_name::SymbolName;
use crate::{Corpus, Result, Tool, ToolError};

const DEFAULT_LIMIT: usize = 50;
/// The maximum number of context lines on each side of a hit.
const MAX_CONTEXT: usize = 50;

/// The amount of text that is still searched after the limit has been reached, in order to count
/// the total.
const MAX_COUNTING_BYTES: u64 = 32 << 20;

/// The maximum number of files that are searched in parallel. Batches start small and double in
/// size, so that the search for a common pattern stops early.
const MAX_BATCH_FILES: usize = 256;
const FIRST_BATCH_FILES: usize = 16;

impl Tool for GrepRequest {
    fn package(&self) -> Option<&str> {
        self.package.as_deref()
    }

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        if self.context > Some(MAX_CONTEXT) {
            return Err(ToolError::Invalid(format!(
                "context may be at most {MAX_CONTEXT}; read the file for more"
            )));
        }
        let pattern = Pattern::new(self)?;
        let arguments = ScopeArguments {
            path: self.path.as_deref(),
            exclude: self.exclude.as_deref(),
            language: self.language.as_deref(),
        };
        let scopes = arguments.scopes(corpora)?;
        let mut reply = GrepSearch { request: self, pattern }.run(&scopes, limit, u64::MAX)?;
        if reply.total == 0 {
            reply.summary.would_match_with = argument_that_would_match(self, &scopes)?;
            let is_identifier = self
                .pattern
                .chars()
                .all(|character| character == '_' || character.is_alphanumeric());
            if is_identifier {
                reply.suggestions =
                    suggest_definitions(corpora, &SymbolName::parse(&self.pattern)?)?;
            }
        }
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        named_file(self.path.as_deref(), corpus)
    }
}

/// Returns the argument that would make a search without matches find something, if a bounded
/// search can tell.
fn argument_that_would_match(
    request: &GrepRequest,
    scopes: &[FolderScope<'_>],
) -> Result<Option<String>> {
    let is_regex = !request.literal && regex_syntax::escape(&request.pattern) != request.pattern;
    let relaxed_requests = [
        is_regex.then(|| ("literal", GrepRequest { literal: true, ..request.clone() })),
        (!request.ignore_case)
            .then(|| ("ignore_case", GrepRequest { ignore_case: true, ..request.clone() })),
    ];
    for (argument, request) in relaxed_requests.iter().flatten() {
        let Ok(pattern) = Pattern::new(request) else { continue };
        if (GrepSearch { request, pattern }).run(scopes, 1, MAX_COUNTING_BYTES)?.total > 0 {
            return Ok(Some((*argument).to_owned()));
        }
    }
    Ok(None)
}

struct GrepSearch<'a> {
    request: &'a GrepRequest,
    pattern: Pattern,
}

/// The matches in one file.
#[derive(Default)]
struct FileMatches<'a> {
    /// The amount of text that was searched.
    bytes: u64,
    /// The number of matching lines.
    count: u64,
    /// The first matching lines, grouped by the stored part of the file that they are in.
    parts: Vec<MatchedLines<'a>>,
}

impl GrepSearch<'_> {
    /// Searches the scopes for up to `limit` hits. It stops after about `max_bytes` of text.
    fn run(
        &self,
        scopes: &[FolderScope<'_>],
        limit: usize,
        mut max_bytes: u64,
    ) -> Result<ReplyTo<GrepRequest>> {
        let mut candidates = Vec::new();
        for FolderScope { corpus, filter } in scopes {
            let files = corpus.index.files(self.pattern.selector(), filter)?;
            candidates.extend(files.into_iter().map(|file| (*corpus, file)));
        }
        candidates.sort_by_cached_key(|(_, file)| FileRole::of(&file.path));
        // A very large file is stored in several parts, which are grouped here.
        let files: Vec<_> =
            candidates.chunk_by(|a, b| a.1.path == b.1.path && std::ptr::eq(a.0, b.0)).collect();

        // Only line numbers are collected here, since most matches in a batch may never be shown.
        let mut reply: ReplyTo<GrepRequest> = Reply::new(Vec::new(), 0);
        let mut chosen = Vec::new();
        let mut hits_left = limit;
        let mut rest = &files[..];
        let mut batch_size = FIRST_BATCH_FILES;
        let mut searched_bytes = 0;
        while !rest.is_empty() && searched_bytes < max_bytes {
            let (batch, later) = rest.split_at(batch_size.min(rest.len()));
            rest = later;
            batch_size = (batch_size * 2).min(MAX_BATCH_FILES);
            let lines_per_file = if self.request.files_only { hits_left.min(1) } else { hits_left };
            for file in try_map(batch, |parts| self.search_file(parts, lines_per_file))? {
                searched_bytes += file.bytes;
                reply.summary.files += u64::from(file.count > 0);
                reply.summary.lines += file.count;
                for mut part in file.parts {
                    part.lines.truncate(hits_left);
                    part.count_in_file = file.count;
                    hits_left -= part.lines.len();
                    chosen.extend((!part.lines.is_empty()).then_some(part));
                }
            }
            if lines_per_file > 0 && hits_left == 0 {
                max_bytes = max_bytes.min(searched_bytes + MAX_COUNTING_BYTES);
            }
        }
        reply.hits = HitBuilder { request: self.request, pattern: &self.pattern }.hits(&chosen)?;
        let without_context = reply.hits.iter().filter(|hit| hit.context_omitted);
        reply.summary.hits_without_context = without_context.count() as u64;
        reply.hits.sort_by_cached_key(|hit| {
            let container = hit.symbol.as_deref().and_then(|name| name.rsplit_once('.'));
            FileRole::of(&hit.path).within(container.map_or("", |(container, _)| container))
        });
        reply.total =
            if self.request.files_only { reply.summary.files } else { reply.summary.lines };
        reply.total_is_lower_bound = !rest.is_empty();
        Ok(reply)
    }

    /// Counts the matching lines of a file, and keeps the numbers of the first `limit`.
    fn search_file<'a>(
        &self,
        parts: &'a [(&'a Corpus, FileEntry)],
        limit: usize,
    ) -> Result<FileMatches<'a>> {
        let mut searched_parts = try_map(parts, |(corpus, file)| {
            let PartText { part, first_line, text } = corpus.index.text(file.key)?;
            let (mut lines, count) = self.pattern.matching_lines(&text, limit)?;
            lines.iter_mut().for_each(|line| *line += first_line);
            let matched = MatchedLines { corpus, file, lines, count_in_file: 0 };
            Ok((part, text.len() as u64, count, matched))
        })?;
        searched_parts.sort_by_key(|(part, ..)| *part);
        let mut matches = FileMatches::default();
        let mut lines_left = limit;
        let mut last_line = None;
        for (_, bytes, count, mut matched) in searched_parts {
            matches.bytes += bytes;
            matches.count += count;
            // A line that is longer than a part can match in two of them.
            if last_line.is_some() && matched.lines.first().copied() == last_line {
                matched.lines.remove(0);
                matches.count -= 1;
            }
            matched.lines.truncate(lines_left);
            lines_left -= matched.lines.len();
            last_line = matched.lines.last().copied().or(last_line);
            matches.parts.push(matched);
        }
        Ok(matches)
    }
}
