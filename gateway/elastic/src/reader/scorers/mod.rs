//! Runs a plan on one segment.
//!
//! Documents are processed in windows of [`WINDOW_SIZE`]. A [`Scorer`] receives the candidates of a
//! window as a [`WindowMask`], removes those that it does not match, and scores the rest. Dynamic
//! dispatch therefore happens only once for each window, and a cheap clause that runs first saves
//! an expensive one most of its work. [`Segment::scorer`] builds the scorer for a plan.

mod bm25;
mod boolean;
mod columns;
mod dis_max;
mod mask;
mod phrase;
mod precomputed;
mod sloppy_phrase;
mod slot;
mod term;
mod term_set;

use tantivy::SegmentReader;
use xerj_format::schema::DocumentKind;
use xerj_proto::fault::Result;

pub(crate) use self::bm25::{B, Bm25, K1};
pub(crate) use self::mask::{WINDOW_SIZE, WindowMask};
pub(crate) use self::phrase::PhraseScorer;
use crate::reader::plan::Plan;
use crate::reader::{DocId, IndexReader};

/// The score of each document, indexed by its offset in the window.
pub(crate) type WindowScores = [f32; WINDOW_SIZE];

/// Matches and scores the documents of one segment.
pub(crate) trait Scorer {
    /// Removes the candidates that do not match from `mask`, in the window that starts at `base`.
    ///
    /// A scorer that computes scores writes those of the matches into `scores`. Any other entry of
    /// `scores` may be overwritten. Windows must be given in ascending order.
    fn score_window(&mut self, base: DocId, mask: &mut WindowMask, scores: &mut WindowScores);

    /// Estimates the number of documents that the scorer must examine. Cheaper clauses run first.
    fn cost(&self) -> u64;

    /// Returns the number of matches, including deleted ones, if that is known without iterating.
    fn known_count(&self) -> Option<u64> {
        None
    }

    /// Returns an upper bound on the score of any document.
    fn max_score(&self) -> f32 {
        f32::INFINITY
    }

    /// Allows the scorer to skip documents that score less than `min_score` from now on.
    fn set_min_competitive_score(&mut self, _min_score: f32) {}
}

/// A scorer, or `None` if nothing in the segment can match.
pub(crate) type OptionalScorer = Option<Box<dyn Scorer>>;

/// One segment of a reader.
#[derive(Clone, Copy)]
pub(crate) struct Segment<'a> {
    pub(crate) reader: &'a IndexReader,
    pub(crate) number: u32,
}

impl<'a> Segment<'a> {
    pub(crate) fn tantivy(self) -> &'a SegmentReader {
        self.reader.segment(self.number)
    }

    pub(crate) fn max_doc(self) -> u32 {
        self.reader.max_doc(self.number)
    }

    /// Builds the scorer for `plan`. If `boost` is `None`, the scorer computes no scores.
    pub(crate) fn scorer(self, plan: &Plan, boost: Option<f32>) -> Result<OptionalScorer> {
        let matching = match plan {
            Plan::Nothing => return Ok(None),
            Plan::Term(term) => return term::scored(self, term, boost),
            Plan::Phrase(phrase) => return Ok(PhraseScorer::new(self, phrase, boost)?.map(boxed)),
            Plan::Resolved(hits, _) => return Ok(precomputed::build(self, hits, boost)),
            Plan::Bool(clauses) => return boolean::build(self, clauses, boost),
            Plan::DisMax(plans, tie_breaker) => {
                return dis_max::build(self, plans, *tie_breaker, boost);
            }
            Plan::Boosted(plan, factor) => {
                return self.scorer(plan, boost.map(|boost| boost * factor));
            }
            Plan::Boosting { positive, negative, factor } => {
                let scorer = self.scorer(positive, boost)?;
                return Ok(match (scorer, self.scorer(negative, None)?) {
                    (Some(positive), Some(negative)) if boost.is_some() => {
                        let scratch = zeros();
                        Some(boxed(BoostingScorer { positive, negative, factor: *factor, scratch }))
                    }
                    (positive, _) => positive,
                });
            }
            Plan::All if self.reader.is_file_view() => {
                term::unscored(self, &DocumentKind::File.term())?
            }
            Plan::All => match self.reader.dataset() {
                Some(dataset) => {
                    let shapes = dataset.shape_terms.iter().map(|term| term::unscored(self, term));
                    boolean::any_of(shapes.filter_map(Result::transpose).collect::<Result<_>>()?)
                }
                None => Some(boxed(AllScorer(self.max_doc()))),
            },
            Plan::Terms(terms) => term_set::build(self, terms)?,
            Plan::Documents(addresses) => term_set::documents(self, addresses),
            Plan::Numbers(field, ranges) => columns::numbers(self, field, ranges)?,
            Plan::Exists(field) => columns::exists(self, field)?,
            Plan::Constant(plan) => self.scorer(plan, None)?,
        };
        Ok(match boost {
            Some(score) => matching.map(|matching| boxed(ConstantScorer { matching, score })),
            None => matching,
        })
    }

    /// Returns a function that tells whether a document belongs to the reader's view, regardless of
    /// whether it is deleted.
    pub(crate) fn membership_test(self) -> Result<impl Fn(DocId) -> bool> {
        let mut masks = Vec::new();
        let mut scores = zeros();
        if let Some(mut all) = self.scorer(&Plan::All, None)? {
            for base in (0..self.max_doc()).step_by(WINDOW_SIZE) {
                let mut mask = WindowMask::first((self.max_doc() - base) as usize);
                all.score_window(base, &mut mask, &mut scores);
                masks.push(mask);
            }
        }
        Ok(move |doc| {
            let window = masks.get(doc as usize / WINDOW_SIZE);
            window.is_some_and(|mask| mask.contains(doc as usize % WINDOW_SIZE))
        })
    }

    /// Returns the score of one document, or `None` if it does not match.
    pub(crate) fn score(self, plan: &Plan, boost: Option<f32>, doc: DocId) -> Result<Option<f32>> {
        let Some(mut scorer) = self.scorer(plan, boost)? else { return Ok(None) };
        let offset = doc as usize % WINDOW_SIZE;
        let mut mask = WindowMask::default();
        let mut scores = zeros();
        mask.insert(offset);
        scorer.score_window(doc - offset as DocId, &mut mask, &mut scores);
        Ok(mask.contains(offset).then_some(scores[offset]))
    }
}

/// Allocates a zeroed array for one window. It is never inlined, so that the array does not occupy
/// the stack frames of its recursive callers.
#[inline(never)]
pub(crate) fn zeros<T: Copy + Default>() -> Box<[T; WINDOW_SIZE]> {
    Box::new([T::default(); WINDOW_SIZE])
}

fn boxed(scorer: impl Scorer + 'static) -> Box<dyn Scorer> {
    Box::new(scorer)
}

/// Matches every document of a segment, and holds their number.
struct AllScorer(u32);

impl Scorer for AllScorer {
    fn score_window(&mut self, _: DocId, _: &mut WindowMask, _: &mut WindowScores) {}

    fn cost(&self) -> u64 {
        self.0.into()
    }

    fn known_count(&self) -> Option<u64> {
        Some(self.0.into())
    }
}

/// Gives the same score to every document that another scorer matches.
struct ConstantScorer {
    matching: Box<dyn Scorer>,
    score: f32,
}

impl Scorer for ConstantScorer {
    fn score_window(&mut self, base: DocId, mask: &mut WindowMask, scores: &mut WindowScores) {
        self.matching.score_window(base, mask, scores);
        if !mask.is_empty() {
            scores.fill(self.score);
        }
    }

    fn cost(&self) -> u64 {
        self.matching.cost()
    }
}

/// Multiplies the scores of `positive` by `factor` in the documents that `negative` matches.
struct BoostingScorer {
    positive: Box<dyn Scorer>,
    negative: Box<dyn Scorer>,
    factor: f32,
    /// A buffer for the negative clause to write into, whose contents are never read.
    scratch: Box<WindowScores>,
}

impl Scorer for BoostingScorer {
    fn score_window(&mut self, base: DocId, mask: &mut WindowMask, scores: &mut WindowScores) {
        self.positive.score_window(base, mask, scores);
        let mut lowered = *mask;
        self.negative.score_window(base, &mut lowered, &mut self.scratch);
        lowered.for_each(|offset| scores[offset] *= self.factor);
    }

    fn cost(&self) -> u64 {
        self.positive.cost()
    }
}
