//! Numbers as people write them.

use crate::DecimalMark;

/// Whole numbers of up to this many digits are exact as doubles, and in every client.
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Number {
    /// With a mark that could be either taken as the decimal mark.
    value: f64,
    pub(crate) marks: Marks,
    pub(crate) unit: Unit,
}

/// What a number's spelling shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Marks {
    /// Only digits, or it was saved as a number.
    None,
    /// Only digits, the first of which is a zero.
    LeadingZero,
    /// Spaces or apostrophes between thousands, and no fraction.
    Spaces,
    /// It is a number only with this decimal mark.
    Decimal(DecimalMark),
    /// As in `1.234`: this mark is the decimal mark, or stands between thousands.
    Either(DecimalMark),
}

/// What is written beside a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    None,
    Currency(u8),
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

    fn of(before: &str, after: &str, is_spaced: bool) -> Option<Self> {
        let find = |names: &[&str], name| names.iter().position(|one| *one == name);
        let currency = |name| find(CURRENCIES, name).map(|at| Self::Currency(at as u8));
        match (before, after) {
            ("", "") => Some(Self::None),
            (name, "") => currency(name),
            // `5m` and `10t` may be codes, or millions.
            ("", name) if name.len() == 1 && name != "%" && name != "$" && !is_spaced => None,
            ("", name) => currency(name).or(find(MEASURES, name).map(|at| Self::Measure(at as u8))),
            _ => None,
        }
    }
}

impl Number {
    pub(super) fn saved(value: f64) -> Self {
        Self { value, marks: Marks::None, unit: Unit::None }
    }

    /// Its value in a column that has this decimal mark.
    pub(crate) fn value(self, mark: DecimalMark) -> f64 {
        match self.marks {
            Marks::Either(own) if own != mark => (self.value * 1000.0).round(),
            _ => self.value,
        }
    }

    pub(crate) fn is_whole(self) -> bool {
        self.value.abs() < 10_f64.powi(EXACT_DIGITS as i32)
            && self.value as i64 as f64 == self.value
    }

    /// `text` is trimmed, and its spaces, signs and digits are those of ASCII.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let bytes = text.as_bytes();
        let first = bytes.iter().position(u8::is_ascii_digit)?;
        let end = bytes.iter().rposition(u8::is_ascii_digit)? + 1;
        let start = match bytes[..first] {
            [.., letter, b'.'] if letter.is_ascii_alphabetic() => first,
            [.., b'.' | b','] => first - 1,
            _ => first,
        };
        let number = unsigned(&text[start..end])?;
        match (&text[..start], &text[end..]) {
            ("", "") => Some(number),
            ("-", "") => Some(Self { value: 0.0 - number.value, ..number }),
            (before, after) => number.between(before, after.strip_prefix(",-").unwrap_or(after)),
        }
    }

    fn between(self, before: &str, after: &str) -> Option<Self> {
        let signs = [' ', '(', ')', '-', '+'];
        let is_spaced = after.starts_with(' ');
        let unit = Unit::of(before.trim_matches(signs), after.trim_matches(signs), is_spaced)?;
        let is_sign = |char: &char| signs[1..].contains(char);
        let (before, after) = (before.chars().filter(is_sign), after.chars().filter(is_sign));
        let value = match before.chain(['0']).chain(after).collect::<String>().as_str() {
            "0" | "+0" => self.value,
            "-0" | "0-" | "(0)" => 0.0 - self.value,
            _ => return None,
        };
        Some(Self { value, unit, ..self })
    }
}

/// Digits with their marks and their exponent.
fn unsigned(text: &str) -> Option<Number> {
    let (mut mantissa, mut digits, mut last_mark, mut length) = (0_u64, 0, None, text.len());
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'0'..=b'9' => {
                mantissa = mantissa.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
                digits += 1;
            }
            b'.' | b',' | b' ' | b'\'' => last_mark = Some((at, byte)),
            b'e' | b'E' => {
                length = at;
                break;
            }
            _ => return None,
        }
    }
    let (written, exponent) = (&text.as_bytes()[..length], text.get(length + 1..));
    let (whole, decimal, fraction) = match last_mark {
        Some((at, mark @ (b'.' | b','))) if !written[..at].contains(&mark) => {
            let mark = if mark == b'.' { DecimalMark::Point } else { DecimalMark::Comma };
            (&written[..at], Some(mark), length - at - 1)
        }
        _ => (written, None, 0),
    };
    let between_thousands = whole.iter().copied().find(|byte| !byte.is_ascii_digit());
    if between_thousands.is_some_and(|mark| !is_grouped(whole, mark)) {
        return None;
    }
    let could_be_thousands =
        fraction == 3 && whole.len() <= 3 && matches!(whole, [b'1'..=b'9', ..]);
    let marks = match (decimal, between_thousands) {
        (Some(mark), None) if could_be_thousands && exponent.is_none() => Marks::Either(mark),
        (Some(mark), _) => Marks::Decimal(mark),
        (None, Some(b'.')) => Marks::Decimal(DecimalMark::Comma),
        (None, Some(b',')) => Marks::Decimal(DecimalMark::Point),
        (None, Some(_)) => Marks::Spaces,
        (None, None) if matches!(whole, [b'0', _, ..]) => Marks::LeadingZero,
        (None, None) => Marks::None,
    };
    let value = if digits <= EXACT_DIGITS && exponent.is_none() {
        // Both are exact, so the quotient is the nearest double.
        mantissa as f64 / 10_u64.pow(fraction as u32) as f64
    } else {
        // `12E345` is rather a code or a hash.
        let is_scientific = |power: &str| {
            decimal.is_some() || power.starts_with(['+', '-']) || (digits == 1 && power.len() <= 2)
        };
        if !exponent.map_or(decimal.is_some(), is_scientific) {
            return None;
        }
        let power = exponent.map_or(Some(0), |power| power.parse::<i16>().ok())?;
        let digits: String = text[..length].chars().filter(char::is_ascii_digit).collect();
        format!("{digits}e{}", i64::from(power) - fraction as i64).parse().ok()?
    };
    f64::is_finite(value).then_some(Number { value, marks, unit: Unit::None })
}

fn is_grouped(whole: &[u8], mark: u8) -> bool {
    let mut groups = whole.split(|byte| *byte == mark);
    let is_digits = groups.clone().flatten().all(u8::is_ascii_digit);
    let is_octet = |group: &[u8]| group.len() < 3 || (b"100"[..] <= *group && *group <= b"255"[..]);
    let is_address = mark == b'.' && groups.clone().count() == 4 && groups.clone().all(is_octet);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    // India writes 12,34,567.
    let is_indian = mark == b',' && first.len() < 3 && groups.clone().all(|group| group.len() == 2);
    is_digits
        && !is_address
        && (first.len() <= 3 && matches!(first, [b'1'..=b'9', ..]) && last.len() == 3)
        && (is_indian || groups.all(|group| group.len() == 3))
}
