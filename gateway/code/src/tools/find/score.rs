//! A score that remembers how it came about.

use crate::tools::find::ScorePart;

#[derive(Clone, Copy)]
enum Step {
    Add(f32),
    Scale(f32),
}

/// What is added, and then what the sum is multiplied by, each with its reason.
#[derive(Clone, Default)]
pub(super) struct Score {
    steps: Vec<(&'static str, Step)>,
}

impl Score {
    pub(super) fn add(&mut self, reason: &'static str, amount: f32) {
        if amount > 0.0 {
            let sums = self.steps.partition_point(|(_, step)| matches!(step, Step::Add(_)));
            self.steps.insert(sums, (reason, Step::Add(amount)));
        }
    }

    pub(super) fn scale(&mut self, reason: &'static str, factor: f32) {
        if factor != 1.0 {
            self.steps.push((reason, Step::Scale(factor)));
        }
    }

    pub(super) fn value(&self) -> f32 {
        self.steps.iter().fold(0.0, |score, (_, step)| step.after(score))
    }

    pub(super) fn explanation(&self) -> Vec<ScorePart> {
        let mut score = 0.0;
        let part = |(reason, step): &(&str, Step)| {
            score = step.after(score);
            let reason = match step {
                Step::Add(amount) => format!("{reason}: +{amount:.2}"),
                Step::Scale(factor) => format!("{reason}: ×{factor:.2}"),
            };
            ScorePart { reason, score }
        };
        self.steps.iter().map(part).collect()
    }
}

impl Step {
    fn after(self, score: f32) -> f32 {
        match self {
            Self::Add(amount) => score + amount,
            Self::Scale(factor) => score * factor,
        }
    }
}
