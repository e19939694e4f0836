//! Checks that dates round in the right direction, and survive formatting and parsing again.
//!
//! The input is three lines: a format, a time zone, and a date with or without date math.

use xerj_mapping::dates::{DateFormat, TimeZone, duration_millis, time_zone};

const NOW: i64 = 1_711_846_800_000;

pub(crate) fn check(input: &[u8]) -> bool {
    let input = String::from_utf8_lossy(input);
    let mut lines = input.splitn(3, '\n');
    let mut line = || lines.next().unwrap_or_default();
    let format: DateFormat = line().parse().unwrap_or_default();
    let zone = time_zone(line()).unwrap_or(TimeZone::UTC);
    let text = line();
    drop(duration_millis(text));
    let rounded_up = format.parse_math(text, NOW, &zone, true);
    let Ok(millis) = format.parse_math(text, NOW, &zone, false) else { return false };
    // Only a single rounding is certain to preserve the order, because subtracting a day may land
    // at the end of another month.
    if text.starts_with("now/") && text.len() == "now/d".len() {
        assert!(millis <= NOW && rounded_up.is_ok_and(|latest| NOW <= latest));
    }
    drop(format.parse(&format.format(millis, &zone)));
    let standard = DateFormat::default();
    let written = standard.format(millis, &TimeZone::UTC);
    if written.starts_with(|first: char| first.is_ascii_digit()) && written.contains('T') {
        assert_eq!(standard.parse(&written).ok(), Some(millis), "{written}");
    }
    true
}
