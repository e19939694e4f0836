//! Splits a text into words, and splits identifiers into their parts.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WordKind {
    Letters,
    Number,
    /// A whole identifier of several parts. Its `snake_case` and `CamelCase` spellings have the
    /// same hash.
    Identifier,
    /// A single character of a script that is written without spaces.
    Ideograph,
    /// Two adjacent characters of a script that is written without spaces.
    IdeographPair,
}

#[derive(Clone, Copy)]
pub(crate) struct Word<'a> {
    pub(crate) kind: WordKind,
    pub(crate) text: &'a str,
    /// A hash of the word that ignores ASCII case.
    pub(crate) hash: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum CharClass {
    Lower,
    Upper,
    Digit,
    Underscore,
    Ideograph,
    Other,
}

/// Calls `on_word` for each word. An identifier is reported part by part, and then as a whole.
pub(crate) fn visit<'a>(text: &'a str, mut on_word: impl FnMut(Word<'a>)) {
    let mut position = 0;
    let mut identifier_start = 0;
    let mut part_count = 0;
    let mut identifier_hash = 0_u64;
    loop {
        let (class, width) = class_at(text, position);
        let mut end = position + width;
        match class {
            CharClass::Underscore => {}
            CharClass::Lower | CharClass::Upper | CharClass::Digit => {
                end = end_of_part(text, position, class, width);
                let kind =
                    if class == CharClass::Digit { WordKind::Number } else { WordKind::Letters };
                let part = Word::new(kind, &text[position..end]);
                part_count += 1;
                identifier_hash = identifier_hash.rotate_left(21) ^ part.hash;
                on_word(part);
            }
            CharClass::Ideograph | CharClass::Other => {
                if part_count > 1 {
                    on_word(Word {
                        kind: WordKind::Identifier,
                        text: &text[identifier_start..position],
                        hash: identifier_hash,
                    });
                }
                identifier_start = end;
                part_count = 0;
                identifier_hash = 0;
                if class == CharClass::Ideograph {
                    on_word(Word::new(WordKind::Ideograph, &text[position..end]));
                    if let (CharClass::Ideograph, width) = class_at(text, end) {
                        on_word(Word::new(WordKind::IdeographPair, &text[position..end + width]));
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
    fn new(kind: WordKind, text: &'a str) -> Self {
        Self { kind, text, hash: hash(text.as_bytes()) }
    }
}

/// Returns the FNV-1a hash of `bytes`, ignoring ASCII case.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3)
    })
}

/// Returns whether the character is a combining diacritical mark.
pub(crate) fn is_accent(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}')
}

/// Returns the offset at which the identifier part that begins at `start` ends. `first` and `width`
/// are the class and the length in bytes of the part's first character.
fn end_of_part(text: &str, start: usize, first: CharClass, width: usize) -> usize {
    let second = class_at(text, start + width).0;
    let run_class = if (first, second) == (CharClass::Upper, CharClass::Lower) {
        CharClass::Lower
    } else {
        first
    };
    let mut last = start;
    let mut end = start + width;
    loop {
        match class_at(text, end) {
            (class, width) if class == run_class => {
                last = end;
                end += width;
            }
            // The last capital of `HTTPServer` begins the next part.
            (CharClass::Lower, _) if run_class == CharClass::Upper => return last,
            _ => return end,
        }
    }
}

/// Returns the class and the length in bytes of the character at `position`. The end of the text
/// has the class `Other`.
#[inline]
fn class_at(text: &str, position: usize) -> (CharClass, usize) {
    let class = match text.as_bytes().get(position) {
        Some(b'a'..=b'z') => CharClass::Lower,
        Some(b'A'..=b'Z') => CharClass::Upper,
        Some(b'0'..=b'9') => CharClass::Digit,
        Some(b'_') => CharClass::Underscore,
        Some(0x80..) => {
            let character = text[position..].chars().next().unwrap_or_default();
            return (class_beyond_ascii(character), character.len_utf8());
        }
        _ => CharClass::Other,
    };
    (class, 1)
}

fn class_beyond_ascii(character: char) -> CharClass {
    match character {
        _ if is_accent(character) => CharClass::Lower,
        _ if !character.is_alphanumeric() => CharClass::Other,
        // These ranges are Thai and Lao, kana, Han, Hangul, and half-width kana.
        '\u{e00}'..='\u{eff}'
        | '\u{3040}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}' => CharClass::Ideograph,
        _ if character.is_uppercase() => CharClass::Upper,
        _ => CharClass::Lower,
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
