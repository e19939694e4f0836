//! Clauses that are required, optional or forbidden.

use xerj_proto::fault::Result;

use super::{Built, Mask, Scorer, Scores, Segment, WINDOW, boxed, zeros};
use crate::reader::DocId;
use crate::reader::plan::{Clauses, Plan};

#[derive(Default)]
struct Boolean {
    /// The cheapest first, each with whether it scores.
    required: Vec<(Box<dyn Scorer>, bool)>,
    /// The one that can score most first.
    optional: Vec<Box<dyn Scorer>>,
    /// So many of the last of those cannot reach the floor together. They only add to the scores of
    /// documents that another has found, which spares reading most postings of common words.
    minor: usize,
    forbidden: Vec<Box<dyn Scorer>>,
    /// How many of `optional` must match.
    minimum: usize,
    /// If it scores. With 64 bits, the order of the clauses does not show in a score.
    sums: Option<Box<[f64; WINDOW]>>,
    /// If `minimum` is above 1.
    counts: Option<Box<[u16; WINDOW]>>,
}

pub(super) fn build(segment: Segment<'_>, clauses: &Clauses, boost: Option<f32>) -> Result<Built> {
    let mut boolean = Boolean::default();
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
    boolean.forbidden = scorers(&clauses.must_not, None)?;
    Ok(boolean.finish(boost.is_some()))
}

/// Without scores.
pub(super) fn any_of(optional: Vec<Box<dyn Scorer>>) -> Built {
    Boolean { optional, minimum: 1, ..Boolean::default() }.finish(false)
}

impl Boolean {
    fn finish(mut self, is_scoring: bool) -> Built {
        match (&self.required[..], self.optional.len(), self.forbidden.len()) {
            (_, optional, _) if optional < self.minimum => return None,
            ([], 1, 0) => return self.optional.pop(),
            ([(_, scores)], 0, 0) if *scores == is_scoring => {
                return self.required.pop().map(|(scorer, _)| scorer);
            }
            _ => {}
        }
        self.optional.sort_by(|a, b| b.max_score().total_cmp(&a.max_score()));
        self.sums = is_scoring.then(zeros);
        self.counts = (self.minimum > 1).then(zeros);
        Some(boxed(self))
    }

    fn narrow_by_optional(&mut self, base: DocId, mask: &mut Mask, scores: &mut Scores) {
        let mut any = Mask::default();
        let major = self.optional.len() - self.minor;
        for (number, scorer) in self.optional.iter_mut().enumerate() {
            let mut found = if number < major { *mask } else { any };
            if self.sums.is_none() && self.counts.is_none() {
                found.remove(&any);
            }
            scorer.narrow(base, &mut found, scores);
            any.add(&found);
            if let Some(sums) = &mut self.sums {
                found.for_each(|at| sums[at] += f64::from(scores[at]));
            }
            if let Some(counts) = &mut self.counts {
                found.for_each(|at| counts[at] += 1);
            }
        }
        if let Some(counts) = &mut self.counts {
            any.retain(|at| usize::from(std::mem::take(&mut counts[at])) >= self.minimum);
        }
        if self.minimum > 0 {
            *mask = any;
        }
    }
}

impl Scorer for Boolean {
    fn narrow(&mut self, base: DocId, mask: &mut Mask, scores: &mut Scores) {
        if let Some(sums) = &mut self.sums {
            sums.fill(0.0);
        }
        for (scorer, is_scoring) in &mut self.required {
            scorer.narrow(base, mask, scores);
            if mask.is_empty() {
                return;
            }
            if let Some(sums) = self.sums.as_mut().filter(|_| *is_scoring) {
                mask.for_each(|at| sums[at] += f64::from(scores[at]));
            }
        }
        self.narrow_by_optional(base, mask, scores);
        for scorer in &mut self.forbidden {
            let mut found = *mask;
            scorer.narrow(base, &mut found, scores);
            mask.remove(&found);
        }
        if let Some(sums) = &self.sums {
            mask.for_each(|at| scores[at] = sums[at] as f32);
        }
    }

    fn spare_below(&mut self, floor: f32) {
        if self.minimum != 1 || self.required.iter().any(|(_, is_scoring)| *is_scoring) {
            return;
        }
        let mut sum = 0.0;
        let together = self.optional.iter().rev().take_while(|scorer| {
            sum += f64::from(scorer.max_score());
            (sum as f32) < floor
        });
        self.minor = together.count();
    }

    fn cost(&self) -> u64 {
        match self.required.first() {
            Some((cheapest, _)) => cheapest.cost(),
            None => self.optional.iter().map(|scorer| scorer.cost()).sum(),
        }
    }
}
