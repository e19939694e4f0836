//! Calendar units such as months and days, for rounding instants and adding to them.

use jiff::tz::TimeZone;
use xerj_proto::fault::{Fault, Result};

use super::calendar::{DAY, Date, HOUR, MAX_YEARS, MINUTE, SECOND};
use super::zones::{local_to_instant, offset_millis};

/// A unit of the calendar. Its length may depend on the date and the time zone.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum CalendarUnit {
    /// A year, which starts on 1 January.
    Year,
    /// Three months, which start in January, April, July or October.
    Quarter,
    /// A month, which starts on its first day.
    Month,
    /// A week, which starts on Monday.
    Week,
    /// A day, which starts at midnight.
    Day,
    /// An hour.
    Hour,
    /// A minute.
    Minute,
    /// A second.
    Second,
}

/// The length of a unit, in the largest measure in which that length is constant.
enum UnitLength {
    Months(i64),
    Days(i64),
    Millis(i64),
}

impl CalendarUnit {
    /// Rounds an instant down to the start of this unit, in the local time of `zone`.
    pub fn floor(self, millis: i64, zone: &TimeZone) -> Result<i64> {
        let offset = offset_millis(check_range(Some(millis))?, zone);
        let local = millis + offset;
        let days = local.div_euclid(DAY);
        let first_day = match self.length() {
            UnitLength::Months(months) => {
                let date = Date::from_epoch_days(days);
                let first_month = date.month() - (date.month() - 1) % months;
                let first = Date::new(date.year(), first_month, 1);
                first.expect("every month has a first day").epoch_days()
            }
            UnitLength::Days(1) => days,
            UnitLength::Days(_) => days - (Date::from_epoch_days(days).weekday() - 1),
            UnitLength::Millis(length) => {
                return Ok(local_to_instant(local - local.rem_euclid(length), zone, Some(offset)));
            }
        };
        Ok(local_to_instant(first_day * DAY, zone, None))
    }

    /// Adds `count` of this unit to an instant. Days and longer units keep the local time of day in
    /// `zone`. If the resulting month is too short for the day, its last day is used.
    pub fn add(self, millis: i64, count: i64, zone: &TimeZone) -> Result<i64> {
        let offset = offset_millis(check_range(Some(millis))?, zone);
        let local = millis + offset;
        let add_fixed = |start: i64, length: i64| start.checked_add(count.checked_mul(length)?);
        let local_sum = match self.length() {
            UnitLength::Millis(length) => return check_range(add_fixed(millis, length)),
            UnitLength::Days(length) => add_fixed(local, length * DAY),
            UnitLength::Months(length) => {
                let date = Date::from_epoch_days(local.div_euclid(DAY));
                let sum =
                    count.checked_mul(length).and_then(|months| date.checked_add_months(months));
                sum.map(|date| date.epoch_days() * DAY + local.rem_euclid(DAY))
            }
        };
        Ok(local_to_instant(check_range(local_sum)?, zone, Some(offset)))
    }

    fn length(self) -> UnitLength {
        match self {
            Self::Year => UnitLength::Months(12),
            Self::Quarter => UnitLength::Months(3),
            Self::Month => UnitLength::Months(1),
            Self::Week => UnitLength::Days(7),
            Self::Day => UnitLength::Days(1),
            Self::Hour => UnitLength::Millis(HOUR),
            Self::Minute => UnitLength::Millis(MINUTE),
            Self::Second => UnitLength::Millis(SECOND),
        }
    }
}

/// Rejects an instant beyond [`MAX_YEARS`]. `None` stands for arithmetic that overflowed.
fn check_range(millis: Option<i64>) -> Result<i64> {
    let is_in_range = |millis: &i64| (millis / (366 * DAY)).abs() <= MAX_YEARS;
    millis.filter(is_in_range).ok_or_else(|| {
        Fault::illegal_argument(format!("a date is more than {MAX_YEARS} years from now"))
    })
}
