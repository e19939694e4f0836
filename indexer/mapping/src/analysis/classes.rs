//! Sorts characters into the classes that the standard tokenizer's grammar tells apart.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, HirKind};

/// The class of a character that is never part of a token.
pub(super) const OTHER: u8 = b' ';

/// Line_Break=Complex_Context: scripts that are written without spaces between words.
const SOUTH_EAST_ASIAN: &str = r"
    [[\u0E00-\u0EFF \u1000-\u109F \u1780-\u17FF \u1950-\u19DF \u1A20-\u1AAF \uA9E0-\uA9FF
      \uAA60-\uAADF \U00011700-\U0001173F] && [\p{L}\p{M}]]
    \u109E \u109F \u19DA \u19DE \u19DF \u1AA0-\u1AAD \uAA77-\uAA79 \uAADE \uAADF
    \U0001173A \U0001173B \U0001173F";

/// Each class by its letter in the grammar. A later line overrides an earlier one.
fn definitions() -> Vec<(u8, String)> {
    // Lucene's grammar is of Unicode 12.1, but for pictographs, whose room was set aside.
    let known = |class: &str| format!(r"[[{class}]&&\p{{Age=12.1}}]");
    vec![
        (b'i', known(r"\p{Script=Han}")),
        (b'j', known(r"\p{Script=Hiragana}")),
        (b'e', r"[\p{Extended_Pictographic}\U0001FB00-\U0001FBFF]".into()),
        (b's', known(SOUTH_EAST_ASIAN)),
        (b'a', known(r"\p{WB=ALetter}")),
        (b'E', known(r"\p{WB=ALetter}&&\p{Extended_Pictographic}")),
        (b'g', known(r"\p{WB=ALetter}&&\p{Script=Hangul}")),
        (b'h', known(r"\p{WB=Hebrew_Letter}")),
        (b'k', known(r"\p{WB=Katakana}")),
        (b'n', known(r"\p{WB=Numeric}")),
        (b'd', "[0-9]".into()),
        (b'b', r"[\#*]".into()),
        (b':', known(r"\p{WB=MidLetter}")),
        (b',', known(r"\p{WB=MidNum}")),
        (b'.', known(r"\p{WB=MidNumLet}")),
        (b'q', "[']".into()),
        (b'Q', "[\"]".into()),
        (b'_', known(r"\p{WB=ExtendNumLet}")),
        (b'r', r"\p{WB=Regional_Indicator}".into()),
        (b'x', known(r"\p{WB=Extend}\p{WB=Format}")),
        (b'S', known(&format!(r"[{SOUTH_EAST_ASIAN}]&&\p{{WB=Extend}}"))),
        (b'm', r"\p{Emoji_Modifier}".into()),
        (b'z', r"[\u200D]".into()),
        (b'c', r"[\u20E3]".into()),
        (b'v', r"[\uFE0E]".into()),
        (b'V', r"[\uFE0F]".into()),
        (b't', r"[\U000E0020-\U000E007E]".into()),
        (b'T', r"[\U000E007F]".into()),
        // What later versions of Unicode moved, as it was before.
        (OTHER, r"[\u02E5-\u02EB \u055A \u055F \u058A \uA708-\uA716 \U00016FE2]".into()),
        (b'x', r"[\u0600-\u0605 \u06DD \u070F \u08E2 \u1A7F \U000110BD \U000110CD]".into()),
        (b's', r"[\u19DA]".into()),
        (b',', r"[\uFE10 \uFE14]".into()),
    ]
}

/// The class of each code point, up to the last that has one.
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

fn ranges(class: &str) -> Vec<(char, char)> {
    let parsed = regex_syntax::parse(&format!("(?x){class}")).expect("the classes are constant");
    match parsed.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().map(|range| (range.start(), range.end())).collect()
        }
        HirKind::Literal(only) => {
            String::from_utf8_lossy(&only.0).chars().map(|it| (it, it)).collect()
        }
        _ => Vec::new(),
    }
}
