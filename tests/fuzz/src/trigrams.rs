//! Checks that the trigram filter of `grep` never excludes a text that the pattern matches.
//!
//! The input's first line is the pattern, and the rest is the text.

use std::collections::HashSet;

use serde_json::json;
use xerj_code::Pattern;
use xerj_format::analysis::{punctuation_pair_term, trigram_term, underscore_gram_term};
use xerj_format::lookup::TrigramQuery;

use crate::tokenizers::stored_tokens;

pub(crate) fn check(input: &[u8]) -> bool {
    let input = String::from_utf8_lossy(input);
    let (pattern, text) = input.split_once('\n').unwrap_or((&input, &input));
    let terms = stored_tokens("trigrams", text).into_iter().map(|token| token.text).collect();
    let mut has_matched = false;
    for ignore_case in [false, true] {
        let request = json!({"pattern": pattern, "ignore_case": ignore_case});
        let request = serde_json::from_value(request).expect("these are grep's arguments");
        let Ok(pattern) = Pattern::new(&request) else { continue };
        if pattern.matching_lines(text, 0).is_ok_and(|(_, count)| count > 0) {
            assert!(admits(&pattern.trigrams, &terms), "{:?}", pattern.trigrams);
            has_matched = true;
        }
    }
    has_matched
}

/// Evaluates a trigram query against the terms of one text.
fn admits(plan: &TrigramQuery, terms: &HashSet<String>) -> bool {
    let has = |term: Option<String>| term.is_none_or(|term| terms.contains(&term));
    match plan {
        TrigramQuery::Trigram(trigram) => has(trigram_term(*trigram)),
        TrigramQuery::FiveGram(five_gram) => has(underscore_gram_term(*five_gram)),
        TrigramQuery::Pair(pair) => has(punctuation_pair_term(*pair)),
        TrigramQuery::All(clauses) => clauses.iter().all(|plan| admits(plan, terms)),
        TrigramQuery::Any(clauses) => clauses.iter().any(|plan| admits(plan, terms)),
    }
}
