//! `top_hits`: the best documents of a bucket, as a search shows them.

use std::cell::RefCell;

use xerj_proto::fault::Result;

use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::Parameters;
use crate::search::aggregations::plan::{Aggregator, Bound, Definition, Scope};
use crate::search::aggregations::reply::Reply;
use crate::search::matches::Matches;
use crate::search::top_hits::{Pager, TopHits};

pub(in crate::search::aggregations) fn parse(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    Ok(Box::new(TopHits::parse(parameters.take_all())?))
}

impl Definition for TopHits {
    fn bind<'a>(&'a self, scope: Scope<'a>, _: &'a Aggregations) -> Result<Bound<'a>> {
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
    fn write(&self, matches: &Matches, reply: &mut Reply) -> Result<()> {
        reply.entry("hits", &self.borrow_mut().run(matches)?)
    }
}
