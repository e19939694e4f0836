//! Plans `range` queries for each type of field.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::{RangeBounds, RangeInclusive};
use std::sync::Arc;

use itertools::Itertools;
use xerj_mapping::dates::{DateFormat, TimeZone, time_zone};
use xerj_mapping::{Field, FieldType, ip, parse_boolean};
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::fields::{check_searchable, invalid_value_for, vector_field_error};
use super::planner::query_error;
use super::{Plan, Planner};
use crate::dsl::RangeQuery;
use crate::reader::TermMatcher;

/// A query's overrides for parsing dates. The defaults are the mapping's format and UTC.
#[derive(Default)]
pub(super) struct DateOptions {
    format: Option<DateFormat>,
    pub(super) zone: Option<TimeZone>,
}

impl DateOptions {
    pub(super) fn new(format: Option<&str>, zone: Option<&str>) -> Result<Self> {
        let as_illegal_argument = |fault: Fault| fault.with_kind(FaultKind::ILLEGAL_ARGUMENT);
        Ok(Self {
            format: format.map(str::parse).transpose().map_err(as_illegal_argument)?,
            zone: zone.map(time_zone).transpose().map_err(as_illegal_argument)?,
        })
    }
}

impl Planner<'_> {
    pub(super) fn plan_range_query(&mut self, range: &RangeQuery) -> Result<Plan> {
        let dates = DateOptions::new(range.format.as_deref(), range.time_zone.as_deref())?;
        let [lower, upper] =
            [&range.lower, &range.upper].map(|end| end.as_ref().map(String::as_str));
        match self.field(&range.field)? {
            None => Ok(Plan::Nothing),
            Some(field) if (lower, upper) == (Unbounded, Unbounded) => {
                self.count_clause(self.has_value(field))
            }
            Some(field) => self.plan_range(field, lower, upper, &dates),
        }
    }

    pub(super) fn plan_range(
        &mut self,
        field: &Field,
        lower: Bound<&str>,
        upper: Bound<&str>,
        dates: &DateOptions,
    ) -> Result<Plan> {
        check_searchable(field)?;
        match field.kind {
            _ if matches!(field.path.as_str(), "_id" | "_index") => Err(query_error(format!(
                "[{}] takes no [range]; list values in [terms]",
                field.path
            ))),
            FieldType::Text(_) | FieldType::Keyword => {
                let [lower, upper] =
                    [lower, upper].map(|end| end.map(|text| field.normalise(text).into()));
                self.term_set(field, TermMatcher::between(lower, upper))
            }
            FieldType::Vector(_) => Err(vector_field_error(field)),
            FieldType::Ip => {
                let [lower, upper] = [lower, upper].map(|end| parse_bound(end, field, ip::encode));
                self.term_set(field, TermMatcher::between(lower?, upper?))
            }
            FieldType::Boolean => {
                let bounds = (
                    parse_bound(lower, field, parse_boolean)?,
                    parse_bound(upper, field, parse_boolean)?,
                );
                let values = [false, true].into_iter().filter(|value| bounds.contains(value));
                self.plan_booleans(field, &values.collect_vec())
            }
            FieldType::Number(_) | FieldType::Date(_) => {
                let range = self.stored_range(field, lower, upper, dates)?;
                self.plan_numeric_ranges(field, range.into_iter().collect())
            }
        }
    }

    /// Converts the bounds on a number or date field into a range of stored values. A date without
    /// its smaller units, such as `2024-03`, stands for that whole period.
    pub(super) fn stored_range(
        &self,
        field: &Field,
        lower: Bound<&str>,
        upper: Bound<&str>,
        dates: &DateOptions,
    ) -> Result<Option<RangeInclusive<i64>>> {
        let format = match &field.kind {
            FieldType::Number(number) => {
                return number.range(lower, upper).map_err(invalid_value_for(field));
            }
            FieldType::Date(format) => dates.format.as_ref().unwrap_or(format),
            _ => return Ok(None),
        };
        let zone = dates.zone.clone().unwrap_or(TimeZone::UTC);
        let instant = |text, rounds_up| {
            let instant = format.parse_math(text, self.now, &zone, rounds_up);
            instant.map_err(|fault| fault.within(&field.path).with_kind(FaultKind::PARSE))
        };
        let first = match lower {
            Included(text) => instant(text, false)?,
            Excluded(text) => instant(text, true)?.saturating_add(1),
            Unbounded => i64::MIN,
        };
        let last = match upper {
            Included(text) => instant(text, true)?,
            Excluded(text) => instant(text, false)?.saturating_sub(1),
            Unbounded => i64::MAX,
        };
        Ok(Some(first..=last))
    }

    /// Plans a match on any of `ranges`, after sorting them and merging those that touch.
    pub(super) fn plan_numeric_ranges(
        &mut self,
        field: &Field,
        mut ranges: Vec<RangeInclusive<i64>>,
    ) -> Result<Plan> {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_unstable_by_key(|range| *range.start());
        let disjoint = ranges.into_iter().coalesce(|earlier, later| {
            if *later.start() > earlier.end().saturating_add(1) {
                return Err((earlier, later));
            }
            Ok(*earlier.start()..=*earlier.end().max(later.end()))
        });
        self.count_clause(Plan::Numbers(Arc::new(field.clone()), disjoint.collect()))
    }
}

fn parse_bound<T>(
    end: Bound<&str>,
    field: &Field,
    parse: fn(&str) -> Result<T>,
) -> Result<Bound<T>> {
    let bound = match end {
        Included(text) => parse(text).map(Included),
        Excluded(text) => parse(text).map(Excluded),
        Unbounded => Ok(Unbounded),
    };
    bound.map_err(invalid_value_for(field))
}
