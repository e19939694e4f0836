//! Scans JSON that may be invalid, to find where an element ends and to repair common mistakes.
//!
//! `serde_json` parses each element afterwards. It cannot do this job itself, because it stops at
//! the first syntax error, and here an invalid element must cost only its own row.

/// Quotes the `NaN` and `Infinity` that Python writes, and removes trailing commas.
pub(super) fn repair(json: &[u8]) -> Vec<u8> {
    let mut strings = StringTracker::default();
    let mut output = Vec::new();
    let mut rest = json;
    while let [byte, after @ ..] = rest {
        let is_outside_string = !strings.next_is_in_string(*byte);
        let mut words = [&b"NaN"[..], b"Infinity", b"-Infinity"].into_iter();
        if is_outside_string && let Some(word) = words.find(|word| rest.starts_with(word)) {
            output.extend([b"\"", word, b"\""].concat());
            rest = &rest[word.len()..];
            continue;
        }
        let is_trailing_comma = is_outside_string
            && *byte == b','
            && matches!(after.trim_ascii_start(), [b'}' | b']', ..]);
        if !is_trailing_comma {
            output.push(*byte);
        }
        rest = after;
    }
    output
}

/// Tracks whether each successive byte of a JSON text is inside a string.
#[derive(Default)]
pub(super) struct StringTracker {
    is_inside: bool,
    is_escaped: bool,
}

impl StringTracker {
    /// Consumes the next byte, and returns whether it is part of a string, counting the quotes.
    pub(super) fn next_is_in_string(&mut self, byte: u8) -> bool {
        let was_inside = self.is_inside;
        self.is_inside ^= byte == b'"' && !self.is_escaped;
        self.is_escaped = was_inside && byte == b'\\' && !self.is_escaped;
        was_inside || self.is_inside
    }
}

/// Finds the end of an array element by counting brackets, whether or not the element is valid.
#[derive(Default)]
pub(super) struct ElementScanner {
    strings: StringTracker,
    depth: u64,
}

impl ElementScanner {
    /// Returns the offset in `bytes` at which the element ends. If the element continues past
    /// `bytes`, this returns `None`, and the next call must pass the bytes that follow.
    pub(super) fn length(&mut self, bytes: &[u8]) -> Option<usize> {
        for (offset, byte) in bytes.iter().enumerate() {
            match byte {
                _ if self.strings.next_is_in_string(*byte) => {}
                b'{' | b'[' => self.depth += 1,
                b',' | b']' if self.depth == 0 => return Some(offset),
                b'}' | b']' if self.depth <= 1 => return Some(offset + 1),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
        }
        None
    }
}
