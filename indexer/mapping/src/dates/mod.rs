//! Parsing, formatting and arithmetic for dates, which are stored as milliseconds since 1970.
//!
//! A [`DateFormat`] parses and formats dates as Elasticsearch does, using a named format or a Java
//! date pattern, and evaluates date math. A [`CalendarUnit`] rounds an instant or adds to it in a
//! [`TimeZone`]. The calendar and the time zone rules come from jiff. The patterns are implemented
//! here, because jiff does not support Java's pattern syntax.

mod calendar;
mod epoch;
mod math;
mod named;
mod parse;
mod pattern;
mod print;
#[cfg(test)]
mod tests;
mod unit;
mod zones;

use std::str::FromStr;
use std::sync::{Arc, LazyLock};

pub use jiff::tz::TimeZone;
use xerj_proto::fault::{Fault, FaultKind, Result};

pub use self::math::duration_millis;
use self::pattern::PatternItem;
pub use self::unit::CalendarUnit;
pub use self::zones::{offset_millis, time_zone};
use crate::excerpt;

/// One or more date formats joined by `||`. Parsing tries each of them in turn, and formatting uses
/// the first.
#[derive(Clone, Debug)]
pub struct DateFormat {
    text: Arc<str>,
    /// The compiled formats, of which there is at least one.
    layouts: Arc<[DateLayout]>,
    /// The format that is used for output instead of the first layout, if the mapping sets one.
    print_format: Option<Arc<Self>>,
}

/// One compiled format.
#[derive(Debug)]
enum DateLayout {
    /// A count of units since 1970. The value is the length of the unit in milliseconds.
    Epoch(i64),
    /// A pattern. A named format accepts more variants when parsing than it prints.
    Pattern { parse_items: Vec<PatternItem>, print_items: Vec<PatternItem> },
}

impl DateFormat {
    pub(crate) const DEFAULT: &str = "strict_date_optional_time||epoch_millis";

    /// Returns the format as the user wrote it.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Parses a date into epoch milliseconds. A date without a time zone is taken as UTC.
    pub fn parse(&self, text: &str) -> Result<i64> {
        self.try_parse(text, &TimeZone::UTC, false).ok_or_else(|| self.parse_error(text))
    }

    /// Formats epoch milliseconds in the local time of `zone`.
    pub fn format(&self, millis: i64, zone: &TimeZone) -> String {
        match &self.print_format().unwrap_or(self).layouts[0] {
            DateLayout::Epoch(unit) => epoch::print(millis, *unit),
            DateLayout::Pattern { print_items, .. } => print::print(print_items, millis, zone),
        }
    }

    pub(crate) fn with_print_format(self, print_format: Option<Self>) -> Self {
        Self { print_format: print_format.map(Arc::new), ..self }
    }

    pub(crate) fn print_format(&self) -> Option<&Self> {
        self.print_format.as_deref()
    }

    pub(crate) fn accepts(&self, text: &str) -> bool {
        self.try_parse(text, &TimeZone::UTC, false).is_some()
    }

    /// Parses a date with the first layout that fits. With `round_up`, missing parts of the time of
    /// day take their highest values.
    fn try_parse(&self, text: &str, zone: &TimeZone, round_up: bool) -> Option<i64> {
        self.layouts.iter().find_map(|layout| match layout {
            DateLayout::Epoch(unit) => {
                // As in OpenSearch, even an epoch count is treated as local time in the given zone.
                epoch::parse(text, *unit, round_up)
                    .map(|local| zones::local_to_instant(local, zone, None))
            }
            DateLayout::Pattern { parse_items, .. } => {
                parse::parse(parse_items, text, zone, round_up)
            }
        })
    }

    fn parse_error(&self, text: &str) -> Fault {
        let reason = format!("[{}] is not a date in the format [{}]", excerpt(text), self.text);
        Fault::new(FaultKind::PARSE, reason)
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
        self.text == other.text && self.print_format == other.print_format
    }
}

impl FromStr for DateFormat {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self> {
        const MAX_FORMAT_BYTES: usize = 1000;
        let error = |reason: &str| {
            Fault::illegal_argument(format!(
                "the date format [{}] {reason}; use a name such as strict_date_optional_time or \
                 epoch_millis, or a pattern such as yyyy-MM-dd HH:mm:ss",
                excerpt(text)
            ))
        };
        if text.len() > MAX_FORMAT_BYTES {
            return Err(error(&format!("is longer than {MAX_FORMAT_BYTES} bytes")));
        }
        // Elasticsearch accepts a leading `8`, which selects Java patterns over Joda patterns.
        let layouts = text.strip_prefix('8').unwrap_or(text).split("||").map(|part| {
            if let Some(layout) = named::layout(part) {
                return Ok(layout);
            }
            let items = pattern::compile(part).map_err(|reason| error(&reason))?;
            Ok(DateLayout::Pattern { parse_items: items.clone(), print_items: items })
        });
        Ok(Self { text: text.into(), layouts: layouts.collect::<Result<_>>()?, print_format: None })
    }
}
