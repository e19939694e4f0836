//! The `stats` aggregation, which returns the count, minimum, maximum, mean and sum.

use xerj_proto::fault::Result;

use super::summary::Summary;
use super::{Metric, define};
use crate::search::aggregations::parameters::AggregationParameters;
use crate::search::aggregations::plan::AggregationDefinition;
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::{ExpectedType, FieldValues, ValueFormat, ValuesSource};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    define(ValuesSource::parse(parameters, ExpectedType::Numbers, &["missing", "format"])?, Stats)
}

struct Stats;

impl Metric for Stats {
    fn write(
        &self,
        values: &FieldValues,
        matches: &Matches,
        reply: &mut ReplyWriter,
    ) -> Result<()> {
        write(&Summary::compute(values, matches), &values.format, reply)
    }

    fn value(&self, values: &FieldValues, matches: &Matches, key: &str) -> Option<f64> {
        Summary::compute(values, matches).get(key)
    }
}

pub(super) fn write(
    summary: &Summary,
    format: &ValueFormat,
    reply: &mut ReplyWriter,
) -> Result<()> {
    reply.entry("count", &summary.count)?;
    for name in ["min", "max", "avg", "sum"] {
        match summary.count {
            0 => reply.number(name, (name == "sum").then_some(0.0))?,
            _ => reply.formatted(name, summary.get(name), format)?,
        }
    }
    Ok(())
}
