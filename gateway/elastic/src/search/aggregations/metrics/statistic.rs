//! `min`, `max`, `sum` and `avg`, each of which is one number of `stats`.

use xerj_proto::fault::Result;

use super::summary::Summary;
use super::{Metric, define};
use crate::search::aggregations::parameters::Parameters;
use crate::search::aggregations::plan::Definition;
use crate::search::aggregations::reply::Reply;
use crate::search::aggregations::values::{Expect, Source, Values};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse_min(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    parse(parameters, "min")
}

pub(in crate::search::aggregations) fn parse_max(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    parse(parameters, "max")
}

pub(in crate::search::aggregations) fn parse_sum(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    parse(parameters, "sum")
}

pub(in crate::search::aggregations) fn parse_avg(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    parse(parameters, "avg")
}

fn parse(parameters: &mut Parameters, name: &'static str) -> Result<Box<dyn Definition>> {
    define(Source::parse(parameters, Expect::Numbers, &["missing", "format"])?, Statistic(name))
}

struct Statistic(&'static str);

impl Metric for Statistic {
    fn write(&self, values: &Values, matches: &Matches, reply: &mut Reply) -> Result<()> {
        let summary = Summary::of(values, matches);
        let value = summary.get(self.0).filter(|_| summary.count > 0 || self.0 == "sum");
        reply.formatted("value", value, &values.format)
    }

    fn value(&self, values: &Values, matches: &Matches, key: &str) -> Option<f64> {
        Summary::of(values, matches).get(self.0).filter(|_| key == "value")
    }
}
