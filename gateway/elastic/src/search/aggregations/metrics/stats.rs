//! `stats`: the count, the extremes, the mean and the sum.

use xerj_proto::fault::Result;

use super::summary::Summary;
use super::{Metric, define};
use crate::search::aggregations::parameters::Parameters;
use crate::search::aggregations::plan::Definition;
use crate::search::aggregations::reply::Reply;
use crate::search::aggregations::values::{Expect, Format, Source, Values};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    define(Source::parse(parameters, Expect::Numbers, &["missing", "format"])?, Stats)
}

struct Stats;

impl Metric for Stats {
    fn write(&self, values: &Values, matches: &Matches, reply: &mut Reply) -> Result<()> {
        write(&Summary::of(values, matches), &values.format, reply)
    }

    fn value(&self, values: &Values, matches: &Matches, key: &str) -> Option<f64> {
        Summary::of(values, matches).get(key)
    }
}

pub(super) fn write(summary: &Summary, format: &Format, reply: &mut Reply) -> Result<()> {
    reply.entry("count", &summary.count)?;
    for name in ["min", "max", "avg", "sum"] {
        match summary.count {
            0 => reply.number(name, (name == "sum").then_some(0.0))?,
            _ => reply.formatted(name, summary.get(name), format)?,
        }
    }
    Ok(())
}
