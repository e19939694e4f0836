//! The documents that matched, of all indices at once.

use crate::reader::DocId;

#[derive(Clone, Debug, Default)]
pub(crate) struct Matches(pub(crate) Vec<SegmentMatches>);

#[derive(Clone, Debug, Default)]
pub(crate) struct SegmentMatches {
    /// A position in the context's readers.
    pub(crate) reader: usize,
    pub(crate) segment: u32,
    /// Ascending.
    pub(crate) docs: Vec<DocId>,
    /// One for each document, or none.
    pub(crate) scores: Vec<f32>,
}

impl Matches {
    pub(crate) fn count(&self) -> u64 {
        self.0.iter().map(|segment| segment.docs.len() as u64).sum()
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

    /// Becomes those of `docs` that pass. Without scores, each counts as scoring 0.
    pub(crate) fn select(
        &mut self,
        docs: &[DocId],
        scores: &[f32],
        mut passes: impl FnMut(DocId, f32) -> bool,
    ) {
        self.docs.clear();
        self.scores.clear();
        for (at, &doc) in docs.iter().enumerate() {
            let score = scores.get(at).copied();
            if passes(doc, score.unwrap_or_default()) {
                self.docs.push(doc);
                self.scores.extend(score);
            }
        }
    }
}
