//! The `global` aggregation, which makes one bucket of all documents, regardless of the query.

use xerj_proto::fault::{Fault, FaultKind, Result};

use crate::search::aggregations::parameters::AggregationParameters;
use crate::search::aggregations::plan::{
    AggregationDefinition, AggregationScope, Aggregator, BoxedAggregator, SubAggregators,
};
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::{Aggregations, EXECUTION_ERROR};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    parameters.reject_unknown().map_err(|fault| fault.with_kind(FaultKind::PARSING))?;
    Ok(Box::new(Global))
}

struct Global;

impl AggregationDefinition for Global {
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        children: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>> {
        if scope.parent.is_some() {
            let reason = "[global] cannot be inside another aggregation; move it to the top";
            return Err(Fault::new(EXECUTION_ERROR, reason));
        }
        let scope = scope.with_all_documents(children.needs_scores())?;
        let children = SubAggregators::bind(children, scope)?;
        Ok(Box::new(BoundGlobal { all_matches: scope.matches, children }))
    }

    fn fields(&self) -> Vec<&str> {
        Vec::new()
    }
}

struct BoundGlobal<'a> {
    all_matches: &'a Matches,
    children: SubAggregators<'a>,
}

impl Aggregator for BoundGlobal<'_> {
    fn write(&self, _: &Matches, reply: &mut ReplyWriter) -> Result<()> {
        self.children.write_bucket(self.all_matches, reply)
    }
}
