//! The `top_hits` aggregation, which returns the best documents of a bucket as search hits.

use std::cell::RefCell;

use xerj_proto::fault::Result;

use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::AggregationParameters;
use crate::search::aggregations::plan::{
    AggregationDefinition, AggregationScope, Aggregator, BoxedAggregator,
};
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::matches::Matches;
use crate::search::top_hits::{Pager, TopHits};

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    Ok(Box::new(TopHits::parse(parameters.take_all())?))
}

impl AggregationDefinition for TopHits {
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        _: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>> {
        let pager = self.prepare(scope.context)?;
        Ok(Box::new(RefCell::new(pager)))
    }

    fn fields(&self) -> Vec<&str> {
        self.fetch.fields().collect()
    }

    fn needs_scores(&self) -> bool {
        TopHits::needs_scores(self)
    }
}

impl Aggregator for RefCell<Pager<'_>> {
    fn write(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()> {
        reply.entry("hits", &self.borrow_mut().run(matches)?)
    }
}
