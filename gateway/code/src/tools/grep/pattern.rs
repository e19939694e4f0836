//! Compiles and matches a pattern with ripgrep's own libraries.
//!
//! A line that ends in CRLF is matched without its CR, so that `$`, `.` and `\s` mean the same in
//! every file. A pattern that explicitly contains `\r` is also tried on the line with its CR.

use std::ops::Range;

use grep_matcher::Matcher;
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use grep_searcher::sinks::Bytes;
use grep_searcher::{Searcher, SearcherBuilder};
use memchr::{memchr, memchr_iter, memmem};
use regex_syntax::hir::{Class, Hir, HirKind};
use xerj_format::lookup::{FileSelector, TrigramQuery};

use super::trigram_plan::plan;
use crate::lines::without_line_end;
use crate::tools::grep::GrepRequest;
use crate::{Result, ToolError};

const MAX_PATTERN_BYTES: usize = 8 << 10;
const MAX_COMPILED_BYTES: usize = 20 << 20;

/// The approximate amount of text that is searched between two checks for cancellation.
const CHUNK_BYTES: usize = 16 << 10;

/// A compiled `grep` pattern.
pub struct Pattern {
    matcher: RegexMatcher,
    /// The regex, including its flags.
    regex: String,
    mentions_carriage_return: bool,
    /// The trigrams that a file must contain for the pattern to match in it.
    pub trigrams: TrigramQuery,
}

impl Pattern {
    /// Compiles the request's pattern. Returns an error if the pattern is empty, invalid or too
    /// large.
    pub fn new(request: &GrepRequest) -> Result<Self> {
        let invalid = |reason: &str| ToolError::Invalid(reason.to_owned());
        if request.pattern.is_empty() {
            return Err(invalid(
                "the pattern is empty; give a regular expression, or plain text with `literal`",
            ));
        }
        if request.pattern.len() > MAX_PATTERN_BYTES {
            return Err(invalid(&format!(
                "the pattern is over {MAX_PATTERN_BYTES} bytes; shorten it"
            )));
        }
        let source = if request.literal {
            regex_syntax::escape(&request.pattern)
        } else {
            request.pattern.clone()
        };
        let mut parser = regex_syntax::ParserBuilder::new();
        let parsed = parser
            .utf8(false)
            .multi_line(true)
            .case_insensitive(request.ignore_case)
            .build()
            .parse(&source);
        let parsed = parsed.map_err(|error| syntax_error(&error))?;
        let matcher = RegexMatcherBuilder::new()
            .multi_line(true)
            .line_terminator(Some(b'\n'))
            .case_insensitive(request.ignore_case)
            .size_limit(MAX_COMPILED_BYTES)
            .build(&source)
            .map_err(|error| match error.kind() {
                ErrorKind::NotAllowed(_) => {
                    invalid("a match cannot span lines; match one line, and ask for `context`")
                }
                _ => invalid(&format!("{error}; simplify the pattern")),
            })?;
        Ok(Self {
            matcher,
            regex: if request.ignore_case { format!("(?i){source}") } else { source },
            mentions_carriage_return: mentions_carriage_return(&parsed),
            trigrams: plan(&parsed),
        })
    }

    /// Returns the selector of the files in which the pattern may match.
    pub(super) fn selector(&self) -> FileSelector<'_> {
        FileSelector::Matches { trigrams: &self.trigrams, regex: &self.regex }
    }

    /// Returns the numbers of the first `max_lines` matching lines of `text`, counted from 0, and
    /// the total number of matching lines.
    pub fn matching_lines(&self, text: &str, max_lines: usize) -> Result<(Vec<u32>, u64)> {
        let mut searcher = SearcherBuilder::new().bom_sniffing(false).line_number(true).build();
        let mut lines = Vec::new();
        let mut count = 0;
        let mut lines_before = 0;
        let mut counted_bytes = 0;
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            xerj_proto::fault::check_cancelled()?;
            let line_end = rest.get(CHUNK_BYTES..).and_then(|after| memchr(b'\n', after));
            let chunk_len = line_end.map_or(rest.len(), |offset| CHUNK_BYTES + offset + 1);
            let (chunk, after) = rest.split_at(chunk_len);
            rest = after;
            let in_chunk = self.matching_lines_of_chunk(&mut searcher, chunk);
            count += in_chunk.len() as u64;
            // Most texts have no match, so lines are only counted when a number is needed.
            if !in_chunk.is_empty() && lines.len() < max_lines {
                let chunk_start = text.len() - rest.len() - chunk.len();
                let uncounted = &text.as_bytes()[counted_bytes..chunk_start];
                lines_before += memchr_iter(b'\n', uncounted).count() as u32;
                counted_bytes = chunk_start;
                let shown = in_chunk.iter().take(max_lines - lines.len());
                lines.extend(shown.map(|line| lines_before + line));
            }
        }
        Ok((lines, count))
    }

    fn matching_lines_of_chunk(&self, searcher: &mut Searcher, chunk: &[u8]) -> Vec<u32> {
        let mut lines = Vec::new();
        let mut search = |text: &[u8]| {
            let sink = Bytes(|number, _| {
                lines.push(number as u32 - 1);
                Ok(true)
            });
            // Nothing can fail: the text is in memory, and the sink has no errors.
            let _ = searcher.search_slice(&self.matcher, text, sink);
        };
        if memchr(b'\r', chunk).is_none() {
            search(chunk);
            return lines;
        }
        search(&with_lf_line_ends(chunk));
        if self.mentions_carriage_return {
            search(chunk);
            lines.sort_unstable();
            lines.dedup();
        }
        lines
    }

    /// Returns the byte range of the first match in a line. The line is given with its line ending,
    /// which the range never includes.
    pub(super) fn first_match(&self, line_with_end: &str) -> Range<usize> {
        let line = without_line_end(line_with_end);
        let find = |text: &str| self.matcher.find(text.as_bytes()).ok().flatten();
        let found = find(line).or_else(|| find(line_with_end.trim_end_matches('\n')));
        found.map_or(0..0, |found| {
            let end = found.end().min(line.len());
            line.floor_char_boundary(found.start())..line.ceil_char_boundary(end)
        })
    }
}

fn syntax_error(error: &regex_syntax::Error) -> ToolError {
    let (cause, column) = match error {
        regex_syntax::Error::Parse(error) => (error.kind().to_string(), error.span().start.column),
        regex_syntax::Error::Translate(error) => {
            (error.kind().to_string(), error.span().start.column)
        }
        other => (other.to_string(), 1),
    };
    ToolError::Invalid(format!(
        "invalid regex at character {column}: {cause}; correct or escape it, or match plain text \
         with `literal`"
    ))
}

/// Replaces each CRLF with LF.
fn with_lf_line_ends(text: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(text.len());
    let mut copied = 0;
    for offset in memmem::find_iter(text, b"\r\n") {
        converted.extend_from_slice(&text[copied..offset]);
        copied = offset + 1;
    }
    converted.extend_from_slice(&text[copied..]);
    converted
}

/// Returns whether the pattern explicitly asks for a CR. Classes such as `.`, `\s` and `[^;]`
/// include CR only incidentally. They also include the form feed, which distinguishes them from
/// `[\r\n]`.
fn mentions_carriage_return(pattern: &Hir) -> bool {
    let class_contains = |class: &Class, byte: u8| match class {
        Class::Unicode(class) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&char::from(byte)))
        }
        Class::Bytes(class) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&byte))
        }
    };
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'\r'),
        HirKind::Class(class) => class_contains(class, b'\r') && !class_contains(class, b'\x0c'),
        other => other.subs().iter().any(mentions_carriage_return),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(pattern: &str, text: &str) -> Vec<u32> {
        let request = GrepRequest { pattern: pattern.into(), ..GrepRequest::default() };
        Pattern::new(&request).unwrap().matching_lines(text, usize::MAX).unwrap().0
    }

    #[test]
    fn both_kinds_of_line_end_match_alike_across_chunks() {
        let mut random = fastrand::Rng::with_seed(20);
        let pieces = ["a;", "", " ", "a; ", "é", "b", "a;b"];
        let text: Vec<_> = (0..12_000).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for pattern in [";$", "^$", r"\s$", r";\s*$", ";.", "^.$", "[^;]$", r"\Ab\z", r";\W"] {
            let regex = regex::Regex::new(pattern).unwrap();
            let matching = (0..).zip(&text).filter(|(_, line)| regex.is_match(line));
            let expected: Vec<u32> = matching.map(|(number, _)| number).collect();
            for line_end in ["\n", "\r\n"] {
                assert_eq!(
                    lines(pattern, &(text.join(line_end) + line_end)),
                    expected,
                    "{pattern}"
                );
            }
        }
    }

    #[test]
    fn a_pattern_can_still_ask_for_carriage_returns() {
        let text = "a\r\na\na\rb\n";
        assert_eq!(lines(r"\r$", text), [0]);
        assert_eq!(lines(r"a[\r\t]", text), [0, 2]);
        assert_eq!(lines(r"a\r?$", text), [0, 1]);
        assert_eq!(lines(r"a$|\rb", text), [0, 1, 2]);
    }
}
