//! How the passages of one file score, whichever engine counts their terms.

use crate::lookup::PassageCandidate;

pub const TEXT: Bm25 = Bm25 { k1: 1.2, b: 0.75 };
pub const NAME: Bm25 = Bm25 { k1: 1.2, b: 0.3 };
/// A file that is about something says so many times.
pub const FILE: Bm25 = Bm25 { k1: 3.0, b: 0.75 };

#[derive(Clone, Copy)]
pub struct Bm25 {
    /// How soon repeats stop counting.
    pub k1: f32,
    /// How much length counts against.
    b: f32,
}

/// The mean length of each field, in terms.
#[derive(Clone, Copy)]
pub struct Averages {
    pub text: f32,
    pub name: f32,
    pub file: f32,
}

impl Bm25 {
    /// The frequency that gives half of the most.
    pub fn halfway(self, length: f32, mean: f32) -> f32 {
        self.k1 * (1.0 - self.b + self.b * length / mean)
    }

    /// 1 for one match at the mean length.
    #[inline]
    pub fn factor(self, frequency: u32, halfway: f32) -> f32 {
        (self.k1 + 1.0) * frequency as f32 / (frequency as f32 + halfway)
    }
}

/// The sum over topics of the best of each one's spellings, for topics that come one by one.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub sum: f32,
    topic: usize,
    best: f32,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, topic: usize, score: f32) {
        let before = if self.topic == topic { self.best } else { 0.0 };
        let best = before.max(score);
        *self = Self { sum: self.sum + (best - before), topic, best };
    }
}

#[derive(Clone, Copy, Default)]
pub struct Tallies {
    is_matched: bool,
    pub text: Tally,
    pub name: Tally,
    pub fullness: Tally,
}

/// The passages of one file, counted from 1.
#[derive(Default)]
pub struct Sheet {
    tallies: Vec<Tallies>,
    matched: Vec<u32>,
}

impl Sheet {
    #[inline]
    pub fn at(&mut self, ordinal: u32) -> &mut Tallies {
        if self.tallies.len() <= ordinal as usize {
            self.tallies.resize(ordinal as usize + 1, Tallies::default());
        }
        let tallies = &mut self.tallies[ordinal as usize];
        if !std::mem::replace(&mut tallies.is_matched, true) {
            self.matched.push(ordinal);
        }
        tallies
    }

    pub fn clear(&mut self) {
        for ordinal in self.matched.drain(..) {
            self.tallies[ordinal as usize] = Tallies::default();
        }
    }

    pub fn matched(&self) -> usize {
        self.matched.len()
    }

    /// The highest score and the greatest fullness, unless no passage matches.
    #[inline]
    pub fn best_and_fullest(&self) -> Option<(f32, f32)> {
        let each = self.passages().map(|passage| (passage.score(), passage.fullness));
        each.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))
    }

    /// The best first, and the fullest if it is not among them.
    pub fn best(&self, count: usize) -> Vec<PassageCandidate> {
        let mut passages: Vec<_> = self.passages().collect();
        passages.sort_unstable_by(|a, b| {
            b.score().total_cmp(&a.score()).then(a.position.cmp(&b.position))
        });
        let rest = passages.split_off(count.min(passages.len()));
        let fullest_kept = passages.iter().map(|passage| passage.fullness).fold(0.0, f32::max);
        let fuller = rest.into_iter().filter(|passage| passage.fullness > fullest_kept);
        passages.extend(fuller.max_by(|a, b| a.fullness.total_cmp(&b.fullness)));
        passages
    }

    fn passages(&self) -> impl Iterator<Item = PassageCandidate> {
        self.matched.iter().map(|&ordinal| {
            let Tallies { text, name, fullness, .. } = self.tallies[ordinal as usize];
            PassageCandidate {
                meaning: 0.0,
                position: ordinal - 1,
                text: text.sum,
                name: name.sum,
                fullness: fullness.sum,
            }
        })
    }
}
