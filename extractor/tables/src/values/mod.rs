//! What one cell could be, before its column has decided.

mod calendar;
mod date;
mod number;

use std::borrow::Cow;

pub(crate) use self::date::{FIRST_SHORT_YEAR, Moment, Spelling};
use self::number::EXACT_DIGITS;
pub(crate) use self::number::{Marks, Number, Unit};
use crate::Cell;

/// No number or date is longer.
const MAX_VALUE_BYTES: usize = 80;

/// A longer value is of no use as a keyword.
const MAX_KEYWORD_BYTES: usize = 1000;

const MISSING: &[&str] = &[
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

/// False and true. The first [`SURE_PAIRS`] mean nothing else.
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

pub(crate) const SURE_PAIRS: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value {
    Blank,
    /// Such as `n/a`, which among words is a word.
    Missing,
    /// With the position of its pair of words.
    Boolean(bool, u8),
    Number(Number),
    /// Digits that a number would not keep: too many, or a telephone number.
    Digits,
    Date(Moment),
    /// One word with a digit in it.
    Code,
    Words,
    Sentence,
}

impl Value {
    pub(crate) fn of(cell: &Cell<'_>) -> Self {
        match cell {
            Cell::Empty => Self::Blank,
            Cell::Text(text) => Self::of_text(trimmed(text)),
            Cell::Integer(whole) if whole.unsigned_abs() >= 10_u64.pow(EXACT_DIGITS) => {
                Self::Digits
            }
            Cell::Integer(whole) => Self::Number(Number::saved(*whole as f64)),
            Cell::Float(number) if number.is_nan() => Self::Missing,
            Cell::Float(number) if number.is_infinite() => Self::Words,
            Cell::Float(number) => Self::Number(Number::saved(*number)),
            Cell::Boolean(value) => Self::Boolean(*value, 0),
            Cell::Date(date) => Self::Date(Moment::saved(*date)),
        }
    }

    /// Whether it is anything but words, or the lack of a value.
    pub(crate) fn is_typed(self) -> bool {
        matches!(
            self,
            Self::Boolean(_, ..SURE_PAIRS) | Self::Number(_) | Self::Digits | Self::Date(_)
        )
    }

    fn of_text(text: &str) -> Self {
        if text.is_empty() {
            return Self::Blank;
        }
        let has_digit = |text: &str| text.bytes().any(|byte| byte.is_ascii_digit());
        if text.len() <= MAX_VALUE_BYTES {
            let plain = with_ascii_forms(text);
            if has_digit(&plain)
                && let Some(value) = Self::with_digits(&plain)
            {
                return value;
            }
            if let Some(value) = Self::of_word(text) {
                return value;
            }
        }
        match memchr::memchr_iter(b' ', text.as_bytes()).take(6).count() {
            _ if text.len() > MAX_KEYWORD_BYTES => Self::Sentence,
            0 if has_digit(text) => Self::Code,
            6 if text.len() > 50 => Self::Sentence,
            // Chinese and Japanese have no spaces.
            _ if text.len() > 60 && text.contains(['。', '，', '、']) => Self::Sentence,
            _ => Self::Words,
        }
    }

    fn with_digits(text: &str) -> Option<Self> {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let is_telephone = text.len() > 8
            && text.strip_prefix('+').is_some_and(|rest| rest.split(' ').all(is_digits));
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        if is_telephone || (unsigned.len() > EXACT_DIGITS as usize && is_digits(unsigned)) {
            return Some(Self::Digits);
        }
        Number::parse(text).map(Self::Number).or_else(|| Moment::parse(text).map(Self::Date))
    }

    fn of_word(text: &str) -> Option<Self> {
        let is_it = |word: &&str| word.eq_ignore_ascii_case(text);
        if MISSING.iter().any(is_it) {
            return Some(Self::Missing);
        }
        let position = BOOLEANS.as_flattened().iter().position(is_it)?;
        Some(Self::Boolean(position % 2 == 1, (position / 2) as u8))
    }
}

/// Without the white space around it, and the invisible marks that copying leaves there.
pub(crate) fn trimmed(text: &str) -> &str {
    let is_plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_plain(text.as_bytes().first()) && is_plain(text.as_bytes().last()) {
        return text;
    }
    text.trim_matches(|char: char| {
        char.is_whitespace()
            || matches!(char, '\0' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
    })
}

pub(crate) fn is_blank(cell: &Cell<'_>) -> bool {
    match cell {
        Cell::Empty => true,
        Cell::Text(text) => trimmed(text).is_empty(),
        _ => false,
    }
}

/// Not NFKC, which would make 102 of 10².
fn with_ascii_forms(text: &str) -> Cow<'_, str> {
    let ascii = |char| match char {
        '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}' => Some(' '),
        '\u{2212}' | '\u{2011}' | '\u{2013}' => Some('-'),
        '’' => Some('\''),
        '！'..='～' => char::from_u32(u32::from(char) - 0xFEE0),
        _ => None,
    };
    if text.is_ascii() || text.chars().all(|char| ascii(char).is_none()) {
        return text.into();
    }
    text.chars().map(|char| ascii(char).unwrap_or(char)).collect()
}
