//! The bucket aggregations, which divide documents into buckets and run subaggregations on each.

pub(super) mod composite;
pub(super) mod date_histogram;
pub(super) mod filter;
pub(super) mod filters;
pub(super) mod global;
pub(super) mod grouping;
pub(super) mod histogram;
pub(super) mod missing;
mod order;
pub(super) mod range;
mod rounding;
mod series;
mod term_filter;
pub(super) mod terms;

use crate::search::matches::{Matches, SegmentMatches};

/// Adds the document at `position` in `part` to a bucket. Documents must be added in order.
#[inline]
fn add_document(bucket: &mut Matches, part: &SegmentMatches, position: usize) {
    let SegmentMatches { reader, segment, .. } = *part;
    if bucket.segments.last().is_none_or(|last| (last.reader, last.segment) != (reader, segment)) {
        bucket.segments.reserve_exact(1);
        bucket.segments.push(SegmentMatches::new(reader, segment));
    }
    if let Some(last) = bucket.segments.last_mut() {
        last.docs.push(part.docs[position]);
        last.scores.extend(part.scores.get(position));
    }
}
