//! `histogram`: a bucket for each interval of one width.

use xerj_mapping::{from_sortable_bits, sortable_bits};
use xerj_proto::fault::{Fault, Result};

use super::series::{Axis, Layout, Limits};
use crate::dsl::values::Scalar;
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::{Parameters, malformed};
use crate::search::aggregations::plan::{Bound, Children, Definition, Scope};
use crate::search::aggregations::reply::Reply;
use crate::search::aggregations::values::{Expect, Source, Values};

pub(in crate::search::aggregations) fn parse(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    Ok(Box::new(Histogram {
        source: Source::parse(parameters, Expect::Numbers, &["missing", "format"])?,
        interval: parse_interval(parameters)?,
        offset: parameters.number("offset")?.unwrap_or(0.0),
        extended: parse_limits(parameters, "extended_bounds")?,
        hard: parse_limits(parameters, "hard_bounds")?,
        layout: Layout::parse(parameters)?,
    }))
}

pub(super) fn parse_interval(parameters: &mut Parameters) -> Result<Option<f64>> {
    match parameters.number("interval")? {
        Some(interval) if interval <= 0.0 => Err(malformed("interval", "must be above zero")),
        interval => Ok(interval),
    }
}

pub(super) fn no_interval() -> Fault {
    Fault::illegal_argument("a histogram needs an [interval], the width of its buckets")
}

fn parse_limits(parameters: &mut Parameters, name: &'static str) -> Result<Limits<f64>> {
    let end = |limits: &mut Parameters, end| match limits.take::<Option<Scalar<f64>>>(end)? {
        Some(Some(Scalar(number))) if !number.is_finite() => Err(malformed(end, "must be finite")),
        number => Ok(number.flatten().map(|number| number.0)),
    };
    let limits =
        parameters.object(name, |it| Ok(Limits { min: end(it, "min")?, max: end(it, "max")? }))?;
    limits.unwrap_or_default().check_order().map_err(|fault| malformed(name, fault))
}

struct Histogram {
    source: Source,
    interval: Option<f64>,
    offset: f64,
    extended: Limits<f64>,
    hard: Limits<f64>,
    layout: Layout,
}

impl Definition for Histogram {
    fn bind<'a>(&'a self, scope: Scope<'a>, children: &'a Aggregations) -> Result<Bound<'a>> {
        let Self { offset, extended, hard, .. } = *self;
        extended.check_inside(hard)?;
        let interval = self.interval.ok_or_else(no_interval)?;
        let axis = Intervals { interval, offset, extended, hard };
        self.layout.bind(axis, self.source.bind(scope)?, Children::bind(children, scope)?)
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct Intervals {
    interval: f64,
    offset: f64,
    extended: Limits<f64>,
    hard: Limits<f64>,
}

impl Intervals {
    /// The start of the interval of `number`, less the offset, which hard bounds do not count.
    #[inline]
    fn floor(&self, number: f64) -> f64 {
        ((number - self.offset) / self.interval).floor() * self.interval
    }

    fn key(&self, number: f64) -> i64 {
        sortable_bits(self.floor(number) + self.offset)
    }
}

impl Axis for Intervals {
    #[inline]
    fn key_of(&self, values: &Values, code: i64) -> Option<i64> {
        let floor = self.floor(values.to_f64(code));
        let is_inside = self.hard.min.is_none_or(|min| floor >= min)
            && self.hard.max.is_none_or(|max| floor <= max);
        is_inside.then(|| sortable_bits(floor + self.offset))
    }

    fn next_key(&self, key: i64) -> i64 {
        // Aiming at the middle keeps a rounding error from landing in the same interval again.
        self.key(from_sortable_bits(key) + self.interval + self.interval / 2.0)
            .max(key.saturating_add(1))
    }

    fn extent(&self) -> Limits<i64> {
        let Limits { min, max } = self.extended;
        Limits { min: min.map(|min| self.key(min)), max: max.map(|max| sortable_bits(max + 0.0)) }
    }

    fn show(&self, values: &Values, key: i64) -> String {
        values.format.show(from_sortable_bits(key))
    }

    fn write_key(&self, key: i64, reply: &mut Reply) -> Result<()> {
        reply.number("key", Some(from_sortable_bits(key)))
    }
}
