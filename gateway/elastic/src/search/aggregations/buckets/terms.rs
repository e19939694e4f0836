//! The `terms` aggregation, which makes a bucket for each of the top values. By default these are
//! the most frequent ones.

use rustc_hash::FxHashSet;
use xerj_proto::fault::Result;

use super::grouping::{self, Bucket};
use super::order::Order;
use super::term_filter::{BoundTermFilter, TermFilter};
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::AggregationParameters;
use crate::search::aggregations::plan::{
    AggregationDefinition, AggregationScope, Aggregator, BoxedAggregator, SubAggregators,
};
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::{CodeType, ExpectedType, FieldValues, ValuesSource};
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    let source = ValuesSource::parse(parameters, ExpectedType::Anything, &["missing", "format"])?;
    let terms = Terms {
        source,
        size: parameters.count("size", 1)?.unwrap_or(10),
        min_doc_count: parameters.count("min_doc_count", 0)?.unwrap_or(1),
        order: Order::parse(parameters)?.unwrap_or_else(Order::by_count),
        filter: TermFilter::parse(parameters)?,
        shows_errors: parameters.scalar("show_term_doc_count_error")?.unwrap_or(false),
    };
    // These parameters trade accuracy or memory for speed across shards. Results here are exact, so
    // they are validated and have no effect.
    parameters.count("shard_size", 0)?;
    parameters.count("shard_min_doc_count", 0)?;
    parameters.take::<String>("execution_hint")?;
    parameters.choice("collect_mode", &[("depth_first", ()), ("breadth_first", ())])?;
    Ok(Box::new(terms))
}

struct Terms {
    source: ValuesSource,
    size: usize,
    min_doc_count: usize,
    order: Order,
    filter: TermFilter,
    shows_errors: bool,
}

impl AggregationDefinition for Terms {
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        children: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>> {
        let values_scope =
            if self.min_doc_count == 0 { scope.with_all_documents(false)? } else { scope };
        let values = self.source.bind(values_scope)?;
        let filter = self.filter.bind(&values, scope)?;
        let mut all_keys = Vec::new();
        if self.min_doc_count == 0 {
            let keys = grouping::count_by_value(&values, values_scope.matches)
                .into_iter()
                .map(|bucket| bucket.key);
            all_keys.extend(keys.filter(|key| filter.accepts(*key)));
            scope.reserve_memory(size_of_val(&*all_keys))?;
            all_keys.sort_unstable();
        }
        let children = SubAggregators::bind(children, scope)?;
        self.order.check(&children)?;
        Ok(Box::new(BoundTerms { terms: self, values, filter, all_keys, children }))
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct BoundTerms<'a> {
    terms: &'a Terms,
    values: FieldValues,
    filter: BoundTermFilter,
    /// The values of all documents in ascending order, if `min_doc_count` is 0.
    all_keys: Vec<i64>,
    children: SubAggregators<'a>,
}

impl BoundTerms<'_> {
    /// Adds empty buckets for the values that no match has. Empty buckets differ only in their
    /// keys, so only the lowest and the highest keys can make it into the reply.
    fn add_empty_buckets(&self, buckets: &mut Vec<Bucket>) {
        let mut present: FxHashSet<_> = buckets.iter().map(|bucket| bucket.key).collect();
        let limit = self.terms.size.saturating_add(buckets.len());
        let ends = self.all_keys.iter().take(limit).chain(self.all_keys.iter().rev().take(limit));
        let absent = ends.filter(|key| present.insert(**key));
        buckets.extend(absent.map(|&key| Bucket { key, doc_count: 0 }));
    }

    fn write_key_and_count(&self, bucket: &Bucket, reply: &mut ReplyWriter) -> Result<()> {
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
    fn write(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()> {
        let Terms { size, min_doc_count, ref order, .. } = *self.terms;
        let mut candidates = grouping::count_by_value(&self.values, matches);
        candidates
            .retain(|bucket| bucket.doc_count >= min_doc_count && self.filter.accepts(bucket.key));
        if min_doc_count == 0 {
            self.add_empty_buckets(&mut candidates);
        }
        reply.reserve_buckets(candidates.len().min(size))?;
        let split = |buckets: &[Bucket]| grouping::split(&self.values, matches, Some, buckets);
        let selected = order.top_buckets(size, &candidates, &self.children, split)?;
        let documents = if self.children.is_empty() { Vec::new() } else { split(&selected) };

        let total =
            |buckets: &[Bucket]| buckets.iter().map(|bucket| bucket.doc_count).sum::<usize>();
        reply.entry("doc_count_error_upper_bound", &0)?;
        reply.entry("sum_other_doc_count", &(total(&candidates) - total(&selected)))?;
        drop(candidates);
        reply.collection("buckets", false, |reply| {
            selected.iter().enumerate().try_for_each(|(index, bucket)| {
                reply.object(|reply| {
                    self.write_key_and_count(bucket, reply)?;
                    documents.get(index).map_or(Ok(()), |docs| self.children.write(docs, reply))
                })
            })
        })
    }

    fn type_name(&self) -> Option<&'static str> {
        Some(match self.values.domain {
            CodeType::Terms(_) => "sterms",
            CodeType::Long => "lterms",
            CodeType::Unsigned => "ulterms",
            CodeType::Double => "dterms",
        })
    }
}
