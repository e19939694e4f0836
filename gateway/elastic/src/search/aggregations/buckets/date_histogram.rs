//! `date_histogram`: a bucket for each unit of the calendar, or each interval of one length.

use xerj_proto::fault::{Fault, Result};

use super::rounding::{Interval, Rounding};
use super::series::{Axis, Layout, Limits};
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::{End, Parameters};
use crate::search::aggregations::plan::{Bound, Children, Definition, Scope};
use crate::search::aggregations::reply::Reply;
use crate::search::aggregations::values::{Expect, Source, Values};

pub(in crate::search::aggregations) fn parse(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    Ok(Box::new(DateHistogram {
        source: Source::parse(parameters, Expect::Dates, &["missing", "format", "time_zone"])?,
        interval: Interval::parse(parameters)?,
        extended: parse_limits(parameters, "extended_bounds")?,
        hard: parse_limits(parameters, "hard_bounds")?,
        layout: Layout::parse(parameters)?,
    }))
}

fn parse_limits(parameters: &mut Parameters, name: &'static str) -> Result<Limits<End>> {
    let limits = |it: &mut Parameters| Ok(Limits { min: it.end("min")?, max: it.end("max")? });
    Ok(parameters.object(name, limits)?.unwrap_or_default())
}

struct DateHistogram {
    source: Source,
    interval: Interval,
    extended: Limits<End>,
    hard: Limits<End>,
    layout: Layout,
}

impl Definition for DateHistogram {
    fn bind<'a>(&'a self, scope: Scope<'a>, children: &'a Aggregations) -> Result<Bound<'a>> {
        let values = self.source.bind(scope)?;
        let rounding = self.interval.in_zone(&self.source.time_zone)?;
        let millis = |end: &Option<End>| match end {
            None => Ok(None),
            Some(End::Number(number)) => Ok(Some(*number as i64)),
            Some(End::Text(text)) => Ok::<_, Fault>(Some(values.parse(text)? as i64)),
        };
        // Bounds name the units that they fall in, whatever the offset is.
        let resolve = |limits: &Limits<End>| {
            let limits = Limits { min: millis(&limits.min)?, max: millis(&limits.max)? };
            Ok::<_, Fault>(limits.check_order()?.map(|end| rounding.floor_without_offset(end)))
        };
        let (extended, hard) = (resolve(&self.extended)?, resolve(&self.hard)?);
        extended.check_inside(hard)?;
        let axis = Dates { rounding, extended, hard };
        self.layout.bind(axis, values, Children::bind(children, scope)?)
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct Dates {
    rounding: Rounding,
    extended: Limits<i64>,
    hard: Limits<i64>,
}

impl Axis for Dates {
    #[inline]
    fn key_of(&self, values: &Values, code: i64) -> Option<i64> {
        let key = self.rounding.floor(values.to_i64(code));
        let is_inside =
            self.hard.min.is_none_or(|min| key >= min) && self.hard.max.is_none_or(|max| key < max);
        is_inside.then_some(key)
    }

    fn next_key(&self, key: i64) -> i64 {
        self.rounding.next(key)
    }

    fn extent(&self) -> Limits<i64> {
        self.extended.map(|end| end.saturating_add(self.rounding.offset))
    }

    fn show(&self, values: &Values, key: i64) -> String {
        values.format.show_long(key)
    }

    fn write_key(&self, key: i64, reply: &mut Reply) -> Result<()> {
        reply.entry("key", &key)
    }
}
