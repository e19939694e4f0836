//! The best of several scores, and a share of the others.

use xerj_proto::fault::Result;

use super::{Built, Mask, Scorer, Scores, Segment, WINDOW, boolean, boxed, zeros};
use crate::reader::DocId;
use crate::reader::plan::Plan;

struct DisMax {
    scorers: Vec<Box<dyn Scorer>>,
    tie_breaker: f64,
    /// Both are zero between windows.
    best: Box<Scores>,
    sums: Box<[f64; WINDOW]>,
}

pub(super) fn build(
    segment: Segment<'_>,
    plans: &[Plan],
    tie_breaker: f32,
    boost: Option<f32>,
) -> Result<Built> {
    let scorers = plans.iter().filter_map(|plan| segment.scorer(plan, boost).transpose());
    let mut scorers: Vec<_> = scorers.collect::<Result<_>>()?;
    Ok(match boost {
        None => boolean::any_of(scorers),
        Some(_) if scorers.len() <= 1 => scorers.pop(),
        Some(_) => Some(boxed(DisMax {
            scorers,
            tie_breaker: tie_breaker.into(),
            best: zeros(),
            sums: zeros(),
        })),
    })
}

impl Scorer for DisMax {
    fn narrow(&mut self, base: DocId, mask: &mut Mask, scores: &mut Scores) {
        let candidates = std::mem::take(mask);
        for scorer in &mut self.scorers {
            let mut found = candidates;
            scorer.narrow(base, &mut found, scores);
            mask.add(&found);
            found.for_each(|at| {
                self.best[at] = self.best[at].max(scores[at]);
                self.sums[at] += f64::from(scores[at]);
            });
        }
        mask.for_each(|at| {
            let best = f64::from(std::mem::take(&mut self.best[at]));
            let others = std::mem::take(&mut self.sums[at]) - best;
            scores[at] = (best + others * self.tie_breaker) as f32;
        });
    }

    fn cost(&self) -> u64 {
        self.scorers.iter().map(|scorer| scorer.cost()).sum()
    }
}
