//! `missing`: one bucket, of the documents that have no value in a field.

use xerj_proto::fault::Result;

use super::tally;
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::Parameters;
use crate::search::aggregations::plan::{Aggregator, Bound, Children, Definition, Scope};
use crate::search::aggregations::reply::Reply;
use crate::search::aggregations::values::{Expect, Source, Values};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    let source = Source::parse(parameters, Expect::Anything, &["missing", "format"])?;
    Ok(Box::new(Missing { source }))
}

struct Missing {
    source: Source,
}

impl Definition for Missing {
    fn bind<'a>(&'a self, scope: Scope<'a>, children: &'a Aggregations) -> Result<Bound<'a>> {
        let values = self.source.bind(scope)?;
        Ok(Box::new(BoundMissing { values, children: Children::bind(children, scope)? }))
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct BoundMissing<'a> {
    values: Values,
    children: Children<'a>,
}

impl BoundMissing<'_> {
    fn select(&self, matches: &Matches) -> Matches {
        tally::select(&self.values, matches, <[i64]>::is_empty)
    }
}

impl Aggregator for BoundMissing<'_> {
    fn write(&self, matches: &Matches, reply: &mut Reply) -> Result<()> {
        self.children.write_bucket(&self.select(matches), reply)
    }

    fn sort_value(&self, matches: &Matches, rest: &[String], key: Option<&str>) -> Result<f64> {
        self.children.sort_value(&self.select(matches), rest, key)
    }
}
