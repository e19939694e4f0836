//! Parses numbers as people write them, with thousands separators, decimal commas, signs and units.

use crate::DecimalMark;

/// The maximum number of digits with which every integer is exact as an `f64`, and therefore in
/// every JSON client.
pub(super) const EXACT_DIGITS: u32 = 15;

const CURRENCIES: &[&str] = &[
    "$", "€", "£", "¥", "₹", "₩", "₽", "₺", "₪", "R$", "US$", "C$", "A$", "kr", "kr.", "zł", "Kč",
    "Fr.", "円", "元", "USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "SEK", "NOK",
    "DKK", "PLN", "BRL",
];

const MEASURES: &[&str] = &[
    "%", "‰", "°", "°C", "°F", "mg", "g", "kg", "t", "lb", "lbs", "oz", "mm", "cm", "m", "km",
    "ft", "mi", "m²", "m³", "km/h", "mph", "ml", "l", "L", "ms", "s", "min", "h", "Hz", "hz", "V",
    "v", "W", "w", "kW", "kWh", "kwh", "kB", "KB", "MB", "mb", "GB", "gb", "TB",
];

/// A parsed number whose decimal mark may not be known yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Number {
    /// The value, assuming that an ambiguous separator is the decimal mark.
    value: f64,
    pub(crate) marks: Separators,
    pub(crate) unit: Unit,
}

/// The separators in a written number, which are evidence for its column's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Separators {
    /// The number has only digits, or the file stores it as a number.
    None,
    /// The number has only digits, and starts with a zero.
    LeadingZero,
    /// The number has spaces or apostrophes between thousands, and no fraction.
    Spaces,
    /// The text is a valid number only with this decimal mark.
    Decimal(DecimalMark),
    /// This character could be either the decimal mark or a thousands separator, as in `1.234`.
    Either(DecimalMark),
}

/// The unit that is written before or after a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    None,
    /// An index into [`CURRENCIES`].
    Currency(u8),
    /// An index into [`MEASURES`].
    Measure(u8),
}

impl Unit {
    pub(crate) fn name(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::Currency(position) => Some(CURRENCIES[usize::from(position)]),
            Self::Measure(position) => Some(MEASURES[usize::from(position)]),
        }
    }

    pub(crate) fn is_percent(self) -> bool {
        self.name() == Some("%")
    }

    /// Recognizes the text before and after a number as a unit. `is_spaced` is whether a space
    /// follows the number.
    fn parse(before: &str, after: &str, is_spaced: bool) -> Option<Self> {
        let find = |names: &[&str], name| names.iter().position(|candidate| *candidate == name);
        let currency = |name| find(CURRENCIES, name).map(|index| Self::Currency(index as u8));
        match (before, after) {
            ("", "") => Some(Self::None),
            (name, "") => currency(name),
            // Without a space, `5m` and `10t` may be codes or abbreviations such as "5 million".
            ("", name) if name.len() == 1 && name != "%" && name != "$" && !is_spaced => None,
            ("", name) => {
                currency(name).or(find(MEASURES, name).map(|index| Self::Measure(index as u8)))
            }
            _ => None,
        }
    }
}

impl Number {
    /// Wraps a value that the file stores as a number.
    pub(super) fn from_stored(value: f64) -> Self {
        Self { value, marks: Separators::None, unit: Unit::None }
    }

    /// Returns the value in a column whose decimal mark is `mark`.
    pub(crate) fn value(self, mark: DecimalMark) -> f64 {
        match self.marks {
            Separators::Either(written_mark) if written_mark != mark => {
                (self.value * 1000.0).round()
            }
            _ => self.value,
        }
    }

    /// Returns whether the value is an integer of at most [`EXACT_DIGITS`] digits.
    pub(crate) fn is_whole(self) -> bool {
        self.value.abs() < 10_f64.powi(EXACT_DIGITS as i32)
            && self.value as i64 as f64 == self.value
    }

    /// Parses a number with an optional sign and unit. `text` must be trimmed, and its spaces,
    /// signs and digits must be ASCII.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let bytes = text.as_bytes();
        let first = bytes.iter().position(u8::is_ascii_digit)?;
        let end = bytes.iter().rposition(u8::is_ascii_digit)? + 1;
        let start = match bytes[..first] {
            [.., letter, b'.'] if letter.is_ascii_alphabetic() => first,
            [.., b'.' | b','] => first - 1,
            _ => first,
        };
        let number = parse_unsigned(&text[start..end])?;
        match (&text[..start], &text[end..]) {
            ("", "") => Some(number),
            ("-", "") => Some(Self { value: 0.0 - number.value, ..number }),
            (before, after) => {
                number.with_affixes(before, after.strip_prefix(",-").unwrap_or(after))
            }
        }
    }

    /// Applies the sign and the unit that surround the digits. A trailing minus sign or parentheses
    /// also make a number negative.
    fn with_affixes(self, before: &str, after: &str) -> Option<Self> {
        let signs = [' ', '(', ')', '-', '+'];
        let is_spaced = after.starts_with(' ');
        let unit = Unit::parse(before.trim_matches(signs), after.trim_matches(signs), is_spaced)?;
        let is_sign = |character: &char| signs[1..].contains(character);
        let signs_before = before.chars().filter(is_sign);
        let signs_after = after.chars().filter(is_sign);
        // In this pattern, a zero stands for the number itself.
        let pattern: String = signs_before.chain(['0']).chain(signs_after).collect();
        let value = match pattern.as_str() {
            "0" | "+0" => self.value,
            "-0" | "0-" | "(0)" => 0.0 - self.value,
            _ => return None,
        };
        Some(Self { value, unit, ..self })
    }
}

/// Parses digits with their separators and an optional exponent.
fn parse_unsigned(text: &str) -> Option<Number> {
    let mut mantissa = 0_u64;
    let mut digits = 0;
    let mut last_mark = None;
    let mut length = text.len();
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'0'..=b'9' => {
                mantissa = mantissa.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
                digits += 1;
            }
            b'.' | b',' | b' ' | b'\'' => last_mark = Some((index, byte)),
            b'e' | b'E' => {
                length = index;
                break;
            }
            _ => return None,
        }
    }
    let written = &text.as_bytes()[..length];
    let exponent = text.get(length + 1..);
    let (integer_part, decimal, fraction_digits) = match last_mark {
        Some((index, mark @ (b'.' | b','))) if !written[..index].contains(&mark) => {
            let mark = if mark == b'.' { DecimalMark::Point } else { DecimalMark::Comma };
            (&written[..index], Some(mark), length - index - 1)
        }
        _ => (written, None, 0),
    };
    let thousands_separator = integer_part.iter().copied().find(|byte| !byte.is_ascii_digit());
    if thousands_separator.is_some_and(|mark| !is_grouped(integer_part, mark)) {
        return None;
    }
    let could_be_thousands = fraction_digits == 3
        && integer_part.len() <= 3
        && matches!(integer_part, [b'1'..=b'9', ..]);
    let marks = match (decimal, thousands_separator) {
        (Some(mark), None) if could_be_thousands && exponent.is_none() => Separators::Either(mark),
        (Some(mark), _) => Separators::Decimal(mark),
        (None, Some(b'.')) => Separators::Decimal(DecimalMark::Comma),
        (None, Some(b',')) => Separators::Decimal(DecimalMark::Point),
        (None, Some(_)) => Separators::Spaces,
        (None, None) if matches!(integer_part, [b'0', _, ..]) => Separators::LeadingZero,
        (None, None) => Separators::None,
    };
    let value = if digits <= EXACT_DIGITS && exponent.is_none() {
        // Both operands are exact, so the quotient is the closest `f64` to the written value.
        mantissa as f64 / 10_u64.pow(fraction_digits as u32) as f64
    } else {
        // A value such as `12E345` is more likely a code or a hash.
        let is_scientific = |power: &str| {
            decimal.is_some() || power.starts_with(['+', '-']) || (digits == 1 && power.len() <= 2)
        };
        if !exponent.map_or(decimal.is_some(), is_scientific) {
            return None;
        }
        let power = exponent.map_or(Some(0), |power| power.parse::<i16>().ok())?;
        let digits: String = text[..length].chars().filter(char::is_ascii_digit).collect();
        format!("{digits}e{}", i64::from(power) - fraction_digits as i64).parse().ok()?
    };
    f64::is_finite(value).then_some(Number { value, marks, unit: Unit::None })
}

/// Returns whether `mark` splits the integer part into valid groups of thousands. An IPv4 address
/// does not count.
fn is_grouped(whole: &[u8], mark: u8) -> bool {
    let mut groups = whole.split(|byte| *byte == mark);
    let is_digits = groups.clone().flatten().all(u8::is_ascii_digit);
    let is_octet = |group: &[u8]| group.len() < 3 || (b"100"[..] <= *group && *group <= b"255"[..]);
    let is_address = mark == b'.' && groups.clone().count() == 4 && groups.clone().all(is_octet);
    let Some(first) = groups.next() else { return false };
    let Some(last) = groups.next_back() else { return false };
    // The Indian numbering system groups digits as in 12,34,567.
    let is_indian = mark == b',' && first.len() < 3 && groups.clone().all(|group| group.len() == 2);
    is_digits
        && !is_address
        && (first.len() <= 3 && matches!(first, [b'1'..=b'9', ..]) && last.len() == 3)
        && (is_indian || groups.all(|group| group.len() == 3))
}
