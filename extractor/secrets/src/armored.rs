//! Finds keys that follow a header line: PEM, OpenSSH, PGP, SSH2, OpenVPN and PuTTY.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::words::{self, LONG_WORD_BYTES, Scan, Word};
use crate::{BLANK, Spans, headerless, regex};

/// Matches a key's header line. Source code may split the label, and Go's tests write `TESTING KEY`
/// to get past secret scanners.
pub(crate) const HEADER: &str = concat!(
    r"BEGIN[^\n-]{1,40}?(?:PRIVATE|SECRET|TESTING)(?: |%20|\+)KEY(?:(?: |%20|\+)BLOCK)? ?-{4,5}",
    r"|BEGIN(?: |%20|\+)OpenVPN[^\n]{1,30}?key(?:(?: |%20|\+)V1)?-{5}",
    r"|Private-Lines: [0-9]+",
);

static HEADERS: LazyLock<Regex> = LazyLock::new(|| regex(HEADER));

/// A key may be interrupted by this much other text, such as its own headers or a PDF page's
/// footer.
const MAX_GAP_BYTES: usize = 1000;

const MAX_LINE_PREFIX_BYTES: usize = 80;

/// The first base64 digits of a key in DER, OpenSSH or SSH2 format.
const BODY_STARTS: &[&str] = &["MI", "MH", "MC4", "MEE", "b3Bl", "P2/56w"];

pub(crate) fn find(text: &[u8], spans: &mut Spans) {
    let mut from = 0;
    while let Some(header) = HEADERS.find_at(text, from) {
        let scan = scan_body(text, header.end());
        let words = key_words(text, &scan);
        from = words.last().map_or(header.end(), |word| word.span.end);
        spans.extend(words.into_iter().map(|word| word.span.clone()));
    }
}

/// Scans the words between a header and its footer. If most lines share the footer's prefix, such
/// as `key += "`, that prefix is skipped on every line.
fn scan_body(text: &[u8], start: usize) -> Scan {
    let scan = words::scan(text, start, MAX_GAP_BYTES, b"");
    let Some(footer) = scan.footer else { return scan };
    let nearby = &text[start.max(footer.saturating_sub(MAX_LINE_PREFIX_BYTES))..footer];
    let Some(line_end) = nearby.iter().rposition(|byte| *byte == b'\n') else { return scan };
    let prefix = &nearby[line_end + 1..];
    let line_count = text[start..footer].iter().filter(|byte| **byte == b'\n').count();
    let prefixed = text[start..footer].split(|byte| *byte == b'\n').skip(1);
    let prefixed_count = prefixed.filter(|line| line.starts_with(prefix)).count();
    // The last line of the key itself may share the footer's line.
    let is_common = prefixed_count >= 2 && prefixed_count * 2 > line_count;
    if is_common { words::scan(text, start, MAX_GAP_BYTES, prefix) } else { scan }
}

/// Returns the words of a scan that are key material, rather than the code or prose around it.
fn key_words<'a>(text: &[u8], scan: &'a Scan) -> Vec<&'a Word> {
    let is_in_body = |word: &&Word| !word.is_in_header || word.looks_encoded(text);
    let body: Vec<&Word> = scan.words.iter().filter(is_in_body).collect();
    let has_footer = scan.footer.is_some();
    if has_footer && body.iter().all(|word| could_be_key_line(text, word)) {
        return body;
    }
    let starts_key = |(position, word): (usize, &&Word)| {
        let bytes = &text[word.span.clone()];
        let has_known_start = BODY_STARTS.iter().any(|start| bytes.starts_with(start.as_bytes()));
        let is_digest = bytes.iter().all(u8::is_ascii_hexdigit);
        let follows_header = position == 0 && word.has_same_quoting;
        let is_wrapped = body.get(position + 1).is_some_and(|next| next.looks_encoded(text));
        if word.looks_encoded(text) {
            follows_header || (has_footer && (!is_digest || is_wrapped)) || has_known_start
        } else {
            follows_header
                && has_known_start
                && !bytes.contains(&b'_')
                && word.length >= LONG_WORD_BYTES
        }
    };
    let Some(start) = body.iter().enumerate().position(starts_key) else { return Vec::new() };
    if has_footer {
        words_up_to_footer(text, &body[start..])
    } else {
        // The initialisation vector in a header is not a line of the body.
        let first = &text[body[start].span.clone()];
        let is_initialisation_vector =
            body[start].is_in_header && first.iter().all(u8::is_ascii_hexdigit);
        let lines = &body[start + usize::from(is_initialisation_vector)..];
        if is_initialisation_vector && !lines.first().is_some_and(|line| line.looks_encoded(text)) {
            return Vec::new();
        }
        headerless::wrapped_lines(text, lines)
    }
}

/// Returns whether a word could be a line of a key. If every word between a header and its footer
/// could, then there is no code or prose among them.
fn could_be_key_line(text: &[u8], word: &Word) -> bool {
    let is_own_line = word.is_alone && word.follows_break;
    word.has_same_quoting && !word.is_beside_syntax && (is_own_line || !word.is_ordinary(text))
}

/// Selects the words of a key that has other words among its lines. The first word must be known to
/// be part of the key.
fn words_up_to_footer<'a>(text: &[u8], words: &[&'a Word]) -> Vec<&'a Word> {
    let mut key: Vec<&Word> = Vec::new();
    let mut follows_key = false;
    for &word in words {
        let has_same_quoting =
            key.last().is_none_or(|last| last.has_same_quoting == word.has_same_quoting);
        let could_be_short_line = follows_key
            || word.is_alone
            || word.length >= LONG_WORD_BYTES
            || (word.is_padded(text) && word.length % 4 == 0);
        follows_key = key.is_empty()
            || word.looks_encoded(text)
            || word.touches_escaped_newline(text)
            || (has_same_quoting && could_be_short_line);
        if follows_key {
            key.push(word);
        }
    }
    key
}

/// Blanks a key whose lines arrive one at a time, as they do in the rows of a spreadsheet.
#[derive(Default)]
pub struct SplitKeyBlanker {
    /// The number of further values without key material after which the key counts as ended.
    values_left: usize,
}

impl SplitKeyBlanker {
    /// The number of values, such as a row's other cells, that may lie between two lines of a key.
    const MAX_GAP_VALUES: usize = 64;

    /// Returns whether [`Self::blank`] could change any value of the row whose JSON is `text`.
    pub fn may_contain_key(&self, text: &str) -> bool {
        self.values_left > 0 || crate::ANY_ANCHOR.is_match(text.as_bytes())
    }

    /// Takes the next value, and returns it blanked if it holds a key or a line of one.
    pub fn blank(&mut self, value: &str) -> Option<String> {
        let line = value.trim();
        let is_line = line.bytes().all(words::is_base64)
            && (line.len() >= LONG_WORD_BYTES || line.len().is_multiple_of(4));
        if self.values_left > 0 && is_line && !line.is_empty() {
            if line.len() >= LONG_WORD_BYTES {
                self.values_left = Self::MAX_GAP_VALUES;
            } else {
                self.values_left -= 1;
            }
            return Some(BLANK.to_string().repeat(line.len()));
        }
        self.values_left = self.values_left.saturating_sub(1);
        if line.starts_with("----") {
            let header = HEADERS.find(line.as_bytes());
            let opens_key = header.is_some_and(|header| header.end() == line.len());
            self.values_left = if opens_key { Self::MAX_GAP_VALUES } else { 0 };
        }
        // No shorter value can hold a key, and most values are shorter.
        if value.len() < LONG_WORD_BYTES || !crate::has_key(value) {
            return None;
        }
        let mut blanked = value.to_owned();
        crate::blank_keys(&mut blanked);
        // The key's header line may have been consumed as the table's header row.
        if is_line {
            self.values_left = Self::MAX_GAP_VALUES;
        }
        Some(blanked)
    }
}
