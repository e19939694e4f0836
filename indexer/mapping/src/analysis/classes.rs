//! The character classes over which the standard tokenizer's grammar is written.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, HirKind};

/// The class of a character that is never part of a token.
pub(super) const OTHER: u8 = b' ';

/// The characters with Line_Break=Complex_Context, whose scripts have no spaces between words.
const SOUTH_EAST_ASIAN: &str = r"
    [[\u0E00-\u0EFF \u1000-\u109F \u1780-\u17FF \u1950-\u19DF \u1A20-\u1AAF \uA9E0-\uA9FF
      \uAA60-\uAADF \U00011700-\U0001173F] && [\p{L}\p{M}]]
    \u109E \u109F \u19DA \u19DE \u19DF \u1AA0-\u1AAD \uAA77-\uAA79 \uAADE \uAADF
    \U0001173A \U0001173B \U0001173F";

/// Returns each class as its letter in the grammar and a regex character class. A later entry
/// overrides an earlier one.
fn definitions() -> Vec<(u8, String)> {
    // Lucene's grammar follows Unicode 12.1. Pictographs are the exception, because their ranges
    // were reserved in advance.
    let unicode_12 = |class: &str| format!(r"[[{class}]&&\p{{Age=12.1}}]");
    vec![
        (b'i', unicode_12(r"\p{Script=Han}")),
        (b'j', unicode_12(r"\p{Script=Hiragana}")),
        (b'e', r"[\p{Extended_Pictographic}\U0001FB00-\U0001FBFF]".into()),
        (b's', unicode_12(SOUTH_EAST_ASIAN)),
        (b'a', unicode_12(r"\p{WB=ALetter}")),
        (b'E', unicode_12(r"\p{WB=ALetter}&&\p{Extended_Pictographic}")),
        (b'g', unicode_12(r"\p{WB=ALetter}&&\p{Script=Hangul}")),
        (b'h', unicode_12(r"\p{WB=Hebrew_Letter}")),
        (b'k', unicode_12(r"\p{WB=Katakana}")),
        (b'n', unicode_12(r"\p{WB=Numeric}")),
        (b'd', "[0-9]".into()),
        (b'b', r"[\#*]".into()),
        (b':', unicode_12(r"\p{WB=MidLetter}")),
        (b',', unicode_12(r"\p{WB=MidNum}")),
        (b'.', unicode_12(r"\p{WB=MidNumLet}")),
        (b'q', "[']".into()),
        (b'Q', "[\"]".into()),
        (b'_', unicode_12(r"\p{WB=ExtendNumLet}")),
        (b'r', r"\p{WB=Regional_Indicator}".into()),
        (b'x', unicode_12(r"\p{WB=Extend}\p{WB=Format}")),
        (b'S', unicode_12(&format!(r"[{SOUTH_EAST_ASIAN}]&&\p{{WB=Extend}}"))),
        (b'm', r"\p{Emoji_Modifier}".into()),
        (b'z', r"[\u200D]".into()),
        (b'c', r"[\u20E3]".into()),
        (b'v', r"[\uFE0E]".into()),
        (b'V', r"[\uFE0F]".into()),
        (b't', r"[\U000E0020-\U000E007E]".into()),
        (b'T', r"[\U000E007F]".into()),
        // Later versions of Unicode reclassified these characters. They keep their old classes.
        (OTHER, r"[\u02E5-\u02EB \u055A \u055F \u058A \uA708-\uA716 \U00016FE2]".into()),
        (b'x', r"[\u0600-\u0605 \u06DD \u070F \u08E2 \u1A7F \U000110BD \U000110CD]".into()),
        (b's', r"[\u19DA]".into()),
        (b',', r"[\uFE10 \uFE14]".into()),
    ]
}

/// A table from code point to class, which ends at the last code point that has a class.
pub(super) static CLASSES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut classes = Vec::new();
    for (letter, definition) in definitions() {
        for (first, last) in ranges(&definition) {
            classes.resize(classes.len().max(last as usize + 1), OTHER);
            classes[first as usize..=last as usize].fill(letter);
        }
    }
    classes
});

pub(super) fn is_letter(character: char) -> bool {
    static LETTERS: LazyLock<Vec<(char, char)>> = LazyLock::new(|| ranges(r"\p{L}"));
    if character.is_ascii() {
        return character.is_ascii_alphabetic();
    }
    let index = LETTERS.partition_point(|(_, last)| *last < character);
    LETTERS.get(index).is_some_and(|(first, _)| *first <= character)
}

/// Expands a regex character class into inclusive ranges of characters.
fn ranges(class: &str) -> Vec<(char, char)> {
    let parsed = regex_syntax::parse(&format!("(?x){class}")).expect("the classes are constant");
    match parsed.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().map(|range| (range.start(), range.end())).collect()
        }
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0)
            .chars()
            .map(|character| (character, character))
            .collect(),
        _ => Vec::new(),
    }
}
