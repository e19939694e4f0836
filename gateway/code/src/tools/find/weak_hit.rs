//! Decides whether the best hit is too weak to be trusted.

use itertools::Itertools;
use xerj_format::analysis::{split_words, stems};

use super::query::stem_sequence;
use super::query_terms::QueryTerms;
use super::ranked_passage::RankedPassage;

/// The share of the weight of the query's words that a hit must have.
const MIN_COVERAGE: f32 = 0.35;
const MAX_NAMED_WORDS: usize = 3;

/// Returns the reason why a hit is weak, which names the rarest words of the query that it lacks.
pub(super) fn reason(query: &str, terms: &QueryTerms, hit: &RankedPassage<'_>) -> Option<String> {
    let texts = [&hit.text, &hit.path].into_iter().chain(&hit.symbol);
    let present = texts.flat_map(|text| stems(text)).filter_map(|stem| Some(terms.get(&stem)?.0));
    let present = present.unique().collect_vec();
    let missing = missing_words(query, terms, |_, group| present.contains(&group))?;
    Some(format!("it lacks {missing}"))
}

/// Returns the reason why any hit is weak, if most of a title's words occur nowhere.
pub(super) fn unknown_words(title: &str, terms: &QueryTerms) -> Option<String> {
    let missing = missing_words(title, terms, |stem, _| terms.occurs(stem))?;
    Some(format!("no file has {missing}"))
}

/// Lists the rarest words that are not present, if they make up most of the text's weight.
/// `is_present` is given a stem and the number of its term group.
fn missing_words(
    text: &str,
    terms: &QueryTerms,
    is_present: impl Fn(&str, usize) -> bool,
) -> Option<String> {
    let mut words = split_words(text).unique_by(|word| word.text).collect_vec();
    // A question in Chinese, say, is rarely in the language of the code that it names.
    if words.iter().any(|word| !word.unspaced) {
        words.retain(|word| !word.unspaced);
    }
    let mut total_weight = 0.0;
    let mut missing = Vec::new();
    for word in words {
        let mut missing_weight = 0.0;
        for stem in stem_sequence(word) {
            let Some((group, weight)) = terms.get(&stem) else { continue };
            total_weight += weight;
            missing_weight += weight * f32::from(!is_present(&stem, group));
        }
        missing.extend((missing_weight > 0.0).then_some((word.text, missing_weight)));
    }
    let missing_weight: f32 = missing.iter().map(|(_, weight)| weight).sum();
    let rarest = missing.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1)).take(MAX_NAMED_WORDS);
    (missing_weight > (1.0 - MIN_COVERAGE) * total_weight)
        .then(|| rarest.map(|(word, _)| format!("`{word}`")).join(", "))
}
