//! Writes a date by the items of a pattern.

use std::fmt::{
    Write, {self},
};

use super::calendar::{DAY, Date, HOUR, MINUTE, SECOND, first_monday, weekday};
use super::pattern::{Item, OffsetStyle, Part};
use super::zones::{TimeZone, offset_millis};

pub(super) fn print(items: &[Item], millis: i64, zone: &TimeZone) -> String {
    let offset = offset_millis(millis, zone);
    let local = millis.saturating_add(offset);
    let (days, time) = (local.div_euclid(DAY), local.rem_euclid(DAY));
    let moment = Moment { days, date: Date::from_days(days), time, offset, zone };
    let mut text = String::with_capacity(32);
    moment.write(items, &mut text).map(|()| text).unwrap_or_default()
}

struct Moment<'a> {
    days: i64,
    date: Date,
    /// Milliseconds since midnight.
    time: i64,
    offset: i64,
    zone: &'a TimeZone,
}

impl Moment<'_> {
    fn write(&self, items: &[Item], text: &mut String) -> fmt::Result {
        items.iter().try_for_each(|item| match *item {
            Item::Literal(literal) => text.write_char(literal),
            Item::Number { part, least, .. } => {
                let value = self.get(part);
                let is_wide = least >= 4 && value >= 10i64.pow(least as u32);
                let sign = if value < 0 {
                    "-"
                } else if is_wide {
                    "+"
                } else {
                    ""
                };
                write!(text, "{sign}{:0least$}", value.abs())
            }
            Item::TwoDigitYear(part) => write!(text, "{:02}", self.get(part).abs() % 100),
            Item::Fraction { least, .. } => {
                write!(text, "{:0<least$.least$}", format!("{:03}", self.get(Part::Milli)))
            }
            Item::Name { part, names, .. } => {
                let name = names[self.get(part) as usize - 1];
                text.write_str(name.get(..3).unwrap_or(name))
            }
            Item::Offset(style) => self.write_offset(style, text),
            Item::Zone => match self.zone.iana_name().filter(|name| *name != "UTC") {
                Some(name) => text.write_str(name),
                None => {
                    let style =
                        OffsetStyle { has_colon: true, needs_minutes: true, is_z_for_zero: true };
                    self.write_offset(style, text)
                }
            },
            Item::Optional(ref inner) => self.write(inner, text),
        })
    }

    fn write_offset(&self, style: OffsetStyle, text: &mut String) -> fmt::Result {
        let minutes = self.offset.abs() / MINUTE;
        if minutes == 0 && style.is_z_for_zero {
            return text.write_char('Z');
        }
        write!(text, "{}{:02}", if self.offset < 0 { '-' } else { '+' }, minutes / 60)?;
        if style.needs_minutes || minutes % 60 != 0 {
            write!(text, "{}{:02}", if style.has_colon { ":" } else { "" }, minutes % 60)?;
        }
        Ok(())
    }

    fn get(&self, part: Part) -> i64 {
        let Date { year, month, day } = self.date;
        let hour = self.time / HOUR;
        // A week belongs to the year of its Thursday.
        let week_year = || Date::from_days(self.days + 4 - weekday(self.days)).year;
        match part {
            Part::Year => year,
            Part::YearOfEra => year.max(1 - year),
            Part::Quarter => (month + 2) / 3,
            Part::Month => month,
            Part::Day => day,
            Part::DayOfYear => self.days - Date { year, month: 1, day: 1 }.days() + 1,
            Part::WeekYear => week_year(),
            Part::Week => (self.days - first_monday(week_year())) / 7 + 1,
            Part::Weekday => weekday(self.days),
            Part::Hour => hour,
            Part::ClockHour => (hour + 23) % 24 + 1,
            Part::HourOfHalf => hour % 12,
            Part::ClockHourOfHalf => (hour + 11) % 12 + 1,
            Part::Half => hour / 12 + 1,
            Part::Minute => self.time / MINUTE % 60,
            Part::Second => self.time / SECOND % 60,
            Part::Milli => self.time % SECOND,
        }
    }
}
