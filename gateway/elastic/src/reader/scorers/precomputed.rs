//! Replays the hits of a top-k query, which were found and scored before the plan was made.

use super::{OptionalScorer, Scorer, Segment, WINDOW_SIZE, WindowMask, WindowScores, boxed};
use crate::reader::{DocId, DocumentAddress};

/// Holds the hits in one segment and their scores, in ascending order of document.
struct PrecomputedScorer(Vec<(DocId, f32)>);

pub(super) fn build(
    segment: Segment<'_>,
    hits: &[(DocumentAddress, f32)],
    boost: Option<f32>,
) -> OptionalScorer {
    let boost = boost.unwrap_or_default();
    let segment_hits = hits.iter().filter(|(address, _)| address.segment == segment.number);
    let segment_hits: Vec<_> =
        segment_hits.map(|(address, score)| (address.doc, score * boost)).collect();
    (!segment_hits.is_empty()).then(|| boxed(PrecomputedScorer(segment_hits)))
}

impl Scorer for PrecomputedScorer {
    fn score_window(&mut self, base: DocId, mask: &mut WindowMask, scores: &mut WindowScores) {
        let mut matched = WindowMask::default();
        let remaining = &self.0[self.0.partition_point(|(doc, _)| *doc < base)..];
        for (doc, score) in
            remaining.iter().take_while(|(doc, _)| ((doc - base) as usize) < WINDOW_SIZE)
        {
            matched.insert((doc - base) as usize);
            scores[(doc - base) as usize] = *score;
        }
        mask.intersect_with(&matched);
    }

    fn cost(&self) -> u64 {
        self.0.len() as u64
    }
}
