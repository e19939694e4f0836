//! What a query looks for, for highlights.

use crate::reader::TermMatcher;
use crate::reader::plan::Plan;
use crate::reader::terms::TermField;

/// Something that a query looks for in one field.
#[derive(Clone, Debug)]
pub struct Sought {
    /// The field's path.
    pub field: String,
    /// What is looked for, as the field's analyser spells it.
    pub what: SoughtKind,
    /// The product of the boosts around it.
    pub boost: f32,
}

/// A term, a phrase or a set of terms.
#[derive(Clone, Debug)]
pub enum SoughtKind {
    /// One term.
    Term(String),
    /// Terms at set distances from each other.
    Phrase {
        /// What may stand at each position, ascending.
        terms: Vec<(u32, TermMatcher)>,
        /// How many positions they may be out of place in all.
        slop: u32,
    },
    /// Any of a set of terms.
    Pattern(TermMatcher),
}

pub(crate) fn collect(plan: &Plan, boost: f32, all: &mut Vec<Sought>) {
    let mut add = |terms: &TermField, what| {
        all.push(Sought { field: terms.field.path.clone(), what, boost });
    };
    match plan {
        Plan::Term(term) => add(&term.field, SoughtKind::Term(term.text.clone())),
        Plan::Terms(terms) => add(&terms.field, SoughtKind::Pattern(terms.matcher.clone())),
        Plan::Phrase(phrase) => {
            let slots = phrase.slots.iter();
            let terms =
                slots.map(|(at, terms)| (*at, TermMatcher::listed(terms.clone()))).collect();
            add(&phrase.field, SoughtKind::Phrase { terms, slop: phrase.slop });
        }
        Plan::Boosted(plan, factor) => collect(plan, boost * factor, all),
        _ => plan.wanted_parts().into_iter().for_each(|part| collect(part, boost, all)),
    }
}
