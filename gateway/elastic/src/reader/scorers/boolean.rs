//! Scores a boolean combination of required, optional and excluded clauses.

use xerj_proto::fault::Result;

use super::{OptionalScorer, Scorer, Segment, WINDOW_SIZE, WindowMask, WindowScores, boxed, zeros};
use crate::reader::DocId;
use crate::reader::plan::{BoolPlan, Plan};

#[derive(Default)]
struct BooleanScorer {
    /// The required clauses, cheapest first, each with whether it adds to the score.
    required: Vec<(Box<dyn Scorer>, bool)>,
    /// The optional clauses, in descending order of their maximum score.
    optional: Vec<Box<dyn Scorer>>,
    /// The number of trailing `optional` clauses that together cannot reach the minimum competitive
    /// score. As in the MaxScore algorithm, they only add to the scores of documents that another
    /// clause has matched, which avoids reading most postings of common words.
    non_essential_count: usize,
    excluded: Vec<Box<dyn Scorer>>,
    /// The number of `optional` clauses that must match.
    minimum: usize,
    /// The score of each document in the window, if scores are needed. The sums have 64 bits so
    /// that the order of the clauses does not affect the final score.
    sums: Option<Box<[f64; WINDOW_SIZE]>>,
    /// The number of optional clauses that each document matches, if `minimum` is above 1.
    counts: Option<Box<[u16; WINDOW_SIZE]>>,
}

pub(super) fn build(
    segment: Segment<'_>,
    clauses: &BoolPlan,
    boost: Option<f32>,
) -> Result<OptionalScorer> {
    let mut boolean = BooleanScorer::default();
    for (plans, boost) in [(&clauses.must, boost), (&clauses.filter, None)] {
        for plan in plans {
            let Some(scorer) = segment.scorer(plan, boost)? else { return Ok(None) };
            boolean.required.push((scorer, boost.is_some()));
        }
    }
    boolean.required.sort_by_key(|(scorer, _)| scorer.cost());
    let scorers = |plans: &[Plan], boost| -> Result<Vec<_>> {
        plans.iter().filter_map(|plan| segment.scorer(plan, boost).transpose()).collect()
    };
    boolean.minimum = clauses.minimum.max(usize::from(boolean.required.is_empty()));
    if boolean.minimum > 0 || boost.is_some() {
        boolean.optional = scorers(&clauses.should, boost)?;
    }
    boolean.excluded = scorers(&clauses.must_not, None)?;
    Ok(boolean.finish(boost.is_some()))
}

/// Builds a scorer that matches whatever any of the scorers matches, without scores.
pub(super) fn any_of(optional: Vec<Box<dyn Scorer>>) -> OptionalScorer {
    BooleanScorer { optional, minimum: 1, ..BooleanScorer::default() }.finish(false)
}

impl BooleanScorer {
    /// Completes the scorer, or returns its only clause if that is equivalent.
    fn finish(mut self, is_scoring: bool) -> OptionalScorer {
        match (&self.required[..], self.optional.len(), self.excluded.len()) {
            (_, optional, _) if optional < self.minimum => return None,
            ([], 1, 0) => return self.optional.pop(),
            ([(_, has_scores)], 0, 0) if *has_scores == is_scoring => {
                return self.required.pop().map(|(scorer, _)| scorer);
            }
            _ => {}
        }
        self.optional.sort_by(|left, right| right.max_score().total_cmp(&left.max_score()));
        self.sums = is_scoring.then(zeros);
        self.counts = (self.minimum > 1).then(zeros);
        Some(boxed(self))
    }

    /// Adds the scores of the optional clauses, and removes the candidates that match too few.
    fn score_optional(&mut self, base: DocId, mask: &mut WindowMask, scores: &mut WindowScores) {
        let mut matched_any = WindowMask::default();
        let essential_count = self.optional.len() - self.non_essential_count;
        for (number, scorer) in self.optional.iter_mut().enumerate() {
            let mut matched = if number < essential_count { *mask } else { matched_any };
            if self.sums.is_none() && self.counts.is_none() {
                matched.subtract(&matched_any);
            }
            scorer.score_window(base, &mut matched, scores);
            matched_any.union_with(&matched);
            if let Some(sums) = &mut self.sums {
                matched.for_each(|offset| sums[offset] += f64::from(scores[offset]));
            }
            if let Some(counts) = &mut self.counts {
                matched.for_each(|offset| counts[offset] += 1);
            }
        }
        if let Some(counts) = &mut self.counts {
            matched_any
                .retain(|offset| usize::from(std::mem::take(&mut counts[offset])) >= self.minimum);
        }
        if self.minimum > 0 {
            *mask = matched_any;
        }
    }
}

impl Scorer for BooleanScorer {
    fn score_window(&mut self, base: DocId, mask: &mut WindowMask, scores: &mut WindowScores) {
        if let Some(sums) = &mut self.sums {
            sums.fill(0.0);
        }
        for (scorer, is_scoring) in &mut self.required {
            scorer.score_window(base, mask, scores);
            if mask.is_empty() {
                return;
            }
            if let Some(sums) = self.sums.as_mut().filter(|_| *is_scoring) {
                mask.for_each(|offset| sums[offset] += f64::from(scores[offset]));
            }
        }
        self.score_optional(base, mask, scores);
        for scorer in &mut self.excluded {
            let mut matched = *mask;
            scorer.score_window(base, &mut matched, scores);
            mask.subtract(&matched);
        }
        if let Some(sums) = &self.sums {
            mask.for_each(|offset| scores[offset] = sums[offset] as f32);
        }
    }

    fn set_min_competitive_score(&mut self, min_score: f32) {
        if self.minimum != 1 || self.required.iter().any(|(_, is_scoring)| *is_scoring) {
            return;
        }
        let mut sum = 0.0;
        let non_essential = self.optional.iter().rev().take_while(|scorer| {
            sum += f64::from(scorer.max_score());
            (sum as f32) < min_score
        });
        self.non_essential_count = non_essential.count();
    }

    fn cost(&self) -> u64 {
        match self.required.first() {
            Some((cheapest, _)) => cheapest.cost(),
            None => self.optional.iter().map(|scorer| scorer.cost()).sum(),
        }
    }
}
