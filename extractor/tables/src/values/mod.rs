//! Parses a single cell, without knowing the type of its column.
//!
//! [`CellValue::from_cell`] classifies a cell. The `number` and `date` modules parse numbers and
//! dates into a [`Number`] or a [`ParsedDate`], which keep every possible interpretation until the
//! column's format is known.

mod date;
mod date_names;
mod month;
mod number;

use std::borrow::Cow;

pub(crate) use self::date::{DateSpelling, ParsedDate, Precision};
use self::number::EXACT_DIGITS;
pub(crate) use self::number::{Number, Separators, Unit};
use crate::Cell;

/// The maximum length of a text that is parsed as a number or a date.
const MAX_VALUE_BYTES: usize = 80;

/// The maximum length of a value that is still useful as a keyword.
const MAX_KEYWORD_BYTES: usize = 1000;

/// The placeholders that stand for a missing value. They are matched without regard to ASCII case.
const MISSING_PLACEHOLDERS: &[&str] = &[
    "-",
    "--",
    "---",
    "–",
    "—",
    "?",
    ".",
    "..",
    "...",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "#nv",
    "<na>",
    "nan",
    "nat",
    "null",
    "(null)",
    "\\n",
    "none",
    "nil",
    "k.a.",
    "0000-00-00",
    "0000-00-00 00:00:00",
];

/// The pairs of words for false and true.
const BOOLEANS: &[[&str; 2]] = &[
    ["false", "true"],
    ["falsch", "wahr"],
    ["faux", "vrai"],
    ["falso", "verdadero"],
    ["no", "yes"],
    ["n", "y"],
    ["f", "t"],
    ["nein", "ja"],
    ["non", "oui"],
];

/// The number of pairs at the start of [`BOOLEANS`] whose words have no other meaning.
pub(crate) const UNAMBIGUOUS_BOOLEAN_PAIRS: u8 = 4;

/// The classification of one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CellValue {
    Blank,
    /// A placeholder such as `n/a`. In a text column, it is kept as an ordinary word.
    Missing,
    /// A boolean, with the index of its pair of words in [`BOOLEANS`].
    Boolean(bool, u8),
    Number(Number),
    /// Digits that a number would not preserve, because there are too many or they are a phone
    /// number.
    Digits,
    Date(ParsedDate),
    /// A single word that contains a digit.
    Code,
    /// A short text, such as a name.
    Words,
    /// A text that is long enough to be prose.
    Sentence,
}

impl CellValue {
    pub(crate) fn from_cell(cell: &Cell<'_>) -> Self {
        match cell {
            Cell::Empty => Self::Blank,
            Cell::Text(text) => Self::from_text(trimmed(text)),
            Cell::Integer(whole) if whole.unsigned_abs() >= 10_u64.pow(EXACT_DIGITS) => {
                Self::Digits
            }
            Cell::Integer(whole) => Self::Number(Number::from_stored(*whole as f64)),
            Cell::Float(number) if number.is_nan() => Self::Missing,
            Cell::Float(number) if number.is_infinite() => Self::Words,
            Cell::Float(number) => Self::Number(Number::from_stored(*number)),
            Cell::Boolean(value) => Self::Boolean(*value, 0),
            Cell::Date(date) => Self::Date(ParsedDate::from_stored(*date)),
        }
    }

    /// Returns whether the value is a number, a digit string, a date or an unambiguous boolean. A
    /// month such as `Jan 2024` does not count, because it often names a column.
    pub(crate) fn is_typed(self) -> bool {
        match self {
            Self::Boolean(_, ..UNAMBIGUOUS_BOOLEAN_PAIRS) | Self::Number(_) | Self::Digits => true,
            Self::Date(date) => date.spelling().precision == Precision::Day,
            _ => false,
        }
    }

    fn from_text(text: &str) -> Self {
        if text.is_empty() {
            return Self::Blank;
        }
        let has_digit = |text: &str| text.bytes().any(|byte| byte.is_ascii_digit());
        if text.len() <= MAX_VALUE_BYTES {
            let plain = with_ascii_forms(text);
            if has_digit(&plain)
                && let Some(value) = Self::from_text_with_digits(&plain)
            {
                return value;
            }
            if let Some(value) = Self::from_word(text) {
                return value;
            }
        }
        match memchr::memchr_iter(b' ', text.as_bytes()).take(6).count() {
            _ if text.len() > MAX_KEYWORD_BYTES => Self::Sentence,
            0 if has_digit(text) => Self::Code,
            6 if text.len() > 50 => Self::Sentence,
            // Chinese and Japanese are written without spaces, so their punctuation is checked
            // instead.
            _ if text.len() > 60 && text.contains(['。', '，', '、']) => Self::Sentence,
            _ => Self::Words,
        }
    }

    fn from_text_with_digits(text: &str) -> Option<Self> {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let is_telephone = text.len() > 8
            && text.strip_prefix('+').is_some_and(|rest| rest.split(' ').all(is_digits));
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        if is_telephone || (unsigned.len() > EXACT_DIGITS as usize && is_digits(unsigned)) {
            return Some(Self::Digits);
        }
        let date = || ParsedDate::parse(text).or_else(|| month::parse(text));
        Number::parse(text).map(Self::Number).or_else(|| date().map(Self::Date))
    }

    fn from_word(text: &str) -> Option<Self> {
        let matches_text = |word: &&str| word.eq_ignore_ascii_case(text);
        if MISSING_PLACEHOLDERS.iter().any(matches_text) {
            return Some(Self::Missing);
        }
        let position = BOOLEANS.as_flattened().iter().position(matches_text)?;
        Some(Self::Boolean(position % 2 == 1, (position / 2) as u8))
    }
}

/// Removes surrounding whitespace, and the invisible characters that copying and pasting leaves.
pub(crate) fn trimmed(text: &str) -> &str {
    let is_plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_plain(text.as_bytes().first()) && is_plain(text.as_bytes().last()) {
        return text;
    }
    text.trim_matches(|character: char| {
        character.is_whitespace()
            || matches!(character, '\0' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
    })
}

pub(crate) fn is_blank(cell: &Cell<'_>) -> bool {
    match cell {
        Cell::Empty => true,
        Cell::Text(text) => trimmed(text).is_empty(),
        _ => false,
    }
}

/// Replaces Unicode variants of spaces, dashes, apostrophes and digits with ASCII. NFKC is not
/// used, because it would turn 10² into 102.
fn with_ascii_forms(text: &str) -> Cow<'_, str> {
    let ascii = |character| match character {
        '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}' => Some(' '),
        '\u{2212}' | '\u{2011}' | '\u{2013}' => Some('-'),
        '’' => Some('\''),
        '！'..='～' => char::from_u32(u32::from(character) - 0xFEE0),
        _ => None,
    };
    if text.is_ascii() || text.chars().all(|character| ascii(character).is_none()) {
        return text.into();
    }
    text.chars().map(|character| ascii(character).unwrap_or(character)).collect()
}
