//! `grep`: the index names the files that may match, and their stored text decides.

mod pattern;
mod plan;

use rayon::prelude::*;
use xerj_api::{GrepHit, GrepRequest, Reply, ReplyTo};
use xerj_engine::{FileEntry, Selector};

pub use self::pattern::Pattern;
use crate::file::{Lines, enclosing, window};
use crate::name::Name;
use crate::places::location;
use crate::role::Role;
use crate::scope::{Narrowing, Scope, named_file};
use crate::{Corpus, Result, Tool, ToolError, checked_limit, def};

const DEFAULT_LIMIT: usize = 50;
const MAX_CONTEXT: usize = 50;
const MAX_LINE_BYTES: usize = 2000;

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

/// What one part of a file holds.
struct Matches {
    part: u32,
    bytes: u64,
    count: u64,
    hits: Vec<GrepHit>,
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

        let mut reply: ReplyTo<GrepRequest> = Reply::new(Vec::new(), 0);
        let (mut rest, mut round_files, mut searched) = (&files[..], 16, 0);
        while !rest.is_empty() && searched < most_bytes {
            xerj_fault::check_wanted().map_err(xerj_engine::EngineError::from)?;
            let round;
            (round, rest) = rest.split_at(round_files.min(rest.len()));
            round_files = (round_files * 2).min(MAX_ROUND_FILES);
            let room = limit - reply.hits.len();
            let search = |parts: &&[(&Corpus, FileEntry)]| {
                self.in_file(parts, if self.request.files_only { room.min(1) } else { room })
            };
            for mut matches in round.par_iter().map(search).collect::<Result<Vec<_>>>()? {
                searched += matches.bytes;
                reply.summary.files += u64::from(matches.count > 0);
                reply.summary.lines += matches.count;
                matches
                    .hits
                    .iter_mut()
                    .for_each(|hit| hit.count = self.request.files_only.then_some(matches.count));
                reply.hits.extend(matches.hits.into_iter().take(limit - reply.hits.len()));
            }
            if room > 0 && reply.hits.len() == limit {
                most_bytes = most_bytes.min(searched + COUNTING_BYTES);
            }
        }
        reply.hits.sort_by_cached_key(|hit| {
            let container = hit.symbol.as_deref().and_then(|name| name.rsplit_once('.'));
            Role::of(&hit.path).within(container.map_or("", |(container, _)| container))
        });
        reply.total =
            if self.request.files_only { reply.summary.files } else { reply.summary.lines };
        reply.total_is_lower_bound = !rest.is_empty();
        Ok(reply)
    }

    fn in_file(&self, parts: &[(&Corpus, FileEntry)], room: usize) -> Result<Matches> {
        let search = |(corpus, file): &(&Corpus, FileEntry)| self.in_part(corpus, file, room);
        let mut parts: Vec<_> = parts.par_iter().map(search).collect::<Result<_>>()?;
        parts.sort_by_key(|matches| matches.part);
        let mut whole = Matches { part: 0, bytes: 0, count: 0, hits: Vec::new() };
        for mut part in parts {
            // A line that is longer than a part can match in two of them.
            if whole.hits.last().zip(part.hits.first()).is_some_and(|(a, b)| a.line == b.line) {
                part.hits.remove(0);
                part.count -= 1;
            }
            whole.bytes += part.bytes;
            whole.count += part.count;
            whole.hits.extend(part.hits.into_iter().take(room - whole.hits.len()));
        }
        Ok(whole)
    }

    fn in_part(&self, corpus: &Corpus, file: &FileEntry, room: usize) -> Result<Matches> {
        let record = corpus.index.file(file.key)?;
        let text = record.written()?;
        let (numbers, count) = self.pattern.matching_lines(&text, room);
        let mut matches =
            Matches { part: record.part, bytes: text.len() as u64, count, hits: Vec::new() };
        if numbers.is_empty() {
            return Ok(matches);
        }
        let (lines, outline) = (Lines::new(text, record.first_line), record.outline()?);
        let context = self.request.context.unwrap_or(0) as u32;
        let quote = |numbers: std::ops::Range<u32>| {
            let present = numbers
                .filter(|number| lines.numbers().contains(number))
                .map(|number| lines.line(number));
            present.map(|line| line[window(line, 0, MAX_LINE_BYTES)].to_owned()).collect()
        };
        for number in numbers.into_iter().map(|number| number + record.first_line) {
            let line = lines.line(number);
            let found = self.pattern.first_match(line);
            let shown = window(line, found.start, MAX_LINE_BYTES);
            matches.hits.push(GrepHit {
                index: corpus.folder.docs_index(),
                path: file.path.clone(),
                location: location(&outline, number..=number),
                line: number,
                match_start: found.start - shown.start,
                match_end: found.end.min(shown.end) - shown.start,
                clipped: shown.len() < line.len(),
                text: line[shown].to_owned(),
                symbol: enclosing(&outline.symbols, number).map(|symbol| symbol.qualified_name()),
                count: None,
                before: quote(number.saturating_sub(context)..number),
                after: quote(number + 1..number + 1 + context),
            });
        }
        Ok(matches)
    }
}
