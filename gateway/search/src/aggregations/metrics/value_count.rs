//! `value_count`: how many values there are.

use xerj_fault::Result;

use super::{Metric, define};
use crate::aggregations::parameters::Parameters;
use crate::aggregations::plan::Definition;
use crate::aggregations::reply::Reply;
use crate::aggregations::values::{Expect, Source, Values};
use crate::matches::Matches;

pub(in crate::aggregations) fn parse(parameters: &mut Parameters) -> Result<Box<dyn Definition>> {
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
