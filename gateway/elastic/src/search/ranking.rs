//! Keeps the top documents of a sort order, by ranking each segment and merging the results.

use std::cmp::Ordering;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use crate::reader::{DocId, DocumentAddress, IndexReader};
use crate::search::groups::SegmentGroups;
use crate::search::sort::{SegmentSortKeys, Sort, SortField, SortKey, SortValue};

/// A document that is among the top results.
#[derive(Clone)]
pub(crate) struct RankedDoc {
    /// The position of the document's reader in the search context.
    pub(crate) reader: usize,
    pub(crate) address: DocumentAddress,
    pub(crate) score: Option<f32>,
    /// The document's value for each sort criterion.
    pub(crate) values: Vec<SortValue>,
    /// The document's value in the `collapse` field.
    pub(crate) group: Option<SortValue>,
}

/// The top `limit` documents of all segments that have been merged so far.
pub(crate) struct Ranking<'a> {
    readers: &'a [IndexReader],
    sort: &'a Sort,
    /// The resolved sort criteria of each reader.
    sort_fields: Vec<Vec<SortField>>,
    limit: usize,
    /// For each reader, the sort values that a document must come after. There may be fewer values
    /// than criteria.
    after: Option<Vec<Vec<SortValue>>>,
    collapse_field: Option<&'a str>,
    best: Vec<RankedDoc>,
}

/// The top documents of one segment.
pub(crate) struct SegmentRanking {
    reader: usize,
    segment: u32,
    keys: Vec<SegmentSortKeys>,
    limit: usize,
    starts_with_best_score: bool,
    after: Option<Vec<SortKey>>,
    /// The keys of the worst document that is still among the top. A new one must sort before them.
    threshold: Option<Vec<SortKey>>,
    /// The score of that document, which is used if the sort starts with descending score.
    lowest_score: f32,
    entries: Vec<Entry>,
    /// When collapsing, the segment's groups and the best entry of each group.
    groups: Option<(SegmentGroups, FxHashMap<SortKey, Entry>)>,
}

struct Entry {
    keys: Vec<SortKey>,
    doc: DocId,
    score: Option<f32>,
}

impl<'a> Ranking<'a> {
    pub(crate) fn new(readers: &'a [IndexReader], sort: &'a Sort, limit: usize) -> Result<Self> {
        let sort_fields = readers.iter().map(|reader| resolve_sort_fields(sort, reader));
        let sort_fields: Vec<Vec<SortField>> = sort_fields.try_collect()?;
        if !sort_fields
            .iter()
            .map(|fields| fields.iter().map(SortField::is_text).collect_vec())
            .all_equal()
        {
            return Err(Fault::illegal_argument(
                "a field to sort by is a keyword in one index and a number in another; search \
                 them separately",
            ));
        }
        Ok(Self {
            readers,
            sort,
            sort_fields,
            limit,
            after: None,
            collapse_field: None,
            best: Vec::new(),
        })
    }

    /// Restricts the ranking to the documents after the values of `search_after`.
    pub(crate) fn start_after(&mut self, given: &[Value]) -> Result<()> {
        if given.len() != self.sort.shown || given.is_empty() {
            return Err(Fault::illegal_argument(format!(
                "[search_after] has {} value(s), and [sort] has {}; sort by a field, and send the \
                 whole [sort] of the last hit",
                given.len(),
                self.sort.shown
            )));
        }
        let read = |sort_fields: &Vec<SortField>| {
            sort_fields.iter().zip(given).map(|(field, value)| field.parse_value(value)).collect()
        };
        self.after = Some(self.sort_fields.iter().map(read).collect::<Result<_>>()?);
        Ok(())
    }

    /// Restricts the ranking to the documents after `last`.
    pub(crate) fn continue_after(&mut self, last: &RankedDoc) {
        self.after = Some(vec![last.values.clone(); self.readers.len()]);
    }

    /// Keeps only the best document for each value of the field at `path`.
    pub(crate) fn collapse_by(&mut self, path: &'a str) {
        self.collapse_field = Some(path);
    }

    /// Starts the ranking of one segment of the reader at `position`.
    pub(crate) fn segment(&self, position: usize, segment: u32) -> Result<SegmentRanking> {
        let reader = &self.readers[position];
        let criteria = self.sort.criteria.iter().zip(&self.sort_fields[position]);
        let keys = criteria.map(|(criterion, sort_field)| {
            SegmentSortKeys::new(criterion, sort_field, position, reader, segment)
        });
        let keys: Vec<SegmentSortKeys> = keys.try_collect()?;
        let keys_of = |values: &[SortValue]| -> Result<Vec<SortKey>> {
            keys.iter().zip(values).map(|(keys, value)| keys.key_of_value(value)).collect()
        };
        let last = self.best.last().filter(|_| self.best.len() == self.limit);
        let starts_with_best_score = self.sort.starts_with_best_score();
        let groups =
            self.collapse_field.map(|path| SegmentGroups::new(path, position, reader, segment));
        let groups = groups.transpose()?;
        Ok(SegmentRanking {
            reader: position,
            segment,
            limit: self.limit,
            starts_with_best_score,
            after: self.after.as_ref().map(|after| keys_of(&after[position])).transpose()?,
            threshold: last.map(|last| keys_of(&last.values)).transpose()?,
            lowest_score: last.and_then(|last| last.score).unwrap_or(f32::NEG_INFINITY),
            entries: Vec::new(),
            groups: groups.map(|groups| (groups, FxHashMap::default())),
            keys,
        })
    }

    pub(crate) fn merge(&mut self, segment: SegmentRanking) -> Result<()> {
        self.best.extend(segment.into_ranked()?);
        self.best.sort_by(|left, right| self.sort.compare(&left.values, &right.values));
        if self.collapse_field.is_some() {
            let mut seen = FxHashSet::default();
            self.best.retain(|ranked| seen.insert(ranked.group.as_ref().map(SortValue::identity)));
        }
        self.best.truncate(self.limit);
        Ok(())
    }

    pub(crate) fn into_best(self) -> Vec<RankedDoc> {
        self.best
    }
}

/// Resolves each criterion of `sort` against one index.
pub(crate) fn resolve_sort_fields(sort: &Sort, reader: &IndexReader) -> Result<Vec<SortField>> {
    sort.criteria.iter().map(|criterion| SortField::new(criterion, reader)).collect()
}

impl SegmentRanking {
    /// Returns the score below which no document can be among the top.
    pub(crate) fn min_competitive_score(&self) -> f32 {
        if self.starts_with_best_score { self.lowest_score } else { 0.0 }
    }

    pub(crate) fn add(&mut self, docs: &[DocId], scores: &[f32]) {
        if self.limit == 0 {
            return;
        }
        for (index, &doc) in docs.iter().enumerate() {
            let score = scores.get(index).copied();
            if !(self.starts_with_best_score && score < Some(self.lowest_score)) {
                self.consider(doc, score);
            }
        }
    }

    #[inline]
    fn consider(&mut self, doc: DocId, score: Option<f32>) {
        let keys = || self.keys.iter().map(|keys| keys.key_of_doc(doc, score.unwrap_or_default()));
        let compare_to = |other: &Vec<SortKey>| {
            let mut orders = other.iter().zip(keys()).map(|(other, own)| own.cmp(other));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        };
        if self.threshold.as_ref().is_some_and(|threshold| compare_to(threshold).is_ge())
            || self.after.as_ref().is_some_and(|after| compare_to(after).is_le())
        {
            return;
        }
        let Some((groups, best_by_group)) = &mut self.groups else {
            self.entries.push(Entry { keys: keys().collect(), doc, score });
            if self.entries.len() >= 2 * self.limit {
                self.keep_top();
            }
            return;
        };
        let group = groups.key_of_doc(doc);
        if best_by_group.get(&group).is_none_or(|first| compare_to(&first.keys).is_lt()) {
            best_by_group.insert(group, Entry { keys: keys().collect(), doc, score });
        }
    }

    /// Discards all but the best `limit` entries, and tightens the threshold.
    fn keep_top(&mut self) {
        if self.limit == 0 || self.entries.len() < self.limit {
            return;
        }
        let by_keys = |left: &Entry, right: &Entry| left.keys.cmp(&right.keys);
        let (_, last, _) = self.entries.select_nth_unstable_by(self.limit - 1, by_keys);
        self.threshold = Some(last.keys.clone());
        self.lowest_score = last.score.unwrap_or(f32::NEG_INFINITY);
        self.entries.truncate(self.limit);
    }

    fn into_ranked(mut self) -> Result<Vec<RankedDoc>> {
        let groups = self.groups.take().map(|(groups, best_by_group)| {
            self.entries.extend(best_by_group.into_values());
            groups
        });
        self.keep_top();
        let ranked = self.entries.iter().map(|entry| RankedDoc {
            reader: self.reader,
            address: DocumentAddress { segment: self.segment, doc: entry.doc },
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
