//! Aggregations: one file each in `buckets/` and `metrics/`, and one line in [`KINDS`].
//!
//! An aggregation is a function of the matching documents of all indices at once. One that makes
//! buckets counts, keeps the buckets that it will show, and only then splits the documents for
//! its children. So answers are exact, and no partial results are merged.
//!
//! A request is parsed into [`Definition`]s, which know no index. Binding opens their columns,
//! once, and gives the [`plan::Aggregator`]s, which run once for each bucket of their parent.

mod buckets;
mod metrics;
mod parameters;
mod plan;
mod reply;
mod values;

use std::time::Duration;

use itertools::Itertools;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Kind, Result, check_cancelled, with_timeout};

use self::parameters::Parameters;
use self::plan::{Children, Definition, Shared};
use self::reply::Reply;
use crate::search::context::Context;
use crate::search::matches::Matches;

type Parse = fn(&mut Parameters) -> Result<Box<dyn Definition>>;

/// Whether an aggregation may have children.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Bucket,
    Metric,
}

const KINDS: &[(&str, Family, Parse)] = &[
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

// OpenSearch gives these with status 500, although the request is at fault.
const MISPLACED: Kind = Kind::new("aggregation_initialization_exception", 400);
const UNWORKABLE: Kind = Kind::new("aggregation_execution_exception", 400);

/// The `aggs` of a request, or of one aggregation in it.
#[derive(Default)]
pub(crate) struct Aggregations(Vec<Aggregation>);

/// The outcome of a request's aggregations.
pub(crate) struct Aggregated {
    /// The `aggregations` of the reply, if any were asked for and they finished in time.
    pub(crate) reply: Option<Box<RawValue>>,
    pub(crate) timed_out: bool,
}

struct Aggregation {
    name: String,
    kind: &'static str,
    meta: Option<Map<String, Value>>,
    definition: Box<dyn Definition>,
    children: Aggregations,
}

impl Aggregations {
    /// Reads the value of `aggs` or `aggregations`.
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

    /// The fields whose values are read, at any depth.
    pub(crate) fn fields(&self) -> Vec<&str> {
        let each = self.0.iter().map(|one| [one.definition.fields(), one.children.fields()]);
        each.flatten().flatten().collect()
    }

    /// Whether [`Self::run`] must be given the scores of the matches.
    pub(crate) fn needs_scores(&self) -> bool {
        self.0.iter().any(|one| one.definition.needs_scores() || one.children.needs_scores())
    }

    /// Aggregations that time out are left out, since half-counted buckets describe no set of
    /// documents.
    pub(crate) fn run_within(
        &self,
        timeout: Option<Duration>,
        context: &Context<'_>,
        matches: &Matches,
    ) -> Result<Aggregated> {
        let finished = with_timeout(timeout, || self.run(context, matches))?;
        Ok(Aggregated { timed_out: finished.is_none(), reply: finished.flatten() })
    }

    /// The `aggregations` of the reply, if any were asked for.
    pub(crate) fn run(
        &self,
        context: &Context<'_>,
        matches: &Matches,
    ) -> Result<Option<Box<RawValue>>> {
        if self.is_empty() {
            return Ok(None);
        }
        let shared = Shared::new(context);
        let aggregators = Children::bind(self, shared.scope(matches))?;
        let mut reply = Reply::new(context.typed_keys);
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
        let (mut meta, mut children, mut typed) = (None, None, Vec::new());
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
                _ => typed.push((key, object)),
            }
        }
        let (kind, object) = typed.into_iter().exactly_one().map_err(|kinds| {
            let kinds = kinds.map(|(kind, _)| kind).join(", ");
            Fault::parsing(format!("needs exactly one type of aggregation, and has [{kinds}]"))
        })?;
        let Some(&(kind, family, parse)) = KINDS.iter().find(|known| known.0 == kind) else {
            let known = KINDS.iter().map(|known| known.0).join(", ");
            let reason = format!("the aggregation [{kind}] is not supported; use one of: {known}");
            return Err(Fault::parsing(reason));
        };
        let definition = Parameters::read(object, parse).map_err(|fault| fault.within(kind))?;
        let children = children.unwrap_or_default();
        if family == Family::Metric && !children.is_empty() {
            let reason =
                format!("[{kind}] makes no buckets, so it has no [aggs]; put them beside it");
            return Err(Fault::new(MISPLACED, reason));
        }
        Ok(Self { name: name.to_owned(), kind, meta, definition, children })
    }
}
