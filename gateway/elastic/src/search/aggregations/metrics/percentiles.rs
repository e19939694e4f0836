//! The `percentiles` aggregation, which is computed exactly.
//!
//! The percentile `p` is the lowest value such that more than `p` percent of all values are at or
//! below it. Elasticsearch's t-digest gives the same result until it starts to merge values.

use xerj_proto::fault::Result;

use super::{Metric, define};
use crate::dsl::values::{OneOrMany, Scalar};
use crate::search::aggregations::parameters::{AggregationParameters, malformed};
use crate::search::aggregations::plan::AggregationDefinition;
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::{ExpectedType, FieldValues, ValueFormat, ValuesSource};
use crate::search::matches::Matches;

const DEFAULT_PERCENTS: [f64; 7] = [1.0, 5.0, 25.0, 50.0, 75.0, 95.0, 99.0];

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    let source = ValuesSource::parse(parameters, ExpectedType::Numbers, &["missing", "format"])?;
    let mut percents = match parameters.take::<OneOrMany<Scalar<f64>>>("percents")? {
        Some(percents) => percents.0.iter().map(|percent| percent.0).collect(),
        None => DEFAULT_PERCENTS.to_vec(),
    };
    if percents.is_empty() || !percents.iter().all(|percent| (0.0..=100.0).contains(percent)) {
        return Err(malformed("percents", "takes one or more numbers from 0 to 100"));
    }
    percents.sort_by(f64::total_cmp);
    let keyed = parameters.scalar("keyed")?.unwrap_or(true);
    if keyed {
        percents.dedup();
    }
    // These parameters tune Elasticsearch's estimate. Here they only determine the type's name.
    let tdigest = parameters.object("tdigest", |tdigest| {
        tdigest.take::<String>("execution_hint")?;
        tdigest.count("compression", 0)
    })?;
    let hdr = parameters.object("hdr", |hdr| hdr.count("number_of_significant_value_digits", 0))?;
    let type_name = match (tdigest, hdr) {
        (Some(_), Some(_)) => return Err(malformed("hdr", "cannot be used with [tdigest]")),
        (_, Some(_)) => "hdr_percentiles",
        (_, None) => "tdigest_percentiles",
    };
    define(source, Percentiles { percents, keyed, type_name })
}

struct Percentiles {
    percents: Vec<f64>,
    keyed: bool,
    type_name: &'static str,
}

/// Returns the values of the matches in ascending order, encoded as integers that sort as they do.
fn sorted_codes(values: &FieldValues, matches: &Matches) -> Vec<i64> {
    let mut codes = Vec::new();
    values.for_each_code(matches, |code| codes.push(code));
    codes.sort_unstable();
    codes
}

fn percentile(values: &FieldValues, sorted: &[i64], percent: f64) -> Option<f64> {
    let rank = (percent / 100.0 * sorted.len() as f64) as usize;
    sorted.get(rank).or(sorted.last()).map(|code| values.to_f64(*code))
}

impl Metric for Percentiles {
    fn write(
        &self,
        values: &FieldValues,
        matches: &Matches,
        reply: &mut ReplyWriter,
    ) -> Result<()> {
        let sorted = sorted_codes(values, matches);
        reply.collection("values", self.keyed, |reply| {
            self.percents.iter().try_for_each(|&percent| {
                let value = percentile(values, &sorted, percent);
                if self.keyed {
                    return reply.formatted(
                        &ValueFormat::Raw.format_value(percent),
                        value,
                        &values.format,
                    );
                }
                reply.object(|reply| {
                    reply.entry("key", &percent)?;
                    reply.formatted("value", value, &values.format)
                })
            })
        })
    }

    fn value(&self, values: &FieldValues, matches: &Matches, key: &str) -> Option<f64> {
        let percent = key.parse().ok().filter(|percent| self.percents.contains(percent))?;
        Some(percentile(values, &sorted_codes(values, matches), percent).unwrap_or(f64::NAN))
    }

    fn type_name(&self) -> Option<&'static str> {
        Some(self.type_name)
    }
}
