//! How often a document has a phrase whose words may be out of place.
//!
//! Each word has a cursor, which stands where the phrase would start if that word were in place.
//! The spread of the cursors is how far the words are out of place. The rearmost cursor moves on
//! until it passes another, and the least spread on its way is one match, worth `1 / (1 + spread)`.
//! This finds the matches that Lucene finds, which are not always all.

use std::collections::HashMap;

use super::phrase::Slot;
use crate::reader::plan::Phrase;

pub(super) struct Sloppy {
    slop: i64,
    /// For each slot, the others that share a term with it. No two may stand on one position.
    twins: Vec<Vec<usize>>,
    /// For each slot, which of its positions it stands on.
    cursors: Vec<usize>,
}

struct Walk<'a> {
    slots: &'a [Slot],
    twins: &'a [Vec<usize>],
    cursors: &'a mut [usize],
    /// The foremost start so far.
    front: i64,
}

impl Sloppy {
    pub(super) fn new(phrase: &Phrase) -> Self {
        let mut slots_of_terms: HashMap<&str, Vec<usize>> = HashMap::new();
        for (slot, (_, terms)) in phrase.slots.iter().enumerate() {
            terms.iter().for_each(|term| slots_of_terms.entry(term).or_default().push(slot));
        }
        let twins = phrase.slots.iter().enumerate().map(|(slot, (_, terms))| {
            let sharing = terms.iter().flat_map(|term| &slots_of_terms[term.as_str()]);
            sharing.copied().filter(|other| *other != slot).collect()
        });
        Self {
            slop: phrase.slop.into(),
            twins: twins.collect(),
            cursors: vec![0; phrase.slots.len()],
        }
    }

    pub(super) fn frequency(&mut self, slots: &[Slot]) -> f32 {
        self.cursors.fill(0);
        let mut walk =
            Walk { slots, twins: &self.twins, cursors: &mut self.cursors, front: i64::MIN };
        if !walk.part_twins() {
            return 0.0;
        }
        walk.front = (0..slots.len()).map(|slot| walk.start(slot)).max().unwrap_or_default();
        let mut frequency = 0.0;
        loop {
            let (spread, has_more) = walk.next_spread();
            if spread <= self.slop {
                frequency += 1.0 / (1.0 + spread as f32);
            }
            if !has_more {
                return frequency;
            }
        }
    }
}

impl Walk<'_> {
    fn position(&self, slot: usize) -> u32 {
        self.slots[slot].positions[self.cursors[slot]]
    }

    fn start(&self, slot: usize) -> i64 {
        i64::from(self.position(slot)) - i64::from(self.slots[slot].offset)
    }

    /// False if the word has no more positions.
    fn advance(&mut self, slot: usize) -> bool {
        if self.cursors[slot] + 1 == self.slots[slot].positions.len() {
            return false;
        }
        self.cursors[slot] += 1;
        self.front = self.front.max(self.start(slot));
        true
    }

    /// Of `slot` and a twin on its position, the one that is later in the phrase.
    fn crowded(&self, slot: usize) -> Option<usize> {
        let twin =
            self.twins[slot].iter().find(|twin| self.position(**twin) == self.position(slot));
        twin.map(|twin| slot.max(*twin))
    }

    /// Moves twins on until `slot`, and each that it displaces, stands alone.
    fn make_room(&mut self, mut slot: usize) -> bool {
        while let Some(later) = self.crowded(slot) {
            slot = later;
            if !self.advance(slot) {
                return false;
            }
        }
        true
    }

    /// All twins begin on their first positions, which may be the same.
    fn part_twins(&mut self) -> bool {
        for slot in 0..self.slots.len() {
            let is_taken = |walk: &Self| {
                let mut earlier = walk.twins[slot].iter().filter(|twin| **twin < slot);
                earlier.any(|twin| walk.position(*twin) == walk.position(slot))
            };
            while is_taken(self) {
                if !self.advance(slot) {
                    return false;
                }
            }
        }
        true
    }

    /// The least spread before the rearmost cursor passes another, and whether it got that far.
    fn next_spread(&mut self) -> (i64, bool) {
        let slots = 0..self.slots.len();
        let rearmost = slots.clone().min_by_key(|slot| self.start(*slot)).unwrap_or_default();
        let second = slots.filter(|slot| *slot != rearmost).map(|slot| self.start(slot)).min();
        let mut spread = self.front - self.start(rearmost);
        while self.advance(rearmost) && self.make_room(rearmost) {
            if Some(self.start(rearmost)) > second {
                return (spread, true);
            }
            spread = spread.min(self.front - self.start(rearmost));
        }
        (spread, false)
    }
}
