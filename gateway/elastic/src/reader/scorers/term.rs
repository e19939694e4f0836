//! Matches and scores a single term from its postings.

use tantivy::postings::BlockSegmentPostings;
use tantivy::schema::IndexRecordOption;
use xerj_proto::fault::{Fault, Result};

use super::{Bm25, OptionalScorer, Scorer, Segment, WINDOW_SIZE, WindowMask, WindowScores, boxed};
use crate::reader::DocId;
use crate::reader::plan::TermPlan;

/// The number of candidates in a window up to which each one is looked up individually.
const MAX_CANDIDATES_TO_SEEK: usize = WINDOW_SIZE / 16;

pub(super) struct TermScorer {
    blocks: BlockSegmentPostings,
    bm25: Option<Bm25>,
    /// Whether term frequencies are read. They affect the score only in text fields.
    has_frequencies: bool,
}

pub(super) fn scored(
    segment: Segment<'_>,
    term: &TermPlan,
    boost: Option<f32>,
) -> Result<OptionalScorer> {
    let has_frequencies = boost.is_some() && term.field.is_text();
    let Some(blocks) = open_postings(segment, &term.field.term(&term.text), has_frequencies)?
    else {
        return Ok(None);
    };
    let bm25 = boost.map(|boost| Bm25::new(segment, &term.field, &term.statistics, boost));
    Ok(Some(boxed(TermScorer { blocks, bm25: bm25.transpose()?, has_frequencies })))
}

pub(super) fn unscored(segment: Segment<'_>, term: &tantivy::Term) -> Result<OptionalScorer> {
    Ok(open_postings(segment, term, false)?.map(TermScorer::unscored))
}

fn open_postings(
    segment: Segment<'_>,
    term: &tantivy::Term,
    has_frequencies: bool,
) -> Result<Option<BlockSegmentPostings>> {
    let record =
        if has_frequencies { IndexRecordOption::WithFreqs } else { IndexRecordOption::Basic };
    let inverted = segment.tantivy().inverted_index(term.field()).map_err(Fault::unreadable)?;
    inverted.read_block_postings(term, record).map_err(Fault::unreadable)
}

impl TermScorer {
    pub(super) fn unscored(blocks: BlockSegmentPostings) -> Box<dyn Scorer> {
        boxed(Self { blocks, bm25: None, has_frequencies: false })
    }

    /// Seeks to each candidate in turn, which is faster than a scan when there are few.
    fn look_up(&mut self, base: DocId, mask: &mut WindowMask, scores: &mut WindowScores) {
        mask.retain(|offset| {
            let doc = base + offset as DocId;
            let index = self.blocks.seek(doc);
            let is_found = self.blocks.docs().get(index) == Some(&doc);
            if let Some(bm25) = self.bm25.as_ref().filter(|_| is_found) {
                let frequency = if self.has_frequencies { self.blocks.freqs()[index] } else { 1 };
                scores[offset] = bm25.score(doc, frequency as f32);
            }
            is_found
        });
    }
}

impl Scorer for TermScorer {
    fn score_window(&mut self, base: DocId, mask: &mut WindowMask, scores: &mut WindowScores) {
        if mask.count() <= MAX_CANDIDATES_TO_SEEK {
            return self.look_up(base, mask, scores);
        }
        let mut matched = WindowMask::default();
        let mut from = 0;
        // Seeking to the next candidate avoids decompressing blocks that contain none.
        while let Some(candidate) = mask.next(from) {
            let start = self.blocks.seek(base + candidate as DocId);
            let docs = self.blocks.docs().get(start..).unwrap_or_default();
            let Some(last) = docs.last() else { break };
            from = (last - base) as usize + 1;
            let docs = &docs[..docs.partition_point(|doc| *doc < base + WINDOW_SIZE as DocId)];
            let offset_of = |doc: DocId| (doc - base) as usize % WINDOW_SIZE;
            let Some(bm25) = &self.bm25 else {
                docs.iter().for_each(|doc| matched.insert(offset_of(*doc)));
                continue;
            };
            let frequencies =
                if self.has_frequencies { &self.blocks.freqs()[start..] } else { &[1; 128] };
            // Scoring non-candidates too is faster than an unpredictable branch that skips them.
            for (doc, frequency) in docs.iter().zip(frequencies) {
                matched.insert(offset_of(*doc));
                scores[offset_of(*doc)] = bm25.score(*doc, *frequency as f32);
            }
        }
        mask.intersect_with(&matched);
    }

    fn cost(&self) -> u64 {
        self.blocks.doc_freq().into()
    }

    fn max_score(&self) -> f32 {
        self.bm25.as_ref().map_or(f32::INFINITY, Bm25::max_score)
    }

    fn known_count(&self) -> Option<u64> {
        Some(self.cost())
    }
}
