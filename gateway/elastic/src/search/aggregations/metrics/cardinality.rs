//! `cardinality`: how many distinct values there are, exactly.

use xerj_proto::fault::Result;

use super::{Metric, define};
use crate::search::aggregations::buckets::tally;
use crate::search::aggregations::parameters::Parameters;
use crate::search::aggregations::plan::Definition;
use crate::search::aggregations::reply::Reply;
use crate::search::aggregations::values::{Expect, Source, Values};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    let source = Source::parse(parameters, Expect::Anything, &["missing"])?;
    // These tune an estimate.
    parameters.count("precision_threshold", 0)?;
    parameters.take::<String>("execution_hint")?;
    define(source, Cardinality)
}

struct Cardinality;

impl Metric for Cardinality {
    fn write(&self, values: &Values, matches: &Matches, reply: &mut Reply) -> Result<()> {
        reply.entry("value", &tally::by_value(values, matches).len())
    }

    fn value(&self, values: &Values, matches: &Matches, key: &str) -> Option<f64> {
        (key == "value").then(|| tally::by_value(values, matches).len() as f64)
    }
}
