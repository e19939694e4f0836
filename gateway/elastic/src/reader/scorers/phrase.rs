//! Terms at set distances from each other.

use tantivy::DocSet;
use tantivy::postings::{Postings, SegmentPostings};
use tantivy::schema::IndexRecordOption;
use xerj_proto::fault::{Fault, Result};

use super::sloppy::Sloppy;
use super::term::TermScorer;
use super::{Bm25, Mask, Scorer, Scores, Segment, boolean};
use crate::reader::DocId;
use crate::reader::plan::Phrase;

/// Reading a document's positions costs about as much as this many postings.
const POSITIONS_COST: u64 = 16;

pub(crate) struct PhraseScorer {
    /// For each slot, the documents that have one of its terms. The cheapest first.
    having: Vec<Box<dyn Scorer>>,
    /// For each slot, its terms.
    postings: Vec<Vec<SegmentPostings>>,
    slots: Vec<Slot>,
    sloppy: Option<Sloppy>,
    bm25: Option<Bm25>,
}

/// One word of a phrase, in one document.
pub(super) struct Slot {
    /// Its place in the phrase.
    pub(super) offset: u32,
    /// Where the document has it, ascending. Never empty.
    pub(super) positions: Vec<u32>,
}

impl PhraseScorer {
    /// `None` if the segment lacks one of the words.
    pub(crate) fn new(
        segment: Segment<'_>,
        phrase: &Phrase,
        boost: Option<f32>,
    ) -> Result<Option<Self>> {
        let inverted = segment.tantivy().inverted_index(phrase.field.holder);
        let inverted = inverted.map_err(Fault::unreadable)?;
        let open = |text: &String| -> std::io::Result<_> {
            let Some(info) = inverted.get_term_info(&phrase.field.term(text))? else {
                return Ok(None);
            };
            let docs =
                inverted.read_block_postings_from_terminfo(&info, IndexRecordOption::Basic)?;
            let record = IndexRecordOption::WithFreqsAndPositions;
            Ok(Some((
                TermScorer::unscored(docs),
                inverted.read_postings_from_terminfo(&info, record)?,
            )))
        };
        let (mut having, mut postings, mut slots) = (Vec::new(), Vec::new(), Vec::new());
        for (offset, texts) in &phrase.slots {
            let opened = texts.iter().filter_map(|text| open(text).transpose());
            let (docs, positions): (Vec<_>, Vec<_>) =
                opened.collect::<std::io::Result<_>>().map_err(Fault::unreadable)?;
            let Some(docs) = boolean::any_of(docs) else { return Ok(None) };
            having.push(docs);
            postings.push(positions);
            slots.push(Slot { offset: *offset, positions: Vec::new() });
        }
        having.sort_by_key(|scorer| scorer.cost());
        let bm25 = boost.map(|boost| Bm25::new(segment, &phrase.field, &phrase.statistics, boost));
        let sloppy = (phrase.slop > 0).then(|| Sloppy::new(phrase));
        Ok(Some(Self { having, postings, slots, sloppy, bm25: bm25.transpose()? }))
    }

    /// How often a document that has all the words has the phrase. Documents ascend.
    pub(crate) fn frequency(&mut self, doc: DocId) -> f32 {
        for (slot, terms) in self.slots.iter_mut().zip(&mut self.postings) {
            slot.positions.clear();
            for postings in terms.iter_mut() {
                if postings.doc() <= doc && postings.seek(doc) == doc {
                    postings.append_positions_with_offset(0, &mut slot.positions);
                }
            }
            if terms.len() > 1 {
                slot.positions.sort_unstable();
                slot.positions.dedup();
            }
        }
        match &mut self.sloppy {
            Some(sloppy) => sloppy.frequency(&self.slots),
            None => exact_frequency(&mut self.slots) as f32,
        }
    }
}

/// Leaves in the first slot the positions at which the phrase starts.
fn exact_frequency(slots: &mut [Slot]) -> usize {
    let Some((first, others)) = slots.split_first_mut() else { return 0 };
    for other in others {
        let distance = other.offset - first.offset;
        let mut positions = other.positions.iter().peekable();
        first.positions.retain(|start| {
            let wanted = start.saturating_add(distance);
            while positions.next_if(|position| **position < wanted).is_some() {}
            positions.peek() == Some(&&wanted)
        });
    }
    first.positions.len()
}

impl Scorer for PhraseScorer {
    fn narrow(&mut self, base: DocId, mask: &mut Mask, scores: &mut Scores) {
        self.having.iter_mut().for_each(|scorer| scorer.narrow(base, mask, scores));
        mask.retain(|at| {
            let doc = base + at as DocId;
            let frequency = self.frequency(doc);
            if let Some(bm25) = self.bm25.as_ref().filter(|_| frequency > 0.0) {
                scores[at] = bm25.score(doc, frequency);
            }
            frequency > 0.0
        });
    }

    fn cost(&self) -> u64 {
        self.having.first().map_or(0, |cheapest| cheapest.cost() * POSITIONS_COST)
    }
}
