//! Documents that were found and scored before the plan was made.

use super::{Built, Mask, Scorer, Scores, Segment, WINDOW, boxed};
use crate::reader::{Address, DocId};

/// Ascending.
struct Settled(Vec<(DocId, f32)>);

pub(super) fn build(segment: Segment<'_>, found: &[(Address, f32)], boost: Option<f32>) -> Built {
    let own = found.iter().filter(|(address, _)| address.segment == segment.number);
    let own: Vec<_> = own.map(|(at, score)| (at.doc, score * boost.unwrap_or_default())).collect();
    (!own.is_empty()).then(|| boxed(Settled(own)))
}

impl Scorer for Settled {
    fn narrow(&mut self, base: DocId, mask: &mut Mask, scores: &mut Scores) {
        let mut found = Mask::default();
        let from = &self.0[self.0.partition_point(|(doc, _)| *doc < base)..];
        for (doc, score) in from.iter().take_while(|(doc, _)| ((doc - base) as usize) < WINDOW) {
            found.insert((doc - base) as usize);
            scores[(doc - base) as usize] = *score;
        }
        mask.keep(&found);
    }

    fn cost(&self) -> u64 {
        self.0.len() as u64
    }
}
