//! `value_count`: how many values there are.

use xerj_proto::fault::Result;

use super::{Metric, define};
use crate::search::aggregations::parameters::Parameters;
use crate::search::aggregations::plan::Definition;
use crate::search::aggregations::reply::Reply;
use crate::search::aggregations::values::{Expect, Source, Values};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    define(Source::parse(parameters, Expect::Anything, &["missing", "format"])?, ValueCount)
}

struct ValueCount;

fn count(values: &Values, matches: &Matches) -> u64 {
    let mut count = 0;
    values.for_each_code(matches, |_| count += 1);
    count
}

impl Metric for ValueCount {
    fn write(&self, values: &Values, matches: &Matches, reply: &mut Reply) -> Result<()> {
        reply.entry("value", &count(values, matches))
    }

    fn value(&self, values: &Values, matches: &Matches, key: &str) -> Option<f64> {
        (key == "value").then(|| count(values, matches) as f64)
    }
}
