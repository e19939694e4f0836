//! Counts documents by key and splits them into buckets, where each value of a field maps to a key.
//!
//! A document counts once in a bucket, however many of its values belong there. Keys increase with
//! the values, so a document's equal keys are adjacent.

use rustc_hash::FxHashMap;

use super::add_document;
use crate::search::aggregations::values::FieldValues;
use crate::search::matches::Matches;

#[derive(Clone, Copy)]
pub(in crate::search::aggregations) struct Bucket {
    pub(super) key: i64,
    pub(super) doc_count: usize,
}

/// Visits the distinct keys of one document's `codes`.
#[inline]
fn for_each_key(codes: &[i64], key_of: impl Fn(i64) -> Option<i64>, mut visit: impl FnMut(i64)) {
    let mut previous = None;
    for key in codes.iter().filter_map(|code| key_of(*code)) {
        if previous.replace(key) != Some(key) {
            visit(key);
        }
    }
}

/// Returns a bucket for each distinct value, in no particular order.
pub(in crate::search::aggregations) fn count_by_value(
    values: &FieldValues,
    matches: &Matches,
) -> Vec<Bucket> {
    // A dense array of counts is used only if there are enough matches, so that a small parent
    // bucket does not pay for every term of the field.
    let Some(count) = values.code_count().filter(|count| *count as u64 <= 16 * matches.count())
    else {
        return count_by_key(values, matches, Some);
    };
    let mut counts = vec![0; count];
    for part in &matches.segments {
        values.for_each(part, |_, codes| match codes {
            [code] => counts[*code as usize] += 1,
            _ => for_each_key(codes, Some, |code| counts[code as usize] += 1),
        });
    }
    let buckets = (0..).zip(counts).map(|(key, doc_count)| Bucket { key, doc_count });
    buckets.filter(|bucket| bucket.doc_count > 0).collect()
}

/// Returns a bucket for each distinct key, in no particular order.
pub(super) fn count_by_key(
    values: &FieldValues,
    matches: &Matches,
    key_of: impl Fn(i64) -> Option<i64>,
) -> Vec<Bucket> {
    let mut counts = FxHashMap::default();
    for part in &matches.segments {
        values.for_each(part, |_, codes| {
            for_each_key(codes, &key_of, |key| *counts.entry(key).or_insert(0) += 1);
        });
    }
    counts.into_iter().map(|(key, doc_count)| Bucket { key, doc_count }).collect()
}

/// Returns the documents in each of `buckets`.
pub(super) fn split(
    values: &FieldValues,
    matches: &Matches,
    key_of: impl Fn(i64) -> Option<i64>,
    buckets: &[Bucket],
) -> Vec<Matches> {
    let index_by_key: FxHashMap<_, _> = buckets.iter().map(|bucket| bucket.key).zip(0..).collect();
    let mut documents: Vec<_> = buckets.iter().map(|_| Matches::default()).collect();
    for part in &matches.segments {
        values.for_each(part, |position, codes| {
            for_each_key(codes, &key_of, |key| {
                if let Some(&index) = index_by_key.get(&key) {
                    add_document(&mut documents[index as usize], part, position);
                }
            });
        });
    }
    documents
}

/// Returns the documents whose codes satisfy `predicate`.
pub(super) fn select(
    values: &FieldValues,
    matches: &Matches,
    predicate: impl Fn(&[i64]) -> bool,
) -> Matches {
    let mut selected = Matches::default();
    for part in &matches.segments {
        values.for_each(part, |position, codes| {
            if predicate(codes) {
                add_document(&mut selected, part, position);
            }
        });
    }
    selected
}
