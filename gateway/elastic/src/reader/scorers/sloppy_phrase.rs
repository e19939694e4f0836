//! Computes the frequency of a phrase with slop, whose words may be displaced.
//!
//! Each word has a cursor over its positions, which implies where the phrase would start if that
//! word were in place. The spread between these starts is how far the words are displaced. The
//! rearmost cursor advances until it passes another, and the smallest spread on the way is one
//! match, which adds `1 / (1 + spread)` to the frequency. This finds the same matches as Lucene,
//! which does not always find all of them.

use std::collections::HashMap;

use super::slot::PhraseSlot;
use crate::reader::plan::PhrasePlan;

pub(super) struct SloppyMatcher {
    slop: i64,
    /// For each slot, the other slots that share a term with it. Two such slots may not match the
    /// same position in the document.
    repeats: Vec<Vec<usize>>,
    /// For each slot, the index of its current position.
    cursors: Vec<usize>,
}

/// The state of the cursors while one document is matched.
struct CursorState<'a> {
    slots: &'a [PhraseSlot],
    repeats: &'a [Vec<usize>],
    cursors: &'a mut [usize],
    /// The highest phrase start that any cursor has reached.
    max_start: i64,
}

impl SloppyMatcher {
    pub(super) fn new(phrase: &PhrasePlan) -> Self {
        let mut slots_by_term: HashMap<&str, Vec<usize>> = HashMap::new();
        for (slot, (_, terms)) in phrase.slots.iter().enumerate() {
            terms.iter().for_each(|term| slots_by_term.entry(term).or_default().push(slot));
        }
        let repeats = phrase.slots.iter().enumerate().map(|(slot, (_, terms))| {
            let sharing = terms.iter().flat_map(|term| &slots_by_term[term.as_str()]);
            sharing.copied().filter(|other| *other != slot).collect()
        });
        Self {
            slop: phrase.slop.into(),
            repeats: repeats.collect(),
            cursors: vec![0; phrase.slots.len()],
        }
    }

    pub(super) fn frequency(&mut self, slots: &[PhraseSlot]) -> f32 {
        self.cursors.fill(0);
        let mut state = CursorState {
            slots,
            repeats: &self.repeats,
            cursors: &mut self.cursors,
            max_start: i64::MIN,
        };
        if !state.separate_repeats() {
            return 0.0;
        }
        state.max_start = (0..slots.len()).map(|slot| state.start(slot)).max().unwrap_or_default();
        let mut frequency = 0.0;
        loop {
            let (spread, has_more) = state.next_spread();
            if spread <= self.slop {
                frequency += 1.0 / (1.0 + spread as f32);
            }
            if !has_more {
                return frequency;
            }
        }
    }
}

impl CursorState<'_> {
    fn position(&self, slot: usize) -> u32 {
        self.slots[slot].positions[self.cursors[slot]]
    }

    /// Returns where the phrase would start if the word of `slot` were in place.
    fn start(&self, slot: usize) -> i64 {
        i64::from(self.position(slot)) - i64::from(self.slots[slot].offset)
    }

    /// Moves a slot to its next position. Returns `false` if it has no more.
    fn advance(&mut self, slot: usize) -> bool {
        if self.cursors[slot] + 1 == self.slots[slot].positions.len() {
            return false;
        }
        self.cursors[slot] += 1;
        self.max_start = self.max_start.max(self.start(slot));
        true
    }

    /// If a repeat of `slot` is on the same position, returns whichever of the two comes later in
    /// the phrase.
    fn colliding_slot(&self, slot: usize) -> Option<usize> {
        let repeat =
            self.repeats[slot].iter().find(|repeat| self.position(**repeat) == self.position(slot));
        repeat.map(|repeat| slot.max(*repeat))
    }

    /// Advances slots until neither `slot` nor any slot that it displaces shares a position.
    /// Returns `false` if a slot runs out of positions.
    fn resolve_collisions(&mut self, mut slot: usize) -> bool {
        while let Some(later) = self.colliding_slot(slot) {
            slot = later;
            if !self.advance(slot) {
                return false;
            }
        }
        true
    }

    /// Moves repeated words apart at the start, when their first positions may coincide. Returns
    /// `false` if a slot runs out of positions.
    fn separate_repeats(&mut self) -> bool {
        for slot in 0..self.slots.len() {
            let is_taken = |state: &Self| {
                let mut earlier = state.repeats[slot].iter().filter(|repeat| **repeat < slot);
                earlier.any(|repeat| state.position(*repeat) == state.position(slot))
            };
            while is_taken(self) {
                if !self.advance(slot) {
                    return false;
                }
            }
        }
        true
    }

    /// Advances the rearmost cursor until it passes another. Returns the smallest spread on the
    /// way, and whether the cursor got that far.
    fn next_spread(&mut self) -> (i64, bool) {
        let slots = 0..self.slots.len();
        let rearmost = slots.clone().min_by_key(|slot| self.start(*slot)).unwrap_or_default();
        let second = slots.filter(|slot| *slot != rearmost).map(|slot| self.start(slot)).min();
        let mut spread = self.max_start - self.start(rearmost);
        while self.advance(rearmost) && self.resolve_collisions(rearmost) {
            if Some(self.start(rearmost)) > second {
                return (spread, true);
            }
            spread = spread.min(self.max_start - self.start(rearmost));
        }
        (spread, false)
    }
}
