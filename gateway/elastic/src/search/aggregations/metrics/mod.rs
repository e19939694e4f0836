//! The metric aggregations, which compute values from a set of documents and have no
//! subaggregations.

pub(super) mod cardinality;
pub(super) mod extended_stats;
pub(super) mod percentiles;
pub(super) mod statistic;
pub(super) mod stats;
mod summary;
pub(super) mod top_hits;
pub(super) mod value_count;

use xerj_proto::fault::Result;

use super::Aggregations;
use super::plan::{
    AggregationDefinition, AggregationScope, Aggregator, BoxedAggregator, invalid_order,
};
use super::reply::ReplyWriter;
use super::values::{FieldValues, ValuesSource};
use crate::search::matches::Matches;

/// A computation over the values of one field.
trait Metric: Send + Sync + 'static {
    /// Writes the metric's entries into the reply.
    fn write(&self, values: &FieldValues, matches: &Matches, reply: &mut ReplyWriter)
    -> Result<()>;

    /// Returns the value that an `order` refers to as `key`, or `None` if there is no such value.
    fn value(&self, values: &FieldValues, matches: &Matches, key: &str) -> Option<f64>;

    /// Returns the prefix for `typed_keys`, if it differs from the aggregation's type in the
    /// request.
    fn type_name(&self) -> Option<&'static str> {
        None
    }
}

/// Creates the definition of an aggregation that computes `metric` over `source`.
fn define(source: ValuesSource, metric: impl Metric) -> Result<Box<dyn AggregationDefinition>> {
    Ok(Box::new(MetricDefinition { source, metric: Box::new(metric) }))
}

struct MetricDefinition {
    source: ValuesSource,
    metric: Box<dyn Metric>,
}

impl AggregationDefinition for MetricDefinition {
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        _: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>> {
        Ok(Box::new(MetricAggregator { values: self.source.bind(scope)?, metric: &*self.metric }))
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct MetricAggregator<'a> {
    values: FieldValues,
    metric: &'a dyn Metric,
}

impl Aggregator for MetricAggregator<'_> {
    fn write(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()> {
        self.metric.write(&self.values, matches, reply)
    }

    fn type_name(&self) -> Option<&'static str> {
        self.metric.type_name()
    }

    fn sort_value(&self, matches: &Matches, rest: &[String], key: Option<&str>) -> Result<f64> {
        if !rest.is_empty() {
            return Err(invalid_order(
                "a metric has no subaggregations; name its value after a `.`",
            ));
        }
        let key = key.unwrap_or("value");
        self.metric.value(&self.values, matches, key).ok_or_else(|| {
            invalid_order(&format!("it has no [{key}]; name one of its values, as in `price.avg`"))
        })
    }
}
