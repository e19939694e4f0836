//! One term.

use tantivy::postings::BlockSegmentPostings;
use tantivy::schema::IndexRecordOption;
use xerj_proto::fault::{Fault, Result};

use super::{Bm25, Built, Mask, Scorer, Scores, Segment, WINDOW, boxed};
use crate::reader::DocId;
use crate::reader::plan::Term;

/// Up to this many candidates in a window are looked up one by one.
const FEW_CANDIDATES: usize = WINDOW / 16;

pub(super) struct TermScorer {
    blocks: BlockSegmentPostings,
    bm25: Option<Bm25>,
    /// Only in text does it count how often a document has the term.
    has_frequencies: bool,
}

pub(super) fn scored(segment: Segment<'_>, term: &Term, boost: Option<f32>) -> Result<Built> {
    let has_frequencies = boost.is_some() && term.field.is_text();
    let Some(blocks) = blocks(segment, &term.field.term(&term.text), has_frequencies)? else {
        return Ok(None);
    };
    let bm25 = boost.map(|boost| Bm25::new(segment, &term.field, &term.statistics, boost));
    Ok(Some(boxed(TermScorer { blocks, bm25: bm25.transpose()?, has_frequencies })))
}

pub(super) fn unscored(segment: Segment<'_>, term: &tantivy::Term) -> Result<Built> {
    Ok(blocks(segment, term, false)?.map(TermScorer::unscored))
}

fn blocks(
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

    fn look_up(&mut self, base: DocId, mask: &mut Mask, scores: &mut Scores) {
        mask.retain(|at| {
            let doc = base + at as DocId;
            let place = self.blocks.seek(doc);
            let is_found = self.blocks.docs().get(place) == Some(&doc);
            if let Some(bm25) = self.bm25.as_ref().filter(|_| is_found) {
                let frequency = if self.has_frequencies { self.blocks.freqs()[place] } else { 1 };
                scores[at] = bm25.score(doc, frequency as f32);
            }
            is_found
        });
    }
}

impl Scorer for TermScorer {
    fn narrow(&mut self, base: DocId, mask: &mut Mask, scores: &mut Scores) {
        if mask.count() <= FEW_CANDIDATES {
            return self.look_up(base, mask, scores);
        }
        let mut found = Mask::default();
        let mut from = 0;
        // Blocks without a candidate are not unpacked.
        while let Some(candidate) = mask.next(from) {
            let start = self.blocks.seek(base + candidate as DocId);
            let docs = self.blocks.docs().get(start..).unwrap_or_default();
            let Some(last) = docs.last() else { break };
            from = (last - base) as usize + 1;
            let docs = &docs[..docs.partition_point(|doc| *doc < base + WINDOW as DocId)];
            let place = |doc: DocId| (doc - base) as usize % WINDOW;
            let Some(bm25) = &self.bm25 else {
                docs.iter().for_each(|doc| found.insert(place(*doc)));
                continue;
            };
            let frequencies = match self.has_frequencies {
                true => &self.blocks.freqs()[start..],
                false => &[1; 128],
            };
            // Scoring all of them is quicker than a branch that cannot be predicted.
            for (doc, frequency) in docs.iter().zip(frequencies) {
                found.insert(place(*doc));
                scores[place(*doc)] = bm25.score(*doc, *frequency as f32);
            }
        }
        mask.keep(&found);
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
