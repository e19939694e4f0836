//! Defines a score that is made of weighted signals, and that can explain itself.
//!
//! A *signal* is a number that describes how a file or a passage relates to the query. Its name is
//! also its reason in an explanation. `weights.json` holds the weight of each signal in each
//! [`Model`], and is written by `tests/measure/ranking`.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::tools::find::{ScorePart, ScoreSignal};

static WEIGHTS: LazyLock<HashMap<&str, HashMap<&str, f32>>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("weights.json")).expect("the weights are valid JSON")
});

/// A set of weights that are fitted together.
#[derive(Clone, Copy)]
pub(super) enum Model {
    /// Ranks the passages for a short query.
    Question,
    /// Ranks the files for a long query, such as a bug report.
    ReportFile,
    /// Ranks the passages of one file for a long query.
    ReportPassage,
}

/// A sum of contributions, multiplied by some factors.
#[derive(Clone)]
pub(super) struct Score {
    model: Model,
    /// All additions come before all factors.
    steps: Vec<ScoreStep>,
}

#[derive(Clone, Copy)]
struct ScoreStep {
    reason: &'static str,
    effect: Effect,
    /// The model and the value of the signal, unless the effect is fixed.
    signal: Option<(Model, f32)>,
}

#[derive(Clone, Copy)]
enum Effect {
    Add(f32),
    Scale(f32),
}

impl Model {
    fn name(self) -> &'static str {
        match self {
            Self::Question => "question",
            Self::ReportFile => "report_file",
            Self::ReportPassage => "report_passage",
        }
    }

    /// Returns the weight of a signal. A new signal has none until the weights are fitted again.
    fn weight(self, signal: &str) -> Option<f32> {
        WEIGHTS.get(self.name())?.get(signal).copied()
    }
}

impl Score {
    pub(super) fn new(model: Model) -> Self {
        Self { model, steps: Vec::new() }
    }

    /// Adds the value of a signal, multiplied by its weight, ahead of any factor.
    pub(super) fn add(&mut self, signal: &'static str, value: f32) {
        if value != 0.0 {
            let effect = Effect::Add(value * self.model.weight(signal).unwrap_or(0.0));
            self.push(ScoreStep { reason: signal, effect, signal: Some((self.model, value)) });
        }
    }

    /// Adds the weight of a signal that is either true or false.
    pub(super) fn add_if(&mut self, signal: &'static str, is_true: bool) {
        self.add(signal, f32::from(is_true));
    }

    /// Multiplies the final sum by the weight of a signal, raised to the power of its value.
    pub(super) fn scale(&mut self, signal: &'static str, value: f32) {
        if value != 0.0 {
            let effect = Effect::Scale(self.model.weight(signal).unwrap_or(1.0).powf(value));
            self.push(ScoreStep { reason: signal, effect, signal: Some((self.model, value)) });
        }
    }

    /// Adds an amount that is not fitted.
    pub(super) fn add_fixed(&mut self, reason: &'static str, amount: f32) {
        if amount != 0.0 {
            self.push(ScoreStep { reason, effect: Effect::Add(amount), signal: None });
        }
    }

    /// Multiplies the final sum by a factor that is not fitted.
    pub(super) fn scale_fixed(&mut self, reason: &'static str, factor: f32) {
        if factor != 1.0 {
            self.push(ScoreStep { reason, effect: Effect::Scale(factor), signal: None });
        }
    }

    /// Adds the steps of another score, which has no factors.
    pub(super) fn include(&mut self, other: &Self) {
        self.steps.splice(0..0, other.steps.iter().copied());
    }

    /// Sets the score to `value` with one last step.
    pub(super) fn adjust_to(&mut self, reason: &'static str, value: f32) {
        let effect = Effect::Add(value - self.value());
        self.steps.push(ScoreStep { reason, effect, signal: None });
    }

    pub(super) fn value(&self) -> f32 {
        self.steps.iter().fold(0.0, |score, step| step.effect.apply_to(score))
    }

    pub(super) fn explanation(&self) -> Vec<ScorePart> {
        let mut score = 0.0;
        let part = |step: &ScoreStep| {
            score = step.effect.apply_to(score);
            let reason = match step.effect {
                Effect::Add(amount) => format!("{}: {amount:+.2}", step.reason),
                Effect::Scale(factor) => format!("{}: ×{factor:.2}", step.reason),
            };
            let signal = step.signal.map(|(model, value)| ScoreSignal {
                model: model.name().to_owned(),
                name: step.reason.to_owned(),
                value,
                is_factor: matches!(step.effect, Effect::Scale(_)),
            });
            ScorePart { reason, score, signal }
        };
        self.steps.iter().map(part).collect()
    }

    fn push(&mut self, step: ScoreStep) {
        let is_addition = |step: &ScoreStep| matches!(step.effect, Effect::Add(_));
        let position = if is_addition(&step) {
            self.steps.partition_point(is_addition)
        } else {
            self.steps.len()
        };
        self.steps.insert(position, step);
    }
}

impl Effect {
    fn apply_to(self, score: f32) -> f32 {
        match self {
            Self::Add(amount) => score + amount,
            Self::Scale(factor) => score * factor,
        }
    }
}
