//! Which tokens of a text the query matches.

use std::collections::HashMap;
use std::ops::Range;

use xerj_mapping::Field;

use crate::reader::{Reader, Sought, SoughtKind};

/// A token that matched.
pub(super) struct Mark {
    pub(super) range: Range<usize>,
    /// What it matched. Fragments are scored by how many different terms they have.
    pub(super) term: String,
}

/// The marks of one value, by its bytes, in no order.
pub(super) fn find(reader: &Reader, field: &Field, value: &str, sought: &[&Sought]) -> Vec<Mark> {
    let mut marks = Vec::new();
    // For each term of each phrase: the tokens that it matches, by where the phrase would start.
    let mut candidates = HashMap::<(usize, usize), Vec<(i64, Mark)>>::new();
    if sought.is_empty() {
        return marks;
    }
    reader.visit_tokens(field, value, &mut |token, position, range| {
        for (number, sought) in sought.iter().enumerate() {
            let mark = |term: String| Mark { range: range.clone(), term };
            match &sought.what {
                SoughtKind::Term(term) if term == token => marks.push(mark(term.clone())),
                SoughtKind::Pattern(pattern) if pattern.matches(token) => {
                    marks.push(mark(format!("\0{number}")));
                }
                SoughtKind::Phrase { terms, .. } => {
                    let matching =
                        terms.iter().enumerate().filter(|(_, (_, it))| it.matches(token));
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
    for (number, sought) in sought.iter().enumerate() {
        if let SoughtKind::Phrase { terms, slop } = &sought.what {
            let slots = (0..terms.len()).map(|slot| candidates.remove(&(number, slot)));
            let slots: Option<Vec<_>> = slots.collect();
            marks.extend(slots.into_iter().flat_map(|slots| in_phrases(slots, i64::from(*slop))));
        }
    }
    marks
}

/// A phrase occurs where each of its terms would start it within `slop` of the others.
fn in_phrases(mut slots: Vec<Vec<(i64, Mark)>>, slop: i64) -> impl Iterator<Item = Mark> {
    slots.iter_mut().for_each(|slot| slot.sort_by_key(|(start, _)| *start));
    let has_all_from = |start: &i64| {
        slots.iter().all(|slot| {
            let next = slot.get(slot.partition_point(|(other, _)| other < start));
            next.is_some_and(|(other, _)| *other <= start + slop)
        })
    };
    let mut starts: Vec<i64> = slots.iter().flatten().map(|it| it.0).filter(has_all_from).collect();
    starts.sort_unstable();
    slots.into_iter().flatten().filter_map(move |(own, mark)| {
        let next = starts.get(starts.partition_point(|start| *start < own - slop));
        next.is_some_and(|start| *start <= own).then_some(mark)
    })
}
