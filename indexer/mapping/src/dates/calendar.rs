//! Calendar dates over the whole range of a date field.
//!
//! jiff does the calendar arithmetic, but it only supports the years -9999 to 9999, while a date
//! field holds any `i64` of milliseconds. The Gregorian calendar repeats exactly every 400 years,
//! including the weekdays, so a [`Date`] is a jiff date plus a number of 400-year cycles.

use jiff::civil::{self, ISOWeekDate, Weekday};
use jiff::{SignedDuration, Span};

// These constants are lengths in milliseconds.
pub(super) const SECOND: i64 = 1000;
pub(super) const MINUTE: i64 = 60 * SECOND;
pub(super) const HOUR: i64 = 60 * MINUTE;
pub(super) const DAY: i64 = 24 * HOUR;

/// The largest magnitude of a year. Its milliseconds fit in an `i64` with a margin for arithmetic.
pub(super) const MAX_YEARS: i64 = 290_000_000;

const YEARS_PER_CYCLE: i64 = 400;
const MONTHS_PER_CYCLE: i64 = 12 * YEARS_PER_CYCLE;
const DAYS_PER_CYCLE: i64 = 146_097;
const EPOCH: civil::Date = civil::date(1970, 1, 1);

/// A day in the proleptic Gregorian calendar. Months, weeks and days are numbered from 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Date {
    /// The date after shifting it into jiff's range.
    shifted: civil::Date,
    /// The number of 400-year cycles by which the real date is later than `shifted`.
    cycles: i64,
}

impl Date {
    /// Returns the date with this year, month and day, or `None` if the calendar has no such date.
    pub(super) fn new(year: i64, month: i64, day: i64) -> Option<Self> {
        let (shifted_year, cycles) = shift_year(year);
        let shifted = civil::Date::new(shifted_year, month.try_into().ok()?, day.try_into().ok()?);
        Some(Self { shifted: shifted.ok()?, cycles })
    }

    /// Returns the given day of a year, or `None` if the year is shorter than that.
    pub(super) fn from_day_of_year(year: i64, day_of_year: i64) -> Option<Self> {
        let january = Self::new(year, 1, 1)?;
        let shifted = january.shifted.with().day_of_year(day_of_year.try_into().ok()?).build();
        Some(Self { shifted: shifted.ok()?, ..january })
    }

    /// Converts an ISO 8601 week date, or returns `None` if the week or the weekday does not exist.
    pub(super) fn from_iso_week(week_year: i64, week: i64, weekday: i64) -> Option<Self> {
        let (shifted_year, cycles) = shift_year(week_year);
        let weekday = Weekday::from_monday_one_offset(weekday.try_into().ok()?).ok()?;
        let week_date = ISOWeekDate::new(shifted_year, week.try_into().ok()?, weekday).ok()?;
        Some(Self { shifted: week_date.date(), cycles })
    }

    /// Returns the date that is `days` days after 1 January 1970.
    pub(super) fn from_epoch_days(days: i64) -> Self {
        let within_cycle = SignedDuration::from_hours(24 * days.rem_euclid(DAYS_PER_CYCLE));
        Self { shifted: EPOCH + within_cycle, cycles: days.div_euclid(DAYS_PER_CYCLE) }
    }

    /// Returns the number of days since 1 January 1970.
    pub(super) fn epoch_days(self) -> i64 {
        self.cycles * DAYS_PER_CYCLE + self.shifted.duration_since(EPOCH).as_hours() / 24
    }

    /// Adds months, and clamps the day to the length of the resulting month. Returns `None` if the
    /// year would exceed [`MAX_YEARS`].
    pub(super) fn checked_add_months(self, months: i64) -> Option<Self> {
        let within_cycle = Span::new().try_months(months.rem_euclid(MONTHS_PER_CYCLE)).ok()?;
        let sum = Self {
            shifted: self.shifted.checked_add(within_cycle).ok()?,
            cycles: self.cycles + months.div_euclid(MONTHS_PER_CYCLE),
        };
        (sum.year().abs() <= MAX_YEARS).then_some(sum)
    }

    pub(super) fn year(self) -> i64 {
        i64::from(self.shifted.year()) + self.cycles * YEARS_PER_CYCLE
    }

    pub(super) fn month(self) -> i64 {
        self.shifted.month().into()
    }

    pub(super) fn day(self) -> i64 {
        self.shifted.day().into()
    }

    pub(super) fn day_of_year(self) -> i64 {
        self.shifted.day_of_year().into()
    }

    /// Returns the day of the week, from 1 for Monday to 7 for Sunday.
    pub(super) fn weekday(self) -> i64 {
        self.shifted.weekday().to_monday_one_offset().into()
    }

    pub(super) fn iso_week(self) -> i64 {
        self.shifted.iso_week_date().week().into()
    }

    /// Returns the year that the date's ISO 8601 week belongs to.
    pub(super) fn iso_week_year(self) -> i64 {
        i64::from(self.shifted.iso_week_date().year()) + self.cycles * YEARS_PER_CYCLE
    }
}

/// Splits a year into a year from 0 to 399 and a number of 400-year cycles.
fn shift_year(year: i64) -> (i16, i64) {
    (year.rem_euclid(YEARS_PER_CYCLE) as i16, year.div_euclid(YEARS_PER_CYCLE))
}
