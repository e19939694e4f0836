//! Aggregations that describe a set of documents, and have no children.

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
use super::plan::{Aggregator, Bound, Definition, Scope, unsortable};
use super::reply::Reply;
use super::values::{Source, Values};
use crate::search::matches::Matches;

/// Numbers that are computed from the values of one field.
trait Metric: Send + Sync + 'static {
    fn write(&self, values: &Values, matches: &Matches, reply: &mut Reply) -> Result<()>;

    /// The number that an `order` calls `key`, if there is one.
    fn value(&self, values: &Values, matches: &Matches, key: &str) -> Option<f64>;

    /// What `typed_keys` calls it, if that is not what the request does.
    fn type_name(&self) -> Option<&'static str> {
        None
    }
}

fn define(source: Source, metric: impl Metric) -> Result<Box<dyn Definition>> {
    Ok(Box::new(OfField { source, metric: Box::new(metric) }))
}

struct OfField {
    source: Source,
    metric: Box<dyn Metric>,
}

impl Definition for OfField {
    fn bind<'a>(&'a self, scope: Scope<'a>, _: &'a Aggregations) -> Result<Bound<'a>> {
        Ok(Box::new(OfValues { values: self.source.bind(scope)?, metric: &*self.metric }))
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct OfValues<'a> {
    values: Values,
    metric: &'a dyn Metric,
}

impl Aggregator for OfValues<'_> {
    fn write(&self, matches: &Matches, reply: &mut Reply) -> Result<()> {
        self.metric.write(&self.values, matches, reply)
    }

    fn type_name(&self) -> Option<&'static str> {
        self.metric.type_name()
    }

    fn sort_value(&self, matches: &Matches, rest: &[String], key: Option<&str>) -> Result<f64> {
        if !rest.is_empty() {
            return Err(unsortable("nothing is inside a metric; name its value after a `.`"));
        }
        let key = key.unwrap_or("value");
        self.metric.value(&self.values, matches, key).ok_or_else(|| {
            unsortable(&format!("it has no [{key}]; name one of its values, as in `price.avg`"))
        })
    }
}
