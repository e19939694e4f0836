//! Cuts a text into words, and identifiers into their parts.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Letters,
    Number,
    /// Several parts together, hashed alike in `snake_case` and `CamelCase`.
    Identifier,
    /// One character of a script that is written without spaces.
    Ideograph,
    IdeographPair,
}

#[derive(Clone, Copy)]
pub(crate) struct Word<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
    /// The same for words that differ only in the case of ASCII letters.
    pub(crate) hash: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Lower,
    Upper,
    Digit,
    Underscore,
    Ideograph,
    Other,
}

pub(crate) fn visit<'a>(text: &'a str, mut each: impl FnMut(Word<'a>)) {
    let mut position = 0;
    // The start of the identifier, the count of its parts so far, and their hash.
    let (mut start, mut parts, mut whole) = (0, 0, 0_u64);
    loop {
        let (class, width) = class_at(text, position);
        let mut end = position + width;
        match class {
            Class::Underscore => {}
            Class::Lower | Class::Upper | Class::Digit => {
                end = end_of_part(text, position, class, width);
                let kind = if class == Class::Digit { Kind::Number } else { Kind::Letters };
                let part = Word::new(kind, &text[position..end]);
                (parts, whole) = (parts + 1, whole.rotate_left(21) ^ part.hash);
                each(part);
            }
            Class::Ideograph | Class::Other => {
                if parts > 1 {
                    each(Word {
                        kind: Kind::Identifier,
                        text: &text[start..position],
                        hash: whole,
                    });
                }
                (start, parts, whole) = (end, 0, 0);
                if class == Class::Ideograph {
                    each(Word::new(Kind::Ideograph, &text[position..end]));
                    if let (Class::Ideograph, width) = class_at(text, end) {
                        each(Word::new(Kind::IdeographPair, &text[position..end + width]));
                    }
                } else if position == text.len() {
                    return;
                }
            }
        }
        position = end;
    }
}

impl<'a> Word<'a> {
    fn new(kind: Kind, text: &'a str) -> Self {
        Self { kind, text, hash: hash(text.as_bytes()) }
    }
}

/// FNV-1a, blind to the case of ASCII letters.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3)
    })
}

pub(crate) fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}')
}

fn end_of_part(text: &str, start: usize, first: Class, width: usize) -> usize {
    let second = class_at(text, start + width).0;
    let rest = if (first, second) == (Class::Upper, Class::Lower) { Class::Lower } else { first };
    let (mut last, mut end) = (start, start + width);
    loop {
        match class_at(text, end) {
            (class, width) if class == rest => (last, end) = (end, end + width),
            // The last capital of `HTTPServer` begins the next part.
            (Class::Lower, _) if rest == Class::Upper => return last,
            _ => return end,
        }
    }
}

/// The class and the width of a character; `Other` at the end of the text.
#[inline]
fn class_at(text: &str, position: usize) -> (Class, usize) {
    let class = match text.as_bytes().get(position) {
        Some(b'a'..=b'z') => Class::Lower,
        Some(b'A'..=b'Z') => Class::Upper,
        Some(b'0'..=b'9') => Class::Digit,
        Some(b'_') => Class::Underscore,
        Some(0x80..) => {
            let c = text[position..].chars().next().unwrap_or_default();
            return (class_beyond_ascii(c), c.len_utf8());
        }
        _ => Class::Other,
    };
    (class, 1)
}

fn class_beyond_ascii(c: char) -> Class {
    match c {
        _ if is_accent(c) => Class::Lower,
        _ if !c.is_alphanumeric() => Class::Other,
        // Thai and Lao, kana, Han, Hangul, and half-width kana.
        '\u{e00}'..='\u{eff}'
        | '\u{3040}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}' => Class::Ideograph,
        _ if c.is_uppercase() => Class::Upper,
        _ => Class::Lower,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_come_in_parts_and_whole() {
        let mut words = Vec::new();
        visit("HTTPServer utf8_len. Éa検索", |word| words.push(word.text));
        assert_eq!(words.join(" "), "HTTP Server HTTPServer utf 8 len utf8_len Éa 検 検索 索");
    }
}
