//! Runs a plan on one segment.
//!
//! Documents go by in windows. A scorer is given the candidates of a window as a [`Mask`], strikes
//! out those that it does not match, and scores the rest. So a call through a trait object is made
//! once a window, and a cheap clause spares a costly one most of its work.

mod bm25;
mod boolean;
mod columns;
mod dis_max;
mod mask;
mod phrase;
mod settled;
mod sloppy;
mod term;
mod term_set;

use tantivy::SegmentReader;
use xerj_format::schema::Kind;
use xerj_proto::fault::Result;

pub(crate) use self::bm25::{B, Bm25, K1};
pub(crate) use self::mask::{Mask, WINDOW};
pub(crate) use self::phrase::PhraseScorer;
use crate::reader::plan::Plan;
use crate::reader::{DocId, Reader};

/// By a document's place in its window.
pub(crate) type Scores = [f32; WINDOW];

/// What a query does to the documents of one segment.
pub(crate) trait Scorer {
    /// Leaves in `mask` the candidates that match, in the window that starts at `base`. If it
    /// scores, their scores are in `scores`. Anything else in `scores` is spoilt. Windows ascend.
    fn narrow(&mut self, base: DocId, mask: &mut Mask, scores: &mut Scores);

    /// About how many documents it must look at. The cheapest clause goes first.
    fn cost(&self) -> u64;

    /// How many documents match, deleted ones too, if that is known without looking.
    fn known_count(&self) -> Option<u64> {
        None
    }

    /// No document scores more.
    fn max_score(&self) -> f32 {
        f32::INFINITY
    }

    /// From now on it may strike out documents that score less than `floor`.
    fn spare_below(&mut self, _floor: f32) {}
}

/// `None` stands for a scorer that matches nothing.
pub(crate) type Built = Option<Box<dyn Scorer>>;

/// One segment of a reader.
#[derive(Clone, Copy)]
pub(crate) struct Segment<'a> {
    pub(crate) reader: &'a Reader,
    pub(crate) number: u32,
}

impl<'a> Segment<'a> {
    pub(crate) fn tantivy(self) -> &'a SegmentReader {
        self.reader.segment(self.number)
    }

    pub(crate) fn max_doc(self) -> u32 {
        self.reader.max_doc(self.number)
    }

    /// Without a `boost`, it gives no scores.
    pub(crate) fn scorer(self, plan: &Plan, boost: Option<f32>) -> Result<Built> {
        let matching = match plan {
            Plan::Nothing => return Ok(None),
            Plan::Term(term) => return term::scored(self, term, boost),
            Plan::Phrase(phrase) => return Ok(PhraseScorer::new(self, phrase, boost)?.map(boxed)),
            Plan::Settled(found, _) => return Ok(settled::build(self, found, boost)),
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
                        let spoilt = zeros();
                        Some(boxed(Boosting { positive, negative, factor: *factor, spoilt }))
                    }
                    (positive, _) => positive,
                });
            }
            Plan::All if self.reader.is_files() => term::unscored(self, &Kind::File.term())?,
            Plan::All => match self.reader.dataset() {
                Some(dataset) => {
                    let shapes = dataset.shape_terms.iter().map(|term| term::unscored(self, term));
                    boolean::any_of(shapes.filter_map(Result::transpose).collect::<Result<_>>()?)
                }
                None => Some(boxed(Every(self.max_doc()))),
            },
            Plan::Terms(terms) => term_set::build(self, terms)?,
            Plan::Documents(addresses) => term_set::documents(self, addresses),
            Plan::Numbers(field, ranges) => columns::numbers(self, field, ranges)?,
            Plan::Exists(field) => columns::exists(self, field)?,
            Plan::Constant(plan) => self.scorer(plan, None)?,
        };
        Ok(match boost {
            Some(score) => matching.map(|matching| boxed(Constant { matching, score })),
            None => matching,
        })
    }

    /// Tells whether a document is the reader's, be it deleted or not.
    pub(crate) fn members(self) -> Result<impl Fn(DocId) -> bool> {
        let (mut masks, mut scores) = (Vec::new(), zeros());
        if let Some(mut all) = self.scorer(&Plan::All, None)? {
            for base in (0..self.max_doc()).step_by(WINDOW) {
                let mut mask = Mask::first((self.max_doc() - base) as usize);
                all.narrow(base, &mut mask, &mut scores);
                masks.push(mask);
            }
        }
        Ok(move |doc| {
            masks.get(doc as usize / WINDOW).is_some_and(|it| it.contains(doc as usize % WINDOW))
        })
    }

    /// The score of one document, if it matches.
    pub(crate) fn score(self, plan: &Plan, boost: Option<f32>, doc: DocId) -> Result<Option<f32>> {
        let Some(mut scorer) = self.scorer(plan, boost)? else { return Ok(None) };
        let at = doc as usize % WINDOW;
        let (mut mask, mut scores) = (Mask::default(), zeros());
        mask.insert(at);
        scorer.narrow(doc - at as DocId, &mut mask, &mut scores);
        Ok(mask.contains(at).then_some(scores[at]))
    }
}

/// Apart from its callers, which recurse, so that the array never lies in their frames.
#[inline(never)]
pub(crate) fn zeros<T: Copy + Default>() -> Box<[T; WINDOW]> {
    Box::new([T::default(); WINDOW])
}

fn boxed(scorer: impl Scorer + 'static) -> Box<dyn Scorer> {
    Box::new(scorer)
}

/// All of this many documents.
struct Every(u32);

impl Scorer for Every {
    fn narrow(&mut self, _: DocId, _: &mut Mask, _: &mut Scores) {}

    fn cost(&self) -> u64 {
        self.0.into()
    }

    fn known_count(&self) -> Option<u64> {
        Some(self.0.into())
    }
}

struct Constant {
    matching: Box<dyn Scorer>,
    score: f32,
}

impl Scorer for Constant {
    fn narrow(&mut self, base: DocId, mask: &mut Mask, scores: &mut Scores) {
        self.matching.narrow(base, mask, scores);
        if !mask.is_empty() {
            scores.fill(self.score);
        }
    }

    fn cost(&self) -> u64 {
        self.matching.cost()
    }
}

struct Boosting {
    positive: Box<dyn Scorer>,
    negative: Box<dyn Scorer>,
    factor: f32,
    spoilt: Box<Scores>,
}

impl Scorer for Boosting {
    fn narrow(&mut self, base: DocId, mask: &mut Mask, scores: &mut Scores) {
        self.positive.narrow(base, mask, scores);
        let mut lowered = *mask;
        self.negative.narrow(base, &mut lowered, &mut self.spoilt);
        lowered.for_each(|at| scores[at] *= self.factor);
    }

    fn cost(&self) -> u64 {
        self.positive.cost()
    }
}
