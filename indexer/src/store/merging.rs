//! When the segments of a folder's index are merged.
//!
//! It goes by bytes, since a document is anything from a row to 8 MB of text. Merging is the
//! costliest work after indexing, so a run merges what it writes once at most.

use std::fs;
use std::path::PathBuf;

use itertools::Itertools;
use tantivy::SegmentMeta;
use tantivy::indexer::{MergeCandidate, MergePolicy};

/// For each tier: the bytes that its segments stay under, and how many of them make a merge. The
/// first takes saved files, and the third what a run on a watched folder writes.
const TIERS: [(u64, usize); 5] =
    [(256 << 10, 8), (2 << 20, 8), (25 << 20, 12), (512 << 20, 40), (u64::MAX, usize::MAX)];

/// A merge holds some bytes for each of its documents.
const MAX_MERGED_DOCUMENTS: u64 = 8_000_000;

/// A segment that has lost more of its documents is written again.
const MAX_DELETED_SHARE: f32 = 0.3;

#[derive(Debug)]
pub(super) struct ByBytes {
    pub(super) folder: PathBuf,
}

impl MergePolicy for ByBytes {
    fn compute_merge_candidates(&self, segments: &[SegmentMeta]) -> Vec<MergeCandidate> {
        let bytes = |segment: &SegmentMeta| {
            let stem = self.folder.join(segment.id().uuid_string());
            let files =
                ["idx", "pos", "term", "store", "fast"].map(|kind| stem.with_extension(kind));
            files.iter().filter_map(|file| fs::metadata(file).ok()).map(|file| file.len()).sum()
        };
        let sizes: Vec<_> = segments
            .iter()
            .map(|segment| Size {
                bytes: bytes(segment),
                documents: segment.max_doc().into(),
                deleted: segment.num_deleted_docs().into(),
            })
            .collect();
        let candidate =
            |merge: Vec<usize>| MergeCandidate(merge.iter().map(|at| segments[*at].id()).collect());
        merges(&sizes).into_iter().map(candidate).collect()
    }
}

#[derive(Clone, Copy)]
struct Size {
    bytes: u64,
    documents: u64,
    deleted: u64,
}

/// The positions of the segments of each merge.
fn merges(sizes: &[Size]) -> Vec<Vec<usize>> {
    let tier_of = |at: &usize| TIERS.partition_point(|(bytes, _)| *bytes <= sizes[*at].bytes);
    let mut merges = Vec::new();
    for (tier, mut members) in (0..sizes.len()).into_group_map_by(tier_of) {
        let count = TIERS[tier].1;
        members.sort_by_key(|at| sizes[*at].documents);
        // One that is half full may have nothing to merge with.
        let growing =
            members.partition_point(|at| sizes[*at].documents <= MAX_MERGED_DOCUMENTS / 2);
        if growing >= count {
            let mut documents = 0;
            let fits = |at: &&usize| {
                documents += sizes[**at].documents;
                documents <= MAX_MERGED_DOCUMENTS
            };
            let fitting = members[..count].iter().take_while(fits).count();
            merges.push(members.drain(..fitting).collect());
        }
        let is_worn = |at: &usize| {
            sizes[*at].deleted as f32 > sizes[*at].documents as f32 * MAX_DELETED_SHARE
        };
        merges.extend(members.into_iter().filter(is_worn).map(|at| vec![at]));
    }
    merges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_segments_of_a_size_are_merged_and_worn_ones_alone() {
        let size = |bytes, documents, deleted| Size { bytes, documents, deleted };
        let (saved, written) = (size(9_000, 9, 0), size(15 << 20, 20_000, 100));
        assert!(merges(&[[saved; 7], [written; 7]].concat()).is_empty());
        assert_eq!(merges(&[&[written; 11][..], &[saved; 8]].concat()), [Vec::from_iter(11..19)]);
        assert_eq!(merges(&[written; 13]), [Vec::from_iter(0..12)]);
        assert_eq!(merges(&[written, size(1 << 40, 100, 31)]), [[1]]);
    }

    #[test]
    fn a_merge_takes_only_the_segments_whose_documents_fit() {
        let many = |documents| [Size { bytes: 100 << 20, documents, deleted: 0 }; 50];
        assert_eq!(merges(&many(1_000_000)), [Vec::from_iter(0..8)]);
        assert!(merges(&many(5_000_000)).is_empty());
    }
}
