//! Parses a date according to a compiled pattern.

use jiff::tz::TimeZone;

use super::calendar::{DAY, Date, HOUR, MAX_YEARS, MINUTE, SECOND};
use super::pattern::{DatePart, OffsetStyle, PatternItem};
use super::zones;

/// Returns the epoch milliseconds of `text`, or `None` if it does not match the pattern. The `zone`
/// applies if the text does not name one.
pub(super) fn parse(
    items: &[PatternItem],
    text: &str,
    zone: &TimeZone,
    round_up: bool,
) -> Option<i64> {
    let mut parser = DateParser { rest: text, parts: [None; DatePart::COUNT], zone: None };
    parser.items(items).filter(|()| parser.rest.is_empty())?;
    let local = parser.date()?.epoch_days() * DAY + parser.time_of_day(round_up)?;
    Some(zones::local_to_instant(local, parser.zone.as_ref().unwrap_or(zone), None))
}

/// The unparsed rest of the input, and the parts of the date that were parsed so far.
#[derive(Clone)]
struct DateParser<'a> {
    rest: &'a str,
    parts: [Option<i32>; DatePart::COUNT],
    zone: Option<TimeZone>,
}

impl<'a> DateParser<'a> {
    fn items(&mut self, items: &[PatternItem]) -> Option<()> {
        for (index, item) in items.iter().enumerate() {
            match *item {
                PatternItem::Literal(literal) => self.rest = self.rest.strip_prefix(literal)?,
                PatternItem::Number { part, min_digits, max_digits } => {
                    self.number(part, min_digits, max_digits, &items[index + 1..])?;
                }
                PatternItem::TwoDigitYear(part) => {
                    let year: i32 = self.digits(2, 2, 0)?.parse().ok()?;
                    self.set(part, 2000 + year)?;
                }
                PatternItem::Fraction { min_digits, max_digits } => {
                    let digits =
                        self.digits(min_digits, max_digits, 0)?.bytes().chain([b'0'; 2]).take(3);
                    let millis = digits.fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0'));
                    self.set(DatePart::Milli, millis)?;
                }
                PatternItem::Name { part, names, is_short } => {
                    let (rest, value) = names.iter().zip(1..).find_map(|(name, value)| {
                        let abbreviation = name.get(..3).unwrap_or(name);
                        let after_full_name = self.rest.strip_prefix(name).filter(|_| !is_short);
                        let rest =
                            after_full_name.or_else(|| self.rest.strip_prefix(abbreviation))?;
                        Some((rest, value))
                    })?;
                    self.rest = rest;
                    self.set(part, value)?;
                }
                PatternItem::Offset(style) => self.offset(style)?,
                PatternItem::Zone => self.zone()?,
                PatternItem::Optional(_) if self.rest.is_empty() => {}
                PatternItem::Optional(ref inner) => {
                    let checkpoint = self.clone();
                    if self.items(inner).is_none() {
                        *self = checkpoint;
                    }
                }
            }
        }
        Some(())
    }

    fn number(
        &mut self,
        part: DatePart,
        min_digits: usize,
        max_digits: usize,
        following: &[PatternItem],
    ) -> Option<()> {
        // A number of variable width leaves digits for the fixed-width numbers that follow it. In
        // `yyyyMMdd`, the year leaves four.
        let widths = following.iter().map_while(|item| match *item {
            PatternItem::Number { min_digits, max_digits, .. }
            | PatternItem::Fraction { min_digits, max_digits } => {
                (min_digits == max_digits).then_some(min_digits)
            }
            PatternItem::TwoDigitYear(_) => Some(2),
            _ => None,
        });
        let reserved = if min_digits < max_digits { widths.sum() } else { 0 };
        let is_year = matches!(part, DatePart::Year | DatePart::YearOfEra | DatePart::WeekYear);
        let sign = self.rest.chars().next().filter(|sign| is_year && matches!(sign, '+' | '-'));
        self.rest = &self.rest[usize::from(sign.is_some())..];
        let digits = self.digits(min_digits, max_digits, reserved)?;
        // A year has a plus sign if and only if it is wider than its minimum width.
        let needs_plus = is_year && min_digits >= 4 && digits.len() > min_digits;
        let value: i32 = digits.parse().ok()?;
        match sign {
            Some('-') if value > 0 => self.set(part, -value),
            Some('+') if needs_plus => self.set(part, value),
            None if !needs_plus => self.set(part, value),
            _ => None,
        }
    }

    /// Consumes a run of digits, except for the last `reserved` ones.
    fn digits(&mut self, min_digits: usize, max_digits: usize, reserved: usize) -> Option<&'a str> {
        let run =
            self.rest.bytes().take(max_digits + reserved).take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.rest.split_at(run.saturating_sub(reserved));
        self.rest = rest;
        (digits.len() >= min_digits).then_some(digits)
    }

    /// Records a part of the date. Fails if the part was already parsed with a different value.
    fn set(&mut self, part: DatePart, value: i32) -> Option<()> {
        (*self.parts[part as usize].get_or_insert(value) == value).then_some(())
    }

    fn get(&self, part: DatePart) -> Option<i64> {
        self.parts[part as usize].map(i64::from)
    }

    fn offset(&mut self, style: OffsetStyle) -> Option<()> {
        if style.uses_z_for_utc && self.rest.starts_with('Z') {
            return self.take_zone(1);
        }
        self.rest.strip_prefix(['+', '-'])?;
        let with_minutes = self.take_zone(if style.has_colon { 6 } else { 5 });
        with_minutes.or_else(|| if style.needs_minutes { None } else { self.take_zone(3) })
    }

    /// Consumes the longest prefix of the input that names a time zone.
    fn zone(&mut self) -> Option<()> {
        const MAX_NAME_BYTES: usize = 40;
        let min_length = if self.rest.starts_with(['+', '-']) { "+01".len() } else { 1 };
        (min_length..=self.rest.len().min(MAX_NAME_BYTES))
            .rev()
            .find_map(|length| self.take_zone(length))
    }

    fn take_zone(&mut self, length: usize) -> Option<()> {
        let (name, rest) = self.rest.split_at_checked(length)?;
        self.zone = Some(zones::parse_zone(name)?);
        self.rest = rest;
        Some(())
    }

    /// Combines the parsed parts into a date. Returns `None` if they do not form a valid date.
    fn date(&self) -> Option<Date> {
        let get_or_first = |part| self.get(part).unwrap_or(1);
        if self.get(DatePart::YearOfEra).is_some_and(|year| year < 1) {
            return None;
        }
        let calendar_year = self.get(DatePart::Year).or(self.get(DatePart::YearOfEra));
        let year = calendar_year.or(self.get(DatePart::WeekYear)).unwrap_or(1970);
        if year.abs() > MAX_YEARS {
            return None;
        }
        if calendar_year.is_none() && self.get(DatePart::WeekYear).is_some() {
            return Date::from_iso_week(
                year,
                get_or_first(DatePart::Week),
                get_or_first(DatePart::Weekday),
            );
        }
        let date = match self.get(DatePart::DayOfYear) {
            Some(day_of_year) => Date::from_day_of_year(year, day_of_year)?,
            None => Date::new(year, get_or_first(DatePart::Month), get_or_first(DatePart::Day))?,
        };
        // A weekday must agree with the date, provided that the year and the day were given.
        let has_year_and_day = calendar_year.is_some() && self.get(DatePart::Day).is_some();
        let weekday = self.get(DatePart::Weekday).filter(|_| has_year_and_day);
        weekday.is_none_or(|weekday| weekday == date.weekday()).then_some(date)
    }

    /// Returns the milliseconds since midnight. With `round_up`, missing parts take their highest
    /// values.
    fn time_of_day(&self, round_up: bool) -> Option<i64> {
        let value_below = |value: Option<i64>, limit: i64| {
            let value = value.unwrap_or(if round_up { limit - 1 } else { 0 });
            (value < limit).then_some(value)
        };
        // Clock hours count from 1, and the highest one stands for hour 0.
        let clock_hour = |part, hours: i64| match self.get(part) {
            Some(hour) => (1..=hours).contains(&hour).then_some(Some(hour % hours)),
            None => Some(None),
        };
        let hour_of_am_pm =
            self.get(DatePart::HourOfAmPm).or(clock_hour(DatePart::ClockHourOfAmPm, 12)?);
        value_below(hour_of_am_pm, 12)?;
        let hour_from_am_pm = hour_of_am_pm
            .zip(self.get(DatePart::AmPm))
            .map(|(hour, am_pm)| hour + 12 * (am_pm - 1));
        let hour =
            self.get(DatePart::Hour).or(clock_hour(DatePart::ClockHour, 24)?).or(hour_from_am_pm);
        if hour.is_none() && !round_up {
            // Java ignores a time in the form `hh:mm` if it has no AM or PM.
            return Some(0);
        }
        Some(
            value_below(hour, 24)? * HOUR
                + value_below(self.get(DatePart::Minute), 60)? * MINUTE
                + value_below(self.get(DatePart::Second), 60)? * SECOND
                + value_below(self.get(DatePart::Milli), 1000)?,
        )
    }
}
