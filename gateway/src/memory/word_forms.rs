//! Finds the forms that a query's words have in a namespace, in languages besides English.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_format::analysis::{ProseLanguage, WordForms, split_words, stem};

use super::namespace::NamespaceReader;
use super::record::STEMS_FIELD;
use crate::error::Result;

/// The maximum number of a query's words whose forms are looked up.
const MAX_WORDS: usize = 12;
/// The maximum number of memories that are read for the forms of one word.
const MAX_READ_MEMORIES: usize = 100;
const MAX_FORMS: usize = 32;

/// Returns a query for each word of `text` that has other forms among the memories that pass
/// `filters`. It matches a memory that has such a form in place of the word. This call blocks.
pub(super) fn queries(
    reader: &NamespaceReader,
    text: &str,
    filters: &[Value],
) -> Result<Vec<Value>> {
    let words = split_words(text).filter_map(|word| WordForms::of(word.text));
    let mut queries = Vec::new();
    for forms in words.unique_by(|forms| forms.word().to_owned()).take(MAX_WORDS) {
        let own_stem = stem(forms.word());
        let has_word = json!({"term": {STEMS_FIELD: own_stem}});
        let patterns = forms.patterns().into_iter();
        let similar = patterns.map(|pattern| json!({"regexp": {STEMS_FIELD: pattern}}));
        let candidates = json!({"bool": {
            "must": {"bool": {"should": similar.collect_vec()}},
            "must_not": has_word,
            "filter": filters,
        }});
        let mut weights = BTreeMap::new();
        for memory in reader.find(json!({"query": candidates, "size": MAX_READ_MEMORIES}))? {
            for (offset, other, relation) in forms.find_in(&memory.text) {
                let is_english = forms.needs_context(&other)
                    && ProseLanguage::around(&memory.text, offset) == ProseLanguage::English;
                if !is_english {
                    weights.insert(stem(&other), relation.weight());
                }
            }
        }
        if weights.is_empty() {
            continue;
        }
        // A rare form must not outscore the word itself, so it gets part of the word's worst score.
        let lowest = json!({"query": has_word, "size": 1, "sort": [{"_score": "asc"}]});
        let word_score = reader.find(lowest)?.first().and_then(|memory| memory.score);
        let clauses = weights.into_iter().take(MAX_FORMS).map(|(term, weight)| match word_score {
            Some(score) => {
                let has_form = json!({"term": {STEMS_FIELD: term}});
                json!({"constant_score": {"filter": has_form, "boost": weight * score}})
            }
            None => json!({"term": {STEMS_FIELD: {"value": term, "boost": weight}}}),
        });
        let best_form = json!({"dis_max": {"queries": clauses.collect_vec()}});
        queries.push(json!({"bool": {"must": best_form, "must_not": has_word}}));
    }
    Ok(queries)
}
