//! The `composite` aggregation, which pages through a bucket for each combination of values in key
//! order.

mod source;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use itertools::Itertools;
use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Result};

use self::source::{BoundSource, CompositeSource, Rank};
use super::add_document;
use crate::dsl::values::OneOrMany;
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::limits::{MAX_BUCKETS, too_many_buckets};
use crate::search::aggregations::parameters::{AggregationParameters, malformed};
use crate::search::aggregations::plan::{
    AggregationDefinition, AggregationScope, Aggregator, BoxedAggregator, SubAggregators,
};
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::matches::{Matches, SegmentMatches};

const MAX_SOURCES: usize = 64;

/// The number of documents whose keys are held in memory at a time.
const BLOCK_SIZE: usize = 1024;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    let sources = parameters.take::<OneOrMany<Value>>("sources")?.unwrap_or_default().0;
    let key_sources =
        sources.into_iter().map(CompositeSource::parse).collect::<Result<Vec<_>>>()?;
    if !(1..=MAX_SOURCES).contains(&key_sources.len())
        || !key_sources.iter().map(|definition| &definition.name).all_unique()
    {
        return Err(malformed("sources", format!("takes 1 to {MAX_SOURCES}, with distinct names")));
    }
    let size = parameters.count("size", 1)?.unwrap_or(10);
    Ok(Box::new(Composite { key_sources, size, after: parameters.take("after")? }))
}

struct Composite {
    key_sources: Vec<CompositeSource>,
    size: usize,
    after: Option<Map<String, Value>>,
}

impl AggregationDefinition for Composite {
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        children: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>> {
        if let Some(parent) = scope.parent.filter(|parent| *parent != "filter") {
            let reason = format!("[composite] cannot be inside [{parent}]; add a source instead");
            return Err(Fault::illegal_argument(reason));
        }
        if self.size > MAX_BUCKETS {
            return Err(too_many_buckets());
        }
        let key_sources = self
            .key_sources
            .iter()
            .map(|definition| definition.bind(scope))
            .collect::<Result<Vec<_>>>()?;
        let after = self.after.as_ref().map(|after| ranks_of(after, &key_sources)).transpose();
        let after = after.map_err(|fault| fault.within("after"))?;
        let children = SubAggregators::bind(children, scope)?;
        Ok(Box::new(BoundComposite { key_sources, size: self.size, after, children }))
    }

    fn fields(&self) -> Vec<&str> {
        self.key_sources.iter().map(|definition| definition.source.field.as_str()).collect()
    }
}

/// Converts an `after` key into the rank for each source.
fn ranks_of(key: &Map<String, Value>, key_sources: &[BoundSource<'_>]) -> Result<Vec<Rank>> {
    let rank = |bound: &BoundSource<'_>| match key.get(&bound.definition.name) {
        Some(value) if key.len() == key_sources.len() => bound.rank_of(value),
        _ => Err(Fault::illegal_argument("needs one value for each source; send back [after_key]")),
    };
    key_sources.iter().map(rank).collect()
}

struct BoundComposite<'a> {
    key_sources: Vec<BoundSource<'a>>,
    size: usize,
    after: Option<Vec<Rank>>,
    children: SubAggregators<'a>,
}

/// The ranks of one source for a block of documents.
struct BlockRanks {
    /// The ranks of all documents, concatenated.
    all: Vec<Rank>,
    /// The offset in `all` at which each document's ranks start, followed by the total length.
    starts: Vec<usize>,
}

impl BlockRanks {
    /// Returns the ranks of the document at `index` in the block.
    fn of_document(&self, index: usize) -> &[Rank] {
        &self.all[self.starts[index]..self.starts[index + 1]]
    }
}

/// Visits the combinations of `choices` that sort after `after` in ascending order, until `visit`
/// breaks.
///
/// No list in `choices` may be empty. A document with a huge number of combinations then costs no
/// more than one page of them.
fn combine(
    choices: &[&[Rank]],
    after: Option<&[Rank]>,
    key: &mut Vec<Rank>,
    visit: &mut impl FnMut(&[Rank]) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let Some((ranks, rest)) = choices.split_first() else {
        return if after.is_none() { visit(key) } else { ControlFlow::Continue(()) };
    };
    let lower_bound = after.and_then(<[Rank]>::split_first);
    let is_before_bound =
        |rank: &&Rank| lower_bound.is_some_and(|(after_rank, _)| *rank < after_rank);
    for rank in ranks.iter().skip_while(is_before_bound) {
        let still_tied =
            lower_bound.filter(|(after_rank, _)| rank == *after_rank).map(|(_, rest)| rest);
        key.push(*rank);
        combine(rest, still_tied, key, visit)?;
        key.pop();
    }
    ControlFlow::Continue(())
}

impl BoundComposite<'_> {
    /// Visits the keys of each document in ascending order. If `visit` breaks, the rest of that
    /// document's keys are skipped.
    fn for_each_key(
        &self,
        matches: &Matches,
        mut visit: impl FnMut(&SegmentMatches, usize, &[Rank]) -> ControlFlow<()>,
    ) {
        let mut key = Vec::new();
        for segment in &matches.segments {
            for (number, docs) in segment.docs.chunks(BLOCK_SIZE).enumerate() {
                let block = SegmentMatches { docs: docs.to_vec(), scores: Vec::new(), ..*segment };
                let columns: Vec<_> =
                    self.key_sources.iter().map(|bound| read_ranks(bound, &block)).collect();
                let mut choices = Vec::new();
                for index in 0..docs.len() {
                    choices.clear();
                    choices.extend(columns.iter().map(|column| column.of_document(index)));
                    if choices.iter().all(|ranks| !ranks.is_empty()) {
                        key.clear();
                        let mut visit =
                            |key: &[Rank]| visit(segment, number * BLOCK_SIZE + index, key);
                        let _ = combine(&choices, self.after.as_deref(), &mut key, &mut visit);
                    }
                }
            }
        }
    }

    /// Returns the keys of the page, each with its number of documents.
    fn count_page(&self, matches: &Matches) -> Vec<(Vec<Rank>, usize)> {
        let mut page = BTreeMap::<Vec<Rank>, usize>::new();
        self.for_each_key(matches, |_, _, key| {
            let is_full = page.len() == self.size;
            if is_full && page.last_key_value().is_some_and(|(last, _)| key > &last[..]) {
                return ControlFlow::Break(());
            }
            if let Some(count) = page.get_mut(key) {
                *count += 1;
            } else {
                if is_full {
                    page.pop_last();
                }
                page.insert(key.to_vec(), 1);
            }
            ControlFlow::Continue(())
        });
        page.into_iter().collect()
    }

    /// Returns the documents in each bucket of the page.
    fn split(&self, matches: &Matches, page: &[(Vec<Rank>, usize)]) -> Vec<Matches> {
        let mut documents: Vec<_> = page.iter().map(|_| Matches::default()).collect();
        self.for_each_key(matches, |segment, position, key| {
            let Ok(bucket_index) = page.binary_search_by(|(known, _)| known[..].cmp(key)) else {
                return ControlFlow::Break(());
            };
            add_document(&mut documents[bucket_index], segment, position);
            ControlFlow::Continue(())
        });
        documents
    }

    fn write_key(&self, name: &str, key: &[Rank], reply: &mut ReplyWriter) -> Result<()> {
        reply.key(name)?.object(|reply| {
            let mut key_sources = self.key_sources.iter().zip(key);
            key_sources.try_for_each(|(bound, rank)| {
                reply.entry(&bound.definition.name, &bound.to_json(*rank))
            })
        })
    }
}

fn read_ranks(bound: &BoundSource<'_>, block: &SegmentMatches) -> BlockRanks {
    let mut ranks = BlockRanks { all: Vec::with_capacity(block.docs.len()), starts: vec![0] };
    bound.values.for_each(block, |_, codes| {
        bound.add_ranks(codes, &mut ranks.all);
        ranks.starts.push(ranks.all.len());
    });
    ranks
}

impl Aggregator for BoundComposite<'_> {
    fn write(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()> {
        let page = self.count_page(matches);
        reply.reserve_buckets(page.len())?;
        let documents =
            if self.children.is_empty() { Vec::new() } else { self.split(matches, &page) };
        if let Some((last, _)) = page.last() {
            self.write_key("after_key", last, reply)?;
        }
        reply.collection("buckets", false, |reply| {
            page.iter().enumerate().try_for_each(|(bucket_index, (key, count))| {
                reply.object(|reply| {
                    self.write_key("key", key, reply)?;
                    reply.entry("doc_count", count)?;
                    documents
                        .get(bucket_index)
                        .map_or(Ok(()), |docs| self.children.write(docs, reply))
                })
            })
        })
    }
}
