//! Formats a date according to a compiled pattern.

use std::fmt::{self, Write};

use jiff::tz::TimeZone;

use super::calendar::{DAY, Date, HOUR, MINUTE, SECOND};
use super::pattern::{DatePart, OffsetStyle, PatternItem};
use super::zones::offset_millis;

pub(super) fn print(items: &[PatternItem], millis: i64, zone: &TimeZone) -> String {
    let offset = offset_millis(millis, zone);
    let local = millis.saturating_add(offset);
    let date = Date::from_epoch_days(local.div_euclid(DAY));
    let date_time = LocalDateTime { date, time: local.rem_euclid(DAY), offset, zone };
    let mut text = String::with_capacity(32);
    date_time.write(items, &mut text).map(|()| text).unwrap_or_default()
}

/// An instant as a date and a time of day in one time zone.
struct LocalDateTime<'a> {
    date: Date,
    /// The number of milliseconds since midnight.
    time: i64,
    /// The offset from UTC in milliseconds.
    offset: i64,
    zone: &'a TimeZone,
}

impl LocalDateTime<'_> {
    fn write(&self, items: &[PatternItem], text: &mut String) -> fmt::Result {
        items.iter().try_for_each(|item| match *item {
            PatternItem::Literal(literal) => text.write_char(literal),
            PatternItem::Number { part, min_digits, .. } => {
                let value = self.get(part);
                let is_wide = min_digits >= 4 && value >= 10i64.pow(min_digits as u32);
                let sign = if value < 0 {
                    "-"
                } else if is_wide {
                    "+"
                } else {
                    ""
                };
                write!(text, "{sign}{:0min_digits$}", value.abs())
            }
            PatternItem::TwoDigitYear(part) => write!(text, "{:02}", self.get(part).abs() % 100),
            PatternItem::Fraction { min_digits, .. } => {
                write!(
                    text,
                    "{:0<min_digits$.min_digits$}",
                    format!("{:03}", self.get(DatePart::Milli))
                )
            }
            PatternItem::Name { part, names, .. } => {
                let name = names[self.get(part) as usize - 1];
                text.write_str(name.get(..3).unwrap_or(name))
            }
            PatternItem::Offset(style) => self.write_offset(style, text),
            PatternItem::Zone => match self.zone.iana_name().filter(|name| *name != "UTC") {
                Some(name) => text.write_str(name),
                None => {
                    let style =
                        OffsetStyle { has_colon: true, needs_minutes: true, uses_z_for_utc: true };
                    self.write_offset(style, text)
                }
            },
            PatternItem::Optional(ref inner) => self.write(inner, text),
        })
    }

    fn write_offset(&self, style: OffsetStyle, text: &mut String) -> fmt::Result {
        let minutes = self.offset.abs() / MINUTE;
        if minutes == 0 && style.uses_z_for_utc {
            return text.write_char('Z');
        }
        write!(text, "{}{:02}", if self.offset < 0 { '-' } else { '+' }, minutes / 60)?;
        if style.needs_minutes || minutes % 60 != 0 {
            write!(text, "{}{:02}", if style.has_colon { ":" } else { "" }, minutes % 60)?;
        }
        Ok(())
    }

    fn get(&self, part: DatePart) -> i64 {
        let date = self.date;
        let hour = self.time / HOUR;
        match part {
            DatePart::Year => date.year(),
            DatePart::YearOfEra => date.year().max(1 - date.year()),
            DatePart::Quarter => (date.month() + 2) / 3,
            DatePart::Month => date.month(),
            DatePart::Day => date.day(),
            DatePart::DayOfYear => date.day_of_year(),
            DatePart::WeekYear => date.iso_week_year(),
            DatePart::Week => date.iso_week(),
            DatePart::Weekday => date.weekday(),
            DatePart::Hour => hour,
            DatePart::ClockHour => (hour + 23) % 24 + 1,
            DatePart::HourOfAmPm => hour % 12,
            DatePart::ClockHourOfAmPm => (hour + 11) % 12 + 1,
            DatePart::AmPm => hour / 12 + 1,
            DatePart::Minute => self.time / MINUTE % 60,
            DatePart::Second => self.time / SECOND % 60,
            DatePart::Milli => self.time % SECOND,
        }
    }
}
