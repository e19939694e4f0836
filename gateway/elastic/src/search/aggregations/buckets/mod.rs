//! Aggregations that sort documents into buckets, and run their children on each.

pub(super) mod composite;
pub(super) mod date_histogram;
pub(super) mod filter;
pub(super) mod filters;
pub(super) mod global;
pub(super) mod histogram;
pub(super) mod missing;
mod order;
pub(super) mod range;
mod rounding;
mod series;
pub(super) mod tally;
mod term_filter;
pub(super) mod terms;

use crate::search::matches::{Matches, SegmentMatches};

/// Adds the document at `position` of `part` to a bucket. Documents must come in order.
#[inline]
fn add_document(bucket: &mut Matches, part: &SegmentMatches, position: usize) {
    let SegmentMatches { reader, segment, .. } = *part;
    if bucket.0.last().is_none_or(|last| (last.reader, last.segment) != (reader, segment)) {
        bucket.0.reserve_exact(1);
        bucket.0.push(SegmentMatches::new(reader, segment));
    }
    if let Some(last) = bucket.0.last_mut() {
        last.docs.push(part.docs[position]);
        last.scores.extend(part.scores.get(position));
    }
}
