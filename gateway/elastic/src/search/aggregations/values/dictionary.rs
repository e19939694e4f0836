//! Gives the terms of all segments one numbering, so that they are counted as ordinals.

use std::ops::Range;
use std::sync::Arc;

use xerj_proto::fault::Result;

use super::{Place, column};
use crate::reader::{DocId, Strings};
use crate::search::aggregations::plan::Scope;

/// Distinct terms in ascending order. A term's code is its rank.
pub(in crate::search::aggregations) struct Dictionary {
    text: String,
    terms: Vec<Range<u32>>,
}

impl Dictionary {
    /// Also gives the rank of each of `met`, which are places in `text`.
    fn sorted(text: &str, met: &[Range<u32>]) -> (Self, Vec<u32>) {
        let term = |number: u32| slice(text, &met[number as usize]);
        let mut order: Vec<u32> = (0..met.len() as u32).collect();
        // The stable sort finds each segment's sorted run, and only merges them.
        order.sort_by(|a, b| term(*a).cmp(term(*b)));
        let mut sorted = Self { text: String::new(), terms: Vec::new() };
        let mut ranks = vec![0; met.len()];
        for same in order.chunk_by(|a, b| term(*a) == term(*b)) {
            same.iter().for_each(|number| ranks[*number as usize] = sorted.len() as u32);
            let start = sorted.text.len() as u32;
            sorted.text.push_str(term(same[0]));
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

    pub(super) fn locate(&self, term: &str) -> Place {
        match self.terms.binary_search_by(|known| slice(&self.text, known).cmp(term)) {
            Ok(rank) => Place::At(rank as i64),
            Err(rank) => Place::Before(rank as i64),
        }
    }
}

fn slice<'a>(text: &'a str, range: &Range<u32>) -> &'a str {
    &text[range.start as usize..range.end as usize]
}

/// A dictionary, and for each of its segments the code of each ordinal.
#[derive(Clone)]
pub(super) struct Numbering {
    pub(super) dictionary: Arc<Dictionary>,
    pub(super) codes: Vec<Arc<[u32]>>,
}

impl Numbering {
    /// Numbers `extra`, and each segment's terms: all of them, or those of the documents given.
    pub(super) fn new<'s>(
        segments: impl Iterator<Item = (&'s Strings, Option<&'s [DocId]>)>,
        extra: Option<&str>,
        scope: Scope<'_>,
    ) -> Result<Self> {
        let (mut text, mut met) = (String::new(), Vec::new());
        // The limit on what a request holds keeps every offset within a `u32`.
        let mut add = |term: &str| {
            scope.hold(term.len() + 4 * size_of::<Range<u32>>())?;
            met.push(text.len() as u32..(text.len() + term.len()) as u32);
            text.push_str(term);
            Ok(())
        };
        let mut read = Vec::new();
        for (strings, docs) in segments {
            scope.hold(strings.term_count() as usize * size_of::<u32>())?;
            let ordinals = ordinals_of(strings, docs);
            let mut outcome = Ok(());
            strings.visit_terms(&ordinals, |term| outcome = add(term))?;
            outcome?;
            read.push((strings.term_count(), ordinals));
        }
        extra.map(add).transpose()?;

        let (dictionary, ranks) = Dictionary::sorted(&text, &met);
        let mut ranks = ranks.into_iter();
        let codes = read.into_iter().map(|(count, ordinals)| {
            let mut codes = vec![0; count as usize];
            for (ordinal, rank) in ordinals.into_iter().zip(&mut ranks) {
                codes[ordinal as usize] = rank;
            }
            codes.into()
        });
        Ok(Self { dictionary: Arc::new(dictionary), codes: codes.collect() })
    }

    pub(super) fn bytes(&self) -> usize {
        let codes: usize = self.codes.iter().map(|codes| size_of_val(&**codes)).sum();
        codes + self.dictionary.text.len() + size_of_val(&*self.dictionary.terms)
    }
}

fn ordinals_of(strings: &Strings, docs: Option<&[DocId]>) -> Vec<u64> {
    let all = 0..strings.term_count();
    let Some(docs) = docs else { return all.collect() };
    let mut is_used = vec![false; all.end as usize];
    let mark = |_, ordinals: &[i64]| ordinals.iter().for_each(|at| is_used[*at as usize] = true);
    column::read(strings, docs, |ordinal| ordinal as i64, mark);
    all.filter(|ordinal| is_used[*ordinal as usize]).collect()
}
