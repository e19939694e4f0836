//! Extracts the terms and phrases that a query searches for, so that they can be highlighted.

use crate::reader::TermMatcher;
use crate::reader::plan::Plan;
use crate::reader::terms::TermField;

/// A term, phrase or set of terms that a query searches for in one field.
#[derive(Clone, Debug)]
pub struct HighlightTarget {
    /// The path of the field.
    pub field: String,
    /// The terms, as the field's analyser produces them.
    pub terms: TargetTerms,
    /// The product of the boosts of the enclosing queries.
    pub boost: f32,
}

/// The terms of a [`HighlightTarget`].
#[derive(Clone, Debug)]
pub enum TargetTerms {
    /// A single term.
    Term(String),
    /// A sequence of terms at fixed distances from each other.
    Phrase {
        /// The positions of the phrase in ascending order, each with the terms that may occur
        /// there.
        terms: Vec<(u32, TermMatcher)>,
        /// The total number of positions by which the terms may be displaced.
        slop: u32,
    },
    /// Any term of a set.
    Pattern(TermMatcher),
}

/// Appends the targets of `plan` to `targets`, skipping its negative clauses.
pub(crate) fn collect(plan: &Plan, boost: f32, targets: &mut Vec<HighlightTarget>) {
    let mut add = |term_field: &TermField, terms| {
        targets.push(HighlightTarget { field: term_field.field.path.clone(), terms, boost });
    };
    match plan {
        Plan::Term(term) => add(&term.field, TargetTerms::Term(term.text.clone())),
        Plan::Terms(terms) => add(&terms.field, TargetTerms::Pattern(terms.matcher.clone())),
        Plan::Phrase(phrase) => {
            let slots = phrase.slots.iter();
            let terms = slots
                .map(|(position, terms)| (*position, TermMatcher::listed(terms.clone())))
                .collect();
            add(&phrase.field, TargetTerms::Phrase { terms, slop: phrase.slop });
        }
        Plan::Boosted(plan, factor) => collect(plan, boost * factor, targets),
        _ => plan.positive_children().into_iter().for_each(|part| collect(part, boost, targets)),
    }
}
