//! The `cardinality` aggregation, which counts distinct values exactly.

use xerj_proto::fault::Result;

use super::{Metric, define};
use crate::search::aggregations::buckets::grouping;
use crate::search::aggregations::parameters::AggregationParameters;
use crate::search::aggregations::plan::AggregationDefinition;
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::{ExpectedType, FieldValues, ValuesSource};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    let source = ValuesSource::parse(parameters, ExpectedType::Anything, &["missing"])?;
    // These parameters tune Elasticsearch's estimate. The count here is exact, so they have no
    // effect.
    parameters.count("precision_threshold", 0)?;
    parameters.take::<String>("execution_hint")?;
    define(source, Cardinality)
}

struct Cardinality;

impl Metric for Cardinality {
    fn write(
        &self,
        values: &FieldValues,
        matches: &Matches,
        reply: &mut ReplyWriter,
    ) -> Result<()> {
        reply.entry("value", &grouping::count_by_value(values, matches).len())
    }

    fn value(&self, values: &FieldValues, matches: &Matches, key: &str) -> Option<f64> {
        (key == "value").then(|| grouping::count_by_value(values, matches).len() as f64)
    }
}
