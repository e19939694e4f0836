//! Scores `dis_max`: the best score of several clauses, plus a fraction of the other scores.

use xerj_proto::fault::Result;

use super::{
    OptionalScorer, Scorer, Segment, WINDOW_SIZE, WindowMask, WindowScores, boolean, boxed, zeros,
};
use crate::reader::DocId;
use crate::reader::plan::Plan;

struct DisMaxScorer {
    scorers: Vec<Box<dyn Scorer>>,
    tie_breaker: f64,
    /// The best score of each document in the window. It and `sums` are zero between windows.
    best: Box<WindowScores>,
    sums: Box<[f64; WINDOW_SIZE]>,
}

pub(super) fn build(
    segment: Segment<'_>,
    plans: &[Plan],
    tie_breaker: f32,
    boost: Option<f32>,
) -> Result<OptionalScorer> {
    let scorers = plans.iter().filter_map(|plan| segment.scorer(plan, boost).transpose());
    let mut scorers: Vec<_> = scorers.collect::<Result<_>>()?;
    Ok(match boost {
        None => boolean::any_of(scorers),
        Some(_) if scorers.len() <= 1 => scorers.pop(),
        Some(_) => Some(boxed(DisMaxScorer {
            scorers,
            tie_breaker: tie_breaker.into(),
            best: zeros(),
            sums: zeros(),
        })),
    })
}

impl Scorer for DisMaxScorer {
    fn score_window(&mut self, base: DocId, mask: &mut WindowMask, scores: &mut WindowScores) {
        let candidates = std::mem::take(mask);
        for scorer in &mut self.scorers {
            let mut matched = candidates;
            scorer.score_window(base, &mut matched, scores);
            mask.union_with(&matched);
            matched.for_each(|offset| {
                self.best[offset] = self.best[offset].max(scores[offset]);
                self.sums[offset] += f64::from(scores[offset]);
            });
        }
        mask.for_each(|offset| {
            let best = f64::from(std::mem::take(&mut self.best[offset]));
            let others = std::mem::take(&mut self.sums[offset]) - best;
            scores[offset] = (best + others * self.tie_breaker) as f32;
        });
    }

    fn cost(&self) -> u64 {
        self.scorers.iter().map(|scorer| scorer.cost()).sum()
    }
}
