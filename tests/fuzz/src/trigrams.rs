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
    let mut has_matched = false;
    for text in [text, &text.replace('\n', "\r\n")] {
        let terms = stored_tokens("trigrams", text).into_iter().map(|token| token.text).collect();
        for (ignore_case, multiline) in [(false, false), (true, false), (false, true)] {
            let request =
                json!({"pattern": pattern, "ignore_case": ignore_case, "multiline": multiline});
            let request = serde_json::from_value(request).expect("these are grep's arguments");
            let Ok(pattern) = Pattern::new(&request) else { continue };
            // In a PDF, a literal also matches across line ends.
            let is_match =
                |format| pattern.matches(text, format).is_ok_and(|hits| !hits.is_empty());
            if is_match("txt") || is_match("pdf") {
                assert!(admits(&pattern.trigrams, &terms), "{:?}", pattern.trigrams);
                has_matched = true;
            }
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
