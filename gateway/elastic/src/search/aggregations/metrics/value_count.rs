//! The `value_count` aggregation, which counts the values of a field.

use xerj_proto::fault::Result;

use super::{Metric, define};
use crate::search::aggregations::parameters::AggregationParameters;
use crate::search::aggregations::plan::AggregationDefinition;
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::{ExpectedType, FieldValues, ValuesSource};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    define(
        ValuesSource::parse(parameters, ExpectedType::Anything, &["missing", "format"])?,
        ValueCount,
    )
}

struct ValueCount;

fn count(values: &FieldValues, matches: &Matches) -> u64 {
    let mut count = 0;
    values.for_each_code(matches, |_| count += 1);
    count
}

impl Metric for ValueCount {
    fn write(
        &self,
        values: &FieldValues,
        matches: &Matches,
        reply: &mut ReplyWriter,
    ) -> Result<()> {
        reply.entry("value", &count(values, matches))
    }

    fn value(&self, values: &FieldValues, matches: &Matches, key: &str) -> Option<f64> {
        (key == "value").then(|| count(values, matches) as f64)
    }
}
