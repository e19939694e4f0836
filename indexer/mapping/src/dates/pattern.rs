//! Java's date patterns, such as `yyyy-MM-dd'T'HH:mm[:ss]`, as lists of items.

use std::iter::Peekable;
use std::str::Chars;

/// One step in reading or writing a date.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Item {
    Literal(char),
    /// Written with at least `least` digits.
    Number {
        part: Part,
        least: usize,
        most: usize,
    },
    /// A year from 2000 to 2099.
    TwoDigitYear(Part),
    /// The digits of a fraction of a second.
    Fraction {
        least: usize,
        most: usize,
    },
    /// The first name stands for 1. Java's root locale writes three letters of it, short or not.
    Name {
        part: Part,
        names: &'static [&'static str],
        is_short: bool,
    },
    Offset(OffsetStyle),
    /// The name of a zone, or an offset in any style.
    Zone,
    Optional(Vec<Item>),
}

/// A number that a date consists of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Part {
    Year,
    /// Has no year 0 and no sign.
    YearOfEra,
    Quarter,
    Month,
    Day,
    DayOfYear,
    WeekYear,
    Week,
    Weekday,
    Hour,
    /// From 1 to 24.
    ClockHour,
    HourOfHalf,
    /// From 1 to 12.
    ClockHourOfHalf,
    /// 1 before noon, then 2.
    Half,
    Minute,
    Second,
    Milli,
}

impl Part {
    pub(super) const COUNT: usize = Self::Milli as usize + 1;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct OffsetStyle {
    pub(super) has_colon: bool,
    pub(super) needs_minutes: bool,
    pub(super) is_z_for_zero: bool,
}

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
];
const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// The error says what is wrong with the pattern.
pub(super) fn compile(pattern: &str) -> Result<Vec<Item>, String> {
    if pattern.trim().is_empty() {
        return Err("has an empty part".to_owned());
    }
    section(&mut pattern.chars().peekable(), 0)
}

fn section(rest: &mut Peekable<Chars<'_>>, depth: usize) -> Result<Vec<Item>, String> {
    const MOST_DEPTH: usize = 16;
    let mut items = Vec::new();
    while let Some(character) = rest.next() {
        match character {
            '[' if depth < MOST_DEPTH => items.push(Item::Optional(section(rest, depth + 1)?)),
            ']' if depth > 0 => break,
            '[' | ']' | '{' | '}' | '#' => return Err(format!("has a stray [{character}]")),
            '\'' if rest.next_if_eq(&'\'').is_some() => items.push(Item::Literal('\'')),
            '\'' => loop {
                let quoted = rest.next().ok_or("has a quote that is not closed")?;
                if quoted == '\'' && rest.next_if_eq(&'\'').is_none() {
                    break;
                }
                items.push(Item::Literal(quoted));
            },
            letter if letter.is_ascii_alphabetic() => {
                let count = 1 + std::iter::from_fn(|| rest.next_if_eq(&letter)).count();
                let run = || letter.to_string().repeat(count);
                let unsupported = || format!("has [{}], which is not supported", run());
                items.push(lettered(letter, count).ok_or_else(unsupported)?);
            }
            _ => items.push(Item::Literal(character)),
        }
    }
    Ok(items)
}

fn lettered(letter: char, count: usize) -> Option<Item> {
    let number = |part, most| Item::Number { part, least: count, most };
    let small = |part| number(part, if count == 1 { 19 } else { count });
    let year = |part| if count == 2 { Item::TwoDigitYear(part) } else { number(part, 19) };
    let name = |part, names| Item::Name { part, names, is_short: count < 4 };
    let offset = |has_colon, needs_minutes, is_z_for_zero| {
        Item::Offset(OffsetStyle { has_colon, needs_minutes, is_z_for_zero })
    };
    Some(match (letter, count) {
        ('u', ..=9) => year(Part::Year),
        ('y', ..=9) => year(Part::YearOfEra),
        ('Y', ..=9) => year(Part::WeekYear),
        ('Q' | 'q', ..=2) => small(Part::Quarter),
        ('M' | 'L', ..=2) => small(Part::Month),
        ('M' | 'L', ..=4) => name(Part::Month, &MONTHS),
        ('w', ..=2) => number(Part::Week, 2),
        ('d', ..=2) => small(Part::Day),
        ('D', ..=3) => number(Part::DayOfYear, 3),
        ('e', ..=2) => number(Part::Weekday, count),
        ('E' | 'e', ..=4) => name(Part::Weekday, &WEEKDAYS),
        ('a', 1) => name(Part::Half, &["AM", "PM"]),
        ('H', ..=2) => small(Part::Hour),
        ('k', ..=2) => small(Part::ClockHour),
        ('K', ..=2) => small(Part::HourOfHalf),
        ('h', ..=2) => small(Part::ClockHourOfHalf),
        ('m', ..=2) => small(Part::Minute),
        ('s', ..=2) => small(Part::Second),
        ('S', ..=9) => Item::Fraction { least: count, most: count },
        ('X' | 'x', ..=5) => offset(count == 3 || count == 5, count > 1, letter == 'X'),
        ('Z', ..=3) => offset(false, true, false),
        ('Z', 5) => offset(true, true, true),
        ('V', 2) | ('z', ..=3) => Item::Zone,
        _ => return None,
    })
}
