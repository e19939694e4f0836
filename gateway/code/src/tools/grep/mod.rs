//! `grep`: the index names the files that may match, and their stored text decides.

mod flags;
mod pattern;
mod plan;
mod quoting;
pub(crate) mod render;
mod request;

use xerj_api::{Reply, ReplyTo};
use xerj_format::lookup::{FileEntry, Selector};

pub use self::pattern::Pattern;
use self::quoting::{MatchedLines, Quoter};
pub use self::request::{GrepHit, GrepRequest, GrepSummary};
use crate::name::Name;
use crate::parallel::try_map;
use crate::role::Role;
use crate::scope::{Narrowing, Scope, named_file};
use crate::tools::def;
use crate::{Corpus, Result, Tool, ToolError, checked_limit};

const DEFAULT_LIMIT: usize = 50;
const MAX_CONTEXT: usize = 50;

/// Once the limit is reached, this much more text is searched for the sake of the total.
const COUNTING_BYTES: u64 = 32 << 20;

/// Files are searched side by side in rounds that grow to this, so a common pattern stops early.
const MAX_ROUND_FILES: usize = 256;

impl Tool for GrepRequest {
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        if self.context > Some(MAX_CONTEXT) {
            return Err(ToolError::Invalid(format!(
                "context may be at most {MAX_CONTEXT}; read the file for more"
            )));
        }
        let pattern = Pattern::new(self)?;
        let narrowing = Narrowing {
            path: self.path.as_deref(),
            exclude: self.exclude.as_deref(),
            language: self.language.as_deref(),
        };
        let scopes = narrowing.scopes(corpora)?;
        let mut reply = Search { request: self, pattern }.run(&scopes, limit, u64::MAX)?;
        if reply.total == 0 {
            reply.summary.would_match_with = looser_argument(self, &scopes)?;
            if self.pattern.chars().all(|character| character == '_' || character.is_alphanumeric())
            {
                reply.suggestions = def::suggestions(corpora, &Name::parse(&self.pattern)?)?;
            }
        }
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        named_file(self.path.as_deref(), corpus)
    }
}

/// The argument with which a search that found nothing would find something, if a short look tells.
fn looser_argument(request: &GrepRequest, scopes: &[Scope<'_>]) -> Result<Option<String>> {
    let is_regex = !request.literal && regex_syntax::escape(&request.pattern) != request.pattern;
    let looser = [
        is_regex.then(|| ("literal", GrepRequest { literal: true, ..request.clone() })),
        (!request.ignore_case)
            .then(|| ("ignore_case", GrepRequest { ignore_case: true, ..request.clone() })),
    ];
    for (argument, request) in looser.iter().flatten() {
        let Ok(pattern) = Pattern::new(request) else { continue };
        if (Search { request, pattern }).run(scopes, 1, COUNTING_BYTES)?.total > 0 {
            return Ok(Some((*argument).to_owned()));
        }
    }
    Ok(None)
}

struct Search<'a> {
    request: &'a GrepRequest,
    pattern: Pattern,
}

/// What one file holds.
#[derive(Default)]
struct FileMatches<'a> {
    bytes: u64,
    count: u64,
    /// The first matching lines, by part.
    parts: Vec<MatchedLines<'a>>,
}

impl Search<'_> {
    /// Gives up after `most_bytes` of text.
    fn run(
        &self,
        scopes: &[Scope<'_>],
        limit: usize,
        mut most_bytes: u64,
    ) -> Result<ReplyTo<GrepRequest>> {
        let mut candidates = Vec::new();
        for Scope { corpus, filter } in scopes {
            let files = corpus.index.files(Selector::Trigrams(&self.pattern.trigrams), filter)?;
            candidates.extend(files.into_iter().map(|file| (*corpus, file)));
        }
        candidates.sort_by_cached_key(|(_, file)| Role::of(&file.path));
        let files: Vec<_> =
            candidates.chunk_by(|a, b| a.1.path == b.1.path && std::ptr::eq(a.0, b.0)).collect();

        // Only line numbers are collected here, since most matches of a round may never be shown.
        let mut reply: ReplyTo<GrepRequest> = Reply::new(Vec::new(), 0);
        let mut chosen = Vec::new();
        let mut hits_left = limit;
        let (mut rest, mut round_files, mut searched) = (&files[..], 16, 0);
        while !rest.is_empty() && searched < most_bytes {
            let round;
            (round, rest) = rest.split_at(round_files.min(rest.len()));
            round_files = (round_files * 2).min(MAX_ROUND_FILES);
            let per_file = if self.request.files_only { hits_left.min(1) } else { hits_left };
            for file in try_map(round, |parts| self.in_file(parts, per_file))? {
                searched += file.bytes;
                reply.summary.files += u64::from(file.count > 0);
                reply.summary.lines += file.count;
                for mut part in file.parts {
                    part.lines.truncate(hits_left);
                    part.count_in_file = file.count;
                    hits_left -= part.lines.len();
                    chosen.extend((!part.lines.is_empty()).then_some(part));
                }
            }
            if per_file > 0 && hits_left == 0 {
                most_bytes = most_bytes.min(searched + COUNTING_BYTES);
            }
        }
        reply.hits = Quoter { request: self.request, pattern: &self.pattern }.hits(&chosen)?;
        let without_context = reply.hits.iter().filter(|hit| hit.context_omitted);
        reply.summary.hits_without_context = without_context.count() as u64;
        reply.hits.sort_by_cached_key(|hit| {
            let container = hit.symbol.as_deref().and_then(|name| name.rsplit_once('.'));
            Role::of(&hit.path).within(container.map_or("", |(container, _)| container))
        });
        reply.total =
            if self.request.files_only { reply.summary.files } else { reply.summary.lines };
        reply.total_is_lower_bound = !rest.is_empty();
        Ok(reply)
    }

    /// Counts the matching lines of a file, and keeps the numbers of the first `limit`.
    fn in_file<'a>(
        &self,
        parts: &'a [(&'a Corpus, FileEntry)],
        limit: usize,
    ) -> Result<FileMatches<'a>> {
        let mut searched = try_map(parts, |(corpus, file)| {
            let record = corpus.index.file(file.key)?;
            let text = record.written()?;
            let (mut lines, count) = self.pattern.matching_lines(&text, limit)?;
            lines.iter_mut().for_each(|line| *line += record.first_line);
            let matched = MatchedLines { corpus, file, lines, count_in_file: 0 };
            Ok((record.part, text.len() as u64, count, matched))
        })?;
        searched.sort_by_key(|(part, ..)| *part);
        let mut whole = FileMatches::default();
        let mut lines_left = limit;
        let mut last_line = None;
        for (_, bytes, count, mut matched) in searched {
            whole.bytes += bytes;
            whole.count += count;
            // A line that is longer than a part can match in two of them.
            if last_line.is_some() && matched.lines.first().copied() == last_line {
                matched.lines.remove(0);
                whole.count -= 1;
            }
            matched.lines.truncate(lines_left);
            lines_left -= matched.lines.len();
            last_line = matched.lines.last().copied().or(last_line);
            whole.parts.push(matched);
        }
        Ok(whole)
    }
}
