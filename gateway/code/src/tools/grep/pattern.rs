//! Compiles and matches a pattern with ripgrep's own libraries.
//!
//! A line that ends in CRLF is matched without its CR, so that `$`, `.` and `\s` mean the same in
//! every file. A pattern that explicitly contains `\r` is also tried on the line with its CR.
//!
//! In a document, a literal also matches across line ends, because its lines were broken by a
//! typesetter and not by its author.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use grep_searcher::sinks::Bytes;
use grep_searcher::{Searcher, SearcherBuilder};
use memchr::{memchr, memchr_iter, memmem};
use regex_syntax::hir::{Class, Hir, HirKind};
use xerj_format::lookup::{FileSelector, TrigramQuery};

use super::multiline::{self, LineSpan, is_unspaced, push_merged, wrapped_regex};
use super::trigram_plan::plan;
use crate::lines::without_line_end;
use crate::tools::grep::GrepRequest;
use crate::{Result, ToolError};

const MAX_PATTERN_BYTES: usize = 8 << 10;
const MAX_COMPILED_BYTES: usize = 20 << 20;

/// The approximate amount of text that is searched between two checks for cancellation.
const CHUNK_BYTES: usize = 16 << 10;

/// The characters without which a regex is a literal.
const REGEX_OPERATORS: [char; 14] =
    ['\\', '.', '+', '*', '?', '(', ')', '|', '[', ']', '{', '}', '^', '$'];

/// The formats in which a literal may wrap. Markup and notebooks are missing, because they are
/// matched as their authors wrote them.
const WRAPPED_FORMATS: &[&str] =
    &["docx", "eml", "epub", "mbox", "odp", "odt", "ole", "pdf", "pptx"];

/// A compiled `grep` pattern.
pub struct Pattern {
    matcher: RegexMatcher,
    /// The regex, including its flags.
    regex: String,
    multiline: bool,
    /// The regex for documents, including its flags, if the pattern is a literal that can wrap.
    wrapped_regex: Option<String>,
    /// The matcher of `wrapped_regex`. Most searches meet no document, and never compile it.
    wrapped_matcher: OnceLock<Option<RegexMatcher>>,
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
        let parsed = parse(&source, request.ignore_case)?;
        let with_flags = |regex| if request.ignore_case { format!("(?i){regex}") } else { regex };
        let regex = with_flags(source);
        let matcher = compile(&regex, request.multiline).map_err(|error| match error.kind() {
            ErrorKind::NotAllowed(_) => invalid(
                "a match can span lines only with `multiline`; set it, or match one line and ask \
                 for `context`",
            ),
            _ => invalid(&format!("{error}; simplify the pattern")),
        })?;

        let text = &request.pattern;
        let is_literal = request.literal || !text.contains(REGEX_OPERATORS);
        let wrapped = if is_literal { wrapped_regex(text) } else { None };
        let trigrams = match &wrapped {
            None => plan(&parsed),
            Some(wrapped) if text.contains(is_unspaced) => {
                plan(&parse(wrapped, request.ignore_case)?)
            }
            // The index does not tell a space or a hyphen from a line ending. The plan for the text
            // with line endings for its spaces therefore fits every way to wrap it, and is nearly
            // as selective as the plan for the text itself.
            Some(_) => {
                let broken = text.replace(|space: char| space.is_ascii_whitespace(), "\n");
                plan(&parse(&regex_syntax::escape(&broken), request.ignore_case)?)
            }
        };
        Ok(Self {
            matcher,
            regex,
            multiline: request.multiline,
            wrapped_regex: wrapped.map(with_flags),
            wrapped_matcher: OnceLock::new(),
            mentions_carriage_return: mentions_carriage_return(&parsed),
            trigrams,
        })
    }

    /// Returns the selector of the files in which the pattern may match.
    pub(super) fn selector(&self) -> FileSelector<'_> {
        FileSelector::Matches {
            trigrams: &self.trigrams,
            regex: self.wrapped_regex.as_ref().unwrap_or(&self.regex),
            multiline: self.multiline || self.wrapped_regex.is_some(),
        }
    }

    /// Returns the lines of each match in `text`, counted from 0. `format` is the `ax_format` of
    /// its file.
    pub fn matches(&self, text: &str, format: &str) -> Result<Vec<LineSpan>> {
        let Some(matcher) = self.multiline_matcher(format) else {
            return self.matching_lines(text);
        };
        let text = text.as_bytes();
        if memchr(b'\r', text).is_none() {
            return multiline::spans(matcher, text);
        }
        let mut spans = multiline::spans(matcher, &with_lf_line_ends(text))?;
        if self.mentions_carriage_return {
            let mut both = multiline::spans(matcher, text)?;
            both.append(&mut spans);
            both.sort_unstable();
            both.into_iter().for_each(|span| push_merged(&mut spans, span));
        }
        Ok(spans)
    }

    /// Returns the matcher for the whole text of a file, or `None` if it is matched line by line.
    fn multiline_matcher(&self, format: &str) -> Option<&RegexMatcher> {
        let regex = self.wrapped_regex.as_ref().filter(|_| WRAPPED_FORMATS.contains(&format));
        let wrapped =
            regex.map(|regex| self.wrapped_matcher.get_or_init(|| compile(regex, true).ok()));
        wrapped.and_then(Option::as_ref).or(self.multiline.then_some(&self.matcher))
    }

    fn matching_lines(&self, text: &str) -> Result<Vec<LineSpan>> {
        let mut searcher = SearcherBuilder::new().bom_sniffing(false).line_number(true).build();
        let mut spans = Vec::new();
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
            // Most texts have no match, so lines are only counted when a number is needed.
            if !in_chunk.is_empty() {
                let chunk_start = text.len() - rest.len() - chunk.len();
                let uncounted = &text.as_bytes()[counted_bytes..chunk_start];
                lines_before += memchr_iter(b'\n', uncounted).count() as u32;
                counted_bytes = chunk_start;
                let lines = in_chunk.iter().map(|line| lines_before + line);
                spans.extend(lines.map(|line| LineSpan { first: line, last: line }));
            }
        }
        Ok(spans)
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

    /// Returns the text of a hit, with LF between its lines and no final line ending, and the byte
    /// range of its first match. The lines are given with their line endings.
    pub(super) fn first_match<'a>(
        &self,
        with_ends: &'a str,
        format: &str,
    ) -> (Cow<'a, str>, Range<usize>) {
        let lines = without_line_end(with_ends);
        let text = if lines.contains("\r\n") {
            lines.replace("\r\n", "\n").into()
        } else {
            Cow::Borrowed(lines)
        };
        let found = match self.multiline_matcher(format) {
            Some(matcher) => multiline::first_match(matcher, &format!("{text}\n"))
                .or_else(|| multiline::first_match(matcher, with_ends)),
            None => multiline::first_match(&self.matcher, &text).or_else(|| {
                multiline::first_match(&self.matcher, with_ends.trim_end_matches('\n'))
            }),
        };
        let range = found.map_or(0..0, |found| {
            let end = found.end.min(text.len());
            text.floor_char_boundary(found.start)..text.ceil_char_boundary(end)
        });
        (text, range)
    }
}

fn parse(regex: &str, ignore_case: bool) -> Result<Hir> {
    let mut builder = regex_syntax::ParserBuilder::new();
    let mut parser = builder.utf8(false).multi_line(true).case_insensitive(ignore_case).build();
    parser.parse(regex).map_err(|error| syntax_error(&error))
}

fn compile(regex: &str, multiline: bool) -> Result<RegexMatcher, grep_regex::Error> {
    RegexMatcherBuilder::new()
        .multi_line(true)
        .line_terminator((!multiline).then_some(b'\n'))
        .size_limit(MAX_COMPILED_BYTES)
        .build(regex)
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
        let spans = Pattern::new(&request).unwrap().matching_lines(text).unwrap();
        spans.iter().map(|span| span.first).collect()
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
