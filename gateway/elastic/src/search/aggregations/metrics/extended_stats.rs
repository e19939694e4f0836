//! The `extended_stats` aggregation, which adds variance and standard deviation to `stats`.

use xerj_proto::fault::Result;

use super::summary::Summary;
use super::{Metric, define};
use crate::search::aggregations::parameters::{AggregationParameters, malformed};
use crate::search::aggregations::plan::AggregationDefinition;
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::{ExpectedType, FieldValues, ValuesSource};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    let source = ValuesSource::parse(parameters, ExpectedType::Numbers, &["missing", "format"])?;
    let sigma = parameters.number("sigma")?.unwrap_or(2.0);
    if sigma < 0.0 {
        return Err(malformed("sigma", "must not be negative"));
    }
    define(source, ExtendedStats { sigma })
}

struct ExtendedStats {
    /// The distance of the bounds from the mean, in standard deviations.
    sigma: f64,
}

/// The statistics of dispersion, each with its name in the reply.
struct Spread {
    measures: [(&'static str, f64); 7],
    bounds: [(&'static str, f64); 6],
}

impl ExtendedStats {
    fn spread(&self, summary: &Summary) -> Spread {
        let count = summary.count as f64;
        let deviations = summary.sum_of_squares - summary.sum * summary.sum / count;
        // Rounding errors can make the variance negative. `clamp` keeps NaN, whereas `max` would
        // not.
        let variance = |divisor: f64| (deviations / divisor).clamp(0.0, f64::INFINITY);
        let population = variance(count);
        let sampling = variance(count - 1.0);
        let bound = |sign: f64, variance: f64| summary.mean() + sign * variance.sqrt() * self.sigma;
        Spread {
            measures: [
                ("sum_of_squares", summary.sum_of_squares),
                ("variance", population),
                ("variance_population", population),
                ("variance_sampling", sampling),
                ("std_deviation", population.sqrt()),
                ("std_deviation_population", population.sqrt()),
                ("std_deviation_sampling", sampling.sqrt()),
            ],
            bounds: [
                ("upper", bound(1.0, population)),
                ("lower", bound(-1.0, population)),
                ("upper_population", bound(1.0, population)),
                ("lower_population", bound(-1.0, population)),
                ("upper_sampling", bound(1.0, sampling)),
                ("lower_sampling", bound(-1.0, sampling)),
            ],
        }
    }
}

impl Metric for ExtendedStats {
    fn write(
        &self,
        values: &FieldValues,
        matches: &Matches,
        reply: &mut ReplyWriter,
    ) -> Result<()> {
        let summary = Summary::compute(values, matches);
        let format = &values.format;
        let Spread { measures, bounds } = self.spread(&summary);
        let unless_empty = |number| Some(number).filter(|_| summary.count > 0);
        super::stats::write(&summary, format, reply)?;
        for (name, number) in measures {
            reply.formatted(name, unless_empty(number), format)?;
        }
        reply.key("std_deviation_bounds")?.object(|reply| {
            bounds.iter().try_for_each(|(name, number)| reply.number(name, unless_empty(*number)))
        })?;
        if summary.count == 0 || format.is_raw() {
            return Ok(());
        }
        reply.key("std_deviation_bounds_as_string")?.object(|reply| {
            bounds
                .iter()
                .try_for_each(|(name, number)| reply.entry(name, &format.format_value(*number)))
        })
    }

    fn value(&self, values: &FieldValues, matches: &Matches, key: &str) -> Option<f64> {
        let summary = Summary::compute(values, matches);
        let Spread { measures, bounds } = self.spread(&summary);
        let measure = measures.iter().find(|(name, _)| key == *name);
        let bound = bounds.iter().find(|(name, _)| key.strip_prefix("std_") == Some(name));
        summary.get(key).or(measure.or(bound).map(|(_, number)| *number))
    }
}
