//! Splits text into words, and identifiers into their parts.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The maximum length of a term. Longer terms are truncated, in both documents and queries.
pub(crate) const MAX_TERM_BYTES: usize = 128;

/// A run of letters, digits and underscores.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Word<'a> {
    /// The word as it appears in the text.
    pub text: &'a str,
    /// The byte offset of the word in the text.
    pub offset: usize,
    /// Whether the word is in a script without spaces between words, so that it may be a whole
    /// sentence.
    pub unspaced: bool,
    /// Whether every character of the word is ASCII.
    pub is_ascii: bool,
}

/// Returns an iterator over the words of `text`, in order.
pub fn split_words(text: &str) -> WordIter<'_> {
    WordIter { text, cursor: 0 }
}

/// The iterator that [`split_words`] returns.
pub struct WordIter<'a> {
    text: &'a str,
    cursor: usize,
}

impl<'a> Iterator for WordIter<'a> {
    type Item = Word<'a>;

    #[inline]
    fn next(&mut self) -> Option<Word<'a>> {
        self.skip_ascii(false);
        let offset = self.cursor;
        self.skip_ascii(true);
        if !self.text.as_bytes().get(self.cursor).is_none_or(u8::is_ascii) {
            self.cursor = offset;
            return self.next_in_any_script();
        }
        let text = &self.text[offset..self.cursor];
        (!text.is_empty()).then_some(Word { text, offset, unspaced: false, is_ascii: true })
    }
}

impl<'a> WordIter<'a> {
    /// Finds the next word by the slower rules that handle text outside ASCII.
    fn next_in_any_script(&mut self) -> Option<Word<'a>> {
        let first = loop {
            self.skip_ascii(false);
            let character = self.text[self.cursor..].chars().next()?;
            if character == '_' || character.is_alphanumeric() {
                break character;
            }
            self.cursor += character.len_utf8();
        };
        let offset = self.cursor;
        let unspaced = is_unspaced(first);
        loop {
            if !unspaced {
                self.skip_ascii(true);
            }
            match self.text[self.cursor..].chars().next() {
                Some(next) if !next.is_ascii() && continues_word(next, unspaced) => {
                    self.cursor += next.len_utf8();
                }
                _ => break,
            }
        }
        let text = &self.text[offset..self.cursor];
        Some(Word { text, offset, unspaced, is_ascii: text.is_ascii() })
    }

    /// Skips ASCII word characters if `word_characters` is true, and other ASCII characters if it
    /// is false.
    #[inline]
    fn skip_ascii(&mut self, word_characters: bool) {
        let rest = &self.text.as_bytes()[self.cursor..];
        let is_skipped = |byte: &&u8| IS_WORD_BYTE[usize::from(**byte)] == Some(word_characters);
        self.cursor += rest.iter().take_while(is_skipped).count();
    }
}

/// Whether each byte is a word character. The entry is `None` for a byte that is not ASCII.
static IS_WORD_BYTE: [Option<bool>; 256] = {
    let mut table = [None; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        table[byte as usize] = Some(byte.is_ascii_alphanumeric() || byte == b'_');
        byte += 1;
    }
    table
};

/// Returns whether `byte` is an ASCII character that is never part of a word.
pub(super) fn is_separator(byte: u8) -> bool {
    IS_WORD_BYTE[usize::from(byte)] == Some(false)
}

/// Returns whether `text` certainly has the same words if it is split at `offset`.
pub(crate) fn is_word_boundary(text: &str, offset: usize) -> bool {
    let (before, after) = text.as_bytes().split_at(offset);
    [before.last(), after.first()].into_iter().any(|byte| byte.copied().is_none_or(is_separator))
}

fn continues_word(character: char, unspaced: bool) -> bool {
    is_combining_mark(character)
        || (character.is_alphanumeric() && is_unspaced(character) == unspaced)
}

/// Returns whether a character belongs to a script without spaces between words. Korean has spaces,
/// but it attaches particles to its nouns, so it is treated the same way.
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

/// Splits an identifier into its parts. For example, `parseHTTPResponse_v2` gives `parse`, `HTTP`,
/// `Response` and `v2`.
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

/// Returns the length in bytes of the first part of `word`.
#[inline]
fn part_length(word: &[u8]) -> usize {
    // A number such as 0xFF00 or 1E9 is split only at underscores.
    let is_number = word.first().is_some_and(u8::is_ascii_digit);
    let is_lower = |cursor: usize| word.get(cursor).is_some_and(u8::is_ascii_lowercase);
    // The `s` of `URLs` is a plural ending, so `Ls` does not start a new word.
    let starts_word =
        |cursor: usize| is_lower(cursor + 1) && (word[cursor + 1] != b's' || is_lower(cursor + 2));
    let starts_part = |cursor: usize| {
        word[cursor].is_ascii_uppercase()
            && !is_number
            && (is_lower(cursor - 1) || starts_word(cursor))
    };
    (1..word.len())
        .find(|&cursor| word[cursor] == b'_' || starts_part(cursor))
        .unwrap_or(word.len())
}

/// Appends `text` to `out` in lower case and in Unicode normal form KC, so that composed and
/// decomposed accents give the same term.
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

/// Returns the characters of an unspaced word, with accents composed.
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
    fn identifiers_split_into_parts() {
        let split = |word| parts(word).collect::<Vec<_>>().join(" ");
        assert_eq!(split("parseHTTPResponse_v2"), "parse HTTP Response v2");
        assert_eq!(split("__init__"), "init");
        assert_eq!(split("utf8Decode"), "utf8 Decode");
        assert_eq!(split("listURLsFor"), "list URLs For");
        assert_eq!(split("I2C_0xFFab"), "I2C 0xFFab");
        assert_eq!(split("___"), "");
    }
}
