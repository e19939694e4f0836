//! Matches any of a set of terms, or a list of documents, without scoring.

use std::ops::ControlFlow;
use std::sync::Arc;

use tantivy::postings::{BlockSegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption::Basic;
use xerj_proto::fault::{Fault, Result};

use super::term::TermScorer;
use super::{
    OptionalScorer, Scorer, Segment, WINDOW_SIZE, WindowMask, WindowScores, boolean, boxed,
};
use crate::reader::plan::TermSetPlan;
use crate::reader::{DocId, DocumentAddress};

/// The maximum number of terms whose postings are read lazily, only where there are candidates. The
/// postings of a larger set are collected in advance.
const MAX_OPEN_TERMS: usize = 16;

/// Holds the matching documents of a whole segment, as one mask for each window.
struct BitsetScorer(Arc<[WindowMask]>);

pub(super) fn build(segment: Segment<'_>, terms: &TermSetPlan) -> Result<OptionalScorer> {
    let cached = &terms.collected[segment.number as usize];
    if let Some(masks) = cached.get() {
        return Ok(Some(boxed(BitsetScorer(Arc::clone(masks)))));
    }
    let inverted =
        segment.tantivy().inverted_index(terms.field.tantivy_field).map_err(Fault::unreadable)?;
    let open = |info: &TermInfo| {
        inverted.read_block_postings_from_terminfo(info, Basic).map_err(Fault::unreadable)
    };
    let visit = |visit: &mut dyn FnMut(&TermInfo) -> ControlFlow<()>| {
        terms
            .field
            .visit(segment.reader, segment.number, &terms.matcher, &mut |_, info| visit(info))
    };

    let mut first_terms = Vec::new();
    visit(&mut |info| {
        first_terms.push(info.clone());
        if first_terms.len() > MAX_OPEN_TERMS {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    if first_terms.len() <= MAX_OPEN_TERMS {
        let scorers = first_terms.iter().map(|info| open(info).map(TermScorer::unscored));
        return Ok(boolean::any_of(scorers.collect::<Result<_>>()?));
    }

    let mut masks = empty_masks(segment);
    let mut blocks = open(&first_terms[0])?;
    let mut outcome = Ok(());
    visit(&mut |info| {
        outcome = inverted.reset_block_postings_from_terminfo(info, &mut blocks);
        if outcome.is_err() {
            return ControlFlow::Break(());
        }
        collect(&mut blocks, &mut masks);
        ControlFlow::Continue(())
    })?;
    outcome.map_err(Fault::unreadable)?;
    Ok(Some(boxed(BitsetScorer(Arc::clone(cached.get_or_init(|| masks.into()))))))
}

pub(super) fn documents(segment: Segment<'_>, addresses: &[DocumentAddress]) -> OptionalScorer {
    let mut masks = empty_masks(segment);
    for address in addresses.iter().filter(|address| address.segment == segment.number) {
        insert(&mut masks, address.doc);
    }
    Some(boxed(BitsetScorer(masks.into())))
}

fn empty_masks(segment: Segment<'_>) -> Vec<WindowMask> {
    vec![WindowMask::default(); (segment.max_doc() as usize).div_ceil(WINDOW_SIZE)]
}

fn insert(masks: &mut [WindowMask], doc: DocId) {
    masks[doc as usize / WINDOW_SIZE].insert(doc as usize % WINDOW_SIZE);
}

fn collect(blocks: &mut BlockSegmentPostings, masks: &mut [WindowMask]) {
    let mut remaining = blocks.doc_freq() as usize;
    loop {
        blocks.docs().iter().for_each(|doc| insert(masks, *doc));
        if blocks.docs().is_empty() || remaining <= blocks.docs().len() {
            return;
        }
        remaining -= blocks.docs().len();
        blocks.advance();
    }
}

impl Scorer for BitsetScorer {
    fn score_window(&mut self, base: DocId, mask: &mut WindowMask, _: &mut WindowScores) {
        mask.intersect_with(&self.0[base as usize / WINDOW_SIZE]);
    }

    /// The cost is zero, because the postings have already been read.
    fn cost(&self) -> u64 {
        0
    }
}
