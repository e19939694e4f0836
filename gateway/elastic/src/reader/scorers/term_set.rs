//! Any of a set of terms or documents, without scores.

use std::ops::ControlFlow;
use std::sync::Arc;

use tantivy::postings::{BlockSegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption::Basic;
use xerj_proto::fault::{Fault, Result};

use super::term::TermScorer;
use super::{Built, Mask, Scorer, Scores, Segment, WINDOW, boolean, boxed};
use crate::reader::plan::Terms;
use crate::reader::{Address, DocId};

/// Up to this many terms are read side by side, and only where there are candidates.
const MAX_OPEN_TERMS: usize = 16;

/// The documents of a whole segment, by window.
struct Collected(Arc<[Mask]>);

pub(super) fn build(segment: Segment<'_>, terms: &Terms) -> Result<Built> {
    let kept = &terms.collected[segment.number as usize];
    if let Some(masks) = kept.get() {
        return Ok(Some(boxed(Collected(Arc::clone(masks)))));
    }
    let inverted =
        segment.tantivy().inverted_index(terms.field.holder).map_err(Fault::unreadable)?;
    let open = |info: &TermInfo| {
        inverted.read_block_postings_from_terminfo(info, Basic).map_err(Fault::unreadable)
    };
    let visit = |visit: &mut dyn FnMut(&TermInfo) -> ControlFlow<()>| {
        terms
            .field
            .visit(segment.reader, segment.number, &terms.matcher, &mut |_, info| visit(info))
    };

    let mut few = Vec::new();
    visit(&mut |info| {
        few.push(info.clone());
        if few.len() > MAX_OPEN_TERMS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    if few.len() <= MAX_OPEN_TERMS {
        let scorers = few.iter().map(|info| open(info).map(TermScorer::unscored));
        return Ok(boolean::any_of(scorers.collect::<Result<_>>()?));
    }

    let (mut masks, mut blocks, mut outcome) = (no_documents(segment), open(&few[0])?, Ok(()));
    visit(&mut |info| {
        outcome = inverted.reset_block_postings_from_terminfo(info, &mut blocks);
        if outcome.is_err() {
            return ControlFlow::Break(());
        }
        collect(&mut blocks, &mut masks);
        ControlFlow::Continue(())
    })?;
    outcome.map_err(Fault::unreadable)?;
    Ok(Some(boxed(Collected(Arc::clone(kept.get_or_init(|| masks.into()))))))
}

pub(super) fn documents(segment: Segment<'_>, addresses: &[Address]) -> Built {
    let mut masks = no_documents(segment);
    for address in addresses.iter().filter(|address| address.segment == segment.number) {
        insert(&mut masks, address.doc);
    }
    Some(boxed(Collected(masks.into())))
}

fn no_documents(segment: Segment<'_>) -> Vec<Mask> {
    vec![Mask::default(); (segment.max_doc() as usize).div_ceil(WINDOW)]
}

fn insert(masks: &mut [Mask], doc: DocId) {
    masks[doc as usize / WINDOW].insert(doc as usize % WINDOW);
}

fn collect(blocks: &mut BlockSegmentPostings, masks: &mut [Mask]) {
    let mut left = blocks.doc_freq() as usize;
    loop {
        blocks.docs().iter().for_each(|doc| insert(masks, *doc));
        if blocks.docs().is_empty() || left <= blocks.docs().len() {
            return;
        }
        left -= blocks.docs().len();
        blocks.advance();
    }
}

impl Scorer for Collected {
    fn narrow(&mut self, base: DocId, mask: &mut Mask, _: &mut Scores) {
        mask.keep(&self.0[base as usize / WINDOW]);
    }

    /// Its work is done.
    fn cost(&self) -> u64 {
        0
    }
}
