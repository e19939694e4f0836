//! `terms`: a bucket for each of the first values by an order, the commonest by default.

use rustc_hash::FxHashSet;
use xerj_proto::fault::Result;

use super::order::Order;
use super::tally::{
    Bucket, {self},
};
use super::term_filter::{BoundFilter, TermFilter};
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::Parameters;
use crate::search::aggregations::plan::{Aggregator, Bound, Children, Definition, Scope};
use crate::search::aggregations::reply::Reply;
use crate::search::aggregations::values::{Domain, Expect, Source, Values};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    let source = Source::parse(parameters, Expect::Anything, &["missing", "format"])?;
    let terms = Terms {
        source,
        size: parameters.count("size", 1)?.unwrap_or(10),
        min_doc_count: parameters.count("min_doc_count", 0)?.unwrap_or(1),
        order: Order::parse(parameters)?.unwrap_or_else(Order::by_count),
        filter: TermFilter::parse(parameters)?,
        shows_errors: parameters.scalar("show_term_doc_count_error")?.unwrap_or(false),
    };
    // These trade accuracy or memory for speed across shards.
    parameters.count("shard_size", 0)?;
    parameters.count("shard_min_doc_count", 0)?;
    parameters.take::<String>("execution_hint")?;
    parameters.choice("collect_mode", &[("depth_first", ()), ("breadth_first", ())])?;
    Ok(Box::new(terms))
}

struct Terms {
    source: Source,
    size: usize,
    min_doc_count: usize,
    order: Order,
    filter: TermFilter,
    shows_errors: bool,
}

impl Definition for Terms {
    fn bind<'a>(&'a self, scope: Scope<'a>, children: &'a Aggregations) -> Result<Bound<'a>> {
        let widest = if self.min_doc_count == 0 { scope.widened(false)? } else { scope };
        let values = self.source.bind(widest)?;
        let filter = self.filter.bind(&values, scope)?;
        let mut all_keys = Vec::new();
        if self.min_doc_count == 0 {
            let keys = tally::by_value(&values, widest.matches).into_iter().map(|one| one.key);
            all_keys.extend(keys.filter(|key| filter.admits(*key)));
            scope.hold(size_of_val(&*all_keys))?;
            all_keys.sort_unstable();
        }
        let children = Children::bind(children, scope)?;
        self.order.check(&children)?;
        Ok(Box::new(BoundTerms { terms: self, values, filter, all_keys, children }))
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct BoundTerms<'a> {
    terms: &'a Terms,
    values: Values,
    filter: BoundFilter,
    /// With a `min_doc_count` of 0, the values of all documents, ascending.
    all_keys: Vec<i64>,
    children: Children<'a>,
}

impl BoundTerms<'_> {
    /// Empty buckets differ only in their keys, so only those at either end can be shown.
    fn add_empty_buckets(&self, buckets: &mut Vec<Bucket>) {
        let mut present: FxHashSet<_> = buckets.iter().map(|bucket| bucket.key).collect();
        let reach = self.terms.size.saturating_add(buckets.len());
        let ends = self.all_keys.iter().take(reach).chain(self.all_keys.iter().rev().take(reach));
        let absent = ends.filter(|key| present.insert(**key));
        buckets.extend(absent.map(|&key| Bucket { key, doc_count: 0 }));
    }

    fn write_key_and_count(&self, bucket: &Bucket, reply: &mut Reply) -> Result<()> {
        reply.entry("key", &self.values.to_json(bucket.key))?;
        if let Some(formatted) = self.values.to_formatted(bucket.key) {
            reply.entry("key_as_string", &formatted)?;
        }
        reply.entry("doc_count", &bucket.doc_count)?;
        if self.terms.shows_errors {
            reply.entry("doc_count_error_upper_bound", &0)?;
        }
        Ok(())
    }
}

impl Aggregator for BoundTerms<'_> {
    fn write(&self, matches: &Matches, reply: &mut Reply) -> Result<()> {
        let Terms { size, min_doc_count, ref order, .. } = *self.terms;
        let mut candidates = tally::by_value(&self.values, matches);
        candidates.retain(|one| one.doc_count >= min_doc_count && self.filter.admits(one.key));
        if min_doc_count == 0 {
            self.add_empty_buckets(&mut candidates);
        }
        reply.reserve_buckets(candidates.len().min(size))?;
        let split = |buckets: &[Bucket]| tally::split(&self.values, matches, Some, buckets);
        let shown = order.first(size, &candidates, &self.children, split)?;
        let documents = if self.children.is_empty() { Vec::new() } else { split(&shown) };

        let total = |buckets: &[Bucket]| buckets.iter().map(|one| one.doc_count).sum::<usize>();
        reply.entry("doc_count_error_upper_bound", &0)?;
        reply.entry("sum_other_doc_count", &(total(&candidates) - total(&shown)))?;
        drop(candidates);
        reply.collection("buckets", false, |reply| {
            shown.iter().enumerate().try_for_each(|(place, bucket)| {
                reply.object(|reply| {
                    self.write_key_and_count(bucket, reply)?;
                    documents.get(place).map_or(Ok(()), |docs| self.children.write(docs, reply))
                })
            })
        })
    }

    fn type_name(&self) -> Option<&'static str> {
        Some(match self.values.domain {
            Domain::Terms(_) => "sterms",
            Domain::Long => "lterms",
            Domain::Unsigned => "ulterms",
            Domain::Double => "dterms",
        })
    }
}
