//! The `filters` aggregation, which makes a bucket for each of several queries, and optionally one
//! for the documents that match none.

use serde_json::Value;
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::filter::FilterMatches;
use crate::dsl::{Query, parse_query};
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::limits::{MAX_BUCKETS, too_many_buckets};
use crate::search::aggregations::parameters::AggregationParameters;
use crate::search::aggregations::plan::{
    AggregationDefinition, AggregationScope, Aggregator, BoxedAggregator, SubAggregators,
};
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    let (filters, other_bucket_key) =
        read_parameters(parameters).map_err(|fault| fault.with_kind(FaultKind::PARSING))?;
    let keyed = filters.as_ref().is_some_and(Value::is_object);
    let mut named: Vec<(String, Value)> = match filters {
        Some(Value::Object(named)) => named.into_iter().collect(),
        Some(Value::Array(list)) => list.into_iter().map(|query| (String::new(), query)).collect(),
        Some(_) => return Err(Fault::parsing("[filters] takes an object or a list of queries")),
        None => Vec::new(),
    };
    if named.is_empty() {
        return Err(Fault::illegal_argument("needs at least one query in [filters]"));
    }
    if named.len() > MAX_BUCKETS {
        return Err(too_many_buckets());
    }
    named.sort_by(|(left, _), (right, _)| left.cmp(right));
    let queries = named.into_iter().map(|(name, query)| Ok((name, parse_query(query)?)));
    Ok(Box::new(Filters { queries: queries.collect::<Result<_>>()?, keyed, other_bucket_key }))
}

/// Returns the JSON of the queries, and the name of the bucket for other documents if there is one.
fn read_parameters(
    parameters: &mut AggregationParameters,
) -> Result<(Option<Value>, Option<String>)> {
    let filters = parameters.take("filters")?;
    let name = parameters.take::<String>("other_bucket_key")?;
    let has_other = parameters.scalar("other_bucket")?.unwrap_or(name.is_some());
    parameters.reject_unknown()?;
    Ok((filters, has_other.then(|| name.unwrap_or_else(|| "_other_".to_owned()))))
}

struct Filters {
    queries: Vec<(String, Query)>,
    keyed: bool,
    other_bucket_key: Option<String>,
}

impl AggregationDefinition for Filters {
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        children: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>> {
        let mut buckets = Vec::new();
        for (name, query) in &self.queries {
            buckets.push((name.as_str(), FilterMatches::find([query], scope)?));
        }
        if let Some(name) = &self.other_bucket_key {
            let any = FilterMatches::find(self.queries.iter().map(|(_, query)| query), scope)?;
            buckets.push((name, any.inverted()));
        }
        let children = SubAggregators::bind(children, scope)?;
        Ok(Box::new(BoundFilters { buckets, keyed: self.keyed, children }))
    }

    fn fields(&self) -> Vec<&str> {
        self.queries.iter().flat_map(|(_, query)| query.fields()).collect()
    }
}

struct BoundFilters<'a> {
    buckets: Vec<(&'a str, FilterMatches)>,
    keyed: bool,
    children: SubAggregators<'a>,
}

impl Aggregator for BoundFilters<'_> {
    fn write(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()> {
        reply.reserve_buckets(self.buckets.len())?;
        reply.collection("buckets", self.keyed, |reply| {
            for (name, matching) in &self.buckets {
                if self.keyed {
                    reply.key(name)?;
                }
                reply
                    .object(|reply| self.children.write_bucket(&matching.select(matches), reply))?;
            }
            Ok(())
        })
    }
}
