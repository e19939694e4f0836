//! Decides whether the best hit for a short query is too weak to be trusted.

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
    let mut total_weight = 0.0;
    let mut missing = Vec::new();
    for word in split_words(query).unique_by(|word| word.text) {
        let groups =
            stem_sequence(word).into_iter().filter_map(|stem| terms.get(&stem)).collect_vec();
        total_weight += groups.iter().map(|(_, weight)| weight).sum::<f32>();
        let absent = groups.iter().filter(|(group, _)| !present.contains(group));
        missing.push((word.text, absent.map(|(_, weight)| weight).sum::<f32>()));
    }
    missing.retain(|(_, weight)| *weight > 0.0);
    let missing_weight: f32 = missing.iter().map(|(_, weight)| weight).sum();
    let rarest = missing.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1)).take(MAX_NAMED_WORDS);
    (missing_weight > (1.0 - MIN_COVERAGE) * total_weight)
        .then(|| format!("it lacks {}", rarest.map(|(word, _)| format!("`{word}`")).join(", ")))
}
