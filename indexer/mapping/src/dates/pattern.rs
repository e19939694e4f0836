//! Compiles Java date patterns, such as `yyyy-MM-dd'T'HH:mm[:ss]`, into lists of items.

use std::iter::Peekable;
use std::str::Chars;

/// One element of a pattern, which both the parser and the printer interpret.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum PatternItem {
    Literal(char),
    /// A number, which is padded with zeros to `min_digits` when it is printed.
    Number {
        part: DatePart,
        min_digits: usize,
        max_digits: usize,
    },
    /// A two-digit year, which is parsed as a year from 2000 to 2099.
    TwoDigitYear(DatePart),
    /// The digits of a fraction of a second.
    Fraction {
        min_digits: usize,
        max_digits: usize,
    },
    /// A month, a weekday or AM/PM, where the first name stands for 1. As in Java's root locale,
    /// only three letters are printed, even for the long form.
    Name {
        part: DatePart,
        names: &'static [&'static str],
        is_short: bool,
    },
    Offset(OffsetStyle),
    /// The name of a time zone, or an offset in any style.
    Zone,
    /// A section in square brackets, which the input may omit.
    Optional(Vec<PatternItem>),
}

/// A numeric component of a date or a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DatePart {
    Year,
    /// The year within its era, which is always positive.
    YearOfEra,
    Quarter,
    Month,
    Day,
    DayOfYear,
    WeekYear,
    Week,
    Weekday,
    Hour,
    /// The hour of the day, from 1 to 24.
    ClockHour,
    /// The hour within AM or PM, from 0 to 11.
    HourOfAmPm,
    /// The hour within AM or PM, from 1 to 12.
    ClockHourOfAmPm,
    /// The half of the day, which is 1 for AM and 2 for PM.
    AmPm,
    Minute,
    Second,
    Milli,
}

impl DatePart {
    pub(super) const COUNT: usize = Self::Milli as usize + 1;
}

/// The way in which a UTC offset is written, such as `+01`, `+0100`, `+01:00` or `Z`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct OffsetStyle {
    pub(super) has_colon: bool,
    pub(super) needs_minutes: bool,
    pub(super) uses_z_for_utc: bool,
}

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
];
const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// Compiles a pattern. The error completes a sentence that starts with "the date format".
pub(super) fn compile(pattern: &str) -> Result<Vec<PatternItem>, String> {
    if pattern.trim().is_empty() {
        return Err("has an empty part".to_owned());
    }
    compile_section(&mut pattern.chars().peekable(), 0)
}

/// Compiles items up to the end of the pattern, or of the enclosing optional section.
fn compile_section(
    rest: &mut Peekable<Chars<'_>>,
    depth: usize,
) -> Result<Vec<PatternItem>, String> {
    const MAX_OPTIONAL_DEPTH: usize = 16;
    let mut items = Vec::new();
    while let Some(character) = rest.next() {
        match character {
            '[' if depth < MAX_OPTIONAL_DEPTH => {
                items.push(PatternItem::Optional(compile_section(rest, depth + 1)?))
            }
            ']' if depth > 0 => break,
            '[' | ']' | '{' | '}' | '#' => return Err(format!("has a stray [{character}]")),
            '\'' if rest.next_if_eq(&'\'').is_some() => items.push(PatternItem::Literal('\'')),
            '\'' => loop {
                let quoted = rest.next().ok_or("has a quote that is not closed")?;
                if quoted == '\'' && rest.next_if_eq(&'\'').is_none() {
                    break;
                }
                items.push(PatternItem::Literal(quoted));
            },
            letter if letter.is_ascii_alphabetic() => {
                let count = 1 + std::iter::from_fn(|| rest.next_if_eq(&letter)).count();
                let letters = || letter.to_string().repeat(count);
                let unsupported = || format!("has [{}], which is not supported", letters());
                items.push(item_for_letter(letter, count).ok_or_else(unsupported)?);
            }
            _ => items.push(PatternItem::Literal(character)),
        }
    }
    Ok(items)
}

/// Returns the item for a pattern letter that is repeated `count` times, if that is supported.
fn item_for_letter(letter: char, count: usize) -> Option<PatternItem> {
    let number = |part, max_digits| PatternItem::Number { part, min_digits: count, max_digits };
    let small_number = |part| number(part, if count == 1 { 19 } else { count });
    let year = |part| if count == 2 { PatternItem::TwoDigitYear(part) } else { number(part, 19) };
    let name = |part, names| PatternItem::Name { part, names, is_short: count < 4 };
    let offset = |has_colon, needs_minutes, uses_z_for_utc| {
        PatternItem::Offset(OffsetStyle { has_colon, needs_minutes, uses_z_for_utc })
    };
    Some(match (letter, count) {
        ('u', ..=9) => year(DatePart::Year),
        ('y', ..=9) => year(DatePart::YearOfEra),
        ('Y', ..=9) => year(DatePart::WeekYear),
        ('Q' | 'q', ..=2) => small_number(DatePart::Quarter),
        ('M' | 'L', ..=2) => small_number(DatePart::Month),
        ('M' | 'L', ..=4) => name(DatePart::Month, &MONTHS),
        ('w', ..=2) => number(DatePart::Week, 2),
        ('d', ..=2) => small_number(DatePart::Day),
        ('D', ..=3) => number(DatePart::DayOfYear, 3),
        ('e', ..=2) => number(DatePart::Weekday, count),
        ('E' | 'e', ..=4) => name(DatePart::Weekday, &WEEKDAYS),
        ('a', 1) => name(DatePart::AmPm, &["AM", "PM"]),
        ('H', ..=2) => small_number(DatePart::Hour),
        ('k', ..=2) => small_number(DatePart::ClockHour),
        ('K', ..=2) => small_number(DatePart::HourOfAmPm),
        ('h', ..=2) => small_number(DatePart::ClockHourOfAmPm),
        ('m', ..=2) => small_number(DatePart::Minute),
        ('s', ..=2) => small_number(DatePart::Second),
        ('S', ..=9) => PatternItem::Fraction { min_digits: count, max_digits: count },
        ('X' | 'x', ..=5) => offset(count == 3 || count == 5, count > 1, letter == 'X'),
        ('Z', ..=3) => offset(false, true, false),
        ('Z', 5) => offset(true, true, true),
        ('V', 2) | ('z', ..=3) => PatternItem::Zone,
        _ => return None,
    })
}
