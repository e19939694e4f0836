//! The `min`, `max`, `sum` and `avg` aggregations, each of which returns one number of `stats`.

use xerj_proto::fault::Result;

use super::summary::Summary;
use super::{Metric, define};
use crate::search::aggregations::parameters::AggregationParameters;
use crate::search::aggregations::plan::AggregationDefinition;
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::{ExpectedType, FieldValues, ValuesSource};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse_min(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    parse(parameters, "min")
}

pub(in crate::search::aggregations) fn parse_max(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    parse(parameters, "max")
}

pub(in crate::search::aggregations) fn parse_sum(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    parse(parameters, "sum")
}

pub(in crate::search::aggregations) fn parse_avg(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    parse(parameters, "avg")
}

fn parse(
    parameters: &mut AggregationParameters,
    name: &'static str,
) -> Result<Box<dyn AggregationDefinition>> {
    define(
        ValuesSource::parse(parameters, ExpectedType::Numbers, &["missing", "format"])?,
        Statistic(name),
    )
}

/// A single statistic, identified by its name in [`Summary::get`].
struct Statistic(&'static str);

impl Metric for Statistic {
    fn write(
        &self,
        values: &FieldValues,
        matches: &Matches,
        reply: &mut ReplyWriter,
    ) -> Result<()> {
        let summary = Summary::compute(values, matches);
        let value = summary.get(self.0).filter(|_| summary.count > 0 || self.0 == "sum");
        reply.formatted("value", value, &values.format)
    }

    fn value(&self, values: &FieldValues, matches: &Matches, key: &str) -> Option<f64> {
        Summary::compute(values, matches).get(self.0).filter(|_| key == "value")
    }
}
