//! Parses time zones, and converts between instants and local times.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use xerj_proto::fault::{Fault, Result};

use super::calendar::SECOND;
use crate::excerpt;

/// Parses a time zone name such as `Europe/Paris`, or an offset such as `+01:00`, `-0800` or
/// `UTC+2`.
pub fn time_zone(text: &str) -> Result<TimeZone> {
    parse_zone(text).ok_or_else(|| {
        Fault::illegal_argument(format!(
            "[{}] is not a time zone; use a name such as Europe/Paris or an offset such as +01:00",
            excerpt(text)
        ))
    })
}

/// Parses a time zone with the syntax of Java's `ZoneId`.
pub(super) fn parse_zone(text: &str) -> Option<TimeZone> {
    let offset = ["UTC", "GMT", "UT"].iter().find_map(|prefix| text.strip_prefix(prefix));
    if text == "Z" || offset == Some("") {
        return Some(TimeZone::UTC);
    }
    let offset = offset.unwrap_or(text);
    let Some(digits) = offset.strip_prefix(['+', '-']) else {
        // jiff's time zone database ignores case, but Java does not.
        return TimeZone::get(text).ok().filter(|zone| zone.iana_name() == Some(text));
    };
    let two_digits = |tens: u8, ones: u8| {
        Some((char::from(tens).to_digit(10)? * 10 + char::from(ones).to_digit(10)?).cast_signed())
    };
    let (hours, minutes, seconds) = match *digits.as_bytes() {
        [h2] => (two_digits(b'0', h2)?, 0, 0),
        [h1, h2] => (two_digits(h1, h2)?, 0, 0),
        [h1, h2, m1, m2] | [h1, h2, b':', m1, m2] => (two_digits(h1, h2)?, two_digits(m1, m2)?, 0),
        [h1, h2, m1, m2, s1, s2] | [h1, h2, b':', m1, m2, b':', s1, s2] => {
            (two_digits(h1, h2)?, two_digits(m1, m2)?, two_digits(s1, s2)?)
        }
        _ => return None,
    };
    let total_seconds = hours * 3600 + minutes * 60 + seconds;
    if minutes > 59 || seconds > 59 || total_seconds > 18 * 3600 {
        return None;
    }
    let signed = if offset.starts_with('-') { -total_seconds } else { total_seconds };
    Offset::from_seconds(signed).ok().map(TimeZone::fixed)
}

/// Returns the number of milliseconds by which `zone` is ahead of UTC at an instant.
pub fn offset_millis(millis: i64, zone: &TimeZone) -> i64 {
    to_millis(zone.to_offset(clamped_timestamp(millis)))
}

/// Converts a local time in `zone` to an instant. Both are in milliseconds since 1970.
///
/// A time that a transition skips moves forward by the length of the gap. A time that occurs twice
/// resolves to the occurrence at `preferred_offset`, or else to the first occurrence.
pub(super) fn local_to_instant(local: i64, zone: &TimeZone, preferred_offset: Option<i64>) -> i64 {
    let date_time = Offset::UTC.to_datetime(clamped_timestamp(local));
    let offset = match zone.to_ambiguous_timestamp(date_time).offset() {
        AmbiguousOffset::Unambiguous { offset } => offset,
        AmbiguousOffset::Fold { after, .. } if preferred_offset == Some(to_millis(after)) => after,
        AmbiguousOffset::Fold { before, .. } | AmbiguousOffset::Gap { before, .. } => before,
    };
    local.saturating_sub(to_millis(offset))
}

/// Returns the nearest timestamp that jiff supports. An instant outside jiff's range therefore gets
/// the offset that applies at the end of that range.
fn clamped_timestamp(millis: i64) -> Timestamp {
    let second = millis.div_euclid(SECOND);
    let nearest = if second < 0 { Timestamp::MIN } else { Timestamp::MAX };
    Timestamp::from_second(second).unwrap_or(nearest)
}

fn to_millis(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * SECOND
}
