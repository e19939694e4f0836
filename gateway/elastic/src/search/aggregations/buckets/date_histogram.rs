//! The `date_histogram` aggregation, which makes a bucket for each calendar unit or fixed interval.

use xerj_proto::fault::{Fault, Result};

use super::rounding::{Interval, Rounding};
use super::series::{Axis, Bounds, Layout};
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::{AggregationParameters, RangeEnd};
use crate::search::aggregations::plan::{
    AggregationDefinition, AggregationScope, BoxedAggregator, SubAggregators,
};
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::{ExpectedType, FieldValues, ValuesSource};

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    Ok(Box::new(DateHistogram {
        source: ValuesSource::parse(
            parameters,
            ExpectedType::Dates,
            &["missing", "format", "time_zone"],
        )?,
        interval: Interval::parse(parameters)?,
        extended: parse_bounds(parameters, "extended_bounds")?,
        hard: parse_bounds(parameters, "hard_bounds")?,
        layout: Layout::parse(parameters)?,
    }))
}

fn parse_bounds(
    parameters: &mut AggregationParameters,
    name: &'static str,
) -> Result<Bounds<RangeEnd>> {
    let limits = |bounds: &mut AggregationParameters| {
        Ok(Bounds { min: bounds.range_end("min")?, max: bounds.range_end("max")? })
    };
    Ok(parameters.object(name, limits)?.unwrap_or_default())
}

struct DateHistogram {
    source: ValuesSource,
    interval: Interval,
    extended: Bounds<RangeEnd>,
    hard: Bounds<RangeEnd>,
    layout: Layout,
}

impl AggregationDefinition for DateHistogram {
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        children: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>> {
        let values = self.source.bind(scope)?;
        let rounding = self.interval.in_zone(&self.source.time_zone)?;
        let millis = |end: &Option<RangeEnd>| match end {
            None => Ok(None),
            Some(RangeEnd::Number(number)) => Ok(Some(*number as i64)),
            Some(RangeEnd::Text(text)) => Ok::<_, Fault>(Some(values.parse(text)? as i64)),
        };
        // A bound selects the interval that contains it, without regard to `offset`.
        let resolve = |limits: &Bounds<RangeEnd>| {
            let limits = Bounds { min: millis(&limits.min)?, max: millis(&limits.max)? };
            Ok::<_, Fault>(limits.check_order()?.map(|end| rounding.floor_without_offset(end)))
        };
        let extended = resolve(&self.extended)?;
        let hard = resolve(&self.hard)?;
        extended.check_inside(hard)?;
        let axis = DateAxis { rounding, extended, hard };
        self.layout.bind(axis, values, SubAggregators::bind(children, scope)?)
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct DateAxis {
    rounding: Rounding,
    extended: Bounds<i64>,
    hard: Bounds<i64>,
}

impl Axis for DateAxis {
    #[inline]
    fn key_of(&self, values: &FieldValues, code: i64) -> Option<i64> {
        let key = self.rounding.floor(values.to_i64(code));
        let is_inside =
            self.hard.min.is_none_or(|min| key >= min) && self.hard.max.is_none_or(|max| key < max);
        is_inside.then_some(key)
    }

    fn next_key(&self, key: i64) -> i64 {
        self.rounding.next(key)
    }

    fn extent(&self) -> Bounds<i64> {
        self.extended.map(|end| end.saturating_add(self.rounding.offset))
    }

    fn format_value(&self, values: &FieldValues, key: i64) -> String {
        values.format.format_long(key)
    }

    fn write_key(&self, key: i64, reply: &mut ReplyWriter) -> Result<()> {
        reply.entry("key", &key)
    }
}
