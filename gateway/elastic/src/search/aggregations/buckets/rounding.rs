//! Rounds instants down to the start of an interval in the local time of a time zone.

use std::cell::RefCell;
use std::collections::BTreeMap;

use jiff::Timestamp;
use xerj_mapping::dates::{self, CalendarUnit, TimeZone};
use xerj_proto::fault::{Fault, Result};

use crate::search::aggregations::parameters::{AggregationParameters, malformed};

const SECOND: i64 = 1000;
const HOUR: i64 = 3600 * SECOND;
const DAY: i64 = 24 * HOUR;

/// The range to which instants are clamped, which keeps calendar arithmetic from overflowing.
const SUPPORTED_MILLIS: std::ops::RangeInclusive<i64> = -346_000_000_000_000..=253_402_000_000_000;
const MAX_LENGTH: i64 = 1 << 60;
const MAX_CACHED_INTERVALS: usize = 1024;

/// The two names of each calendar unit, the unit, and its nominal length in milliseconds.
const UNITS: &[([&str; 2], CalendarUnit, i64)] = &[
    (["second", "1s"], CalendarUnit::Second, SECOND),
    (["minute", "1m"], CalendarUnit::Minute, 60 * SECOND),
    (["hour", "1h"], CalendarUnit::Hour, HOUR),
    (["day", "1d"], CalendarUnit::Day, DAY),
    (["week", "1w"], CalendarUnit::Week, 7 * DAY),
    (["month", "1M"], CalendarUnit::Month, 31 * DAY),
    (["quarter", "1q"], CalendarUnit::Quarter, 92 * DAY),
    (["year", "1y"], CalendarUnit::Year, 366 * DAY),
];

/// The parameters that determine where date buckets start.
pub(super) struct Interval {
    /// The calendar unit, or `None` for a fixed interval.
    unit: Option<CalendarUnit>,
    /// The length in milliseconds, or zero if the request gives no interval.
    length: i64,
    offset: i64,
}

impl Interval {
    pub(super) fn parse(parameters: &mut AggregationParameters) -> Result<Self> {
        let mut found = None;
        for name in ["calendar_interval", "fixed_interval", "interval"] {
            let Some(text) = parameters.scalar::<String>(name)? else { continue };
            let unit = UNITS.iter().find(|(names, ..)| names.contains(&text.as_str()));
            let interval = match (name, unit) {
                ("calendar_interval" | "interval", Some(&(_, unit, length))) => {
                    (Some(unit), length)
                }
                ("calendar_interval", None) => {
                    let units = "minute, hour, day, week, month, quarter or year";
                    let remedy = "for a multiple use [fixed_interval]";
                    return Err(malformed(name, format!("[{text}] is not one {units}; {remedy}")));
                }
                ("interval", None) => (None, duration(name, &text)?),
                _ => (None, dates::duration_millis(&text).map_err(|fault| malformed(name, fault))?),
            };
            if found.replace(interval).is_some() {
                return Err(malformed(name, "is a second interval; keep one"));
            }
        }
        let offset = match parameters.scalar::<String>("offset")? {
            None => 0,
            Some(text) => match text.strip_prefix('-') {
                Some(size) => duration("offset", size)?.saturating_neg(),
                None => duration("offset", text.strip_prefix('+').unwrap_or(&text))?,
            },
        };
        let (unit, length) = found.unwrap_or((None, 0));
        Ok(Self { unit, length: length.min(MAX_LENGTH), offset })
    }

    pub(super) fn in_zone(&self, zone: &TimeZone) -> Result<Rounding> {
        let Self { unit, length, offset } = *self;
        if length <= 0 {
            let reason = "needs a [calendar_interval], or a [fixed_interval] above zero";
            return Err(Fault::illegal_argument(reason));
        }
        let fixed = zone.to_fixed_offset().ok().filter(|_| unit.is_none() || length <= DAY);
        let fixed_shift = fixed.map(|shift| i64::from(shift.seconds()) * SECOND);
        let cache = RefCell::default();
        Ok(Rounding { unit, length, offset, zone: zone.clone(), fixed_shift, cache })
    }
}

/// Parses a duration into milliseconds. A number without a unit is already in milliseconds.
fn duration(name: &str, text: &str) -> Result<i64> {
    text.parse().or_else(|_| dates::duration_millis(text)).map_err(|fault| malformed(name, fault))
}

/// An interval that is bound to a time zone.
pub(super) struct Rounding {
    unit: Option<CalendarUnit>,
    length: i64,
    pub(super) offset: i64,
    zone: TimeZone,
    /// The zone's offset from UTC, if it never changes and all intervals have the same length.
    /// Rounding is then plain arithmetic.
    fixed_shift: Option<i64>,
    /// A cache from the start of an interval to its end, because a calendar lookup for each
    /// document would be slow.
    cache: RefCell<BTreeMap<i64, i64>>,
}

impl Rounding {
    /// Returns the start of the interval that contains `millis`.
    #[inline]
    pub(super) fn floor(&self, millis: i64) -> i64 {
        self.floor_without_offset(millis.saturating_sub(self.offset)).saturating_add(self.offset)
    }

    /// Returns the start of the interval after the one that starts at `start`.
    pub(super) fn next(&self, start: i64) -> i64 {
        self.end_of(start.saturating_sub(self.offset)).saturating_add(self.offset)
    }

    #[inline]
    pub(super) fn floor_without_offset(&self, millis: i64) -> i64 {
        if let Some(shift) = self.fixed_shift {
            return self.floor_shifted(millis, shift);
        }
        let mut cache = self.cache.borrow_mut();
        match cache.range(..=millis).next_back() {
            Some((start, end)) if millis < *end => *start,
            _ => {
                let start = self.start_of(millis);
                if cache.len() < MAX_CACHED_INTERVALS {
                    cache.insert(start, self.end_of(start));
                }
                start
            }
        }
    }

    /// Rounds down to a multiple of the length, in a local time that is `shift` ahead of UTC.
    #[inline]
    fn floor_shifted(&self, millis: i64, shift: i64) -> i64 {
        millis.saturating_sub(millis.saturating_add(shift).rem_euclid(self.length))
    }

    fn end_of(&self, start: i64) -> i64 {
        if self.fixed_shift.is_some() {
            return start.saturating_add(self.length);
        }
        // A daylight saving transition can lengthen or shorten an interval. The loop probes forward
        // until another interval starts, and then searches back for any that it skipped.
        let probes = (2..100)
            .map(|halves| start.saturating_add((self.length / 2 + 1).saturating_mul(halves)));
        let Some(mut end) = probes.map(|probe| self.start_of(probe)).find(|end| *end > start)
        else {
            return i64::MAX;
        };
        loop {
            match self.start_of(end - 1) {
                earlier if start < earlier && earlier < end => end = earlier,
                _ => return end,
            }
        }
    }

    fn start_of(&self, millis: i64) -> i64 {
        let mut millis = millis.clamp(*SUPPORTED_MILLIS.start(), *SUPPORTED_MILLIS.end());
        if let Some(unit) = self.unit.filter(|_| self.length >= DAY) {
            return unit.floor(millis, &self.zone).unwrap_or(millis);
        }
        loop {
            let shift = dates::offset_millis(millis, &self.zone);
            let start = self.floor_shifted(millis, shift);
            let Some(transition) =
                self.last_transition(millis).filter(|transition| start < *transition)
            else {
                return start;
            };
            // The UTC offset changed after `start`. If the transition skipped the start, a fixed
            // interval begins at the transition. Otherwise the earlier interval continues.
            let was_skipped =
                start + shift >= transition + dates::offset_millis(transition - 1, &self.zone);
            if was_skipped && self.unit.is_none() {
                return transition;
            }
            // No transition shifts the time by two days, so the later transitions within a long
            // interval can be skipped.
            millis = (transition - 1).min(start + 2 * DAY);
        }
    }

    /// Returns the last transition of the zone's UTC offset at or before `millis`.
    fn last_transition(&self, millis: i64) -> Option<i64> {
        let just_after = Timestamp::from_second(millis.div_euclid(SECOND) + 1).ok()?;
        Some(self.zone.preceding(just_after).next()?.timestamp().as_millisecond())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the lengths in hours of four intervals, starting with the one that contains
    /// `instant`.
    fn lengths(name: &str, interval: &str, zone: &str, instant: &str) -> Vec<f64> {
        let entries = [(name.to_owned(), interval.into())].into_iter().collect();
        let interval = AggregationParameters::read(entries, Interval::parse).unwrap();
        let rounding = interval.in_zone(&dates::time_zone(zone).unwrap()).unwrap();
        let first = rounding.floor(instant.parse::<Timestamp>().unwrap().as_millisecond());
        let starts = std::iter::successors(Some(first), |start| Some(rounding.next(*start)));
        let starts: Vec<_> = starts.take(5).collect();
        starts.windows(2).map(|pair| (pair[1] - pair[0]) as f64 / HOUR as f64).collect()
    }

    #[test]
    fn intervals_follow_the_clocks() {
        let new_york =
            |name, interval, instant| lengths(name, interval, "America/New_York", instant);
        assert_eq!(new_york("calendar_interval", "day", "2020-03-07T12:00Z"), [24., 23., 24., 24.]);
        assert_eq!(new_york("calendar_interval", "hour", "2020-11-01T04:30Z"), [1., 1., 1., 1.]);
        assert_eq!(new_york("fixed_interval", "12h", "2020-03-08T06:00Z"), [11., 12., 12., 12.]);
        assert_eq!(new_york("fixed_interval", "12h", "2020-11-01T05:00Z"), [13., 12., 12., 12.]);
        assert_eq!(new_york("fixed_interval", "2h", "2020-03-08T05:00Z"), [2., 1., 2., 2.]);
    }

    #[test]
    fn any_number_can_be_rounded() {
        let zone = dates::time_zone("Europe/Paris").unwrap();
        for (unit, length) in [(Some(CalendarUnit::Year), 366 * DAY), (None, 1), (None, MAX_LENGTH)]
        {
            let rounding = Interval { unit, length, offset: i64::MAX }.in_zone(&zone).unwrap();
            for millis in [i64::MIN, -1, 0, i64::MAX] {
                rounding.next(rounding.floor(millis));
            }
        }
    }
}
