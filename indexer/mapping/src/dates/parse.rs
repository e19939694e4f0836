//! Reads a date by the items of a pattern.

use super::calendar::{DAY, Date, HOUR, MINUTE, MOST_YEARS, SECOND, first_monday, weekday};
use super::pattern::{Item, OffsetStyle, Part};
use super::zones::{
    TimeZone, {self},
};

pub(super) fn parse(items: &[Item], text: &str, zone: &TimeZone, round_up: bool) -> Option<i64> {
    let mut reading = Reading { rest: text, parts: [None; Part::COUNT], zone: None };
    reading.items(items).filter(|()| reading.rest.is_empty())?;
    let local = reading.days()? * DAY + reading.time_of_day(round_up)?;
    Some(zones::instant(local, reading.zone.as_ref().unwrap_or(zone), None))
}

#[derive(Clone)]
struct Reading<'a> {
    rest: &'a str,
    parts: [Option<i32>; Part::COUNT],
    zone: Option<TimeZone>,
}

impl<'a> Reading<'a> {
    fn items(&mut self, items: &[Item]) -> Option<()> {
        for (index, item) in items.iter().enumerate() {
            match *item {
                Item::Literal(literal) => self.rest = self.rest.strip_prefix(literal)?,
                Item::Number { part, least, most } => {
                    self.number(part, least, most, &items[index + 1..])?;
                }
                Item::TwoDigitYear(part) => {
                    let year: i32 = self.digits(2, 2, 0)?.parse().ok()?;
                    self.set(part, 2000 + year)?;
                }
                Item::Fraction { least, most } => {
                    let digits = self.digits(least, most, 0)?.bytes().chain([b'0'; 2]).take(3);
                    self.set(
                        Part::Milli,
                        digits.fold(0, |sum, it| sum * 10 + i32::from(it - b'0')),
                    )?;
                }
                Item::Name { part, names, is_short } => {
                    let (rest, value) = names.iter().zip(1..).find_map(|(name, value)| {
                        let whole = self.rest.strip_prefix(name).filter(|_| !is_short);
                        Some((
                            whole.or_else(|| {
                                self.rest.strip_prefix(name.get(..3).unwrap_or(name))
                            })?,
                            value,
                        ))
                    })?;
                    self.rest = rest;
                    self.set(part, value)?;
                }
                Item::Offset(style) => self.offset(style)?,
                Item::Zone => self.zone()?,
                Item::Optional(_) if self.rest.is_empty() => {}
                Item::Optional(ref inner) => {
                    let before = self.clone();
                    if self.items(inner).is_none() {
                        *self = before;
                    }
                }
            }
        }
        Some(())
    }

    fn number(&mut self, part: Part, least: usize, most: usize, following: &[Item]) -> Option<()> {
        // In `yyyyMMdd`, the year leaves four digits to the numbers after it.
        let widths = following.iter().map_while(|item| match *item {
            Item::Number { least, most, .. } | Item::Fraction { least, most } => {
                (least == most).then_some(least)
            }
            Item::TwoDigitYear(_) => Some(2),
            _ => None,
        });
        let reserved = if least < most { widths.sum() } else { 0 };
        let is_year = matches!(part, Part::Year | Part::YearOfEra | Part::WeekYear);
        let sign = self.rest.chars().next().filter(|sign| is_year && matches!(sign, '+' | '-'));
        self.rest = &self.rest[usize::from(sign.is_some())..];
        let digits = self.digits(least, most, reserved)?;
        // A year has a plus if and only if it is wider than its padding.
        let needs_plus = is_year && least >= 4 && digits.len() > least;
        let value: i32 = digits.parse().ok()?;
        match sign {
            Some('-') if value > 0 => self.set(part, -value),
            Some('+') if needs_plus => self.set(part, value),
            None if !needs_plus => self.set(part, value),
            _ => None,
        }
    }

    fn digits(&mut self, least: usize, most: usize, reserved: usize) -> Option<&'a str> {
        let run = self.rest.bytes().take(most + reserved).take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.rest.split_at(run.saturating_sub(reserved));
        self.rest = rest;
        (digits.len() >= least).then_some(digits)
    }

    /// A part that is given twice must be the same.
    fn set(&mut self, part: Part, value: i32) -> Option<()> {
        (*self.parts[part as usize].get_or_insert(value) == value).then_some(())
    }

    fn get(&self, part: Part) -> Option<i64> {
        self.parts[part as usize].map(i64::from)
    }

    fn offset(&mut self, style: OffsetStyle) -> Option<()> {
        if style.is_z_for_zero && self.rest.starts_with('Z') {
            return self.take_zone(1);
        }
        self.rest.strip_prefix(['+', '-'])?;
        let with_minutes = self.take_zone(if style.has_colon { 6 } else { 5 });
        with_minutes.or_else(|| if style.needs_minutes { None } else { self.take_zone(3) })
    }

    /// Takes the longest start of the rest that names a zone.
    fn zone(&mut self) -> Option<()> {
        const LONGEST_NAME: usize = 40;
        let least = if self.rest.starts_with(['+', '-']) { "+01".len() } else { 1 };
        (least..=self.rest.len().min(LONGEST_NAME)).rev().find_map(|length| self.take_zone(length))
    }

    fn take_zone(&mut self, length: usize) -> Option<()> {
        let (name, rest) = self.rest.split_at_checked(length)?;
        self.zone = Some(zones::find(name)?);
        self.rest = rest;
        Some(())
    }

    /// Since 1970.
    fn days(&self) -> Option<i64> {
        let within =
            |part, most| Some(self.get(part).unwrap_or(1)).filter(|it| (1..=most).contains(it));
        if self.get(Part::YearOfEra).is_some_and(|year| year < 1) {
            return None;
        }
        let plain_year = self.get(Part::Year).or(self.get(Part::YearOfEra));
        let year = plain_year.or(self.get(Part::WeekYear)).unwrap_or(1970);
        if year.abs() > MOST_YEARS {
            return None;
        }
        if plain_year.is_none() && self.get(Part::WeekYear).is_some() {
            let monday = first_monday(year) + 7 * (within(Part::Week, 53)? - 1);
            let days = monday + within(Part::Weekday, 7)? - 1;
            return (days < first_monday(year + 1)).then_some(days);
        }
        let days = if self.get(Part::DayOfYear).is_some() {
            let days = Date { year, month: 1, day: within(Part::DayOfYear, 366)? }.days();
            (Date::from_days(days).year == year).then_some(days)?
        } else {
            let month = Date { year, month: within(Part::Month, 12)?, day: 1 };
            Date { day: within(Part::Day, month.days_in_month())?, ..month }.days()
        };
        let named_day =
            self.get(Part::Weekday).filter(|_| plain_year.and(self.get(Part::Day)).is_some());
        named_day.is_none_or(|named| named == weekday(days)).then_some(days)
    }

    fn time_of_day(&self, round_up: bool) -> Option<i64> {
        let below = |value: Option<i64>, limit: i64| {
            Some(value.unwrap_or(if round_up { limit - 1 } else { 0 })).filter(|it| *it < limit)
        };
        // On a clock's face, the highest hour stands for 0.
        let clock = |part, hours: i64| match self.get(part) {
            Some(hour) => (1..=hours).contains(&hour).then_some(Some(hour % hours)),
            None => Some(None),
        };
        let of_half = self.get(Part::HourOfHalf).or(clock(Part::ClockHourOfHalf, 12)?);
        below(of_half, 12)?;
        let by_half = of_half.zip(self.get(Part::Half)).map(|(hour, half)| hour + 12 * (half - 1));
        let hour = self.get(Part::Hour).or(clock(Part::ClockHour, 24)?).or(by_half);
        if hour.is_none() && !round_up {
            // Java makes no time of `hh:mm` without AM or PM.
            return Some(0);
        }
        Some(
            below(hour, 24)? * HOUR
                + below(self.get(Part::Minute), 60)? * MINUTE
                + below(self.get(Part::Second), 60)? * SECOND
                + below(self.get(Part::Milli), 1000)?,
        )
    }
}
