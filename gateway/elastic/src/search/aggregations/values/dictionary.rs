//! Builds global ordinals, which number the terms of all segments so that they can be counted as
//! integers.

use std::ops::Range;
use std::sync::Arc;

use xerj_proto::fault::Result;

use super::{CodeLookup, column};
use crate::reader::{DocId, StringColumn};
use crate::search::aggregations::plan::AggregationScope;

/// A list of distinct terms in ascending order. A term's code is its position in the list.
pub(in crate::search::aggregations) struct Dictionary {
    /// All terms, concatenated.
    text: String,
    /// The byte range of each term in `text`.
    terms: Vec<Range<u32>>,
}

impl Dictionary {
    /// Builds a dictionary from the terms at `term_ranges` in `text`, which may repeat. It also
    /// returns the code of each of those terms.
    fn sorted(text: &str, term_ranges: &[Range<u32>]) -> (Self, Vec<u32>) {
        let term = |number: u32| slice(text, &term_ranges[number as usize]);
        let mut order: Vec<u32> = (0..term_ranges.len() as u32).collect();
        // The terms of each segment are already sorted, so the stable sort only has to merge the
        // runs.
        order.sort_by(|left, right| term(*left).cmp(term(*right)));
        let mut sorted = Self { text: String::new(), terms: Vec::new() };
        let mut ranks = vec![0; term_ranges.len()];
        for duplicates in order.chunk_by(|left, right| term(*left) == term(*right)) {
            duplicates.iter().for_each(|number| ranks[*number as usize] = sorted.len() as u32);
            let start = sorted.text.len() as u32;
            sorted.text.push_str(term(duplicates[0]));
            sorted.terms.push(start..sorted.text.len() as u32);
        }
        (sorted, ranks)
    }

    pub(super) fn len(&self) -> usize {
        self.terms.len()
    }

    pub(in crate::search::aggregations) fn term(&self, code: i64) -> &str {
        slice(&self.text, &self.terms[code as usize])
    }

    pub(super) fn locate(&self, term: &str) -> CodeLookup {
        match self.terms.binary_search_by(|known| slice(&self.text, known).cmp(term)) {
            Ok(rank) => CodeLookup::Exact(rank as i64),
            Err(rank) => CodeLookup::Before(rank as i64),
        }
    }
}

fn slice<'a>(text: &'a str, range: &Range<u32>) -> &'a str {
    &text[range.start as usize..range.end as usize]
}

/// A dictionary, together with a map from each segment's ordinals to its codes.
#[derive(Clone)]
pub(super) struct GlobalOrdinals {
    pub(super) dictionary: Arc<Dictionary>,
    pub(super) codes: Vec<Arc<[u32]>>,
}

impl GlobalOrdinals {
    /// Numbers the terms of `segments`, and also `extra`. A segment that comes with a list of
    /// documents contributes only their terms, and any other contributes all of its terms.
    pub(super) fn new<'s>(
        segments: impl Iterator<Item = (&'s StringColumn, Option<&'s [DocId]>)>,
        extra: Option<&str>,
        scope: AggregationScope<'_>,
    ) -> Result<Self> {
        let mut text = String::new();
        let mut term_ranges = Vec::new();
        // The request's memory limit keeps every offset within a `u32`.
        let mut add = |term: &str| {
            scope.reserve_memory(term.len() + 4 * size_of::<Range<u32>>())?;
            term_ranges.push(text.len() as u32..(text.len() + term.len()) as u32);
            text.push_str(term);
            Ok(())
        };
        let mut segment_ordinals = Vec::new();
        for (strings, docs) in segments {
            scope.reserve_memory(strings.term_count() as usize * size_of::<u32>())?;
            let ordinals = ordinals_of(strings, docs);
            let mut outcome = Ok(());
            strings.visit_terms(&ordinals, |term| outcome = add(term))?;
            outcome?;
            segment_ordinals.push((strings.term_count(), ordinals));
        }
        extra.map(add).transpose()?;

        let (dictionary, ranks) = Dictionary::sorted(&text, &term_ranges);
        let mut ranks = ranks.into_iter();
        let codes = segment_ordinals.into_iter().map(|(count, ordinals)| {
            let mut codes = vec![0; count as usize];
            for (ordinal, rank) in ordinals.into_iter().zip(&mut ranks) {
                codes[ordinal as usize] = rank;
            }
            codes.into()
        });
        Ok(Self { dictionary: Arc::new(dictionary), codes: codes.collect() })
    }

    /// Returns the size in memory.
    pub(super) fn bytes(&self) -> usize {
        let codes: usize = self.codes.iter().map(|codes| size_of_val(&**codes)).sum();
        codes + self.dictionary.text.len() + size_of_val(&*self.dictionary.terms)
    }
}

/// Returns the ordinals that `docs` use in ascending order, or all ordinals if `docs` is `None`.
fn ordinals_of(strings: &StringColumn, docs: Option<&[DocId]>) -> Vec<u64> {
    let all = 0..strings.term_count();
    let Some(docs) = docs else { return all.collect() };
    let mut is_used = vec![false; all.end as usize];
    let mark =
        |_, ordinals: &[i64]| ordinals.iter().for_each(|ordinal| is_used[*ordinal as usize] = true);
    column::read(strings, docs, |ordinal| ordinal as i64, mark);
    all.filter(|ordinal| is_used[*ordinal as usize]).collect()
}
