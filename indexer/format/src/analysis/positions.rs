//! Finds the positions of a phrase's terms in a file's stored text.
//!
//! The index has no positions for `body`, because they would take a quarter of its size. A phrase
//! is matched against the text of the files that contain all of its words instead.

use std::ops::Range;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::split::{is_separator, split_words};
use super::stream::WordAnalyser;
use super::words::{END_MARK, Words};

/// Locates the terms of one phrase. A *slot* is one place in the phrase, which any of several terms
/// may fill.
pub struct TermLocator {
    /// The slots that each term fills.
    slots_by_term: FxHashMap<String, Vec<usize>>,
    /// A term that every match contains, if one can be searched for as plain bytes.
    anchor: Option<Finder<'static>>,
    /// The number of positions that a match covers.
    width: usize,
}

impl TermLocator {
    /// Creates a locator for the slots of a phrase, each given as its position and its terms. A
    /// phrase that `is_exact` has no slop.
    pub fn new(slots: &[(u32, Vec<String>)], is_exact: bool) -> Self {
        let mut slots_by_term: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (slot, (_, terms)) in slots.iter().enumerate() {
            terms.iter().for_each(|term| slots_by_term.entry(term.clone()).or_default().push(slot));
        }
        let required = slots.iter().filter_map(|(_, terms)| match &terms[..] {
            [term] if is_exact && term.is_ascii() => Some(term.trim_end_matches(END_MARK)),
            _ => None,
        });
        let longest = required.max_by_key(|term| term.len());
        Self {
            slots_by_term,
            anchor: longest.map(|term| Finder::new(term).into_owned()),
            width: slots.last().map_or(0, |(position, _)| *position as usize + 1),
        }
    }

    /// Visits the slots and positions of the terms in `text`, in the order of the positions.
    ///
    /// Occurrences that cannot be part of a match may be left out. The distances between the
    /// positions of one match are exact, but the positions themselves are not.
    pub fn locate(&self, text: &str, mut visit: impl FnMut(usize, u32)) {
        let mut buffer = String::new();
        let mut next_position = 0;
        for window in self.windows(text) {
            for word in split_words(&text[window]) {
                let word_position = next_position;
                Words.visit_terms(word, &mut buffer, |term, offset| {
                    let position = word_position + offset;
                    next_position = position + 1;
                    let slots = self.slots_by_term.get(term).into_iter().flatten();
                    slots.for_each(|slot| visit(*slot, position as u32));
                });
            }
            // The gap keeps a phrase from matching across two windows.
            next_position += self.width;
        }
    }

    /// Returns disjoint byte ranges in ascending order, such that every match lies within one.
    fn windows(&self, text: &str) -> Vec<Range<usize>> {
        let whole = 0..text.len();
        let Some(anchor) = &self.anchor else { return vec![whole] };
        let bytes = text.as_bytes();
        let mut hits: Vec<_> = anchor.find_iter(&bytes.to_ascii_lowercase()).collect();
        // Other characters can fold to ASCII letters, as the ligature `ﬁ` does.
        if !bytes.is_ascii() {
            let starts_run =
                |at: &usize| !bytes[*at].is_ascii() && bytes[..*at].last().is_none_or(u8::is_ascii);
            hits.extend(whole.filter(starts_run));
            hits.sort_unstable();
        }
        let mut windows: Vec<Range<usize>> = Vec::new();
        let mut previous_hit = None;
        for hit in hits {
            // A hit in the same run of word characters has the same window.
            let is_same_run = |previous| !bytes[previous..hit].iter().copied().any(is_separator);
            if previous_hit.replace(hit).is_some_and(is_same_run) {
                continue;
            }
            let covered = windows.last().map_or(0, |window| window.end).min(hit);
            let start = hit - length_of_words(bytes[covered..hit].iter().rev(), self.width);
            let end = hit + length_of_words(bytes[hit..].iter(), self.width);
            match windows.last_mut() {
                Some(last) if last.end >= start => last.end = last.end.max(end),
                _ => windows.push(start..end),
            }
        }
        windows
    }
}

/// Returns the number of bytes up to the separator that follows more than `count` words.
fn length_of_words<'a>(bytes: impl Iterator<Item = &'a u8>, count: usize) -> usize {
    let mut words = 0;
    let mut is_in_word = false;
    let is_needed = |byte: &&u8| {
        if !is_separator(**byte) {
            // Other characters may be punctuation, so only ASCII proves that there is a word.
            is_in_word |= byte.is_ascii();
        } else if std::mem::take(&mut is_in_word) {
            words += 1;
        }
        words <= count
    };
    bytes.take_while(is_needed).count()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::super::words::{phrase_spellings, word_tokens};
    use super::*;

    /// Counts the matches of a phrase among pairs of a slot and a position.
    fn count_matches(slots: &[(u32, Vec<String>)], found: &HashSet<(usize, u32)>) -> usize {
        let is_match = |start: u32| {
            (0..).zip(slots).all(|(slot, (offset, _))| found.contains(&(slot, start + offset)))
        };
        found.iter().filter(|(slot, start)| *slot == 0 && is_match(*start)).count()
    }

    #[test]
    fn a_phrase_matches_as_often_as_with_every_position() {
        let pieces =
            ["fi", "ﬁ", "Ab", "ab", "c", "_", " ", " ", ", ", "— ", "数", "x ", "y z ", "\n"];
        let mut rng = fastrand::Rng::with_seed(22);
        let mut text_of = |count: usize| -> String {
            (0..rng.usize(1..count)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
        };
        let mut total = 0;
        for _ in 0..600 {
            let text = text_of(400);
            for spelling in phrase_spellings(&text_of(6)) {
                let into_slot = |(position, term)| (position as u32, vec![term]);
                let slots: Vec<_> = spelling.into_iter().map(into_slot).collect();
                let mut all = HashSet::new();
                word_tokens(&text, &mut |term, position, _| {
                    let filled = (0..).zip(&slots).filter(|(_, (_, terms))| terms[0] == term);
                    all.extend(filled.map(|(slot, _)| (slot, position)));
                });
                let mut located = HashSet::new();
                TermLocator::new(&slots, true).locate(&text, |slot, position| {
                    located.insert((slot, position));
                });
                let expected = count_matches(&slots, &all);
                assert_eq!(count_matches(&slots, &located), expected, "{slots:?} in {text:?}");
                total += expected * usize::from(slots.len() > 1);
            }
        }
        assert!(total > 100, "{total}");
    }
}
