//! Formats numbers by patterns such as `#,##0.00`.
//!
//! The syntax is that of Java's `DecimalFormat`, without exponents, currencies, quoting or a
//! separate pattern for negative numbers.

use std::str::FromStr;

use xerj_proto::fault::Fault;

const MAX_PATTERN_BYTES: usize = 256;

pub(in crate::search::aggregations) struct DecimalPattern {
    prefix: String,
    suffix: String,
    is_percent: bool,
    min_integer_digits: usize,
    /// The number of digits between two grouping commas.
    group_size: Option<usize>,
    min_fraction_digits: usize,
    max_fraction_digits: usize,
}

impl FromStr for DecimalPattern {
    type Err = Fault;

    fn from_str(pattern: &str) -> Result<Self, Fault> {
        let is_digit = |letter| matches!(letter, '#' | '0' | ',' | '.');
        let (prefix, rest) = pattern.split_at(pattern.find(is_digit).unwrap_or(pattern.len()));
        let (digits, suffix) =
            rest.split_at(rest.find(|letter| !is_digit(letter)).unwrap_or(rest.len()));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let is_supported = pattern.len() <= MAX_PATTERN_BYTES
            && digits.contains(['#', '0'])
            && !pattern.contains([';', '\'', '¤', '‰'])
            && !suffix.contains(is_digit)
            && !whole.ends_with(',')
            && !whole.trim_start_matches(['#', ',']).contains('#')
            && fraction.trim_start_matches('0').trim_start_matches('#').is_empty();
        if !is_supported {
            return Err(Fault::illegal_argument(format!(
                "the number format [{pattern}] is not supported; use one like `#,##0.00` or `0.#%`"
            )));
        }
        let zeros = |part: &str| part.matches('0').count();
        // Java reads `#.##` as `0.##`, and `.##` as `.0#`.
        let has_only_optional_digits = digits.contains('.') && zeros(digits) == 0;
        let implied = |is_here: bool| usize::from(has_only_optional_digits && is_here);
        Ok(Self {
            prefix: prefix.to_owned(),
            suffix: suffix.to_owned(),
            is_percent: pattern.contains('%'),
            min_integer_digits: zeros(whole) + implied(!whole.is_empty()),
            group_size: whole.rsplit_once(',').map(|(_, last)| last.len()),
            min_fraction_digits: zeros(fraction) + implied(whole.is_empty()),
            max_fraction_digits: fraction.len(),
        })
    }
}

impl DecimalPattern {
    pub(super) fn format_value(&self, number: f64) -> String {
        let magnitude = number.abs() * if self.is_percent { 100.0 } else { 1.0 };
        if magnitude.is_nan() {
            return "NaN".to_owned();
        }
        if magnitude.is_infinite() {
            return self.enclose(number < 0.0, "∞");
        }
        let mut digits = magnitude.to_string();
        if digits
            .split_once('.')
            .is_some_and(|(_, fraction)| fraction.len() > self.max_fraction_digits)
        {
            digits = format!("{magnitude:.*}", self.max_fraction_digits);
        }
        self.enclose(number.is_sign_negative(), &self.pad_and_group(&digits))
    }

    pub(super) fn format_long(&self, number: i64) -> String {
        let magnitude = u128::from(number.unsigned_abs()) * if self.is_percent { 100 } else { 1 };
        self.enclose(number < 0, &self.pad_and_group(&magnitude.to_string()))
    }

    /// Adds the sign, the prefix and the suffix.
    fn enclose(&self, is_negative: bool, digits: &str) -> String {
        format!("{}{}{digits}{}", if is_negative { "-" } else { "" }, self.prefix, self.suffix)
    }

    fn pad_and_group(&self, digits: &str) -> String {
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let whole = format!("{:0>1$}", whole.trim_start_matches('0'), self.min_integer_digits);
        let fraction = fraction.trim_end_matches('0');
        let fraction = format!("{fraction:0<0$}", self.min_fraction_digits);
        let mut text = String::new();
        for (index, digit) in whole.char_indices() {
            if index > 0
                && self.group_size.is_some_and(|group_size| (whole.len() - index) % group_size == 0)
            {
                text.push(',');
            }
            text.push(digit);
        }
        match (text.is_empty(), fraction.is_empty()) {
            (true, true) => "0".to_owned(),
            (_, true) => text,
            (_, false) => format!("{text}.{fraction}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalPattern;

    #[test]
    fn patterns_pad_group_and_round_halves_to_even() {
        for (pattern, number, expected) in [
            ("#,##0.0", 1e10, "10,000,000,000.0"),
            ("0", 2.5, "2"),
            ("0", -0.5, "-0"),
            ("000.##", 1.5, "001.5"),
            ("#.00", 0.5, ".50"),
            ("#", 0.2, "0"),
            ("$0.00", -3.0, "-$3.00"),
            ("0.#%", 0.125, "12.5%"),
        ] {
            assert_eq!(pattern.parse::<DecimalPattern>().unwrap().format_value(number), expected);
        }
    }

    #[test]
    fn other_patterns_are_refused() {
        for pattern in ["0.0E0", "0;(0)", "yyyy", "0.0.0", "0#", "0,", ""] {
            assert!(pattern.parse::<DecimalPattern>().is_err(), "{pattern}");
        }
    }
}
