//! Finds the tokens of a text that the query matches, which are the ones to mark with tags.

use std::collections::HashMap;
use std::ops::Range;

use xerj_mapping::Field;

use crate::reader::{HighlightTarget, IndexReader, TargetTerms};

/// A token that the query matched.
pub(super) struct MatchedToken {
    /// The byte range of the token.
    pub(super) range: Range<usize>,
    /// The query term that it matched. A fragment scores higher if it has more distinct terms.
    pub(super) term: String,
}

/// Returns the matching tokens of one value, in no particular order.
pub(super) fn find(
    reader: &IndexReader,
    field: &Field,
    value: &str,
    targets: &[&HighlightTarget],
) -> Vec<MatchedToken> {
    let mut marks = Vec::new();
    // For each slot of each phrase, this holds the matching tokens, each with the position at which
    // the phrase would start.
    let mut candidates = HashMap::<(usize, usize), Vec<(i64, MatchedToken)>>::new();
    if targets.is_empty() {
        return marks;
    }
    reader.visit_tokens(field, value, &mut |token, position, range| {
        for (number, target) in targets.iter().enumerate() {
            let mark = |term: String| MatchedToken { range: range.clone(), term };
            match &target.terms {
                TargetTerms::Term(term) if term == token => marks.push(mark(term.clone())),
                TargetTerms::Pattern(pattern) if pattern.matches(token) => {
                    marks.push(mark(format!("\0{number}")));
                }
                TargetTerms::Phrase { terms, .. } => {
                    let matching =
                        terms.iter().enumerate().filter(|(_, (_, matcher))| matcher.matches(token));
                    for (slot, (offset, _)) in matching {
                        let start = i64::from(position) - i64::from(*offset);
                        candidates
                            .entry((number, slot))
                            .or_default()
                            .push((start, mark(token.into())));
                    }
                }
                _ => {}
            }
        }
    });
    for (number, target) in targets.iter().enumerate() {
        if let TargetTerms::Phrase { terms, slop } = &target.terms {
            let slots = (0..terms.len()).map(|slot| candidates.remove(&(number, slot)));
            let slots: Option<Vec<_>> = slots.collect();
            marks.extend(slots.into_iter().flat_map(|slots| in_phrases(slots, i64::from(*slop))));
        }
    }
    marks
}

/// Keeps the tokens that are part of an occurrence of the phrase. The phrase occurs where the
/// starts implied by all of its slots lie within `slop` of each other.
fn in_phrases(
    mut slots: Vec<Vec<(i64, MatchedToken)>>,
    slop: i64,
) -> impl Iterator<Item = MatchedToken> {
    slots.iter_mut().for_each(|slot| slot.sort_by_key(|(start, _)| *start));
    let has_all_from = |start: &i64| {
        slots.iter().all(|slot| {
            let next = slot.get(slot.partition_point(|(other, _)| other < start));
            next.is_some_and(|(other, _)| *other <= start + slop)
        })
    };
    let mut starts: Vec<i64> =
        slots.iter().flatten().map(|(start, _)| *start).filter(has_all_from).collect();
    starts.sort_unstable();
    slots.into_iter().flatten().filter_map(move |(token_start, mark)| {
        let next = starts.get(starts.partition_point(|start| *start < token_start - slop));
        next.is_some_and(|start| *start <= token_start).then_some(mark)
    })
}
