//! Blends the statistics of one term across several fields, for `cross_fields` queries.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Plan;

/// Combines the plans for one word in several fields, each with its boost.
///
/// The term gets about the same document frequency in every field, namely the highest one.
/// Otherwise the field in which the word is rarest, and so least relevant, would score best.
pub(super) fn blend(field_plans: Vec<(Plan, f32)>, tie_breaker: f32) -> Plan {
    let (mut terms, mut others): (Vec<_>, Vec<_>) =
        field_plans.into_iter().partition(|(plan, _)| matches!(plan, Plan::Term(_)));
    let statistics = terms.iter_mut().filter_map(|(plan, _)| match plan {
        Plan::Term(term) => Some(&mut term.statistics),
        _ => None,
    });
    let mut present = statistics
        .filter(|field| field.doc_freqs.iter().any(|doc_freq| *doc_freq > 0))
        .collect_vec();
    present.sort_by_key(|field| Reverse(field.doc_freqs[0]));
    let ceiling = present.iter().map(|field| field.terms).min().unwrap_or_default();
    let mut previous_doc_freq = present.first().map_or(0, |field| field.doc_freqs[0]);
    let mut blended_doc_freq = previous_doc_freq;
    for field in present {
        // A field in which the term is rarer gets a slightly higher frequency, so that ties go to
        // the field in which it is most common.
        blended_doc_freq += u64::from(field.doc_freqs[0] < previous_doc_freq);
        previous_doc_freq = field.doc_freqs[0];
        field.doc_freqs[0] = blended_doc_freq.min(field.documents).min(ceiling);
    }
    let best_of = |plans: Vec<(Plan, f32)>| {
        let boosted = plans.into_iter().map(|(plan, boost)| plan.boosted(boost));
        Plan::best_of(boosted.collect(), tie_breaker)
    };
    if !terms.is_empty() {
        others.push((best_of(terms), 1.0));
    }
    best_of(others)
}
