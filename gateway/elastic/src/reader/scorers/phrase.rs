//! Matches and scores phrases, whose terms must occur at fixed distances from each other.

use std::sync::Arc;

use tantivy::postings::{Postings, SegmentPostings};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocAddress, DocSet};
use xerj_format::Snapshot;
use xerj_format::analysis::TermLocator;
use xerj_format::schema::FIELDS;
use xerj_proto::fault::{Fault, Result};

use super::sloppy_phrase::SloppyMatcher;
use super::slot::PhraseSlot;
use super::term::TermScorer;
use super::{Bm25, Scorer, Segment, WindowMask, WindowScores, boolean};
use crate::reader::DocId;
use crate::reader::plan::PhrasePlan;

/// The approximate cost of reading one document's positions, measured in postings.
const POSITIONS_COST: u64 = 16;

/// The approximate cost of finding the positions in a file's stored text.
const STORED_TEXT_COST: u64 = 4096;

/// The place that the positions of a phrase's terms are read from.
enum PositionSource {
    /// For each slot, the postings with positions of each of its terms.
    Postings(Vec<Vec<SegmentPostings>>),
    /// The stored text of the files in a segment, whose `body` has no positions.
    StoredText { snapshot: Arc<Snapshot>, segment: u32, locator: Box<TermLocator> },
}

pub(crate) struct PhraseScorer {
    /// For each slot, a scorer that matches the documents with one of its terms, cheapest first.
    slot_filters: Vec<Box<dyn Scorer>>,
    positions: PositionSource,
    slots: Vec<PhraseSlot>,
    sloppy: Option<SloppyMatcher>,
    bm25: Option<Bm25>,
}

impl PhraseScorer {
    /// Builds the scorer, or returns `None` if the segment lacks one of the words.
    pub(crate) fn new(
        segment: Segment<'_>,
        phrase: &PhrasePlan,
        boost: Option<f32>,
    ) -> Result<Option<Self>> {
        let inverted = segment.tantivy().inverted_index(phrase.field.tantivy_field);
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
        let mut slot_filters = Vec::new();
        let mut postings = Vec::new();
        let mut slots = Vec::new();
        for (offset, texts) in &phrase.slots {
            let opened = texts.iter().filter_map(|text| open(text).transpose());
            let (docs, positions): (Vec<_>, Vec<_>) =
                opened.collect::<std::io::Result<_>>().map_err(Fault::unreadable)?;
            let Some(docs) = boolean::any_of(docs) else { return Ok(None) };
            slot_filters.push(docs);
            postings.push(positions);
            slots.push(PhraseSlot { offset: *offset, positions: Vec::new() });
        }
        slot_filters.sort_by_key(|scorer| scorer.cost());
        let bm25 = boost.map(|boost| Bm25::new(segment, &phrase.field, &phrase.statistics, boost));
        let sloppy = (phrase.slop > 0).then(|| SloppyMatcher::new(phrase));
        let positions = if phrase.field.tantivy_field == FIELDS.body {
            PositionSource::StoredText {
                snapshot: Arc::clone(&segment.reader.snapshot),
                segment: segment.number,
                locator: Box::new(TermLocator::new(&phrase.slots, phrase.slop == 0)),
            }
        } else {
            PositionSource::Postings(postings)
        };
        Ok(Some(Self { slot_filters, positions, slots, sloppy, bm25: bm25.transpose()? }))
    }

    /// Returns how often the phrase occurs in `doc`, which must contain all of its words. Documents
    /// must be given in ascending order.
    pub(crate) fn frequency(&mut self, doc: DocId) -> f32 {
        self.positions.read(doc, &mut self.slots);
        if self.slots.iter().any(|slot| slot.positions.is_empty()) {
            return 0.0;
        }
        match &mut self.sloppy {
            Some(sloppy) => sloppy.frequency(&self.slots),
            None => exact_frequency(&mut self.slots) as f32,
        }
    }
}

impl PositionSource {
    /// Fills each slot with the positions of its terms in `doc`, in ascending order.
    fn read(&mut self, doc: DocId, slots: &mut [PhraseSlot]) {
        slots.iter_mut().for_each(|slot| slot.positions.clear());
        match self {
            Self::Postings(postings) => {
                for (slot, terms) in slots.iter_mut().zip(postings) {
                    for postings in terms.iter_mut() {
                        if postings.doc() <= doc && postings.seek(doc) == doc {
                            postings.append_positions_with_offset(0, &mut slot.positions);
                        }
                    }
                    if terms.len() > 1 {
                        slot.positions.sort_unstable();
                    }
                }
            }
            Self::StoredText { snapshot, segment, locator } => {
                // A record that fails its checksum marks the index as damaged, which fails the
                // search when it ends.
                let record = snapshot.file(DocAddress::new(*segment, doc));
                let text = record.and_then(|record| record.text()).unwrap_or_default();
                locator.locate(&text, |slot, position| slots[slot].positions.push(position));
            }
        }
        slots.iter_mut().for_each(|slot| slot.positions.dedup());
    }

    fn cost(&self) -> u64 {
        match self {
            Self::Postings(_) => POSITIONS_COST,
            Self::StoredText { .. } => STORED_TEXT_COST,
        }
    }
}

/// Counts the exact occurrences of a phrase, and leaves their starts in the first slot.
fn exact_frequency(slots: &mut [PhraseSlot]) -> usize {
    let Some((first, others)) = slots.split_first_mut() else { return 0 };
    for other in others {
        let distance = other.offset - first.offset;
        let mut positions = other.positions.iter().peekable();
        first.positions.retain(|start| {
            let expected = start.saturating_add(distance);
            while positions.next_if(|position| **position < expected).is_some() {}
            positions.peek() == Some(&&expected)
        });
    }
    first.positions.len()
}

impl Scorer for PhraseScorer {
    fn score_window(&mut self, base: DocId, mask: &mut WindowMask, scores: &mut WindowScores) {
        self.slot_filters.iter_mut().for_each(|scorer| scorer.score_window(base, mask, scores));
        mask.retain(|offset| {
            let doc = base + offset as DocId;
            let frequency = self.frequency(doc);
            if let Some(bm25) = self.bm25.as_ref().filter(|_| frequency > 0.0) {
                scores[offset] = bm25.score(doc, frequency);
            }
            frequency > 0.0
        });
    }

    fn cost(&self) -> u64 {
        self.slot_filters.first().map_or(0, |cheapest| cheapest.cost() * self.positions.cost())
    }
}
