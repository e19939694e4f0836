//! Counts and splits documents by a key that each of their values has.
//!
//! A document counts once in a bucket, however many of its values belong there. Keys rise with
//! the values, so equal ones are adjacent.

use rustc_hash::FxHashMap;

use super::add_document;
use crate::search::aggregations::values::Values;
use crate::search::matches::Matches;

#[derive(Clone, Copy)]
pub(in crate::search::aggregations) struct Bucket {
    pub(super) key: i64,
    pub(super) doc_count: usize,
}

/// The keys of one document's `codes`, each once.
#[inline]
fn for_each_key(codes: &[i64], key_of: impl Fn(i64) -> Option<i64>, mut visit: impl FnMut(i64)) {
    let mut previous = None;
    for key in codes.iter().filter_map(|code| key_of(*code)) {
        if previous.replace(key) != Some(key) {
            visit(key);
        }
    }
}

/// A bucket for each distinct value, in no order.
pub(in crate::search::aggregations) fn by_value(values: &Values, matches: &Matches) -> Vec<Bucket> {
    // A small bucket of a parent must not pay for a table of every term.
    let Some(count) = values.code_count().filter(|count| *count as u64 <= 16 * matches.count())
    else {
        return by_key(values, matches, Some);
    };
    let mut counts = vec![0; count];
    for part in &matches.0 {
        values.for_each(part, |_, codes| match codes {
            [code] => counts[*code as usize] += 1,
            _ => for_each_key(codes, Some, |code| counts[code as usize] += 1),
        });
    }
    let buckets = (0..).zip(counts).map(|(key, doc_count)| Bucket { key, doc_count });
    buckets.filter(|bucket| bucket.doc_count > 0).collect()
}

/// A bucket for each distinct key, in no order.
pub(super) fn by_key(
    values: &Values,
    matches: &Matches,
    key_of: impl Fn(i64) -> Option<i64>,
) -> Vec<Bucket> {
    let mut counts = FxHashMap::default();
    for part in &matches.0 {
        values.for_each(part, |_, codes| {
            for_each_key(codes, &key_of, |key| *counts.entry(key).or_insert(0) += 1);
        });
    }
    counts.into_iter().map(|(key, doc_count)| Bucket { key, doc_count }).collect()
}

/// The documents of each of `buckets`.
pub(super) fn split(
    values: &Values,
    matches: &Matches,
    key_of: impl Fn(i64) -> Option<i64>,
    buckets: &[Bucket],
) -> Vec<Matches> {
    let places: FxHashMap<_, _> = buckets.iter().map(|bucket| bucket.key).zip(0..).collect();
    let mut documents: Vec<_> = buckets.iter().map(|_| Matches::default()).collect();
    for part in &matches.0 {
        values.for_each(part, |position, codes| {
            for_each_key(codes, &key_of, |key| {
                if let Some(&place) = places.get(&key) {
                    add_document(&mut documents[place as usize], part, position);
                }
            });
        });
    }
    documents
}

/// The documents whose codes pass a test.
pub(super) fn select(values: &Values, matches: &Matches, test: impl Fn(&[i64]) -> bool) -> Matches {
    let mut selected = Matches::default();
    for part in &matches.0 {
        values.for_each(part, |position, codes| {
            if test(codes) {
                add_document(&mut selected, part, position);
            }
        });
    }
    selected
}
