//! A pattern, as ripgrep's own libraries read and match it.

use std::ops::Range;

use grep_matcher::Matcher;
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use grep_searcher::Searcher;
use grep_searcher::sinks::Bytes;
use xerj_api::GrepRequest;
use xerj_engine::TrigramQuery;

use super::plan::plan;
use crate::{Result, ToolError};

const MAX_PATTERN_BYTES: usize = 8 << 10;
const MAX_COMPILED_BYTES: usize = 20 << 20;

/// What `grep` looks for.
pub struct Pattern {
    matcher: RegexMatcher,
    /// What a file that matches must hold.
    pub trigrams: TrigramQuery,
}

impl Pattern {
    /// Refuses a pattern that is wrong or too large.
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
        let parsed = parsed.map_err(|error| {
            let (fault, at) = match &error {
                regex_syntax::Error::Parse(error) => (error.kind().to_string(), error.span().start.column),
                regex_syntax::Error::Translate(error) => (error.kind().to_string(), error.span().start.column),
                other => (other.to_string(), 1),
            };
            invalid(&format!("invalid regex at character {at}: {fault}; correct or escape it, or match plain text with `literal`"))
        })?;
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
        Ok(Self { matcher, trigrams: plan(&parsed) })
    }

    /// The first `most` matching lines of `text`, counted from 0, and how many there are.
    pub fn matching_lines(&self, text: &str, most: usize) -> (Vec<u32>, u64) {
        let (mut lines, mut count) = (Vec::new(), 0);
        let sink = Bytes(|number, _| {
            count += 1;
            if lines.len() < most {
                lines.push(number as u32 - 1);
            }
            Ok(true)
        });
        // Nothing can fail: the text is in memory, and the sink has no errors.
        let _ = Searcher::new().search_slice(&self.matcher, text.as_bytes(), sink);
        (lines, count)
    }

    /// The first match in a line.
    pub(super) fn first_match(&self, line: &str) -> Range<usize> {
        let found = self.matcher.find(line.as_bytes()).ok().flatten();
        found.map_or(0..0, |found| {
            line.floor_char_boundary(found.start())..line.ceil_char_boundary(found.end())
        })
    }
}
