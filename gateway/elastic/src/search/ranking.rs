//! Keeps the first documents of an order, one segment after another.

use std::cmp::Ordering;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use crate::reader::{Address, DocId, Reader};
use crate::search::collapse::{Collapse, Groups};
use crate::search::sort::{Key, Keys, Scale, Sort, SortValue};

/// A document among the first.
#[derive(Clone)]
pub(crate) struct Ranked {
    pub(crate) reader: usize,
    pub(crate) address: Address,
    pub(crate) score: Option<f32>,
    /// One for each criterion.
    pub(crate) values: Vec<SortValue>,
    /// Its value of the field that hits are collapsed by.
    pub(crate) group: Option<SortValue>,
}

pub(crate) struct Ranking<'a> {
    readers: &'a [Reader],
    sort: &'a Sort,
    /// By reader, then by criterion.
    scales: Vec<Vec<Scale>>,
    limit: usize,
    /// By reader: only documents past these values count. They may be fewer than the criteria.
    after: Option<Vec<Vec<SortValue>>>,
    collapse: Option<&'a Collapse>,
    best: Vec<Ranked>,
}

/// The first documents of one segment.
pub(crate) struct SegmentRanking {
    reader: usize,
    segment: u32,
    keys: Vec<Keys>,
    limit: usize,
    starts_with_best_score: bool,
    after: Option<Vec<Key>>,
    /// Only documents before these keys can still be among the first.
    bar: Option<Vec<Key>>,
    /// The first of those keys as a score, if the best score comes first.
    lowest_score: f32,
    entries: Vec<Entry>,
    groups: Option<(Groups, FxHashMap<Key, Entry>)>,
}

struct Entry {
    keys: Vec<Key>,
    doc: DocId,
    score: Option<f32>,
}

impl<'a> Ranking<'a> {
    pub(crate) fn new(readers: &'a [Reader], sort: &'a Sort, limit: usize) -> Result<Self> {
        let scales = readers.iter().map(|reader| scales(sort, reader));
        let scales: Vec<Vec<Scale>> = scales.try_collect()?;
        if !scales.iter().map(|of| of.iter().map(Scale::is_text).collect_vec()).all_equal() {
            return Err(Fault::illegal_argument(
                "a field to sort by is a keyword in one index and a number in another; search \
                 them apart",
            ));
        }
        Ok(Self { readers, sort, scales, limit, after: None, collapse: None, best: Vec::new() })
    }

    /// `search_after`.
    pub(crate) fn start_after(&mut self, given: &[Value]) -> Result<()> {
        if given.len() != self.sort.shown || given.is_empty() {
            return Err(Fault::illegal_argument(format!(
                "[search_after] has {} value(s), and [sort] has {}; sort by a field, and send the \
                 whole [sort] of the last hit",
                given.len(),
                self.sort.shown
            )));
        }
        let read = |scales: &Vec<Scale>| scales.iter().zip(given).map(|(s, v)| s.read(v)).collect();
        self.after = Some(self.scales.iter().map(read).collect::<Result<_>>()?);
        Ok(())
    }

    pub(crate) fn continue_after(&mut self, last: &Ranked) {
        self.after = Some(vec![last.values.clone(); self.readers.len()]);
    }

    pub(crate) fn collapse(&mut self, collapse: &'a Collapse) {
        self.collapse = Some(collapse);
    }

    pub(crate) fn segment(&self, position: usize, segment: u32) -> Result<SegmentRanking> {
        let reader = (position, &self.readers[position]);
        let criteria = self.sort.criteria.iter().zip(&self.scales[position]);
        let keys = criteria.map(|(criterion, scale)| Keys::new(criterion, scale, reader, segment));
        let keys: Vec<Keys> = keys.try_collect()?;
        let keys_of = |values: &[SortValue]| -> Result<Vec<Key>> {
            keys.iter().zip(values).map(|(keys, value)| keys.of_value(value)).collect()
        };
        let last = self.best.last().filter(|_| self.best.len() == self.limit);
        let starts_with_best_score = self.sort.starts_with_best_score();
        let groups = self.collapse.map(|collapse| collapse.groups(reader, segment)).transpose()?;
        Ok(SegmentRanking {
            reader: position,
            segment,
            limit: self.limit,
            starts_with_best_score,
            after: self.after.as_ref().map(|after| keys_of(&after[position])).transpose()?,
            bar: last.map(|last| keys_of(&last.values)).transpose()?,
            lowest_score: last.and_then(|last| last.score).unwrap_or(f32::NEG_INFINITY),
            entries: Vec::new(),
            groups: groups.map(|groups| (groups, FxHashMap::default())),
            keys,
        })
    }

    pub(crate) fn merge(&mut self, segment: SegmentRanking) -> Result<()> {
        self.best.extend(segment.into_ranked()?);
        self.best.sort_by(|a, b| self.sort.compare(&a.values, &b.values));
        if self.collapse.is_some() {
            let mut seen = FxHashSet::default();
            self.best.retain(|ranked| seen.insert(ranked.group.as_ref().map(SortValue::identity)));
        }
        self.best.truncate(self.limit);
        Ok(())
    }

    pub(crate) fn into_best(self) -> Vec<Ranked> {
        self.best
    }
}

pub(crate) fn scales(sort: &Sort, reader: &Reader) -> Result<Vec<Scale>> {
    sort.criteria.iter().map(|criterion| Scale::new(criterion, reader)).collect()
}

impl SegmentRanking {
    /// No document that scores less can be among the first.
    pub(crate) fn floor(&self) -> f32 {
        if self.starts_with_best_score { self.lowest_score } else { 0.0 }
    }

    pub(crate) fn add(&mut self, docs: &[DocId], scores: &[f32]) {
        if self.limit == 0 {
            return;
        }
        for (at, &doc) in docs.iter().enumerate() {
            let score = scores.get(at).copied();
            if !(self.starts_with_best_score && score < Some(self.lowest_score)) {
                self.consider(doc, score);
            }
        }
    }

    #[inline]
    fn consider(&mut self, doc: DocId, score: Option<f32>) {
        let keys = || self.keys.iter().map(|keys| keys.of(doc, score.unwrap_or_default()));
        let against = |other: &Vec<Key>| {
            let mut orders = other.iter().zip(keys()).map(|(other, own)| own.cmp(other));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        };
        if self.bar.as_ref().is_some_and(|bar| against(bar).is_ge())
            || self.after.as_ref().is_some_and(|after| against(after).is_le())
        {
            return;
        }
        let Some((groups, firsts)) = &mut self.groups else {
            self.entries.push(Entry { keys: keys().collect(), doc, score });
            if self.entries.len() >= 2 * self.limit {
                self.keep_first();
            }
            return;
        };
        let group = groups.of(doc);
        if firsts.get(&group).is_none_or(|first| against(&first.keys).is_lt()) {
            firsts.insert(group, Entry { keys: keys().collect(), doc, score });
        }
    }

    fn keep_first(&mut self) {
        if self.limit == 0 || self.entries.len() < self.limit {
            return;
        }
        let by_keys = |a: &Entry, b: &Entry| a.keys.cmp(&b.keys);
        let (_, last, _) = self.entries.select_nth_unstable_by(self.limit - 1, by_keys);
        self.bar = Some(last.keys.clone());
        self.lowest_score = last.score.unwrap_or(f32::NEG_INFINITY);
        self.entries.truncate(self.limit);
    }

    fn into_ranked(mut self) -> Result<Vec<Ranked>> {
        let groups = self.groups.take().map(|(groups, firsts)| {
            self.entries.extend(firsts.into_values());
            groups
        });
        self.keep_first();
        let ranked = self.entries.iter().map(|entry| Ranked {
            reader: self.reader,
            address: Address { segment: self.segment, doc: entry.doc },
            score: entry.score,
            values: Vec::with_capacity(self.keys.len()),
            group: None,
        });
        let mut ranked = ranked.collect_vec();
        for (criterion, keys) in self.keys.iter().enumerate() {
            let column = self.entries.iter().map(|entry| entry.keys[criterion]).collect_vec();
            let values = keys.values(&column)?;
            ranked.iter_mut().zip(values).for_each(|(ranked, value)| ranked.values.push(value));
        }
        if let Some(groups) = groups {
            let values = groups.values(self.entries.iter().map(|entry| entry.doc))?;
            ranked.iter_mut().zip(values).for_each(|(ranked, value)| ranked.group = value);
        }
        Ok(ranked)
    }
}
