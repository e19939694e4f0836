//! Dates and times as people write them.
//!
//! jiff's parsers want to be told the format. Here one scan gives the day in every order that the
//! spelling allows, and the column chooses among them later.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};

use super::calendar;
use crate::DateOrder;

/// Years of two digits lie in the hundred years from this one, as POSIX has it.
pub(crate) const FIRST_SHORT_YEAR: i32 = 1969;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moment {
    /// The day that it is in each [`DateOrder`].
    days: [Option<Date>; 3],
    time: Time,
    /// Seconds east of Greenwich.
    offset: Option<i32>,
    is_dotted: bool,
    has_short_year: bool,
}

/// What a date's spelling shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spelling {
    /// Whether it is a date in each [`DateOrder`].
    pub(crate) fits: [bool; 3],
    /// It is one date with the day first, and another with the month first.
    pub(crate) is_open: bool,
    pub(crate) is_dotted: bool,
    pub(crate) has_short_year: bool,
}

impl Moment {
    pub(super) fn saved(saved: DateTime) -> Self {
        Self { time: saved.time(), ..Self::on([Some(saved.date()); 3]) }
    }

    fn on(days: [Option<Date>; 3]) -> Self {
        Self { days, time: Time::midnight(), offset: None, is_dotted: false, has_short_year: false }
    }

    pub(crate) fn spelling(self) -> Spelling {
        let Self { days, is_dotted, has_short_year, .. } = self;
        let is_open = matches!(days, [Some(one), Some(other), _] if one != other);
        Spelling { fits: days.map(|day| day.is_some()), is_open, is_dotted, has_short_year }
    }

    /// Writes it in ISO 8601, in UTC if it has a zone. `None` if it is no date in this order.
    pub(crate) fn write(self, order: DateOrder, out: &mut Vec<u8>) -> Option<()> {
        let printer = jiff::fmt::temporal::DateTimePrinter::new();
        let local = self.days[order as usize]?.to_datetime(self.time);
        match self.offset {
            None if self.time == Time::midnight() => printer.print_date(&local.date(), out).ok(),
            None => printer.print_datetime(&local, out).ok(),
            Some(offset) => {
                let utc = local.saturating_sub(SignedDuration::from_secs(offset.into()));
                printer.print_datetime(&utc, &mut *out).ok().map(|()| out.push(b'Z'))
            }
        }
    }

    /// `text` is trimmed, and its spaces, signs and digits are those of ASCII.
    pub(super) fn parse(text: &str) -> Option<Self> {
        // Every date has digits in two places, which most codes and names do not.
        let after_digits = text.bytes().skip_while(|byte| !byte.is_ascii_digit());
        after_digits.skip_while(u8::is_ascii_digit).find(u8::is_ascii_digit)?;
        let mut text = Scanner(text);
        text.skip_weekday();
        let mut moment = text.day()?;
        // In `Mar 15 10:30:00`, the 10 is no year.
        if moment.has_short_year && text.0.starts_with(':') {
            return None;
        }
        if !text.0.is_empty() {
            text.0 = text.0.trim_start_matches([' ', ',', '.']);
            let _ = ["T", "t", ":", "at ", "- "].iter().any(|joint| text.eat(joint));
        }
        if !text.0.is_empty() {
            moment.time = text.time()?;
            moment.offset = text.offset()?;
        }
        (text.0.is_empty() && moment.days != [None; 3]).then_some(moment)
    }
}

/// A value, and how many digits it is written with.
type Digits = (i32, usize);

#[derive(Clone, Copy)]
enum Part {
    Digits(Digits),
    Month(i32),
}

/// What is left to read.
#[derive(Clone, Copy)]
struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    fn eat(&mut self, start: &str) -> bool {
        let is_there = self.0.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
        if is_there {
            self.0 = &self.0[start.len()..];
        }
        is_there
    }

    fn digits(&mut self) -> Option<Digits> {
        let digits = self.0.bytes().take(9).take_while(u8::is_ascii_digit);
        let (value, length) = digits
            .fold((0, 0), |(sum, count), digit| (sum * 10 + i32::from(digit - b'0'), count + 1));
        self.0 = &self.0[length..];
        (length > 0).then_some((value, length))
    }

    fn word(&mut self) -> &'a str {
        let length = self.0.find(|char: char| !char.is_alphabetic()).unwrap_or(self.0.len());
        let word;
        (word, self.0) = self.0.split_at(length);
        word
    }

    fn skip_weekday(&mut self) {
        let mut after = *self;
        if calendar::is_weekday(after.word()) {
            self.0 = after.0.trim_start_matches([' ', ',', '.']);
        }
    }

    fn part(&mut self) -> Option<Part> {
        self.digits().map(Part::Digits).or_else(|| calendar::month(self.word()).map(Part::Month))
    }

    /// What stands between two parts of a date, without spaces.
    fn joint(&mut self) -> &'a str {
        let start = self.0;
        if !start.starts_with(['-', '/', '.']) {
            let _ = ["st", "nd", "rd", "th", "er", "年", "月"].iter().any(|end| self.eat(end));
            let _ = self.eat(" de ") || self.eat(" of ");
        }
        self.0 = self.0.trim_start_matches([' ', ',', '.', '-', '/']);
        start[..start.len() - self.0.len()].trim_ascii()
    }

    fn day(&mut self) -> Option<Moment> {
        let first = self.part()?;
        // ISO's basic form is told from a number only by its time.
        if let Part::Digits((all, 8)) = first {
            let day = date((all / 10000, 4), all / 100 % 100, all % 100);
            return (self.0.len() > 4 && self.0.starts_with('T')).then(|| Moment::on([day; 3]));
        }
        let (joint, second, other_joint, third) =
            (self.joint(), self.part()?, self.joint(), self.part()?);
        let certain = |year: Digits, month, day| Moment {
            has_short_year: year.1 == 2,
            ..Moment::on([date(year, month, day); 3])
        };
        let is_regular = joint == other_joint && matches!(joint, "-" | "/" | ".");
        Some(match (first, second, third) {
            (Part::Digits(year @ (_, 4)), Part::Digits((month, ..=2)), Part::Digits((day, ..=2)))
                if is_regular || (joint == "年" && self.eat("日")) =>
            {
                certain(year, month, day)
            }
            (Part::Digits(year @ (_, 4)), Part::Month(month), Part::Digits((day, ..=2)))
            | (Part::Digits((day, ..=2)), Part::Month(month), Part::Digits(year))
            | (Part::Month(month), Part::Digits((day, ..=2)), Part::Digits(year)) => {
                certain(year, month, day)
            }
            (Part::Digits(a @ (_, ..=2)), Part::Digits(b @ (_, ..=2)), Part::Digits(year))
                // `1.2.10` is rather a version.
                if is_regular && (joint == "/" || year.1 == 4 || a.1 + b.1 == 4) =>
            {
                let year_first = date(a, b.0, year.0).filter(|_| year.1 == 2);
                let days = [date(year, b.0, a.0), date(year, a.0, b.0), year_first];
                Moment { is_dotted: joint == ".", has_short_year: year.1 == 2, ..Moment::on(days) }
            }
            _ => return None,
        })
    }

    fn time(&mut self) -> Option<Time> {
        let (mut hour, minute, second) = match self.digits()? {
            (all, 6) => (all / 10000, Some(all / 100 % 100), Some(all % 100)),
            (hour, ..=2) => (hour, self.sixtieths()?, self.sixtieths()?),
            _ => return None,
        };
        let mut nanoseconds = 0;
        if second.is_some() && (self.eat(".") || self.eat(",")) {
            let (fraction, length) = self.digits()?;
            nanoseconds = fraction * 10_i32.pow(9 - length as u32);
        }
        self.0 = self.0.trim_ascii_start();
        let halves = [("am", 0), ("pm", 12), ("a.m.", 0), ("p.m.", 12)];
        match halves.iter().find(|(half, _)| self.eat(half)) {
            Some((_, hours)) if hour <= 12 => hour = hour % 12 + hours,
            None if minute.is_some() => {}
            _ => return None,
        }
        let [hour, minute, second] = [Some(hour), minute, second].map(|n| n.unwrap_or(0) as i8);
        Time::new(hour, minute, second, nanoseconds).ok()
    }

    /// Minutes or seconds, if there are any. The outer `None` is for a fault.
    fn sixtieths(&mut self) -> Option<Option<i32>> {
        if !self.eat(":") {
            return Some(None);
        }
        self.digits().filter(|(_, length)| *length == 2).map(|(value, _)| Some(value))
    }

    /// The zone, if there is one. The outer `None` is for a fault.
    fn offset(&mut self) -> Option<Option<i32>> {
        self.0 = self.0.trim_ascii_start();
        let named = match self.word() {
            "" | "Uhr" => None,
            name => Some(calendar::zone(name)?),
        };
        let sign = if self.eat("+") {
            1
        } else if self.eat("-") {
            -1
        } else {
            return Some(named);
        };
        let (hours, minutes) = match self.digits()? {
            (both, 4) => (both / 100, both % 100),
            (hours, ..=2) => (hours, self.sixtieths()?.unwrap_or(0)),
            _ => return None,
        };
        // A name after the offset only repeats it, as in `+01:00[Europe/Oslo]` and `+0100 CET`.
        let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase());
        let is_bracketed = self.0.trim_ascii_start().starts_with(['[', '(']);
        if (is_bracketed && self.0.ends_with([']', ')']))
            || self.0.strip_prefix(' ').is_some_and(|name| name.len() > 2 && is_name(name))
        {
            self.0 = "";
        }
        let is_valid = named.unwrap_or(0) == 0 && hours <= 14 && minutes < 60;
        is_valid.then_some(Some(sign * (hours * 60 + minutes) * 60))
    }
}

fn date(year: Digits, month: i32, day: i32) -> Option<Date> {
    let year = match year {
        (year @ 1.., 4) => year,
        (year, 2) => FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR).rem_euclid(100),
        _ => return None,
    };
    Date::new(year as i16, month.try_into().ok()?, day.try_into().ok()?).ok()
}
