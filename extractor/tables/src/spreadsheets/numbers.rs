//! What a saved number stands for, which only its format tells.

use jiff::SignedDuration;
use jiff::civil::{
    DateTime, {self},
};

use crate::Cell;

const DAY_MILLISECONDS: f64 = 86_400_000.0;

/// More days than this, shown as a time of day, are a date and not a sum of hours.
const MAX_SUMMED_DAYS: f64 = 366.0;

/// The day that dates count from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Epoch {
    Of1900,
    Of1904,
}

/// How a number is shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Shown {
    #[default]
    Number,
    Date,
    Time,
    Duration,
    /// A code such as a postcode, by a pattern of zeros and dashes.
    Padded(Box<str>),
}

impl Shown {
    /// The formats that Excel knows by number. Those from 27 on are East Asian and Thai.
    pub(super) fn built_in(id: u32) -> Self {
        match id {
            14..=17 | 22 | 27..=31 | 34..=36 | 50..=58 | 71..=74 | 77 | 81 => Self::Date,
            18..=21 | 32 | 33 | 45 | 47 | 75 | 76 | 78 | 80 => Self::Time,
            46 | 79 => Self::Duration,
            _ => Self::Number,
        }
    }

    /// By the first section of a format code such as `[$-409]d\-mmm;@`.
    pub(super) fn of_code(code: &str) -> Self {
        let (mut symbols, mut has_literals) = (String::new(), false);
        let mut characters = code.chars().map(|character| character.to_ascii_lowercase());
        while let Some(character) = characters.next() {
            let mut until = |end| characters.by_ref().take_while(|c| *c != end).collect::<String>();
            let literal = match character {
                ';' => break,
                '"' => until('"'),
                '[' => {
                    let inner = until(']');
                    if !inner.is_empty() && inner.chars().all(|unit| "hms".contains(unit)) {
                        return Self::Duration;
                    }
                    has_literals |= !inner.starts_with("$-");
                    continue;
                }
                '\\' | '_' | '*' => characters.next().into_iter().collect(),
                symbol => {
                    symbols.push(symbol);
                    continue;
                }
            };
            if literal == "-" { symbols.push('-') } else { has_literals = true }
        }
        let is_pattern = symbols.len() <= 32 && symbols.chars().all(|symbol| "0-".contains(symbol));
        match symbols.as_str() {
            code if code.contains(['#', '?']) => Self::Number,
            code if code.contains(['d', 'y']) => Self::Date,
            code if code.contains(['h', 's']) => Self::Time,
            code if code.contains('m') => Self::Date,
            code if code.starts_with("00") && is_pattern && !has_literals => {
                Self::Padded(code.into())
            }
            _ => Self::Number,
        }
    }

    /// A number that its format cannot show stays a number.
    pub(super) fn cell(&self, value: f64, epoch: Epoch) -> Cell<'static> {
        let cell = match self {
            Self::Number => None,
            Self::Date if (0.0..1.0).contains(&value) => clock(value),
            Self::Time if value <= MAX_SUMMED_DAYS => clock(value),
            Self::Date | Self::Time => date(value, epoch),
            Self::Duration => clock(value),
            Self::Padded(pattern) => padded(value, pattern),
        };
        cell.unwrap_or_else(|| number(value))
    }
}

/// To the 15 digits that spreadsheets show. Whole numbers keep all of theirs.
pub(super) fn number(value: f64) -> Cell<'static> {
    match value {
        _ if !value.is_finite() => Cell::Text("#NUM!".into()),
        // Adding zero takes the sign off -0.
        _ if value.fract() == 0.0 => Cell::Float(value + 0.0),
        _ => Cell::Float(format!("{value:.14e}").parse().unwrap_or(value)),
    }
}

/// A date in ISO 8601, as its clock showed it.
pub(super) fn iso_date(text: &str) -> Option<Cell<'static>> {
    text.trim().trim_end_matches('Z').parse::<DateTime>().ok().map(Cell::Date)
}

/// Hours, minutes and seconds. The hours may pass 24.
pub(super) fn clock(days: f64) -> Option<Cell<'static>> {
    let milliseconds = milliseconds(days)?;
    let sign = if milliseconds < 0 { "-" } else { "" };
    let (seconds, fraction) = (milliseconds.abs() / 1000, milliseconds.abs() % 1000);
    let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
    let text = format!("{sign}{hours:02}:{minutes:02}:{:02}.{fraction:03}", seconds % 60);
    Some(Cell::Text(text.trim_end_matches('0').trim_end_matches('.').to_owned().into()))
}

fn date(days: f64, epoch: Epoch) -> Option<Cell<'static>> {
    let day_zero = match epoch {
        Epoch::Of1904 => civil::date(1904, 1, 1),
        // Excel counts a 29 February 1900, which did not happen.
        Epoch::Of1900 if (1.0..61.0).contains(&days) => civil::date(1899, 12, 31),
        Epoch::Of1900 => civil::date(1899, 12, 30),
    };
    let since = SignedDuration::from_millis(milliseconds(days)?);
    let date = DateTime::from(day_zero).checked_add(since).ok()?;
    (date.year() > 0).then_some(Cell::Date(date))
}

fn milliseconds(days: f64) -> Option<i64> {
    (days.abs() < 1e7).then(|| (days * DAY_MILLISECONDS).round() as i64)
}

fn padded(value: f64, pattern: &str) -> Option<Cell<'static>> {
    if value.fract() != 0.0 || !(0.0..1e16).contains(&value) {
        return None;
    }
    let mut digits = (value as u64).to_string();
    let fill = |symbol| if symbol == '0' { digits.pop().unwrap_or('0') } else { symbol };
    let filled: Vec<_> = pattern.chars().rev().map(fill).collect();
    digits.extend(filled.into_iter().rev());
    Some(Cell::Text(digits.into()))
}
