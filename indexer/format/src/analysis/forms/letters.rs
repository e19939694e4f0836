//! Reduces the spellings of a word to plain letters, and builds the regex that reverses this.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

const ACCENTS: &[RangeInclusive<char>] = &['\u{300}'..='\u{36f}'];
const HEBREW_POINTS: &[RangeInclusive<char>] = &['\u{591}'..='\u{5c7}'];
/// The Arabic vowel marks, and the tatweel that stretches a word.
const ARABIC_MARKS: &[RangeInclusive<char>] =
    &['\u{640}'..='\u{640}', '\u{64b}'..='\u{65f}', '\u{670}'..='\u{670}', '\u{6d6}'..='\u{6ed}'];

/// The Hebrew letters that stand for vowels where a text has no vowel points.
const HEBREW_VOWEL_LETTERS: [char; 2] = ['ו', 'י'];

/// The letters that are written for each plain letter, such as `é` and `è` for `e`.
static VARIANTS: LazyLock<HashMap<char, Vec<char>>> = LazyLock::new(|| {
    let letters = ('\u{c0}'..='\u{6ff}').chain('\u{1e00}'..='\u{1fff}');
    let letters = letters.filter(|letter| letter.is_alphabetic() && !letter.is_uppercase());
    let variants = letters.filter_map(|letter| {
        let base = skeleton(&letter.to_string()).chars().exactly_one().ok()?;
        (base != letter).then_some((base, letter))
    });
    variants.into_group_map()
});

/// The writing system of a word.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Script {
    Latin,
    Greek,
    Cyrillic,
    Armenian,
    Hebrew,
    Arabic,
    Devanagari,
    Tamil,
    Other,
}

impl Script {
    /// Returns the script of the first letter of a word in plain letters.
    pub(super) fn of(word: &str) -> Self {
        match word.chars().next().map_or(0, u32::from) {
            0x0041..=0x024F => Self::Latin,
            0x0370..=0x03FF => Self::Greek,
            0x0400..=0x052F => Self::Cyrillic,
            0x0530..=0x058F => Self::Armenian,
            0x0590..=0x05FF => Self::Hebrew,
            0x0600..=0x06FF => Self::Arabic,
            0x0900..=0x097F => Self::Devanagari,
            0x0B80..=0x0BFF => Self::Tamil,
            _ => Self::Other,
        }
    }

    /// Returns whether articles and prepositions are attached to the start of a word.
    pub(super) fn has_prefixes(self) -> bool {
        matches!(self, Self::Arabic | Self::Hebrew)
    }

    /// Returns a regex for the text whose [`skeleton`] is `letters`.
    pub(super) fn pattern(self, letters: &str) -> String {
        let marks = self.marks_class();
        let letter_pattern = |letter: char| {
            let variants = variants_of(letter);
            let dropped = match letter {
                'a' | 'o' | 'u' => variants_of('e'),
                _ if self == Self::Hebrew => String::from_iter(HEBREW_VOWEL_LETTERS),
                _ => String::new(),
            };
            format!("[{variants}][{variants}{dropped}{marks}]*")
        };
        letters.chars().map(letter_pattern).collect()
    }

    /// Returns the script's optional marks, as the inside of a regex's character class.
    pub(super) fn marks_class(self) -> String {
        let marks = match self {
            Self::Hebrew => HEBREW_POINTS,
            Self::Arabic => ARABIC_MARKS,
            _ => ACCENTS,
        };
        marks.iter().map(|range| format!("{}-{}", range.start(), range.end())).collect()
    }
}

/// Returns a plain letter together with the letters that are written for it.
pub(super) fn variants_of(letter: char) -> String {
    VARIANTS.get(&letter).into_iter().flatten().chain([&letter]).collect()
}

/// Removes the accents and vowel marks of a lower-case word, and unifies the forms of its letters.
/// Unicode's decomposition does most of this. The letters that it leaves alone are listed here.
pub(super) fn plain(word: &str) -> String {
    if word.is_ascii() {
        return word.to_owned();
    }
    let mut letters = String::with_capacity(word.len());
    for letter in word.nfkd().filter(|letter| !is_optional_mark(*letter)) {
        match letter {
            'ß' => letters.push_str("ss"),
            'æ' => letters.push_str("ae"),
            'œ' => letters.push_str("oe"),
            'ø' => letters.push('o'),
            'ł' => letters.push('l'),
            'đ' | 'ð' => letters.push('d'),
            'ı' => letters.push('i'),
            'ς' => letters.push('σ'),
            'ך' => letters.push('כ'),
            'ם' => letters.push('מ'),
            'ן' => letters.push('נ'),
            'ף' => letters.push('פ'),
            'ץ' => letters.push('צ'),
            'ٱ' => letters.push('ا'),
            'ى' | 'ی' | 'ے' => letters.push('ي'),
            'ک' => letters.push('ك'),
            'ة' | 'ە' | 'ہ' | 'ھ' => letters.push('ه'),
            _ => letters.push(letter),
        }
    }
    letters
}

/// Returns the plain letters that all spellings of a word share. It has no doubled letters, no `e`
/// that may stand for an umlaut, and no Hebrew vowel letters except at its start.
pub(super) fn skeleton(word: &str) -> String {
    let mut letters = String::new();
    for letter in plain(word).chars() {
        let is_dropped = letters.ends_with(letter)
            || (letter == 'e' && letters.ends_with(['a', 'o', 'u']))
            || (HEBREW_VOWEL_LETTERS.contains(&letter) && !letters.is_empty());
        if !is_dropped {
            letters.push(letter);
        }
    }
    letters
}

/// Returns whether two lower-case words are spellings of the same word.
pub(super) fn are_spellings(first: &str, second: &str) -> bool {
    let transcribed = |word: &str| {
        let word = word.replace('ä', "ae").replace(['ö', 'ø'], "oe");
        plain(&word.replace('ü', "ue").replace('å', "aa"))
    };
    if first.is_ascii() && second.is_ascii() {
        return first == second;
    }
    plain(first) == plain(second)
        || transcribed(first) == transcribed(second)
        || (has_hebrew_points(first) != has_hebrew_points(second)
            && skeleton(first) == skeleton(second))
}

/// Returns whether a word has Hebrew vowel points, and so may lack its vowel letters.
pub(super) fn has_hebrew_points(word: &str) -> bool {
    word.chars().any(|letter| HEBREW_POINTS.iter().any(|points| points.contains(&letter)))
}

/// Returns whether writers may leave a mark out. The vowel signs of Indic scripts are not optional.
fn is_optional_mark(letter: char) -> bool {
    [ACCENTS, HEBREW_POINTS, ARABIC_MARKS]
        .into_iter()
        .flatten()
        .any(|marks| marks.contains(&letter))
}
