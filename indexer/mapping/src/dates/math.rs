//! Parses date math such as `now-1d/d`, and durations such as `30s`.

use xerj_proto::fault::{Fault, FaultKind, Result};

use super::calendar::{DAY, HOUR, MINUTE, SECOND};
use super::{CalendarUnit, DateFormat, TimeZone};
use crate::excerpt;

impl DateFormat {
    /// Parses a date, `DATE||MATH` or `nowMATH`. The `zone` applies to the math and to dates that
    /// do not name a zone. With `round_up`, rounding and a missing time of day both resolve to the
    /// last millisecond.
    pub fn parse_math(&self, text: &str, now: i64, zone: &TimeZone, round_up: bool) -> Result<i64> {
        let parse_date = |date, round_up| {
            self.try_parse(date, zone, round_up).ok_or_else(|| self.parse_error(date))
        };
        let (anchor, math) = match (text.strip_prefix("now"), text.split_once("||")) {
            (Some(math), _) => (now, math),
            (None, Some((date, math))) => (parse_date(date, false)?, math),
            (None, None) => return parse_date(text, round_up),
        };
        apply_math(math, anchor, zone, round_up).ok_or_else(|| {
            let reason = format!(
                "cannot work out the date math [{}]; write steps such as +1d, -2h or /M with the \
                 units y, M, w, d, h, m and s",
                excerpt(math)
            );
            Fault::new(FaultKind::PARSE, reason)
        })
    }
}

/// Applies steps such as `+1d` and `/M` to an instant. Returns `None` if a step is invalid.
fn apply_math(mut math: &str, mut millis: i64, zone: &TimeZone, round_up: bool) -> Option<i64> {
    while !math.is_empty() {
        let (operator, rest) = math.split_at_checked(1)?;
        let digit_count = rest.find(|character: char| !character.is_ascii_digit())?;
        let (digits, rest) = rest.split_at(digit_count);
        let count = if digits.is_empty() { 1 } else { i64::from(digits.parse::<i32>().ok()?) };
        let (unit, rest) = rest.split_at_checked(1)?;
        let unit = match unit {
            "y" => CalendarUnit::Year,
            "M" => CalendarUnit::Month,
            "w" => CalendarUnit::Week,
            "d" => CalendarUnit::Day,
            "h" | "H" => CalendarUnit::Hour,
            "m" => CalendarUnit::Minute,
            "s" => CalendarUnit::Second,
            _ => return None,
        };
        millis = match (operator, count) {
            ("+", _) => unit.add(millis, count, zone).ok()?,
            ("-", _) => unit.add(millis, -count, zone).ok()?,
            ("/", 1) if round_up => unit.add(unit.floor(millis, zone).ok()?, 1, zone).ok()? - 1,
            ("/", 1) => unit.floor(millis, zone).ok()?,
            _ => return None,
        };
        math = rest;
    }
    Some(millis)
}

/// Parses a duration into milliseconds. It is a whole number with a unit, such as `30s` or `500ms`,
/// or a bare `0` or `-1`.
pub fn duration_millis(text: &str) -> Result<i64> {
    let trimmed = text.trim();
    let unit_start = trimmed.find(char::is_alphabetic).unwrap_or(trimmed.len());
    let (count, unit) = trimmed.split_at(unit_start);
    let millis =
        count.trim_end().parse::<i64>().ok().filter(|count| *count >= -1).and_then(|count| {
            // Units ignore case, but `M` is rejected because it could be mistaken for months.
            let lowercase_unit =
                if unit == "M" { String::new() } else { unit.to_ascii_lowercase() };
            match lowercase_unit.as_str() {
                "" if unit.is_empty() && count <= 0 => Some(count),
                "nanos" => Some(count / 1_000_000),
                "micros" => Some(count / 1000),
                "ms" => Some(count),
                "s" => count.checked_mul(SECOND),
                "m" => count.checked_mul(MINUTE),
                "h" => count.checked_mul(HOUR),
                "d" => count.checked_mul(DAY),
                _ => None,
            }
        });
    millis.ok_or_else(|| {
        Fault::illegal_argument(format!(
            "[{}] is not a duration; write a whole number and one of d, h, m, s and ms, as in 30s",
            excerpt(text)
        ))
    })
}
