//! Answers questions about one column from its profile, without regard to the other columns.

use super::names;
use super::profile::{ColumnProfile, ValueShape};
use crate::values::{Precision, Separators, UNAMBIGUOUS_BOOLEAN_PAIRS, Unit};
use crate::{DateOrder, DecimalMark};

pub(super) fn is_number(shape: ValueShape) -> bool {
    matches!(shape, ValueShape::Number { .. })
}

pub(super) fn is_date(shape: ValueShape) -> bool {
    matches!(shape, ValueShape::Date(_))
}

pub(super) fn marks(shape: ValueShape) -> Option<Separators> {
    if let ValueShape::Number { marks, .. } = shape { Some(marks) } else { None }
}

/// Returns whether `is_wanted` accepts at least half of the values that are not missing.
pub(super) fn is_mostly(profile: &ColumnProfile, is_wanted: fn(ValueShape) -> bool) -> bool {
    let wanted = profile.count(is_wanted);
    wanted > 0 && wanted * 2 >= profile.count(|shape| shape != ValueShape::Missing)
}

/// Returns whether the column must stay text, because its digits would lose information as numbers,
/// or because its numbers are really codes.
pub(super) fn is_identifier(name: &str, profile: &ColumnProfile) -> bool {
    let has = |is_wanted: fn(ValueShape) -> bool| profile.count(is_wanted) > 0;
    let is_plain_number = |shape| {
        matches!(shape, ValueShape::Number { marks: Separators::None, unit: Unit::None, .. })
    };
    if names::is_never_a_number(name) || (profile.has_quoted_digits && names::is_label(name)) {
        return true;
    }
    if names::is_identifier(name) {
        // pandas writes the id 12 as `12.0` when the column has missing values.
        let is_float_id = |shape| {
            let has_decimal_point = marks(shape) == Some(Separators::Decimal(DecimalMark::Point));
            has_decimal_point
                && matches!(shape, ValueShape::Number { is_whole: true, .. })
                && name.ends_with("id")
        };
        let is_irregular =
            |shape| shape != ValueShape::Missing && !is_plain_number(shape) && !is_float_id(shape);
        return profile.count(is_irregular) > 0;
    }
    let is_quantity = has(|shape| match shape {
        ValueShape::Number { marks, unit, is_whole } => {
            !is_whole
                || unit != Unit::None
                || matches!(marks, Separators::Decimal(_) | Separators::Either(_))
        }
        _ => false,
    });
    let needs_exact_digits =
        has(|shape| shape == ValueShape::Digits || marks(shape) == Some(Separators::LeadingZero));
    let codes = profile.count(|shape| shape == ValueShape::Code);
    let has_codes = codes > 1 && codes * 5 > profile.count(|_| true);
    !is_mostly(profile, is_date) && !is_quantity && (needs_exact_digits || has_codes)
}

/// Returns whether the column's dates only look like months. They may be seasons such as `2011-12`,
/// or numbers of documents such as `2024-01` to `2024-57`.
pub(super) fn has_false_months(name: &str, profile: &ColumnProfile) -> bool {
    let count = |precision| {
        profile
            .count(|shape| matches!(shape, ValueShape::Date(date) if date.precision == precision))
    };
    let codes = profile.count(|shape| shape == ValueShape::Code);
    let is_numbering = names::is_label(name) || name == "invoice" || codes > 0;
    count(Precision::Day) == 0 && (count(Precision::Month) == 0 || is_numbering)
}

/// Returns whether the column holds booleans. `no` may be Norway and `F` may be a grade, so such
/// words count only if both words of the pair occur and nothing else does.
pub(super) fn is_boolean(profile: &ColumnProfile) -> bool {
    let value_count = profile.count(|shape| shape != ValueShape::Missing);
    let is_pair = |pair| {
        let false_count = profile.count(|shape| shape == ValueShape::Boolean(false, pair));
        let true_count = profile.count(|shape| shape == ValueShape::Boolean(true, pair));
        false_count > 0 && true_count > 0 && false_count + true_count == value_count
    };
    is_mostly(profile, |shape| matches!(shape, ValueShape::Boolean(_, ..UNAMBIGUOUS_BOOLEAN_PAIRS)))
        || profile
            .shapes
            .iter()
            .any(|(shape, _)| matches!(shape, ValueShape::Boolean(_, pair) if is_pair(*pair)))
}

/// Returns the most common unit. Numbers without a unit count towards any currency.
pub(super) fn unit(profile: &ColumnProfile) -> Unit {
    let unit_of =
        |shape| if let ValueShape::Number { unit, .. } = shape { Some(unit) } else { None };
    let count = |unit| profile.count(|shape| unit_of(shape) == Some(unit));
    let weight = |unit: &Unit| match unit {
        Unit::Currency(_) => count(*unit) + count(Unit::None),
        _ => count(*unit),
    };
    let units = profile.shapes.iter().rev().filter_map(|(shape, _)| unit_of(*shape));
    units.max_by_key(weight).unwrap_or(Unit::None)
}

/// Returns the number of values that require a decimal point, and the number that require a comma.
pub(super) fn mark_counts(profile: &ColumnProfile) -> [u64; 2] {
    [DecimalMark::Point, DecimalMark::Comma]
        .map(|mark| profile.count(|shape| marks(shape) == Some(Separators::Decimal(mark))))
}

/// Returns the decimal mark that most of the unambiguous values use, if there are any.
pub(super) fn majority_mark(profile: &ColumnProfile) -> Option<DecimalMark> {
    match mark_counts(profile) {
        [0, 0] => None,
        [points, commas] if points >= commas => Some(DecimalMark::Point),
        _ => Some(DecimalMark::Comma),
    }
}

/// Returns the number of values that are valid dates under each [`DateOrder`].
pub(super) fn order_counts(profile: &ColumnProfile) -> [u64; 3] {
    [0, 1, 2].map(|index| {
        profile.count(|shape| matches!(shape, ValueShape::Date(spelling) if spelling.fits[index]))
    })
}

/// Returns the order under which the most values are valid dates, or `None` if day-first and
/// month-first tie. Year-first is chosen only if it beats both.
pub(super) fn majority_order(profile: &ColumnProfile) -> Option<DateOrder> {
    match order_counts(profile) {
        [day, month, year] if year > day.max(month) => Some(DateOrder::YearFirst),
        [day, month, _] if day > month => Some(DateOrder::DayFirst),
        [day, month, _] if month > day => Some(DateOrder::MonthFirst),
        _ => None,
    }
}
