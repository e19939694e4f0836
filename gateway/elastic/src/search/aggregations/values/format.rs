//! Parses and formats values as strings, for an aggregation's request and reply.

use xerj_mapping::dates::{DateFormat, TimeZone};
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::decimal::DecimalPattern;

/// How the values of an aggregation are written as strings.
pub(in crate::search::aggregations) enum ValueFormat {
    /// Values have no format, and the reply has no `_as_string` entries.
    Raw,
    /// Values are written as with `Raw`, but metrics of an `unsigned_long` have a
    /// `value_as_string`.
    Unsigned,
    Decimal(DecimalPattern),
    Date(DateFormat, TimeZone),
    Boolean,
    Ip,
}

impl ValueFormat {
    pub(in crate::search::aggregations) fn is_raw(&self) -> bool {
        matches!(self, Self::Raw)
    }

    pub(super) fn is_numeric(&self) -> bool {
        matches!(self, Self::Raw | Self::Unsigned | Self::Decimal(_))
    }

    pub(in crate::search::aggregations) fn format_value(&self, number: f64) -> String {
        match self {
            Self::Decimal(pattern) => pattern.format_value(number),
            Self::Date(format, zone) => format.format(number as i64, zone),
            Self::Boolean => (number != 0.0).to_string(),
            Self::Raw | Self::Unsigned | Self::Ip => java_double(number),
        }
    }

    pub(in crate::search::aggregations) fn format_long(&self, number: i64) -> String {
        match self {
            Self::Decimal(pattern) => pattern.format_long(number),
            Self::Date(format, zone) => format.format(number, zone),
            Self::Boolean => (number != 0).to_string(),
            Self::Raw | Self::Unsigned | Self::Ip => number.to_string(),
        }
    }

    pub(in crate::search::aggregations) fn parse(&self, text: &str, now: i64) -> Result<f64> {
        match self {
            Self::Date(format, zone) => Ok(format.parse_math(text, now, zone, false)? as f64),
            Self::Boolean => Ok(f64::from(xerj_mapping::parse_boolean(text)?)),
            _ => {
                text.trim().parse().ok().filter(|number: &f64| !number.is_nan()).ok_or_else(|| {
                    let reason = format!("[{text}] is not a number, and the field holds numbers");
                    Fault::new(FaultKind::new("number_format_exception", 400), reason)
                })
            }
        }
    }

    /// Converts a keyword or an IP address into the term that its column stores.
    pub(super) fn stored_term(&self, text: &str) -> Result<String> {
        if matches!(self, Self::Ip) { xerj_mapping::ip::encode(text) } else { Ok(text.to_owned()) }
    }
}

/// Formats a number as Java's `Double.toString` does, as bucket keys such as `*-1.0E10` require.
fn java_double(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "Infinity" } else { "-Infinity" }.to_owned();
    }
    if number.is_nan() || number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        return format!("{number:?}");
    }
    let text = format!("{number:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}

#[cfg(test)]
mod tests {
    use super::java_double;

    #[test]
    fn numbers_outside_a_middle_range_have_exponents() {
        let shown = [1.0, -0.001, 9_999_999.0, 1e7, -1.25e-4, f64::NAN].map(java_double);
        assert_eq!(shown, ["1.0", "-0.001", "9999999.0", "1.0E7", "-1.25E-4", "NaN"]);
    }
}
