//! The formats that have names.

use super::Layout;
use super::calendar::SECOND;
use super::pattern::{Item, Part, compile};

/// Each name, and the pattern that writes it. With `strict_` before it, a name reads only numbers
/// of the full width. All of them read a fraction of any length and a zone in any style.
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

pub(super) fn layout(name: &str) -> Option<Layout> {
    let plain = name.strip_prefix("strict_").unwrap_or(name);
    let is_basic = plain.starts_with("basic_");
    let is_strict = plain != name || is_basic || name == "iso8601";
    let (read, written) = match name {
        "epoch_millis" => return Some(Layout::Epoch(1)),
        "epoch_second" => return Some(Layout::Epoch(SECOND)),
        "strict_date_optional_time"
        | "strict_date_optional_time_nanos"
        | "date_optional_time"
        | "iso8601" => (OPTIONAL_TIME, FULL),
        "date" | "year_month_day" | "strict_year_month_day" => ("uuuu[-MM[-dd]]", "uuuu-MM-dd"),

        _ if is_basic && plain != name => return None,
        _ => PATTERNS.iter().find(|(known, _)| *known == plain).map(|(_, it)| (*it, *it))?,
    };
    let mut read = compile(read).ok()?;
    loosen(&mut read, is_strict);
    Some(Layout::Pattern { read, written: compile(written).ok()? })
}

fn loosen(items: &mut [Item], is_strict: bool) {
    for item in items {
        match item {
            Item::Number { part: Part::Year, most, .. } => *most = if is_strict { 4 } else { 9 },
            Item::Fraction { .. } => *item = Item::Fraction { least: 1, most: 9 },
            Item::Offset(_) => *item = Item::Zone,
            Item::Optional(inner) => loosen(inner, is_strict),
            _ => {}
        }
        if let Item::Number { least, .. } = item
            && !is_strict
        {
            *least = 1;
        }
    }
}
