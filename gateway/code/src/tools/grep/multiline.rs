//! Finds matches that may span lines, and turns a literal into a regex that allows line breaks.

use std::ops::Range;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use itertools::Itertools;
use memchr::memchr_iter;

use crate::Result;

/// The lines that one hit covers. Both ends are included.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct LineSpan {
    /// The line on which the match starts.
    pub first: u32,
    /// The line on which the match ends.
    pub last: u32,
}

impl LineSpan {
    pub(super) fn line_count(self) -> u64 {
        u64::from(self.last - self.first) + 1
    }
}

/// Returns the lines of each match in `text`, counted from 0.
pub(super) fn spans(matcher: &RegexMatcher, text: &[u8]) -> Result<Vec<LineSpan>> {
    let mut spans: Vec<LineSpan> = Vec::new();
    let mut line = 0;
    let mut counted_bytes = 0;
    let mut line_at = |offset: usize| {
        line += memchr_iter(b'\n', &text[counted_bytes..offset]).count() as u32;
        counted_bytes = offset;
        line
    };
    let mut outcome = Ok(());
    // Nothing can fail, because the matcher has no errors.
    let _ = matcher.find_iter(text, |found| {
        // No line follows the last line ending, although an empty match may.
        if found.start() == text.len() && text.last().is_none_or(|byte| *byte == b'\n') {
            return false;
        }
        let first = line_at(found.start());
        let last = line_at(found.end().saturating_sub(1).max(found.start()));
        push_merged(&mut spans, LineSpan { first, last });
        outcome = xerj_proto::fault::check_cancelled();
        outcome.is_ok()
    });
    outcome?;
    Ok(spans)
}

/// Appends a span to a sorted list. Spans that share a line become one, so that no line is in two
/// hits.
pub(super) fn push_merged(spans: &mut Vec<LineSpan>, span: LineSpan) {
    match spans.last_mut() {
        Some(previous) if previous.last >= span.first => {
            previous.last = previous.last.max(span.last);
        }
        _ => spans.push(span),
    }
}

/// Returns the byte range of the first match in `text`.
pub(super) fn first_match(matcher: &RegexMatcher, text: &str) -> Option<Range<usize>> {
    let found = matcher.find(text.as_bytes()).ok()??;
    Some(found.start()..found.end())
}

/// Returns a regex for `literal` that also matches where a typesetter has wrapped it, or `None` if
/// it cannot wrap. Text wraps between words, after a hyphen inside a word, and anywhere in a script
/// without spaces.
pub(super) fn wrapped_regex(literal: &str) -> Option<String> {
    let core = literal.trim_ascii();
    let leading = &literal[..literal.len() - literal.trim_ascii_start().len()];
    let trailing = &literal[leading.len() + core.len()..];
    let words = core.split_ascii_whitespace().map(wrapped_word).join(r"[ \t\r\n\x0C]+");
    (words != regex_syntax::escape(core)).then(|| format!("{leading}{words}{trailing}"))
}

fn wrapped_word(word: &str) -> String {
    let mut regex = String::new();
    let mut before = [' ', ' '];
    for character in word.chars() {
        let [earlier, previous] = before;
        let follows_hyphen =
            earlier.is_alphabetic() && previous == '-' && character.is_alphabetic();
        if follows_hyphen || (is_unspaced(previous) && is_unspaced(character)) {
            regex += r"(?:[ \t\r]*\n[ \t\r\n]*)?";
        }
        regex += &regex_syntax::escape(character.encode_utf8(&mut [0; 4]));
        before = [previous, character];
    }
    regex
}

/// Returns whether a character is Chinese or Japanese, including their punctuation.
pub(super) fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3001}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff01}'..='\u{ff9f}')
}
