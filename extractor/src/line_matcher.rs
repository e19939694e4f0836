//! Decides whether a text may have a match of a scan's regex.

use std::io;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkMatch};

/// A compiled regex. It accepts every text in which the `grep` tool finds a match.
pub(crate) struct LineMatcher {
    regex: String,
    matcher: RegexMatcher,
    searcher: Searcher,
}

impl LineMatcher {
    /// Compiles `regex`, or returns `None` if it is invalid. With `multiline`, a match may span
    /// lines.
    pub(crate) fn new(regex: &str, multiline: bool) -> Option<Self> {
        let line_terminator = (!multiline).then_some(b'\n');
        let mut builder = RegexMatcherBuilder::new();
        let matcher =
            builder.multi_line(true).line_terminator(line_terminator).build(regex).ok()?;
        let searcher = SearcherBuilder::new()
            .bom_sniffing(false)
            .line_number(false)
            .multi_line(multiline)
            .build();
        Some(Self { regex: regex.to_owned(), matcher, searcher })
    }

    /// Returns whether this matcher was compiled from these arguments.
    pub(crate) fn is_for(&self, regex: &str, multiline: bool) -> bool {
        self.regex == regex && self.searcher.multi_line() == multiline
    }

    /// Returns whether the text has a match, either as it is or with CRLF and CR read as line ends.
    pub(crate) fn matches(&mut self, text: &str) -> bool {
        let has_carriage_return = || memchr::memchr(b'\r', text.as_bytes()).is_some();
        let line_end = || if text.contains('\n') { "\r\n" } else { "\r" };
        self.matches_as_is(text)
            || (has_carriage_return() && self.matches_as_is(&text.replace(line_end(), "\n")))
    }

    fn matches_as_is(&mut self, text: &str) -> bool {
        let mut sink = FirstMatch(false);
        // Nothing can fail: the text is in memory, and the sink has no errors.
        let _ = self.searcher.search_slice(&self.matcher, text.as_bytes(), &mut sink);
        sink.0
    }
}

/// A sink that records whether there is a match, and ends the search at the first one.
struct FirstMatch(bool);

impl Sink for FirstMatch {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, _: &SinkMatch<'_>) -> io::Result<bool> {
        self.0 = true;
        Ok(false)
    }
}
