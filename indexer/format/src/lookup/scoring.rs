//! BM25 scoring of the passages of one file, shared by all engines.
//!
//! An engine adds each term match to the file's [`PassageScoreTable`], one term group after
//! another, and then reads the best passages from it.

use crate::lookup::PassageCandidate;

/// The BM25 parameters for the text of a passage.
pub const TEXT: Bm25 = Bm25 { k1: 1.2, b: 0.75 };
/// The BM25 parameters for the symbol name or heading above a passage.
pub const NAME: Bm25 = Bm25 { k1: 1.2, b: 0.3 };
/// The BM25 parameters for a whole file. Repeats count for longer here, because a file that is
/// about a subject mentions it many times.
pub const FILE: Bm25 = Bm25 { k1: 3.0, b: 0.75 };

/// The parameters of the BM25 ranking function.
#[derive(Clone, Copy)]
pub struct Bm25 {
    /// The saturation parameter. The lower it is, the sooner repeats of a term stop raising the
    /// score.
    pub k1: f32,
    /// The strength of length normalisation, from 0 to 1.
    b: f32,
}

/// The average length of each scored field, in terms.
#[derive(Clone, Copy)]
pub struct AverageLengths {
    /// The average length of a passage's text.
    pub text: f32,
    /// The average length of the symbol name or heading above a passage.
    pub name: f32,
    /// The average length of a whole file.
    pub file: f32,
}

impl Bm25 {
    /// Returns the term frequency at which a field of this length gets half of the maximum score.
    pub fn half_saturation(self, length: f32, average_length: f32) -> f32 {
        self.k1 * (1.0 - self.b + self.b * length / average_length)
    }

    /// Returns BM25's term frequency factor, which is 1 for a single match in a field of average
    /// length. `half_saturation` comes from [`Self::half_saturation`].
    #[inline]
    pub fn factor(self, frequency: u32, half_saturation: f32) -> f32 {
        (self.k1 + 1.0) * frequency as f32 / (frequency as f32 + half_saturation)
    }
}

/// Sums the best score of each term group. All scores of one group must be added before those of
/// the next.
#[derive(Clone, Copy, Default)]
pub struct ScoreSum {
    /// The sum so far.
    pub sum: f32,
    group: usize,
    best: f32,
}

impl ScoreSum {
    /// Records a match of one spelling in the term group with index `group`.
    #[inline]
    pub fn add(&mut self, group: usize, score: f32) {
        let before = if self.group == group { self.best } else { 0.0 };
        let best = before.max(score);
        *self = Self { sum: self.sum + (best - before), group, best };
    }
}

/// The running scores of one passage.
#[derive(Clone, Copy, Default)]
pub struct PassageScores {
    is_matched: bool,
    /// The score of the passage's text.
    pub text: ScoreSum,
    /// The score of the symbol name or heading above the passage.
    pub name: ScoreSum,
    /// The summed weights of the term groups that occur in the passage's text.
    pub term_coverage: ScoreSum,
}

/// The scores of the passages of one file, indexed by passage ordinal from 1.
#[derive(Default)]
pub struct PassageScoreTable {
    scores: Vec<PassageScores>,
    matched: Vec<u32>,
}

impl PassageScoreTable {
    /// Returns the scores of a passage for updating, and marks the passage as matched.
    #[inline]
    pub fn scores_mut(&mut self, ordinal: u32) -> &mut PassageScores {
        if self.scores.len() <= ordinal as usize {
            self.scores.resize(ordinal as usize + 1, PassageScores::default());
        }
        let scores = &mut self.scores[ordinal as usize];
        if !std::mem::replace(&mut scores.is_matched, true) {
            self.matched.push(ordinal);
        }
        scores
    }

    /// Resets all scores, so that the table can be reused for the next file.
    pub fn clear(&mut self) {
        for ordinal in self.matched.drain(..) {
            self.scores[ordinal as usize] = PassageScores::default();
        }
    }

    /// Returns the number of matched passages.
    pub fn matched(&self) -> usize {
        self.matched.len()
    }

    /// Returns the highest score and the highest term coverage, or `None` if no passage matches.
    #[inline]
    pub fn max_score_and_coverage(&self) -> Option<(f32, f32)> {
        let pairs = self.passages().map(|passage| (passage.score(), passage.term_coverage));
        pairs.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))
    }

    /// Returns the `count` best passages, best first. If another passage has a higher term coverage
    /// than all of them, the one with the highest is appended.
    pub fn best(&self, count: usize) -> Vec<PassageCandidate> {
        let mut passages: Vec<_> = self.passages().collect();
        passages.sort_unstable_by(|a, b| {
            b.score().total_cmp(&a.score()).then(a.position.cmp(&b.position))
        });
        let rest = passages.split_off(count.min(passages.len()));
        let max_kept_coverage =
            passages.iter().map(|passage| passage.term_coverage).fold(0.0, f32::max);
        let higher_coverage =
            rest.into_iter().filter(|passage| passage.term_coverage > max_kept_coverage);
        passages.extend(higher_coverage.max_by(|a, b| a.term_coverage.total_cmp(&b.term_coverage)));
        passages
    }

    fn passages(&self) -> impl Iterator<Item = PassageCandidate> {
        self.matched.iter().map(|&ordinal| {
            let scores = self.scores[ordinal as usize];
            PassageCandidate {
                semantic_score: 0.0,
                position: ordinal - 1,
                text: scores.text.sum,
                name: scores.name.sum,
                term_coverage: scores.term_coverage.sum,
            }
        })
    }
}
