//! Splits the text around a key into words, whatever language it is embedded in.
//!
//! A key's lines may be separated by real or escaped line ends, quotes, concatenation operators,
//! comment markers or tags. All of those are skipped here, and each [`Word`] records enough of its
//! surroundings to distinguish a line of a key from an identifier in the code around it.

use std::ops::Range;

/// A word this long is too long to be the last, short line of a key.
pub(crate) const LONG_WORD_BYTES: usize = 16;

/// Shorter words cannot be distinguished from identifiers by their letters.
const MIN_ENCODED_BYTES: usize = 32;

const MAX_TAG_BYTES: usize = 200;
const MAX_TAG_NAME_BYTES: usize = 12;

/// The escapes for `+`, `/` and `=` in JSON, URLs and XML, without their leading backslashes.
const ESCAPED_DIGITS: &[&str] = &[
    "u002b", "u002f", "u003d", "x2b", "x2f", "x3d", "%2b", "%2f", "%3d", "&#43;", "&#47;", "&#61;",
    "&#x2b;", "&#x2f;", "&#x3d;",
];

/// The escapes for line ends and tabs, without their leading backslashes.
const ESCAPED_BREAKS: &[&str] = &[
    "n", "r", "t", "u000a", "u000d", "x0a", "x0d", "012", "%0a", "%0d", "&#10;", "&#13;", "&#xa;",
    "&#xd;", "&#x0a;", "&#x0d;", "_x000d_",
];

/// The headers that may appear between a key's first line and its body.
const ARMOR_HEADERS: &[&str] =
    &["Proc-Type:", "DEK-Info:", "Version:", "Comment:", "Charset:", "Hash:", "Subject:"];

/// A run of letters, digits and the other characters of base64.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub(crate) span: Range<usize>,
    /// The word's length, with each escape counted as one character.
    pub(crate) length: usize,
    /// Whether an even number of quotes precedes the word. If so, it is inside a string exactly
    /// when the start of the scan is.
    pub(crate) has_same_quoting: bool,
    /// Whether it is the only word between two line ends or quotes, with no template syntax nearby.
    pub(crate) is_alone: bool,
    /// Whether the word is next to a character that no key has, such as a template's `$` or `{`.
    pub(crate) is_beside_syntax: bool,
    /// Whether the word is part of a header such as `Comment:`.
    pub(crate) is_in_header: bool,
    /// Whether a line end or a quote precedes the word, rather than only spaces.
    pub(crate) follows_break: bool,
}

/// The words that follow some offset in a text, and the point at which the scan ended.
pub(crate) struct Scan {
    pub(crate) words: Vec<Word>,
    /// The offset of the key's footer, if the scan ended at one.
    pub(crate) footer: Option<usize>,
    pub(crate) end: usize,
}

impl Word {
    /// Returns whether the word has the length and the mix of characters of encoded random bytes.
    pub(crate) fn looks_encoded(&self, text: &[u8]) -> bool {
        let bytes = &text[self.span.clone()];
        let is_rare_in_names = |byte: &&u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
        self.length >= MIN_ENCODED_BYTES
            && !bytes.contains(&b'_')
            && bytes.iter().filter(is_rare_in_names).count() * 10 >= bytes.len() * 3
    }

    /// Returns whether the word is spelt like an ordinary word, with at most an initial capital.
    pub(crate) fn is_ordinary(&self, text: &[u8]) -> bool {
        text[self.span.clone()][1..].iter().all(u8::is_ascii_lowercase)
    }

    /// Returns whether the word touches an escaped line end, and so must be inside a string.
    pub(crate) fn touches_escaped_newline(&self, text: &[u8]) -> bool {
        text[..self.span.start].ends_with(b"\\n") || text[self.span.end..].starts_with(b"\\n")
    }

    pub(crate) fn is_padded(&self, text: &[u8]) -> bool {
        text[self.span.end - 1] == b'='
    }
}

/// Reads words from `start` up to the next `BEGIN` or `END` line, or until `max_gap` bytes have
/// passed without an encoded word. `line_prefix` is skipped wherever a line starts with it.
pub(crate) fn scan(text: &[u8], start: usize, max_gap: usize, line_prefix: &[u8]) -> Scan {
    let mut scanner = Scanner { has_same_quoting: true, ..Scanner::default() };
    let mut offset = start;
    let mut limit = start + max_gap;
    let mut footer = None;
    while offset < text.len().min(limit) {
        let rest = &text[offset..];
        if let Some(is_footer) = armor_line(rest) {
            footer = is_footer.then_some(offset);
            break;
        }
        if let Some(length) = line_break(rest) {
            scanner.end_segment();
            offset += length;
            if !line_prefix.is_empty() && text[offset..].starts_with(line_prefix) {
                let quotes = line_prefix.iter().filter(|byte| is_quote(**byte)).count();
                scanner.has_same_quoting ^= quotes % 2 == 1;
                offset += line_prefix.len();
            }
        } else if scanner.is_in_header && is_apostrophe(text, offset) {
            offset += 1;
        } else if is_quote(rest[0]) || rest.starts_with(b"&quot;") {
            scanner.end_segment();
            scanner.has_same_quoting ^= true;
            offset += if rest[0] == b'&' { "&quot;".len() } else { 1 };
        } else if rest.starts_with(b"%20") {
            offset += "%20".len();
        } else if rest.starts_with(b"//") && !scanner.follows_key_line(text, offset) {
            // Blanking a comment marker would turn the rest of its line into code.
            offset += 2;
        } else if let Some((end, length)) = word_at(text, offset) {
            if scanner.add_word(text, offset..end, length) {
                limit = end + max_gap;
            }
            offset = end;
        } else {
            let is_filler = b" \t\x0c#*;->.,!|\\".contains(&rest[0]) || !rest[0].is_ascii();
            scanner.has_syntax |= !is_filler;
            offset += 1;
        }
    }
    scanner.end_segment();
    Scan { words: scanner.words, footer, end: offset }
}

/// The state of a scan. A segment is the text between two line ends or quotes.
#[derive(Default)]
struct Scanner {
    words: Vec<Word>,
    /// The index in `words` of the current segment's first word.
    segment_start: usize,
    has_syntax: bool,
    has_seen_break: bool,
    is_in_header: bool,
    has_same_quoting: bool,
}

impl Scanner {
    /// Records a word, unless it is an operator or a string prefix. Returns whether it looks
    /// encoded.
    fn add_word(&mut self, text: &[u8], span: Range<usize>, length: usize) -> bool {
        let bytes = &text[span.clone()];
        let is_operator = !bytes.iter().any(u8::is_ascii_alphanumeric) && !bytes.starts_with(b"=");
        let is_assignment = bytes.starts_with(b"=") && !self.has_same_quoting;
        let opens_string = text.get(span.end).copied().is_some_and(is_quote);
        let is_string_prefix = opens_string && !self.has_same_quoting && length <= 2;
        if is_operator || is_assignment || is_string_prefix {
            return false;
        }
        let rest = &text[span.start..];
        self.is_in_header |= ARMOR_HEADERS.iter().any(|name| rest.starts_with(name.as_bytes()));
        let word = Word {
            span,
            length,
            has_same_quoting: self.has_same_quoting,
            is_alone: false,
            is_beside_syntax: false,
            is_in_header: self.is_in_header,
            follows_break: self.has_seen_break,
        };
        let looks_encoded = word.looks_encoded(text);
        self.words.push(word);
        // Where a key's lines are joined by spaces, only its body shows where the headers end.
        self.is_in_header &= !(looks_encoded && length > MIN_ENCODED_BYTES);
        looks_encoded
    }

    /// Returns whether the two slashes at `offset` are base64 digits rather than a comment marker,
    /// because they start a word as long as the previous line of the key.
    fn follows_key_line(&self, text: &[u8], offset: usize) -> bool {
        let Some(last) = self.words.last() else { return false };
        let was_commented = text[..last.span.start].ends_with(b"//");
        let is_as_long = || word_at(text, offset).is_some_and(|(_, length)| length == last.length);
        let starts_run = offset == 0 || text[offset - 1] != b'/';
        last.length >= LONG_WORD_BYTES && !was_commented && starts_run && is_as_long()
    }

    fn end_segment(&mut self) {
        let segment = &mut self.words[self.segment_start..];
        let is_alone = segment.len() == 1 && !self.has_syntax;
        for word in segment {
            word.is_alone = is_alone;
            word.is_beside_syntax = self.has_syntax;
        }
        self.segment_start = self.words.len();
        self.has_syntax = false;
        self.has_seen_break = true;
        self.is_in_header = false;
    }
}

pub(crate) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// Returns whether the byte at `offset` is a single quote between two letters.
fn is_apostrophe(text: &[u8], offset: usize) -> bool {
    let around = text.get(offset.saturating_sub(1)..offset + 2);
    let Some([before, b'\'', after]) = around else { return false };
    before.is_ascii_alphabetic() && after.is_ascii_alphabetic()
}

/// Returns `Some(true)` if a key's footer starts here, `Some(false)` for a header, and otherwise
/// `None`.
fn armor_line(rest: &[u8]) -> Option<bool> {
    if rest.starts_with(b"Private-MAC") {
        return Some(true);
    }
    let label = rest.strip_prefix(b"---- ").or_else(|| rest.strip_prefix(b"-----"))?;
    [(&b"END"[..], true), (b"BEGIN", false)]
        .into_iter()
        .find_map(|(edge, is_footer)| label.starts_with(edge).then_some(is_footer))
}

/// Returns the end of the word that starts at `start`, and its length without escapes.
fn word_at(text: &[u8], start: usize) -> Option<(usize, usize)> {
    let mut end = start;
    let mut length = 0;
    while let Some(&byte) = text.get(end) {
        let is_plain = is_base64(byte) || (byte == b'_' && line_break(&text[end..]).is_none());
        let Some(width) = is_plain.then_some(1).or_else(|| escaped_digit(&text[end..])) else {
            break;
        };
        end += width;
        length += 1;
    }
    (length > 0).then_some((end, length))
}

/// Returns the length of the escaped base64 digit that starts here, if there is one.
fn escaped_digit(rest: &[u8]) -> Option<usize> {
    let backslashes = leading_backslashes(rest);
    let is_slash = backslashes > 0 && rest.get(backslashes) == Some(&b'/');
    if is_slash { Some(backslashes + 1) } else { escape(rest, ESCAPED_DIGITS) }
}

/// Returns the length of the line end, escaped or not, or of the tag that starts here.
fn line_break(rest: &[u8]) -> Option<usize> {
    match rest.first()? {
        b'\n' | b'\r' => Some(1),
        b'<' => tag(rest),
        b'\\' | b'%' | b'&' | b'_' => escape(rest, ESCAPED_BREAKS),
        _ => None,
    }
}

/// Returns the length of the escape that starts here, if it is one of `spellings`. A spelling that
/// starts with a letter or a digit needs a backslash before it.
fn escape(rest: &[u8], spellings: &[&str]) -> Option<usize> {
    let backslashes = leading_backslashes(rest);
    let rest = &rest[backslashes..];
    let spelling = spellings.iter().map(|spelling| spelling.as_bytes()).find(|spelling| {
        spelling[0].is_ascii_alphanumeric() == (backslashes > 0)
            && rest.get(..spelling.len()).is_some_and(|start| start.eq_ignore_ascii_case(spelling))
    })?;
    Some(backslashes + spelling.len())
}

/// Counts up to eight backslashes. Each level of nested JSON doubles them, and logs nest at most
/// three levels deep.
fn leading_backslashes(rest: &[u8]) -> usize {
    rest.iter().take(8).take_while(|byte| **byte == b'\\').count()
}

/// Returns the length of the HTML or XML tag that starts here, if there is one.
fn tag(rest: &[u8]) -> Option<usize> {
    let name = rest[1..].strip_prefix(b"/").unwrap_or(&rest[1..]);
    let letters = name.iter().take(MAX_TAG_NAME_BYTES);
    let name_length = letters.take_while(|byte| byte.is_ascii_alphanumeric()).count();
    if name_length == 0 || !b" />:".contains(name.get(name_length)?) {
        return None;
    }
    let end = rest.iter().take(MAX_TAG_BYTES).position(|byte| matches!(byte, b'>' | b'\n'))?;
    (rest[end] == b'>').then_some(end + 1)
}
