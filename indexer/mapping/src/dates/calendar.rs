//! The proleptic Gregorian calendar over the whole range of a date field, which is wider than
//! jiff's.

use xerj_proto::fault::{Fault, Result};

use super::zones::{
    TimeZone, offset_millis, {self},
};

pub(super) const SECOND: i64 = 1000;
pub(super) const MINUTE: i64 = 60 * SECOND;
pub(super) const HOUR: i64 = 60 * MINUTE;
pub(super) const DAY: i64 = 24 * HOUR;
/// The milliseconds of years within this either way fit an `i64` with room to spare.
pub(super) const MOST_YEARS: i64 = 290_000_000;

const DAYS_IN_400_YEARS: i64 = 146_097;
/// From 1 March of the year 0 to 1970. Years that start in March have their leap day last.
const DAYS_TO_EPOCH: i64 = 719_468;

/// A day of the calendar. Months and days count from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Date {
    pub(super) year: i64,
    pub(super) month: i64,
    pub(super) day: i64,
}

impl Date {
    pub(super) fn from_days(days: i64) -> Self {
        let era = (days + DAYS_TO_EPOCH).div_euclid(DAYS_IN_400_YEARS);
        let of_era = (days + DAYS_TO_EPOCH).rem_euclid(DAYS_IN_400_YEARS);
        let year = (of_era - of_era / 1460 + of_era / 36_524 - of_era / 146_096) / 365;
        let of_year = of_era - (365 * year + year / 4 - year / 100);
        let from_march = (5 * of_year + 2) / 153;
        let (month, day) = ((from_march + 2) % 12 + 1, of_year - (153 * from_march + 2) / 5 + 1);
        Self { year: era * 400 + year + i64::from(month <= 2), month, day }
    }

    /// Since 1970. A day past the end of its month runs into the next.
    pub(super) fn days(self) -> i64 {
        let year = self.year - i64::from(self.month <= 2);
        let (era, year) = (year.div_euclid(400), year.rem_euclid(400));
        let of_year = (153 * ((self.month + 9) % 12) + 2) / 5 + self.day - 1;
        era * DAYS_IN_400_YEARS + 365 * year + year / 4 - year / 100 + of_year - DAYS_TO_EPOCH
    }

    pub(super) fn days_in_month(self) -> i64 {
        let is_leap = self.year % 4 == 0 && (self.year % 100 != 0 || self.year % 400 == 0);
        match self.month {
            2 => 28 + i64::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }
}

/// From 1 for Monday to 7.
pub(super) fn weekday(days: i64) -> i64 {
    (days + 3).rem_euclid(7) + 1
}

/// The Monday that starts week 1 of an ISO year.
pub(super) fn first_monday(year: i64) -> i64 {
    let fourth = Date { year, month: 1, day: 4 }.days();
    fourth + 1 - weekday(fourth)
}

/// A unit of the calendar, whose length may vary.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Unit {
    /// From 1 January.
    Year,
    /// Three months.
    Quarter,
    /// From the first.
    Month,
    /// From Monday.
    Week,
    /// From midnight.
    Day,
    /// An hour.
    Hour,
    /// A minute.
    Minute,
    /// A second.
    Second,
}

enum Length {
    Months(i64),
    Days(i64),
    Millis(i64),
}

impl Unit {
    /// The start of the unit that holds an instant, by the clocks of `zone`.
    pub fn floor(self, millis: i64, zone: &TimeZone) -> Result<i64> {
        let offset = offset_millis(checked(Some(millis))?, zone);
        let local = millis + offset;
        let days = local.div_euclid(DAY);
        let first_day = match self.length() {
            Length::Months(months) => {
                let date = Date::from_days(days);
                Date { month: date.month - (date.month - 1) % months, day: 1, ..date }.days()
            }
            Length::Days(length) => days - (weekday(days) - 1) % length,
            Length::Millis(length) => {
                return Ok(zones::instant(local - local.rem_euclid(length), zone, Some(offset)));
            }
        };
        Ok(zones::instant(first_day * DAY, zone, None))
    }

    /// Days and longer units keep the time of day in `zone`. A day that the month lacks becomes
    /// its last.
    pub fn add(self, millis: i64, count: i64, zone: &TimeZone) -> Result<i64> {
        let offset = offset_millis(checked(Some(millis))?, zone);
        let local = millis + offset;
        let step = |from: i64, length: i64| from.checked_add(count.checked_mul(length)?);
        let moved = match self.length() {
            Length::Millis(length) => return checked(step(millis, length)),
            Length::Days(length) => step(local, length * DAY),
            Length::Months(length) => {
                let date = Date::from_days(local.div_euclid(DAY));
                let months = step(date.year * 12 + date.month - 1, length);
                months.filter(|months| (months / 12).abs() <= MOST_YEARS).map(|months| {
                    let (year, month) = (months.div_euclid(12), months.rem_euclid(12) + 1);
                    let day = date.day.min(Date { year, month, day: 1 }.days_in_month());
                    Date { year, month, day }.days() * DAY + local.rem_euclid(DAY)
                })
            }
        };
        Ok(zones::instant(checked(moved)?, zone, Some(offset)))
    }

    fn length(self) -> Length {
        match self {
            Self::Year => Length::Months(12),
            Self::Quarter => Length::Months(3),
            Self::Month => Length::Months(1),
            Self::Week => Length::Days(7),
            Self::Day => Length::Days(1),
            Self::Hour => Length::Millis(HOUR),
            Self::Minute => Length::Millis(MINUTE),
            Self::Second => Length::Millis(SECOND),
        }
    }
}

fn checked(millis: Option<i64>) -> Result<i64> {
    let is_in_range = |millis: &i64| (millis / (366 * DAY)).abs() <= MOST_YEARS;
    millis.filter(is_in_range).ok_or_else(|| {
        Fault::illegal_argument(format!("a date is more than {MOST_YEARS} years from now"))
    })
}
