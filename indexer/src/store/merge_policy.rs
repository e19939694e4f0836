//! The merge policy for the index of a folder.
//!
//! The policy measures segments in bytes, because a document can be anything from one row to 8 MB
//! of text. Merging is the most expensive work after indexing, so the tiers are chosen such that a
//! run merges what it writes at most once.

use itertools::Itertools;

/// For each tier, the size limit of its segments in bytes and the number of segments that triggers
/// a merge. The first tier receives individually saved files, and the third receives the segments
/// from the first seconds of a run.
const TIERS: [(u64, usize); 5] =
    [(256 << 10, 8), (2 << 20, 8), (25 << 20, 12), (512 << 20, 40), (u64::MAX, usize::MAX)];

/// The maximum number of documents in one merge, which needs some memory for each of them.
const MAX_MERGED_DOCUMENTS: u64 = 8_000_000;

/// The fraction of deleted documents above which a segment is rewritten.
const MAX_DELETED_RATIO: f32 = 0.3;

/// What the policy knows about a segment.
#[derive(Clone, Copy)]
pub(super) struct SegmentSize {
    pub(super) bytes: u64,
    /// The number of documents, including deleted ones.
    pub(super) documents: u64,
    pub(super) deleted: u64,
}

/// Chooses the merges, each as a list of positions in `sizes`.
pub(super) fn merges(sizes: &[SegmentSize]) -> Vec<Vec<usize>> {
    let tier_of =
        |position: &usize| TIERS.partition_point(|(bytes, _)| *bytes <= sizes[*position].bytes);
    let mut merges = Vec::new();
    for (tier, mut members) in (0..sizes.len()).into_group_map_by(tier_of) {
        let (_, count) = TIERS[tier];
        members.sort_by_key(|position| sizes[*position].documents);
        // A segment with over half of the maximum number of documents may have no partner to merge
        // with, so it does not count.
        let mergeable = members
            .partition_point(|position| sizes[*position].documents <= MAX_MERGED_DOCUMENTS / 2);
        if mergeable >= count {
            let mut documents = 0;
            let fits = |position: &&usize| {
                documents += sizes[**position].documents;
                documents <= MAX_MERGED_DOCUMENTS
            };
            let fitting = members[..count].iter().take_while(fits).count();
            merges.push(members.drain(..fitting).collect());
        }
        let has_many_deletions = |position: &usize| {
            sizes[*position].deleted as f32 > sizes[*position].documents as f32 * MAX_DELETED_RATIO
        };
        merges
            .extend(members.into_iter().filter(has_many_deletions).map(|position| vec![position]));
    }
    merges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn similar_segments_are_merged_and_those_with_many_deletions_are_rewritten() {
        let size = |bytes, documents, deleted| SegmentSize { bytes, documents, deleted };
        let saved = size(9_000, 9, 0);
        let written = size(15 << 20, 20_000, 100);
        assert!(merges(&[[saved; 7], [written; 7]].concat()).is_empty());
        assert_eq!(merges(&[&[written; 11][..], &[saved; 8]].concat()), [Vec::from_iter(11..19)]);
        assert_eq!(merges(&[written; 13]), [Vec::from_iter(0..12)]);
        assert_eq!(merges(&[written, size(1 << 40, 100, 31)]), [[1]]);
    }

    #[test]
    fn a_merge_takes_only_the_segments_whose_documents_fit() {
        let many = |documents| [SegmentSize { bytes: 100 << 20, documents, deleted: 0 }; 50];
        assert_eq!(merges(&many(1_000_000)), [Vec::from_iter(0..8)]);
        assert!(merges(&many(5_000_000)).is_empty());
    }
}
