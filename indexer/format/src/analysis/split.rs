//! Finds the words of a text, and the parts of an identifier.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer terms are cut to this, in documents and queries alike.
pub(super) const MAX_TERM_BYTES: usize = 128;

/// A run of letters, digits and underscores.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Word<'a> {
    /// As written.
    pub text: &'a str,
    /// Where it starts, in bytes.
    pub offset: usize,
    /// It is in a script that puts no spaces between words, so it may be a whole sentence.
    pub unspaced: bool,
    /// All of it is ASCII.
    pub is_ascii: bool,
}

/// The words of `text`, in order.
pub fn split_words(text: &str) -> WordIter<'_> {
    WordIter { text, at: 0 }
}

/// See [`split_words`].
pub struct WordIter<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Iterator for WordIter<'a> {
    type Item = Word<'a>;

    #[inline]
    fn next(&mut self) -> Option<Word<'a>> {
        self.skip_ascii(false);
        let offset = self.at;
        self.skip_ascii(true);
        if !self.text.as_bytes().get(self.at).is_none_or(u8::is_ascii) {
            self.at = offset;
            return self.next_in_any_script();
        }
        let text = &self.text[offset..self.at];
        (!text.is_empty()).then_some(Word { text, offset, unspaced: false, is_ascii: true })
    }
}

impl<'a> WordIter<'a> {
    fn next_in_any_script(&mut self) -> Option<Word<'a>> {
        let first = loop {
            self.skip_ascii(false);
            let character = self.text[self.at..].chars().next()?;
            if character == '_' || character.is_alphanumeric() {
                break character;
            }
            self.at += character.len_utf8();
        };
        let (offset, unspaced) = (self.at, is_unspaced(first));
        loop {
            if !unspaced {
                self.skip_ascii(true);
            }
            match self.text[self.at..].chars().next() {
                Some(next) if !next.is_ascii() && continues(next, unspaced) => {
                    self.at += next.len_utf8();
                }
                _ => break,
            }
        }
        let text = &self.text[offset..self.at];
        Some(Word { text, offset, unspaced, is_ascii: text.is_ascii() })
    }

    /// Passes the ASCII that belongs to a word, or that which does not.
    #[inline]
    fn skip_ascii(&mut self, of_word: bool) {
        let rest = &self.text.as_bytes()[self.at..];
        let is_passed = |byte: &&u8| IS_OF_WORD[usize::from(**byte)] == Some(of_word);
        self.at += rest.iter().take_while(is_passed).count();
    }
}

/// For each ASCII byte.
static IS_OF_WORD: [Option<bool>; 256] = {
    let mut table = [None; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        table[byte as usize] = Some(byte.is_ascii_alphanumeric() || byte == b'_');
        byte += 1;
    }
    table
};

fn continues(character: char, unspaced: bool) -> bool {
    is_combining_mark(character)
        || (character.is_alphanumeric() && is_unspaced(character) == unspaced)
}

/// Korean has spaces, but joins particles to its nouns, so it is treated alike.
fn is_unspaced(character: char) -> bool {
    matches!(u32::from(character),
        0x0E00..=0x0EFF     // Thai, Lao
        | 0x1000..=0x109F   // Myanmar
        | 0x1100..=0x11FF   // Hangul letters
        | 0x1780..=0x17FF   // Khmer
        | 0x3005..=0x3007   // iteration marks
        | 0x3040..=0x31FF   // kana, Bopomofo
        | 0x3400..=0x9FFF   // ideographs
        | 0xAC00..=0xD7FF   // Hangul syllables
        | 0xF900..=0xFAFF   // compatibility ideographs
        | 0xFF66..=0xFF9F   // half-width katakana
        | 0x20000..=0x323AF // rare ideographs
    )
}

/// The parts of an identifier: `parseHTTPResponse_v2` has `parse`, `HTTP`, `Response` and `v2`.
#[inline]
pub fn parts(word: &str) -> impl Iterator<Item = &str> {
    let mut rest = word;
    std::iter::from_fn(move || {
        rest = &rest[rest.bytes().take_while(|byte| *byte == b'_').count()..];
        let part;
        (part, rest) = rest.split_at(part_length(rest.as_bytes()));
        (!part.is_empty()).then_some(part)
    })
}

#[inline]
fn part_length(word: &[u8]) -> usize {
    // A number such as 0xFF00 or 1E9 has no parts but those between underscores.
    let is_number = word.first().is_some_and(u8::is_ascii_digit);
    let is_lower = |at: usize| word.get(at).is_some_and(u8::is_ascii_lowercase);
    // The `s` of `URLs` makes a plural, and not a word `Ls`.
    let starts_word = |at: usize| is_lower(at + 1) && (word[at + 1] != b's' || is_lower(at + 2));
    let starts_part = |at: usize| {
        word[at].is_ascii_uppercase() && !is_number && (is_lower(at - 1) || starts_word(at))
    };
    (1..word.len()).find(|&at| word[at] == b'_' || starts_part(at)).unwrap_or(word.len())
}

/// Appends `text` in lower case, and so that composed and decomposed accents are one.
#[inline]
pub(super) fn push_folded(text: &str, out: &mut String) {
    let start = out.len();
    if text.is_ascii() {
        out.push_str(&text[..text.len().min(MAX_TERM_BYTES)]);
        out[start..].make_ascii_lowercase();
        return;
    }
    for character in text.nfkc().flat_map(char::to_lowercase) {
        if out.len() - start + character.len_utf8() > MAX_TERM_BYTES {
            break;
        }
        out.push(character);
    }
}

/// The characters of an unspaced word, with accents composed.
pub(super) fn characters(word: &str) -> impl Iterator<Item = char> {
    word.nfkc()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_end_at_punctuation_and_where_the_script_changes() {
        let words: Vec<_> =
            split_words("a.b_c(façade)—数据库abc, 7").map(|word| word.text).collect();
        assert_eq!(words, ["a", "b_c", "façade", "数据库", "abc", "7"]);
    }

    #[test]
    fn identifiers_come_apart() {
        let split = |word| parts(word).collect::<Vec<_>>().join(" ");
        assert_eq!(split("parseHTTPResponse_v2"), "parse HTTP Response v2");
        assert_eq!(split("__init__"), "init");
        assert_eq!(split("utf8Decode"), "utf8 Decode");
        assert_eq!(split("listURLsFor"), "list URLs For");
        assert_eq!(split("I2C_0xFFab"), "I2C 0xFFab");
        assert_eq!(split("___"), "");
    }
}
