//! The `missing` aggregation, which makes one bucket of the documents that have no value in a
//! field.

use xerj_proto::fault::Result;

use super::grouping;
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::AggregationParameters;
use crate::search::aggregations::plan::{
    AggregationDefinition, AggregationScope, Aggregator, BoxedAggregator, SubAggregators,
};
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::{ExpectedType, FieldValues, ValuesSource};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    let source = ValuesSource::parse(parameters, ExpectedType::Anything, &["missing", "format"])?;
    Ok(Box::new(Missing { source }))
}

struct Missing {
    source: ValuesSource,
}

impl AggregationDefinition for Missing {
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        children: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>> {
        let values = self.source.bind(scope)?;
        Ok(Box::new(BoundMissing { values, children: SubAggregators::bind(children, scope)? }))
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct BoundMissing<'a> {
    values: FieldValues,
    children: SubAggregators<'a>,
}

impl BoundMissing<'_> {
    fn select(&self, matches: &Matches) -> Matches {
        grouping::select(&self.values, matches, <[i64]>::is_empty)
    }
}

impl Aggregator for BoundMissing<'_> {
    fn write(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()> {
        self.children.write_bucket(&self.select(matches), reply)
    }

    fn sort_value(&self, matches: &Matches, rest: &[String], key: Option<&str>) -> Result<f64> {
        self.children.sort_value(&self.select(matches), rest, key)
    }
}
