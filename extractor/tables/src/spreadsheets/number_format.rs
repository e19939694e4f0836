//! Interprets stored numbers by their number format. Spreadsheets store dates, times and
//! zero-padded codes as plain numbers, and only the format tells them apart.

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};

use crate::Cell;

const MILLISECONDS_PER_DAY: f64 = 86_400_000.0;

/// The largest value in a time format that is read as a total of hours. A larger value is read as a
/// date.
const MAX_DURATION_DAYS: f64 = 366.0;

/// The date system of a workbook, which sets the day from which serial dates count.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Epoch {
    Of1900,
    Of1904,
}

/// The kind of value that a number format displays.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum NumberFormat {
    #[default]
    Number,
    Date,
    Time,
    Duration,
    /// A code such as a postcode, with its pattern of zeros and dashes.
    Padded(Box<str>),
}

impl NumberFormat {
    /// Returns the built-in format with this id. The ids from 27 to 36 and from 50 on are East
    /// Asian and Thai formats.
    pub(super) fn built_in(id: u32) -> Self {
        match id {
            14..=17 | 22 | 27..=31 | 34..=36 | 50..=58 | 71..=74 | 77 | 81 => Self::Date,
            18..=21 | 32 | 33 | 45 | 47 | 75 | 76 | 78 | 80 => Self::Time,
            46 | 79 => Self::Duration,
            _ => Self::Number,
        }
    }

    /// Classifies a format code such as `[$-409]d\-mmm;@` by its first section.
    pub(super) fn from_code(code: &str) -> Self {
        let mut symbols = String::new();
        let mut has_literals = false;
        let mut characters = code.chars().map(|character| character.to_ascii_lowercase());
        while let Some(character) = characters.next() {
            let mut take_until =
                |end| characters.by_ref().take_while(|next| *next != end).collect::<String>();
            let literal = match character {
                ';' => break,
                '"' => take_until('"'),
                '[' => {
                    // Brackets hold an elapsed time unit such as `[h]`, a locale such as `[$-409]`,
                    // or something else such as a currency or a color.
                    let inner = take_until(']');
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

    /// Converts a stored number to the cell that this format displays. A number that the format
    /// cannot display stays a number.
    pub(super) fn cell(&self, value: f64, epoch: Epoch) -> Cell<'static> {
        let cell = match self {
            Self::Number => None,
            Self::Date if (0.0..1.0).contains(&value) => time_cell(value),
            Self::Time if value <= MAX_DURATION_DAYS => time_cell(value),
            Self::Date | Self::Time => date(value, epoch),
            Self::Duration => time_cell(value),
            Self::Padded(pattern) => padded(value, pattern),
        };
        cell.unwrap_or_else(|| number(value))
    }
}

/// Converts a number to a cell, rounded to the 15 digits that spreadsheets display. Integers keep
/// all of their digits.
pub(super) fn number(value: f64) -> Cell<'static> {
    match value {
        _ if !value.is_finite() => Cell::Text("#NUM!".into()),
        // Adding zero turns -0 into 0.
        _ if value.fract() == 0.0 => Cell::Float(value + 0.0),
        _ => Cell::Float(format!("{value:.14e}").parse().unwrap_or(value)),
    }
}

/// Parses an ISO 8601 date as a local time, ignoring a trailing `Z`.
pub(super) fn iso_date_cell(text: &str) -> Option<Cell<'static>> {
    text.trim().trim_end_matches('Z').parse::<DateTime>().ok().map(Cell::Date)
}

/// Formats a number of days as `hh:mm:ss`, with a fraction if needed. The hours may exceed 24.
pub(super) fn time_cell(days: f64) -> Option<Cell<'static>> {
    let duration = days_to_duration(days)?;
    let sign = if duration.is_negative() { "-" } else { "" };
    let duration = duration.abs();
    let hours = duration.as_hours();
    let minutes = duration.as_mins() % 60;
    let seconds = duration.as_secs() % 60;
    let milliseconds = duration.subsec_millis();
    let text = format!("{sign}{hours:02}:{minutes:02}:{seconds:02}.{milliseconds:03}");
    Some(Cell::Text(text.trim_end_matches('0').trim_end_matches('.').to_owned().into()))
}

/// Converts a serial date, which is a number of days since the epoch, to a date cell.
fn date(days: f64, epoch: Epoch) -> Option<Cell<'static>> {
    let day_zero = match epoch {
        Epoch::Of1904 => civil::date(1904, 1, 1),
        // Excel counts 29 February 1900, which did not exist, so earlier dates are off by a day.
        Epoch::Of1900 if (1.0..61.0).contains(&days) => civil::date(1899, 12, 31),
        Epoch::Of1900 => civil::date(1899, 12, 30),
    };

    let date = DateTime::from(day_zero).checked_add(days_to_duration(days)?).ok()?;
    (date.year() > 0).then_some(Cell::Date(date))
}

/// Rounds a number of days to whole milliseconds. Returns `None` if it is too large for any date.
fn days_to_duration(days: f64) -> Option<SignedDuration> {
    let milliseconds = (days * MILLISECONDS_PER_DAY).round() as i64;
    (days.abs() < 1e7).then(|| SignedDuration::from_millis(milliseconds))
}

/// Fills a pattern such as `000-00-0000` with the digits of a non-negative integer, from the right.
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
