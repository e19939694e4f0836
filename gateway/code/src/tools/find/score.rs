//! Defines a score that records its steps, so that it can be explained.

use crate::tools::find::ScorePart;

#[derive(Clone, Copy)]
enum ScoreStep {
    Add(f32),
    Scale(f32),
}

/// A sum of contributions, multiplied by some factors. Each step has a reason for the explanation.
#[derive(Clone, Default)]
pub(super) struct Score {
    /// The steps with their reasons. All additions come before all factors.
    steps: Vec<(&'static str, ScoreStep)>,
}

impl Score {
    /// Adds a positive amount to the sum, ahead of any factor that was already applied.
    pub(super) fn add(&mut self, reason: &'static str, amount: f32) {
        if amount > 0.0 {
            let addition_count =
                self.steps.partition_point(|(_, step)| matches!(step, ScoreStep::Add(_)));
            self.steps.insert(addition_count, (reason, ScoreStep::Add(amount)));
        }
    }

    /// Multiplies the final sum by a factor.
    pub(super) fn scale(&mut self, reason: &'static str, factor: f32) {
        if factor != 1.0 {
            self.steps.push((reason, ScoreStep::Scale(factor)));
        }
    }

    pub(super) fn value(&self) -> f32 {
        self.steps.iter().fold(0.0, |score, (_, step)| step.apply_to(score))
    }

    pub(super) fn explanation(&self) -> Vec<ScorePart> {
        let mut score = 0.0;
        let part = |(reason, step): &(&str, ScoreStep)| {
            score = step.apply_to(score);
            let reason = match step {
                ScoreStep::Add(amount) => format!("{reason}: +{amount:.2}"),
                ScoreStep::Scale(factor) => format!("{reason}: ×{factor:.2}"),
            };
            ScorePart { reason, score }
        };
        self.steps.iter().map(part).collect()
    }
}

impl ScoreStep {
    fn apply_to(self, score: f32) -> f32 {
        match self {
            Self::Add(amount) => score + amount,
            Self::Scale(factor) => score * factor,
        }
    }
}
