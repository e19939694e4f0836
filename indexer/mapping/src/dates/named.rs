//! Elasticsearch's built-in date formats, such as `strict_date_optional_time`.

use super::DateLayout;
use super::calendar::SECOND;
use super::pattern::{DatePart, PatternItem, compile};

/// The name of each format, with the pattern that prints it. With the prefix `strict_`, a format
/// parses only numbers of the full width. Every format parses a fraction of any length and a time
/// zone in any style.
const PATTERNS: [(&str, &str); 38] = [
    ("basic_date", "uuuuMMdd"),
    ("basic_date_time", "uuuuMMdd'T'HHmmss.SSSXXX"),
    ("basic_date_time_no_millis", "uuuuMMdd'T'HHmmssXXX"),
    ("basic_ordinal_date", "uuuuDDD"),
    ("basic_ordinal_date_time", "uuuuDDD'T'HHmmss.SSSXXX"),
    ("basic_ordinal_date_time_no_millis", "uuuuDDD'T'HHmmssXXX"),
    ("basic_t_time", "'T'HHmmss.SSSXXX"),
    ("basic_t_time_no_millis", "'T'HHmmssXXX"),
    ("basic_time", "HHmmss.SSSXXX"),
    ("basic_time_no_millis", "HHmmssXXX"),
    ("date", "uuuu-MM-dd"),
    ("date_hour", "uuuu-MM-dd'T'HH"),
    ("date_hour_minute", "uuuu-MM-dd'T'HH:mm"),
    ("date_hour_minute_second", "uuuu-MM-dd'T'HH:mm:ss"),
    ("date_hour_minute_second_fraction", "uuuu-MM-dd'T'HH:mm:ss.SSS"),
    ("date_hour_minute_second_millis", "uuuu-MM-dd'T'HH:mm:ss.SSS"),
    ("date_time", "uuuu-MM-dd'T'HH:mm:ss.SSSXXX"),
    ("date_time_no_millis", "uuuu-MM-dd'T'HH:mm:ssXXX"),
    ("hour", "HH"),
    ("hour_minute", "HH:mm"),
    ("hour_minute_second", "HH:mm:ss"),
    ("hour_minute_second_fraction", "HH:mm:ss.SSS"),
    ("hour_minute_second_millis", "HH:mm:ss.SSS"),
    ("ordinal_date", "uuuu-DDD"),
    ("ordinal_date_time", "uuuu-DDD'T'HH:mm:ss.SSSXXX"),
    ("ordinal_date_time_no_millis", "uuuu-DDD'T'HH:mm:ssXXX"),
    ("t_time", "'T'HH:mm:ss.SSSXXX"),
    ("t_time_no_millis", "'T'HH:mm:ssXXX"),
    ("time", "HH:mm:ss.SSSXXX"),
    ("time_no_millis", "HH:mm:ssXXX"),
    ("week_date", "YYYY-'W'ww-e"),
    ("week_date_time", "YYYY-'W'ww-e'T'HH:mm:ss.SSSXXX"),
    ("week_date_time_no_millis", "YYYY-'W'ww-e'T'HH:mm:ssXXX"),
    ("weekyear_week", "YYYY-'W'ww"),
    ("weekyear_week_day", "YYYY-'W'ww-e"),
    ("year", "uuuu"),
    ("year_month", "uuuu-MM"),
    ("year_month_day", "uuuu-MM-dd"),
];

const FULL: &str = "uuuu-MM-dd'T'HH:mm:ss.SSSXXX";
const OPTIONAL_TIME: &str = "uuuu[-MM[-dd]]['T'[HH[:mm[:ss[.S][,S]]][XXX]]]";

/// Returns the built-in format with this name, or `None` if there is no such format.
pub(super) fn layout(name: &str) -> Option<DateLayout> {
    let base_name = name.strip_prefix("strict_").unwrap_or(name);
    let is_basic = base_name.starts_with("basic_");
    let is_strict = base_name != name || is_basic || name == "iso8601";
    let (parse_pattern, print_pattern) = match name {
        "epoch_millis" => return Some(DateLayout::Epoch(1)),
        "epoch_second" => return Some(DateLayout::Epoch(SECOND)),
        "strict_date_optional_time"
        | "strict_date_optional_time_nanos"
        | "date_optional_time"
        | "iso8601" => (OPTIONAL_TIME, FULL),
        "date" | "year_month_day" | "strict_year_month_day" => ("uuuu[-MM[-dd]]", "uuuu-MM-dd"),

        _ if is_basic && base_name != name => return None,
        _ => PATTERNS
            .iter()
            .find(|(known, _)| *known == base_name)
            .map(|(_, pattern)| (*pattern, *pattern))?,
    };
    let mut parse_items = compile(parse_pattern).ok()?;
    make_lenient(&mut parse_items, is_strict);
    Some(DateLayout::Pattern { parse_items, print_items: compile(print_pattern).ok()? })
}

/// Widens a pattern so that it parses all the variants that a named format accepts.
fn make_lenient(items: &mut [PatternItem], is_strict: bool) {
    for item in items {
        match item {
            PatternItem::Number { part: DatePart::Year, max_digits, .. } => {
                *max_digits = if is_strict { 4 } else { 9 }
            }
            PatternItem::Fraction { .. } => {
                *item = PatternItem::Fraction { min_digits: 1, max_digits: 9 }
            }
            PatternItem::Offset(_) => *item = PatternItem::Zone,
            PatternItem::Optional(inner) => make_lenient(inner, is_strict),
            _ => {}
        }
        if let PatternItem::Number { min_digits, .. } = item
            && !is_strict
        {
            *min_digits = 1;
        }
    }
}
