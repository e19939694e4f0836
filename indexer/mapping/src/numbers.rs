//! Numeric field types. Every value is stored as an `i64` that sorts like the value itself.

use std::ops::{Bound, RangeInclusive};

use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use crate::excerpt;

/// The range and the precision of a number field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NumberType {
    /// A signed 64-bit integer.
    Long,
    /// A signed 32-bit integer.
    Integer,
    /// A signed 16-bit integer.
    Short,
    /// A signed 8-bit integer.
    Byte,
    /// A 64-bit float.
    Double,
    /// A 32-bit float.
    Float,
    /// A 16-bit float.
    HalfFloat,
    /// A float that is rounded to a multiple of `1 / factor`, for the given scaling factor.
    ScaledFloat(f64),
    /// An unsigned 64-bit integer. It is stored minus 2^63, so that it fits in an `i64`.
    UnsignedLong,
}

/// Encodes a float as an integer that sorts like the float.
#[inline]
pub fn sortable_bits(value: f64) -> i64 {
    flip_negative(value.to_bits().cast_signed())
}

/// Decodes the result of [`sortable_bits`].
#[inline]
pub fn from_sortable_bits(bits: i64) -> f64 {
    f64::from_bits(flip_negative(bits).cast_unsigned())
}

/// Reverses the order of negative values. Applying the function twice restores the input.
#[inline]
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

impl NumberType {
    /// Returns the name of this type in a mapping.
    pub fn name(self) -> &'static str {
        match self {
            Self::Long => "long",
            Self::Integer => "integer",
            Self::Short => "short",
            Self::Byte => "byte",
            Self::Double => "double",
            Self::Float => "float",
            Self::HalfFloat => "half_float",
            Self::ScaledFloat(_) => "scaled_float",
            Self::UnsignedLong => "unsigned_long",
        }
    }

    /// Returns the range of stored values between two bounds, or `None` if the range is empty.
    pub fn range(
        self,
        lower: Bound<&str>,
        upper: Bound<&str>,
    ) -> Result<Option<RangeInclusive<i64>>> {
        let Some((min, max)) = self.limits() else {
            // OpenSearch rounds a single value to a half float, but the ends of a range to floats.
            let kind = if self == Self::HalfFloat && lower != upper { Self::Float } else { self };
            let range = kind.float_bound(lower, -1)?..=kind.float_bound(upper, 1)?;
            return Ok(Some(range).filter(|range| !range.is_empty()));
        };
        let first = match lower {
            Bound::Included(text) => Decimal::parse(text)?.ceiling(),
            Bound::Excluded(text) => Decimal::parse(text)?.floor() + 1,
            Bound::Unbounded => min,
        };
        let last = match upper {
            Bound::Included(text) => Decimal::parse(text)?.floor(),
            Bound::Excluded(text) => Decimal::parse(text)?.ceiling() - 1,
            Bound::Unbounded => max,
        };
        let first = first.max(min);
        let last = last.min(max);
        Ok((first <= last).then(|| self.store_integer(first)..=self.store_integer(last)))
    }

    /// Parses a document's value into its stored form. With `coerce`, an integer type truncates a
    /// fraction instead of rejecting it.
    pub fn parse(self, text: &str, coerce: bool) -> Result<i64> {
        let error = |reason: &str| {
            Fault::illegal_argument(format!("[{}] {reason} [{}]", excerpt(text), self.name()))
        };
        let Some((min, max)) = self.limits() else {
            let value = self.round_value(text)?;
            let stored = value.is_finite().then(|| sortable_bits(value));
            return stored.ok_or_else(|| error("is out of the range of"));
        };
        let decimal = Decimal::parse(text)?;
        if decimal.has_fraction && !coerce {
            return Err(error("has a fraction, and [coerce] is off for this"));
        }
        if decimal.whole != 0 && decimal.floor() < min || decimal.ceiling() > max {
            return Err(error("is out of the range of"));
        }
        Ok(self.store_integer(decimal.whole))
    }

    /// Decodes a stored value into the number that it represents.
    #[inline]
    pub fn to_f64(self, stored: i64) -> f64 {
        match self {
            Self::Long | Self::Integer | Self::Short | Self::Byte => stored as f64,
            Self::UnsignedLong => (stored ^ i64::MIN).cast_unsigned() as f64,
            _ => from_sortable_bits(stored),
        }
    }

    pub(crate) fn to_json(self, stored: i64) -> Value {
        match self {
            Self::Long | Self::Integer | Self::Short | Self::Byte => stored.into(),
            Self::UnsignedLong => (stored ^ i64::MIN).cast_unsigned().into(),
            Self::Double => self.to_f64(stored).into(),
            Self::ScaledFloat(factor) => ((self.to_f64(stored) * factor).round() / factor).into(),
            // The shortest decimal that identifies the `f32` is 0.1, not 0.10000000149011612.
            Self::Float | Self::HalfFloat => {
                (self.to_f64(stored) as f32).to_string().parse::<f64>().ok().into()
            }
        }
    }

    /// Returns the minimum and maximum of an integer type, or `None` for a float type.
    pub(crate) fn limits(self) -> Option<(i128, i128)> {
        match self {
            Self::Long => Some((i64::MIN.into(), i64::MAX.into())),
            Self::Integer => Some((i32::MIN.into(), i32::MAX.into())),
            Self::Short => Some((i16::MIN.into(), i16::MAX.into())),
            Self::Byte => Some((i8::MIN.into(), i8::MAX.into())),
            Self::UnsignedLong => Some((0, u64::MAX.into())),
            Self::Double | Self::Float | Self::HalfFloat | Self::ScaledFloat(_) => None,
        }
    }

    /// Encodes an integer, which must be within [`Self::limits`].
    fn store_integer(self, value: i128) -> i64 {
        if self == Self::UnsignedLong { value as i64 ^ i64::MIN } else { value as i64 }
    }

    /// Parses a number and rounds it to the nearest value of this floating-point type.
    fn round_value(self, text: &str) -> Result<f64> {
        let parse_f32 = || text.trim().parse::<f32>().map(f64::from);
        let value = match self {
            Self::Float => parse_f32(),
            Self::HalfFloat => parse_f32().map(to_half_precision),
            Self::ScaledFloat(factor) => text.trim().parse().map(|value: f64| {
                if value.is_finite() {
                    unscale((value * factor + 0.5).floor(), factor)
                } else {
                    value
                }
            }),
            _ => text.trim().parse(),
        };
        value.ok().filter(|value| !value.is_nan()).ok_or_else(|| not_a_number(text))
    }

    /// Returns the outermost stored value that satisfies a bound. The direction `outward` is -1 for
    /// a lower bound and 1 for an upper bound.
    fn float_bound(self, bound: Bound<&str>, outward: i64) -> Result<i64> {
        let (text, inward) = match bound {
            Bound::Included(text) => (text, 0),
            Bound::Excluded(text) => (text, -outward),
            Bound::Unbounded => return Ok(i64::MAX * outward),
        };
        Ok(sortable_bits(self.round_value(text)?) + inward)
    }
}

/// Undoes the scaling of a `scaled_float`. It multiplies by the reciprocal, as OpenSearch does, so
/// that sorts and aggregations show the same digits.
fn unscale(steps: f64, factor: f64) -> f64 {
    (steps as i64) as f64 * factor.recip()
}

fn to_half_precision(value: f64) -> f64 {
    const MAX_HALF_FLOAT: f64 = 65504.0;
    let exponent = ((value.to_bits() >> 52) & 0x7ff) as i32 - 1023;
    let step = 2f64.powi(exponent.clamp(-14, 16) - 10);
    let nearest = (value / step).round_ties_even() * step;
    if nearest.abs() > MAX_HALF_FLOAT { f64::INFINITY.copysign(value) } else { nearest }
}

fn not_a_number(text: &str) -> Fault {
    Fault::illegal_argument(format!("[{}] is not a number", excerpt(text)))
}

/// A decimal number that is parsed exactly, because an `f64` cannot tell large integers apart.
struct Decimal {
    /// The integer part, clamped to a value far outside the range of any integer type.
    whole: i128,
    has_fraction: bool,
    is_negative: bool,
}

impl Decimal {
    fn parse(text: &str) -> Result<Self> {
        const MAX_MAGNITUDE: i128 = 1 << 100;
        if let Ok(whole) = text.parse::<i64>() {
            return Ok(Self { whole: whole.into(), has_fraction: false, is_negative: whole < 0 });
        }
        let trimmed = text.trim();
        let is_negative = trimmed.starts_with('-');
        let unsigned = trimmed.strip_prefix(['-', '+']).unwrap_or(trimmed);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let exponent: i32 = exponent.parse().map_err(|_| not_a_number(text))?;
        let (integer_digits, fraction_digits) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut digits = integer_digits.bytes().chain(fraction_digits.bytes());
        if integer_digits.len() + fraction_digits.len() == 0
            || !digits.clone().all(|digit| digit.is_ascii_digit())
        {
            return Err(not_a_number(text));
        }
        let padded_length = integer_digits.len() + fraction_digits.len() + 40;
        let point =
            integer_digits.len().saturating_add_signed(exponent as isize).min(padded_length);
        let magnitude = (0..point).fold(0, |sum: i128, _| {
            (sum * 10 + i128::from(digits.next().unwrap_or(b'0') - b'0')).min(MAX_MAGNITUDE)
        });
        let whole = if is_negative { -magnitude } else { magnitude };
        Ok(Self { whole, has_fraction: digits.any(|digit| digit != b'0'), is_negative })
    }

    fn floor(&self) -> i128 {
        self.whole - i128::from(self.has_fraction && self.is_negative)
    }

    fn ceiling(&self) -> i128 {
        self.whole + i128::from(self.has_fraction && !self.is_negative)
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Bound::{Excluded, Included, Unbounded};

    use super::*;

    #[test]
    fn an_integer_range_takes_fractions_and_any_magnitude() {
        let range = |lower, upper| NumberType::Byte.range(lower, upper).unwrap();
        assert_eq!(range(Excluded("1.5"), Excluded("4")), Some(2..=3));
        assert_eq!(range(Included("-1.5"), Included("1e400")), Some(-1..=127));
        assert_eq!(range(Included("1.5"), Included("1.5")), None);
        assert_eq!(range(Excluded("127"), Unbounded), None);
    }

    #[test]
    fn a_bound_is_rounded_as_the_value_was() {
        for kind in [NumberType::Float, NumberType::HalfFloat, NumberType::ScaledFloat(100.0)] {
            let stored = kind.parse("0.1", true).unwrap();
            assert_eq!(kind.range(Included("0.1"), Included("0.1")), Ok(Some(stored..=stored)));
            assert!(!kind.range(Excluded("0.1"), Unbounded).unwrap().unwrap().contains(&stored));
        }
    }

    #[test]
    fn stored_values_sort_as_numbers_do() {
        let is_sorted = |kind: NumberType, values: &[&str]| {
            values.iter().map(|value| kind.parse(value, false).unwrap()).is_sorted_by(|a, b| a < b)
        };
        assert!(is_sorted(NumberType::Double, &["-1e300", "-1", "0", "1e-300", "2"]));
        assert!(is_sorted(NumberType::UnsignedLong, &["0", "1", "18446744073709551615"]));
    }
}
