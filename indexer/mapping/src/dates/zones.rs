//! Time zones by name or by offset, and the way between instants and the times on their clocks.

use jiff::Timestamp;
use jiff::tz::Offset;
pub(super) use jiff::tz::TimeZone;
use xerj_proto::fault::{Fault, Result};

use super::calendar::{DAY, SECOND};
use crate::excerpt;

/// Reads a name such as `Europe/Paris`, or an offset such as `+01:00`, `-0800` or `UTC+2`.
pub fn time_zone(text: &str) -> Result<TimeZone> {
    find(text).ok_or_else(|| {
        Fault::illegal_argument(format!(
            "[{}] is not a time zone; use a name such as Europe/Paris or an offset such as +01:00",
            excerpt(text)
        ))
    })
}

pub(super) fn find(text: &str) -> Option<TimeZone> {
    let offset = ["UTC", "GMT", "UT"].iter().find_map(|prefix| text.strip_prefix(prefix));
    if text == "Z" || offset == Some("") {
        return Some(TimeZone::UTC);
    }
    let offset = offset.unwrap_or(text);
    let Some(digits) = offset.strip_prefix(['+', '-']) else {
        // The database ignores case, and Java does not.
        return TimeZone::get(text).ok().filter(|zone| zone.iana_name() == Some(text));
    };
    let two = |tens: u8, ones: u8| {
        Some((char::from(tens).to_digit(10)? * 10 + char::from(ones).to_digit(10)?).cast_signed())
    };
    let (hours, minutes, seconds) = match *digits.as_bytes() {
        [h] => (two(b'0', h)?, 0, 0),
        [h, i] => (two(h, i)?, 0, 0),
        [h, i, m, n] | [h, i, b':', m, n] => (two(h, i)?, two(m, n)?, 0),
        [h, i, m, n, s, t] | [h, i, b':', m, n, b':', s, t] => (two(h, i)?, two(m, n)?, two(s, t)?),
        _ => return None,
    };
    let total = hours * 3600 + minutes * 60 + seconds;
    if minutes > 59 || seconds > 59 || total > 18 * 3600 {
        return None;
    }
    let signed = if offset.starts_with('-') { -total } else { total };
    Offset::from_seconds(signed).ok().map(TimeZone::fixed)
}

/// How far the clocks of `zone` are ahead of UTC at an instant.
pub fn offset_millis(millis: i64, zone: &TimeZone) -> i64 {
    let second = millis.div_euclid(SECOND);
    let nearest = if second < 0 { Timestamp::MIN } else { Timestamp::MAX };
    i64::from(zone.to_offset(Timestamp::from_second(second).unwrap_or(nearest)).seconds()) * SECOND
}

/// The instant at which the clocks of `zone` show `local`. A time that they skip moves forward
/// with them. Of a time that they show twice, it is the one at the `preferred` offset, or the first.
pub(super) fn instant(local: i64, zone: &TimeZone, preferred: Option<i64>) -> i64 {
    let fits = |offset: &i64| offset_millis(local.saturating_sub(*offset), zone) == *offset;
    let offset = preferred.filter(fits).unwrap_or_else(|| {
        let [before, after] = [-DAY, DAY].map(|by| offset_millis(local.saturating_add(by), zone));
        if before == after || fits(&before) || !fits(&after) { before } else { after }
    });
    local.saturating_sub(offset)
}
