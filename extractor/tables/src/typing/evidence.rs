//! What the values of one column show by themselves.

use super::names;
use super::profile::{Profile, Shape};
use crate::values::{Marks, SURE_PAIRS, Unit};
use crate::{DateOrder, DecimalMark};

pub(super) fn is_number(shape: Shape) -> bool {
    matches!(shape, Shape::Number { .. })
}

pub(super) fn is_date(shape: Shape) -> bool {
    matches!(shape, Shape::Date(_))
}

pub(super) fn marks(shape: Shape) -> Option<Marks> {
    if let Shape::Number { marks, .. } = shape { Some(marks) } else { None }
}

/// Whether at least half of its values are so.
pub(super) fn is_mostly(profile: &Profile, is_wanted: fn(Shape) -> bool) -> bool {
    let wanted = profile.count(is_wanted);
    wanted > 0 && wanted * 2 >= profile.count(|shape| shape != Shape::Missing)
}

/// Whether it has digits that would lose something as numbers, or numbers that are only codes.
pub(super) fn is_identifier(name: &str, profile: &Profile) -> bool {
    let has = |is_wanted: fn(Shape) -> bool| profile.count(is_wanted) > 0;
    let is_bare =
        |shape| matches!(shape, Shape::Number { marks: Marks::None, unit: Unit::None, .. });
    if names::is_never_a_number(name) || (profile.has_quoted_digits && names::is_label(name)) {
        return true;
    }
    if names::is_identifier(name) {
        // A table with gaps comes out of pandas with `12.0` for 12.
        let is_padded = |shape| {
            let is_pointed = marks(shape) == Some(Marks::Decimal(DecimalMark::Point));
            is_pointed
                && matches!(shape, Shape::Number { is_whole: true, .. })
                && name.ends_with("id")
        };
        return profile
            .count(|shape| shape != Shape::Missing && !is_bare(shape) && !is_padded(shape))
            > 0;
    }
    let is_quantity = has(|shape| match shape {
        Shape::Number { marks, unit, is_whole } => {
            !is_whole || unit != Unit::None || matches!(marks, Marks::Decimal(_) | Marks::Either(_))
        }
        _ => false,
    });
    let is_exact = has(|shape| shape == Shape::Digits || marks(shape) == Some(Marks::LeadingZero));
    let codes = profile.count(|shape| shape == Shape::Code);
    let has_codes = codes > 1 && codes * 5 > profile.count(|_| true);
    !is_mostly(profile, is_date) && !is_quantity && (is_exact || has_codes)
}

/// `no` may be Norway and `F` a grade, so such words count only as a pair, with no others.
pub(super) fn is_boolean(profile: &Profile) -> bool {
    let values = profile.count(|shape| shape != Shape::Missing);
    let is_pair = |pair| {
        let counts = [false, true].map(|one| profile.count(|own| own == Shape::Boolean(one, pair)));
        counts[0] > 0 && counts[1] > 0 && counts[0] + counts[1] == values
    };
    is_mostly(profile, |shape| matches!(shape, Shape::Boolean(_, ..SURE_PAIRS)))
        || profile
            .shapes
            .iter()
            .any(|(own, _)| matches!(own, Shape::Boolean(_, pair) if is_pair(*pair)))
}

/// The commonest, where numbers without one count for a currency.
pub(super) fn unit(profile: &Profile) -> Unit {
    let of = |shape| if let Shape::Number { unit, .. } = shape { Some(unit) } else { None };
    let count = |unit| profile.count(|shape| of(shape) == Some(unit));
    let weight = |unit: &Unit| match unit {
        Unit::Currency(_) => count(*unit) + count(Unit::None),
        _ => count(*unit),
    };
    let units = profile.shapes.iter().rev().filter_map(|(shape, _)| of(*shape));
    units.max_by_key(weight).unwrap_or(Unit::None)
}

pub(super) fn mark_counts(profile: &Profile) -> [u64; 2] {
    [DecimalMark::Point, DecimalMark::Comma]
        .map(|mark| profile.count(|shape| marks(shape) == Some(Marks::Decimal(mark))))
}

pub(super) fn own_mark(profile: &Profile) -> Option<DecimalMark> {
    match mark_counts(profile) {
        [0, 0] => None,
        [points, commas] if points >= commas => Some(DecimalMark::Point),
        _ => Some(DecimalMark::Comma),
    }
}

pub(super) fn order_counts(profile: &Profile) -> [u64; 3] {
    [0, 1, 2].map(|at| profile.count(|shape| matches!(shape, Shape::Date(one) if one.fits[at])))
}

/// The one in which most of its dates can be read. The year is first only if it must be.
pub(super) fn own_order(profile: &Profile) -> Option<DateOrder> {
    match order_counts(profile) {
        [day, month, year] if year > day.max(month) => Some(DateOrder::YearFirst),
        [day, month, _] if day > month => Some(DateOrder::DayFirst),
        [day, month, _] if month > day => Some(DateOrder::MonthFirst),
        _ => None,
    }
}
