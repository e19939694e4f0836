//! Parses a month without a day, such as `Jan 2024` or `2024-01`, as its first day.

use super::date::{ParsedDate, Precision};
use super::date_names;

const MAX_BYTES: usize = 24;

/// Parses a month and a year. `text` must be trimmed, and its spaces and digits must be ASCII.
pub(super) fn parse(text: &str) -> Option<ParsedDate> {
    if text.len() > MAX_BYTES {
        return None;
    }
    if let Some((year, rest)) = text.split_at_checked(4)
        && let Some(year) = full_year(year)
    {
        if let Some(month) = rest.strip_prefix('年') {
            return first_day(year, month_number(month.strip_suffix('月')?)?);
        }
        let written = rest.strip_prefix(['-', '/', ' ', 'M'])?;
        let is_padded = written.len() == 2 && !rest.starts_with(' ');
        let Some(month) = month_number(written).filter(|_| is_padded) else {
            return first_day(year, date_names::month(written)?);
        };
        let is_next_year = month == (year + 1) % 100;
        let precision = if is_next_year { Precision::MonthOrSeason } else { Precision::Month };
        return ParsedDate::from_month((year, 4), month, precision);
    }
    let rest = text.trim_end_matches(|character: char| character.is_ascii_digit());
    let year = &text[rest.len()..];
    if year.len() == 2 {
        // Spreadsheets write months as `Jan-24`. With a space, the number is more likely a day.
        let name = rest.strip_suffix(['-', '\''])?.trim_ascii_end();
        let month = date_names::month(name)?;
        return ParsedDate::from_month((year.parse().ok()?, 2), month, Precision::Month);
    }
    let year = full_year(year)?;
    if let Some(month) = rest.strip_suffix(['/', '-']).and_then(month_number) {
        return first_day(year, month);
    }
    let name = rest.strip_suffix([' ', '-', '/'])?.trim_end_matches(['.', ',']);
    first_day(year, date_names::month(name.strip_suffix(" de").unwrap_or(name))?)
}

fn first_day(year: i32, month: i32) -> Option<ParsedDate> {
    ParsedDate::from_month((year, 4), month, Precision::Month)
}

/// Parses a year of four digits. The range is narrow, because codes such as `4711-03` are common.
fn full_year(text: &str) -> Option<i32> {
    text.parse().ok().filter(|year| text.len() == 4 && (1800..=2100).contains(year))
}

fn month_number(text: &str) -> Option<i32> {
    let is_digits = text.len() <= 2 && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|month| is_digits && (1..=12).contains(month))
}
