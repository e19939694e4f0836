//! Holds the documents that matched a search, across all indices and segments.

use crate::reader::DocId;

/// The matching documents, grouped by segment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Matches {
    pub(crate) segments: Vec<SegmentMatches>,
}

/// The matching documents of one segment.
#[derive(Clone, Debug, Default)]
pub(crate) struct SegmentMatches {
    /// The position of the segment's reader in the search context.
    pub(crate) reader: usize,
    pub(crate) segment: u32,
    /// The documents, in ascending order.
    pub(crate) docs: Vec<DocId>,
    /// The score of each document. It is empty if the search is not scored.
    pub(crate) scores: Vec<f32>,
}

impl Matches {
    pub(crate) fn count(&self) -> u64 {
        self.segments.iter().map(|segment| segment.docs.len() as u64).sum()
    }
}

impl SegmentMatches {
    pub(crate) fn new(reader: usize, segment: u32) -> Self {
        Self { reader, segment, ..Self::default() }
    }

    pub(crate) fn extend(&mut self, docs: &[DocId], scores: &[f32]) {
        self.docs.extend_from_slice(docs);
        self.scores.extend_from_slice(scores);
    }

    /// Replaces the contents with those of `docs` that pass the predicate. If `scores` is empty,
    /// the predicate receives the score 0.
    pub(crate) fn select(
        &mut self,
        docs: &[DocId],
        scores: &[f32],
        mut passes: impl FnMut(DocId, f32) -> bool,
    ) {
        self.docs.clear();
        self.scores.clear();
        for (index, &doc) in docs.iter().enumerate() {
            let score = scores.get(index).copied();
            if passes(doc, score.unwrap_or_default()) {
                self.docs.push(doc);
                self.scores.extend(score);
            }
        }
    }
}
