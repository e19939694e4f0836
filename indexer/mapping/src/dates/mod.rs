//! Dates as milliseconds since 1970: their formats, their arithmetic, and time zones.

mod calendar;
mod epoch;
mod math;
mod named;
mod parse;
mod pattern;
mod print;
#[cfg(test)]
mod tests;
mod zones;

use std::str::FromStr;
use std::sync::{Arc, LazyLock};

pub use jiff::tz::TimeZone;
use xerj_proto::fault::{Fault, Kind, Result};

pub use self::calendar::Unit;
pub use self::math::duration_millis;
use self::pattern::Item;
pub use self::zones::{offset_millis, time_zone};
use crate::excerpt;

/// One or more formats joined by `||`. Any of them reads a date, and the first writes one.
#[derive(Clone, Debug)]
pub struct DateFormat {
    text: Arc<str>,
    /// Never empty.
    layouts: Arc<[Layout]>,
    /// Writes dates in place of the first layout.
    printer: Option<Arc<Self>>,
}

#[derive(Debug)]
enum Layout {
    /// A count since 1970 of units of this many milliseconds.
    Epoch(i64),
    Pattern {
        read: Vec<Item>,
        written: Vec<Item>,
    },
}

impl DateFormat {
    pub(crate) const DEFAULT: &str = "strict_date_optional_time||epoch_millis";

    /// As it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Reads a date, which is in UTC unless it says otherwise.
    pub fn parse(&self, text: &str) -> Result<i64> {
        self.read(text, &TimeZone::UTC, false).ok_or_else(|| self.misfit(text))
    }

    /// Writes a date as it is in `zone`.
    pub fn format(&self, millis: i64, zone: &TimeZone) -> String {
        match &self.printer().unwrap_or(self).layouts[0] {
            Layout::Epoch(unit) => epoch::print(millis, *unit),
            Layout::Pattern { written, .. } => print::print(written, millis, zone),
        }
    }

    pub(crate) fn printed_by(self, printer: Option<Self>) -> Self {
        Self { printer: printer.map(Arc::new), ..self }
    }

    pub(crate) fn printer(&self) -> Option<&Self> {
        self.printer.as_deref()
    }

    pub(crate) fn accepts(&self, text: &str) -> bool {
        self.read(text, &TimeZone::UTC, false).is_some()
    }

    /// With `round_up`, the parts of the time of day that are missing are as late as they can be.
    fn read(&self, text: &str, zone: &TimeZone, round_up: bool) -> Option<i64> {
        self.layouts.iter().find_map(|layout| match layout {
            Layout::Epoch(unit) => {
                // As in OpenSearch, even a count since 1970 is taken as a time in the given zone.
                epoch::parse(text, *unit, round_up).map(|local| zones::instant(local, zone, None))
            }
            Layout::Pattern { read, .. } => parse::parse(read, text, zone, round_up),
        })
    }

    fn misfit(&self, text: &str) -> Fault {
        let why = format!("[{}] is not a date in the format [{}]", excerpt(text), self.text);
        Fault::new(Kind::PARSE, why)
    }
}

impl Default for DateFormat {
    fn default() -> Self {
        static DEFAULT: LazyLock<DateFormat> =
            LazyLock::new(|| DateFormat::DEFAULT.parse().expect("both formats are built in"));
        DEFAULT.clone()
    }
}

impl PartialEq for DateFormat {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.printer == other.printer
    }
}

impl FromStr for DateFormat {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self> {
        const MOST_BYTES: usize = 1000;
        let refuse = |why: &str| {
            Fault::illegal_argument(format!(
                "the date format [{}] {why}; use a name such as strict_date_optional_time or \
                 epoch_millis, or a pattern such as yyyy-MM-dd HH:mm:ss",
                excerpt(text)
            ))
        };
        if text.len() > MOST_BYTES {
            return Err(refuse(&format!("is longer than {MOST_BYTES} bytes")));
        }
        // A leading 8 once chose Java's patterns over Joda's.
        let layouts = text.strip_prefix('8').unwrap_or(text).split("||").map(|part| {
            if let Some(layout) = named::layout(part) {
                return Ok(layout);
            }
            let items = pattern::compile(part).map_err(|why| refuse(&why))?;
            Ok(Layout::Pattern { read: items.clone(), written: items })
        });
        Ok(Self { text: text.into(), layouts: layouts.collect::<Result<_>>()?, printer: None })
    }
}
