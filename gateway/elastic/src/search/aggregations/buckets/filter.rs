//! The `filter` aggregation, which makes one bucket of the documents that match a query.

use std::ops::ControlFlow;

use xerj_proto::fault::Result;

use super::add_document;
use crate::dsl::Query;
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::AggregationParameters;
use crate::search::aggregations::plan::{
    AggregationDefinition, AggregationScope, Aggregator, BoxedAggregator, SubAggregators,
};
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::matches::Matches;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    Ok(Box::new(Filter(crate::dsl::parse_query(parameters.take_all())?)))
}

struct Filter(Query);

impl AggregationDefinition for Filter {
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        children: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>> {
        let matching = FilterMatches::find([&self.0], scope)?;
        Ok(Box::new(BoundFilter { matching, children: SubAggregators::bind(children, scope)? }))
    }

    fn fields(&self) -> Vec<&str> {
        self.0.fields()
    }
}

struct BoundFilter<'a> {
    matching: FilterMatches,
    children: SubAggregators<'a>,
}

impl Aggregator for BoundFilter<'_> {
    fn write(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()> {
        self.children.write_bucket(&self.matching.select(matches), reply)
    }

    fn sort_value(&self, matches: &Matches, rest: &[String], key: Option<&str>) -> Result<f64> {
        self.children.sort_value(&self.matching.select(matches), rest, key)
    }
}

/// A bitset of the matching documents for each reader and segment. It lets a query run only once,
/// however many parent buckets there are.
pub(super) struct FilterMatches(Vec<Vec<Vec<u64>>>);

impl FilterMatches {
    /// Finds the documents that match any of `queries`, in the segments where `scope` has matches.
    pub(super) fn find<'q>(
        queries: impl IntoIterator<Item = &'q Query>,
        scope: AggregationScope<'_>,
    ) -> Result<Self> {
        let readers = scope.context.readers;
        let mut bits: Vec<_> = readers
            .iter()
            .map(|reader| vec![Vec::new(); reader.segment_count() as usize])
            .collect();
        for part in &scope.matches.segments {
            let words = readers[part.reader].max_doc(part.segment).div_ceil(64) as usize;
            scope.reserve_memory(words * size_of::<u64>() + size_of::<Vec<u64>>())?;
            bits[part.reader][part.segment as usize] = vec![0; words];
        }
        for query in queries {
            for (reader, segments) in readers.iter().zip(&mut bits) {
                let prepared = reader.prepare(query, scope.context.now, false)?;
                for (segment, words) in (0..).zip(segments).filter(|(_, words)| !words.is_empty()) {
                    prepared.visit(segment, &mut |docs, _| {
                        docs.iter().for_each(|doc| words[*doc as usize / 64] |= 1 << (doc % 64));
                        ControlFlow::Continue(())
                    })?;
                }
            }
        }
        Ok(Self(bits))
    }

    pub(super) fn inverted(mut self) -> Self {
        self.0.iter_mut().flatten().flatten().for_each(|word| *word = !*word);
        self
    }

    /// Returns those of `matches` that are in the bitset.
    pub(super) fn select(&self, matches: &Matches) -> Matches {
        let mut selected = Matches::default();
        for part in &matches.segments {
            let words = &self.0[part.reader][part.segment as usize];
            for (position, doc) in part.docs.iter().enumerate() {
                if words[*doc as usize / 64] >> (doc % 64) & 1 == 1 {
                    add_document(&mut selected, part, position);
                }
            }
        }
        selected
    }
}
