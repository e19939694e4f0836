//! The `histogram` aggregation, which makes a bucket for each numeric interval of a fixed width.

use xerj_mapping::{from_sortable_bits, sortable_bits};
use xerj_proto::fault::{Fault, Result};

use super::series::{Axis, Bounds, Layout};
use crate::dsl::values::Scalar;
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::{AggregationParameters, malformed};
use crate::search::aggregations::plan::{
    AggregationDefinition, AggregationScope, BoxedAggregator, SubAggregators,
};
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::{ExpectedType, FieldValues, ValuesSource};

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    Ok(Box::new(Histogram {
        source: ValuesSource::parse(parameters, ExpectedType::Numbers, &["missing", "format"])?,
        interval: parse_interval(parameters)?,
        offset: parameters.number("offset")?.unwrap_or(0.0),
        extended: parse_bounds(parameters, "extended_bounds")?,
        hard: parse_bounds(parameters, "hard_bounds")?,
        layout: Layout::parse(parameters)?,
    }))
}

pub(super) fn parse_interval(parameters: &mut AggregationParameters) -> Result<Option<f64>> {
    match parameters.number("interval")? {
        Some(interval) if interval <= 0.0 => Err(malformed("interval", "must be above zero")),
        interval => Ok(interval),
    }
}

pub(super) fn no_interval() -> Fault {
    Fault::illegal_argument("a histogram needs an [interval], the width of its buckets")
}

fn parse_bounds(parameters: &mut AggregationParameters, name: &'static str) -> Result<Bounds<f64>> {
    let end = |limits: &mut AggregationParameters, end| match limits
        .take::<Option<Scalar<f64>>>(end)?
    {
        Some(Some(Scalar(number))) if !number.is_finite() => Err(malformed(end, "must be finite")),
        number => Ok(number.flatten().map(|number| number.0)),
    };
    let limits = parameters
        .object(name, |bounds| Ok(Bounds { min: end(bounds, "min")?, max: end(bounds, "max")? }))?;
    limits.unwrap_or_default().check_order().map_err(|fault| malformed(name, fault))
}

struct Histogram {
    source: ValuesSource,
    interval: Option<f64>,
    offset: f64,
    extended: Bounds<f64>,
    hard: Bounds<f64>,
    layout: Layout,
}

impl AggregationDefinition for Histogram {
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        children: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>> {
        let Self { offset, extended, hard, .. } = *self;
        extended.check_inside(hard)?;
        let interval = self.interval.ok_or_else(no_interval)?;
        let axis = NumericAxis { interval, offset, extended, hard };
        self.layout.bind(axis, self.source.bind(scope)?, SubAggregators::bind(children, scope)?)
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct NumericAxis {
    interval: f64,
    offset: f64,
    extended: Bounds<f64>,
    hard: Bounds<f64>,
}

impl NumericAxis {
    /// Returns the start of the interval that contains `number`, minus the offset. Hard bounds are
    /// compared without the offset.
    #[inline]
    fn floor(&self, number: f64) -> f64 {
        ((number - self.offset) / self.interval).floor() * self.interval
    }

    fn key(&self, number: f64) -> i64 {
        sortable_bits(self.floor(number) + self.offset)
    }
}

impl Axis for NumericAxis {
    #[inline]
    fn key_of(&self, values: &FieldValues, code: i64) -> Option<i64> {
        let floor = self.floor(values.to_f64(code));
        let is_inside = self.hard.min.is_none_or(|min| floor >= min)
            && self.hard.max.is_none_or(|max| floor <= max);
        is_inside.then(|| sortable_bits(floor + self.offset))
    }

    fn next_key(&self, key: i64) -> i64 {
        // Aiming at the middle of the next interval keeps a rounding error from selecting the same
        // one.
        self.key(from_sortable_bits(key) + self.interval + self.interval / 2.0)
            .max(key.saturating_add(1))
    }

    fn extent(&self) -> Bounds<i64> {
        let Bounds { min, max } = self.extended;
        Bounds { min: min.map(|min| self.key(min)), max: max.map(|max| sortable_bits(max + 0.0)) }
    }

    fn format_value(&self, values: &FieldValues, key: i64) -> String {
        values.format.format_value(from_sortable_bits(key))
    }

    fn write_key(&self, key: i64, reply: &mut ReplyWriter) -> Result<()> {
        reply.number("key", Some(from_sortable_bits(key)))
    }
}
