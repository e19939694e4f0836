//! `cardinality`: how many distinct values there are, exactly.

use xerj_fault::Result;

use super::{Metric, define};
use crate::aggregations::buckets::tally;
use crate::aggregations::parameters::Parameters;
use crate::aggregations::plan::Definition;
use crate::aggregations::reply::Reply;
use crate::aggregations::values::{Expect, Source, Values};
use crate::matches::Matches;

pub(in crate::aggregations) fn parse(parameters: &mut Parameters) -> Result<Box<dyn Definition>> {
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
