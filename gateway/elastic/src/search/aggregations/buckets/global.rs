//! `global`: one bucket, of all documents, whatever the query is.

use xerj_proto::fault::{Fault, Kind, Result};

use crate::search::aggregations::parameters::Parameters;
use crate::search::aggregations::plan::{Aggregator, Bound, Children, Definition, Scope};
use crate::search::aggregations::reply::Reply;
use crate::search::aggregations::{Aggregations, UNWORKABLE};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    parameters.refuse_the_rest().map_err(|fault| fault.of_kind(Kind::PARSING))?;
    Ok(Box::new(Global))
}

struct Global;

impl Definition for Global {
    fn bind<'a>(&'a self, scope: Scope<'a>, children: &'a Aggregations) -> Result<Bound<'a>> {
        if scope.parent.is_some() {
            let reason = "[global] cannot be inside another aggregation; move it to the top";
            return Err(Fault::new(UNWORKABLE, reason));
        }
        let scope = scope.widened(children.needs_scores())?;
        let children = Children::bind(children, scope)?;
        Ok(Box::new(BoundGlobal { everything: scope.matches, children }))
    }

    fn fields(&self) -> Vec<&str> {
        Vec::new()
    }
}

struct BoundGlobal<'a> {
    everything: &'a Matches,
    children: Children<'a>,
}

impl Aggregator for BoundGlobal<'_> {
    fn write(&self, _: &Matches, reply: &mut Reply) -> Result<()> {
        self.children.write_bucket(self.everything, reply)
    }
}
