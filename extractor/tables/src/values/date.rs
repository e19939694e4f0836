//! Parses dates and times in the many formats in which people write them.
//!
//! jiff's parsers need to know the format in advance. This scanner instead reads a value once, and
//! returns its date in every [`DateOrder`] that fits, so that the order can be chosen later for the
//! whole column. jiff validates the date, converts it to UTC and prints it.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use super::date_names;
use crate::DateOrder;

/// Whether a written date names a day or only a month.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Precision {
    Day,
    Month,
    /// A value such as `2011-12`, which is either a month or the season from 2011 to 2012.
    MonthOrSeason,
}

/// A date and time whose order of day, month and year may not be known yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ParsedDate {
    /// The date under each [`DateOrder`], or `None` where that order gives no valid date.
    days: [Option<Date>; 3],
    time: Time,
    /// The offset from UTC, if the text has one.
    offset: Option<Offset>,
    is_dotted: bool,
    has_short_year: bool,
    precision: Precision,
}

/// The features of a written date that help to choose its column's [`DateOrder`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DateSpelling {
    /// Whether the text is a valid date under each [`DateOrder`].
    pub(crate) fits: [bool; 3],
    /// Whether day-first and month-first order give two different valid dates.
    pub(crate) is_ambiguous: bool,
    /// Whether the parts are separated by periods, as in `01.02.2024`.
    pub(crate) is_dotted: bool,
    /// Whether the year has only two digits.
    pub(crate) has_short_year: bool,
    pub(crate) precision: Precision,
}

impl ParsedDate {
    /// Wraps a value that the file stores as a date, and that is therefore unambiguous.
    pub(super) fn from_stored(stored: DateTime) -> Self {
        Self { time: stored.time(), ..Self::at_midnight([Some(stored.date()); 3]) }
    }

    /// Returns the first day of a month.
    pub(super) fn from_month(year: Digits, month: i32, precision: Precision) -> Option<Self> {
        let first_day = Self::at_midnight([Some(date(year, month, 1)?); 3]);
        Some(Self { has_short_year: year.1 == 2, precision, ..first_day })
    }

    fn at_midnight(days: [Option<Date>; 3]) -> Self {
        Self {
            days,
            time: Time::midnight(),
            offset: None,
            is_dotted: false,
            has_short_year: false,
            precision: Precision::Day,
        }
    }

    pub(crate) fn spelling(self) -> DateSpelling {
        let Self { days, is_dotted, has_short_year, precision, .. } = self;
        let is_ambiguous =
            matches!(days, [Some(day_first), Some(month_first), _] if day_first != month_first);
        DateSpelling {
            fits: days.map(|day| day.is_some()),
            is_ambiguous,
            is_dotted,
            has_short_year,
            precision,
        }
    }

    /// Writes the value in ISO 8601, converted to UTC if it has an offset. Returns `None` if it is
    /// not a valid date in `order`. A two-digit year is `first_year` or one of the 99 after it.
    pub(crate) fn write(self, order: DateOrder, first_year: i16, out: &mut Vec<u8>) -> Option<()> {
        let printer = jiff::fmt::temporal::DateTimePrinter::new();
        let mut day = self.days[order as usize]?;
        if self.has_short_year {
            let year = first_year + (day.year() - first_year).rem_euclid(100);
            day = Date::new(year, day.month(), day.day()).ok()?;
        }
        let local = day.to_datetime(self.time);
        match self.offset {
            None if self.time == Time::midnight() => printer.print_date(&local.date(), out).ok(),
            None => printer.print_datetime(&local, out).ok(),
            Some(offset) => {
                let utc = local.saturating_sub(offset.duration_since(Offset::UTC));
                printer.print_datetime(&utc, &mut *out).ok().map(|()| out.push(b'Z'))
            }
        }
    }

    /// Parses a date with an optional time and time zone. `text` must be trimmed, and its spaces,
    /// signs and digits must be ASCII.
    pub(super) fn parse(text: &str) -> Option<Self> {
        // A date has at least two runs of digits. This cheap check rejects most codes and names.
        let after_digits = text.bytes().skip_while(|byte| !byte.is_ascii_digit());
        after_digits.skip_while(u8::is_ascii_digit).find(u8::is_ascii_digit)?;
        let mut text = DateScanner(text);
        text.skip_weekday();
        let mut parsed = text.day()?;
        // In `Mar 15 10:30:00`, the 10 is an hour and not a year.
        if parsed.has_short_year && text.0.starts_with(':') {
            return None;
        }
        if !text.0.is_empty() {
            text.0 = text.0.trim_start_matches([' ', ',', '.']);
            let _ = ["T", "t", ":", "at ", "- "].iter().any(|separator| text.eat(separator));
        }
        if !text.0.is_empty() {
            parsed.time = text.time()?;
            parsed.offset = text.offset()?;
        }
        (text.0.is_empty() && parsed.days != [None; 3]).then_some(parsed)
    }
}

/// The value of a run of digits, and the number of digits in it.
type Digits = (i32, usize);

/// One of the three parts of a date: a number, or a month that is given by name.
#[derive(Clone, Copy)]
enum Part {
    Digits(Digits),
    Month(i32),
}

/// A cursor that holds the text that has not been parsed yet.
#[derive(Clone, Copy)]
struct DateScanner<'a>(&'a str);

impl<'a> DateScanner<'a> {
    /// Consumes `prefix`, ignoring ASCII case, and returns whether it was present.
    fn eat(&mut self, prefix: &str) -> bool {
        let is_present =
            self.0.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(prefix));
        if is_present {
            self.0 = &self.0[prefix.len()..];
        }
        is_present
    }

    fn digits(&mut self) -> Option<Digits> {
        let digits = self.0.bytes().take(9).take_while(u8::is_ascii_digit);
        let (value, length) = digits
            .fold((0, 0), |(sum, count), digit| (sum * 10 + i32::from(digit - b'0'), count + 1));
        self.0 = &self.0[length..];
        (length > 0).then_some((value, length))
    }

    fn word(&mut self) -> &'a str {
        let length =
            self.0.find(|character: char| !character.is_alphabetic()).unwrap_or(self.0.len());
        let (word, rest) = self.0.split_at(length);
        self.0 = rest;
        word
    }

    fn skip_weekday(&mut self) {
        let mut after = *self;
        if date_names::is_weekday(after.word()) {
            self.0 = after.0.trim_start_matches([' ', ',', '.']);
        }
    }

    fn part(&mut self) -> Option<Part> {
        self.digits().map(Part::Digits).or_else(|| date_names::month(self.word()).map(Part::Month))
    }

    /// Consumes the separator between two parts of a date, including any ordinal suffix, and
    /// returns it without spaces.
    fn separator(&mut self) -> &'a str {
        let start = self.0;
        if !start.starts_with(['-', '/', '.']) {
            let _ =
                ["st", "nd", "rd", "th", "er", "年", "月"].iter().any(|suffix| self.eat(suffix));
            let _ = self.eat(" de ") || self.eat(" of ");
        }
        self.0 = self.0.trim_start_matches([' ', ',', '.', '-', '/']);
        start[..start.len() - self.0.len()].trim_ascii()
    }

    /// Parses the date that precedes any time of day.
    fn day(&mut self) -> Option<ParsedDate> {
        let first = self.part()?;
        // Eight digits, as in `20240315T143000`, are a date only if a time follows. Otherwise they
        // are a number.
        if let Part::Digits((packed, 8)) = first {
            let day = date((packed / 10000, 4), packed / 100 % 100, packed % 100);
            return (self.0.len() > 4 && self.0.starts_with('T'))
                .then(|| ParsedDate::at_midnight([day; 3]));
        }
        let separator = self.separator();
        let second = self.part()?;
        let second_separator = self.separator();
        let third = self.part()?;
        let unambiguous = |year: Digits, month, day| ParsedDate {
            has_short_year: year.1 == 2,
            ..ParsedDate::at_midnight([date(year, month, day); 3])
        };
        let is_regular = separator == second_separator && matches!(separator, "-" | "/" | ".");
        Some(match (first, second, third) {
            (Part::Digits(year @ (_, 4)), Part::Digits((month, ..=2)), Part::Digits((day, ..=2)))
                if is_regular || (separator == "年" && self.eat("日")) =>
            {
                unambiguous(year, month, day)
            }
            (Part::Digits(year @ (_, 4)), Part::Month(month), Part::Digits((day, ..=2)))
            | (Part::Digits((day, ..=2)), Part::Month(month), Part::Digits(year))
            | (Part::Month(month), Part::Digits((day, ..=2)), Part::Digits(year)) => {
                unambiguous(year, month, day)
            }
            (Part::Digits(left @ (_, ..=2)), Part::Digits(right @ (_, ..=2)), Part::Digits(year))
                // A value such as `1.2.10` is more likely a version number.
                if is_regular && (separator == "/" || year.1 == 4 || left.1 + right.1 == 4) =>
            {
                let year_first = date(left, right.0, year.0).filter(|_| year.1 == 2);
                let days = [date(year, right.0, left.0), date(year, left.0, right.0), year_first];
                let is_dotted = separator == ".";
                let has_short_year = year.1 == 2;
                ParsedDate { is_dotted, has_short_year, ..ParsedDate::at_midnight(days) }
            }
            _ => return None,
        })
    }

    /// Parses a time of day in the 24-hour or the 12-hour clock.
    fn time(&mut self) -> Option<Time> {
        let (mut hour, minute, second) = match self.digits()? {
            (packed, 6) => (packed / 10000, Some(packed / 100 % 100), Some(packed % 100)),
            (hour, ..=2) => (hour, self.minutes_or_seconds()?, self.minutes_or_seconds()?),
            _ => return None,
        };
        let mut nanoseconds = 0;
        if second.is_some() && (self.eat(".") || self.eat(",")) {
            let (fraction, length) = self.digits()?;
            nanoseconds = fraction * 10_i32.pow(9 - length as u32);
        }
        self.0 = self.0.trim_ascii_start();
        let meridiems = [("am", 0), ("pm", 12), ("a.m.", 0), ("p.m.", 12)];
        match meridiems.iter().find(|(meridiem, _)| self.eat(meridiem)) {
            Some((_, hours)) if hour <= 12 => hour = hour % 12 + hours,
            None if minute.is_some() => {}
            _ => return None,
        }
        let [hour, minute, second] =
            [Some(hour), minute, second].map(|value| value.unwrap_or(0) as i8);
        Time::new(hour, minute, second, nanoseconds).ok()
    }

    /// Parses a colon and two digits of minutes or seconds. Returns `Some(None)` if there is no
    /// colon, and `None` if the digits are invalid.
    fn minutes_or_seconds(&mut self) -> Option<Option<i32>> {
        if !self.eat(":") {
            return Some(None);
        }
        self.digits().filter(|(_, length)| *length == 2).map(|(value, _)| Some(value))
    }

    /// Parses a time zone name or a UTC offset. Returns `Some(None)` if there is neither, and
    /// `None` if the text is invalid.
    fn offset(&mut self) -> Option<Option<Offset>> {
        self.0 = self.0.trim_ascii_start();
        let named = match self.word() {
            "" | "Uhr" => None,
            name => Some(date_names::zone(name)?),
        };
        let sign = if self.eat("+") {
            1
        } else if self.eat("-") {
            -1
        } else {
            return Some(named);
        };
        let (hours, minutes) = match self.digits()? {
            (packed, 4) => (packed / 100, packed % 100),
            (hours, ..=2) => (hours, self.minutes_or_seconds()?.unwrap_or(0)),
            _ => return None,
        };
        // A zone name after the offset is redundant, as in `+01:00[Europe/Oslo]` and `+0100 CET`.
        let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase());
        let is_bracketed = self.0.trim_ascii_start().starts_with(['[', '(']);
        if (is_bracketed && self.0.ends_with([']', ')']))
            || self.0.strip_prefix(' ').is_some_and(|name| name.len() > 2 && is_name(name))
        {
            self.0 = "";
        }
        if named.is_some_and(|zone| zone != Offset::UTC) || hours > 14 || minutes >= 60 {
            return None;
        }
        let distance =
            SignedDuration::from_hours(hours.into()) + SignedDuration::from_mins(minutes.into());
        Offset::UTC.checked_add(distance * sign).ok().map(Some)
    }
}

/// Returns the date if it is valid. The year must have two or four digits. The century of a
/// two-digit year is only chosen when the date is written.
fn date(year: Digits, month: i32, day: i32) -> Option<Date> {
    let year = match year {
        (year @ 1.., 4) => year,
        (year, 2) => 2000 + year,
        _ => return None,
    };
    Date::new(year as i16, month.try_into().ok()?, day.try_into().ok()?).ok()
}
