//! Parses and runs aggregations. Each type has a file in `buckets` or `metrics`, and an entry in
//! [`AGGREGATION_TYPES`].
//!
//! An aggregation is computed from the matching documents of all indices at once. A bucket
//! aggregation first counts, then keeps the buckets that it will return, and only then splits the
//! documents for its subaggregations. Results are therefore exact, and no partial results are
//! merged.
//!
//! A request is parsed into [`AggregationDefinition`]s, which know nothing about indices. Binding a
//! definition opens its columns once and produces a [`plan::Aggregator`], which runs once for each
//! bucket of its parent and writes to a [`ReplyWriter`].

mod buckets;
mod limits;
mod metrics;
mod parameters;
mod plan;
mod reply;
mod values;

use std::time::Duration;

use itertools::Itertools;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, FaultKind, Result, check_cancelled, with_timeout};

use self::parameters::AggregationParameters;
use self::plan::{AggregationDefinition, RequestState, SubAggregators};
use self::reply::ReplyWriter;
use crate::search::context::SearchContext;
use crate::search::matches::Matches;

type AggregationParser = fn(&mut AggregationParameters) -> Result<Box<dyn AggregationDefinition>>;

/// Whether an aggregation makes buckets. Only those that do may have subaggregations.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Bucket,
    Metric,
}

/// The name, family and parser of every supported aggregation.
const AGGREGATION_TYPES: &[(&str, Family, AggregationParser)] = &[
    ("avg", Family::Metric, metrics::statistic::parse_avg),
    ("cardinality", Family::Metric, metrics::cardinality::parse),
    ("composite", Family::Bucket, buckets::composite::parse),
    ("date_histogram", Family::Bucket, buckets::date_histogram::parse),
    ("date_range", Family::Bucket, buckets::range::parse_dates),
    ("extended_stats", Family::Metric, metrics::extended_stats::parse),
    ("filter", Family::Bucket, buckets::filter::parse),
    ("filters", Family::Bucket, buckets::filters::parse),
    ("global", Family::Bucket, buckets::global::parse),
    ("histogram", Family::Bucket, buckets::histogram::parse),
    ("max", Family::Metric, metrics::statistic::parse_max),
    ("min", Family::Metric, metrics::statistic::parse_min),
    ("missing", Family::Bucket, buckets::missing::parse),
    ("percentiles", Family::Metric, metrics::percentiles::parse),
    ("range", Family::Bucket, buckets::range::parse),
    ("stats", Family::Metric, metrics::stats::parse),
    ("sum", Family::Metric, metrics::statistic::parse_sum),
    ("terms", Family::Bucket, buckets::terms::parse),
    ("top_hits", Family::Metric, metrics::top_hits::parse),
    ("value_count", Family::Metric, metrics::value_count::parse),
];

// OpenSearch returns these errors with status 500. Here they have 400, because the request is at
// fault.
const INITIALIZATION_ERROR: FaultKind = FaultKind::new("aggregation_initialization_exception", 400);
const EXECUTION_ERROR: FaultKind = FaultKind::new("aggregation_execution_exception", 400);

/// The `aggs` of a request, or the subaggregations of one aggregation.
#[derive(Default)]
pub(crate) struct Aggregations(Vec<Aggregation>);

/// The outcome of a request's aggregations.
pub(crate) struct AggregationResults {
    /// The `aggregations` of the reply, if any were requested and they finished in time.
    pub(crate) reply: Option<Box<RawValue>>,
    pub(crate) timed_out: bool,
}

/// One named aggregation, with its subaggregations.
struct Aggregation {
    name: String,
    kind: &'static str,
    meta: Option<Map<String, Value>>,
    definition: Box<dyn AggregationDefinition>,
    children: Aggregations,
}

impl Aggregations {
    /// Parses the value of `aggs` or `aggregations`.
    pub(crate) fn parse(body: Value) -> Result<Self> {
        let Value::Object(entries) = body else {
            return Err(Fault::parsing("[aggs] takes an object of aggregations by name"));
        };
        let parse = |(name, body): (String, Value)| {
            Aggregation::parse(&name, body).map_err(|fault| fault.within(&name))
        };
        entries.into_iter().map(parse).collect::<Result<_>>().map(Self)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the fields that the aggregations and their subaggregations read.
    pub(crate) fn fields(&self) -> Vec<&str> {
        let field_lists = self
            .0
            .iter()
            .map(|aggregation| [aggregation.definition.fields(), aggregation.children.fields()]);
        field_lists.flatten().flatten().collect()
    }

    /// Returns whether any aggregation or subaggregation has this type.
    pub(crate) fn has_type(&self, kind: &str) -> bool {
        self.0
            .iter()
            .any(|aggregation| aggregation.kind == kind || aggregation.children.has_type(kind))
    }

    /// Returns whether [`Self::run`] needs the scores of the matches.
    pub(crate) fn needs_scores(&self) -> bool {
        self.0.iter().any(|aggregation| {
            aggregation.definition.needs_scores() || aggregation.children.needs_scores()
        })
    }

    /// Runs the aggregations with a timeout. If it expires, they are all omitted, because partly
    /// counted buckets would not describe any set of documents.
    pub(crate) fn run_within(
        &self,
        timeout: Option<Duration>,
        context: &SearchContext<'_>,
        matches: &Matches,
    ) -> Result<AggregationResults> {
        let finished = with_timeout(timeout, || self.run(context, matches))?;
        Ok(AggregationResults { timed_out: finished.is_none(), reply: finished.flatten() })
    }

    /// Runs the aggregations and returns their JSON, or `None` if there are none.
    pub(crate) fn run(
        &self,
        context: &SearchContext<'_>,
        matches: &Matches,
    ) -> Result<Option<Box<RawValue>>> {
        if self.is_empty() {
            return Ok(None);
        }
        let state = RequestState::new(context);
        let aggregators = SubAggregators::bind(self, state.scope(matches))?;
        let mut reply = ReplyWriter::new(context.typed_keys);
        reply.object(|reply| aggregators.write(matches, reply))?;
        // A cancelled pass over a column stops early without an error of its own.
        check_cancelled()?;
        reply.finish().map(Some)
    }
}

impl Aggregation {
    fn parse(name: &str, body: Value) -> Result<Self> {
        if name.is_empty() || name.contains(['[', ']', '>']) {
            return Err(Fault::parsing("a name must not be empty, nor contain `[`, `]` or `>`"));
        }
        let Value::Object(entries) = body else {
            return Err(Fault::parsing("takes an object, as in {\"terms\": {\"field\": \"tag\"}}"));
        };
        let mut meta = None;
        let mut children = None;
        let mut type_entries = Vec::new();
        for (key, value) in entries {
            let Value::Object(object) = value else {
                return Err(Fault::parsing(format!("[{key}] takes an object")));
            };
            match key.as_str() {
                "meta" => meta = Some(object),
                "aggs" | "aggregations" if children.is_some() => {
                    return Err(Fault::parsing("has both [aggs] and [aggregations]; keep one"));
                }
                "aggs" | "aggregations" => children = Some(Aggregations::parse(object.into())?),
                _ => type_entries.push((key, object)),
            }
        }
        let (kind, object) = type_entries.into_iter().exactly_one().map_err(|kinds| {
            let kinds = kinds.map(|(kind, _)| kind).join(", ");
            Fault::parsing(format!("needs exactly one type of aggregation, and has [{kinds}]"))
        })?;
        let Some(&(kind, family, parse)) =
            AGGREGATION_TYPES.iter().find(|(known, ..)| *known == kind)
        else {
            let known = AGGREGATION_TYPES.iter().map(|(known, ..)| *known).join(", ");
            let reason = format!("the aggregation [{kind}] is not supported; use one of: {known}");
            return Err(Fault::parsing(reason));
        };
        let definition =
            AggregationParameters::read(object, parse).map_err(|fault| fault.within(kind))?;
        let children = children.unwrap_or_default();
        if family == Family::Metric && !children.is_empty() {
            let reason =
                format!("[{kind}] makes no buckets, so it has no [aggs]; put them beside it");
            return Err(Fault::new(INITIALIZATION_ERROR, reason));
        }
        Ok(Self { name: name.to_owned(), kind, meta, definition, children })
    }
}
