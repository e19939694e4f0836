//! Finds the forms that a query's word has in a folder, in languages besides English.
//!
//! Some language's stemmer relates many English words, such as "port" and "porter". Two words in
//! plain ASCII therefore count as forms only if the folder uses the form in another language.

use std::collections::BTreeSet;

use itertools::Itertools;
use xerj_format::analysis::{ProseLanguage, Relation, WordForms, parts, split_words, stem};
use xerj_proto::fault::check_cancelled;

use crate::{Corpus, Result};

/// The number of files that are read to learn in which language a word is used.
const SAMPLED_FILES: usize = 5;
/// The maximum number of forms of one word in one folder.
const MAX_FORMS: usize = 64;

/// Returns the forms of a word that a folder has, in lower case and with the closest first.
pub(super) fn forms_in(corpus: &Corpus, forms: &WordForms) -> Result<Vec<(String, Relation)>> {
    check_cancelled()?;
    let word = forms.word();
    let has_code = !corpus.index.languages()?.is_empty();
    let own_uses = if word.is_ascii() { languages_of_uses(corpus, word)? } else { Vec::new() };
    // Beside code, a text without a language is usually data or configuration in English.
    let is_unknown_foreign = !has_code || own_uses.is_empty();
    let is_foreign = |language: &ProseLanguage| match language {
        ProseLanguage::English => false,
        ProseLanguage::Other => true,
        ProseLanguage::Unknown => is_unknown_foreign,
    };
    let is_english = own_uses.len() == SAMPLED_FILES && !own_uses.iter().any(is_foreign);
    let patterns = if is_english { vec![forms.spelling_pattern()] } else { forms.patterns() };

    let mut candidates = BTreeSet::new();
    for pattern in patterns {
        candidates.extend(corpus.index.words_matching(&pattern)?);
    }
    let own_stem = stem(word);
    let related = candidates.into_iter().filter_map(|other| {
        let relation = forms.relation(&other)?;
        let is_wanted = !is_english || relation == Relation::Spelling;
        (is_wanted && stem(&other) != own_stem).then_some((other, relation))
    });
    let closest_first =
        related.sorted_by_key(|(other, relation)| (*relation, other.len().abs_diff(word.len())));
    let mut found = Vec::new();
    for (other, relation) in closest_first.take(MAX_FORMS) {
        if forms.needs_context(&other) {
            let uses = languages_of_uses(corpus, &other)?;
            // A word that is only in a file's name has no text around it.
            let is_only_a_name = uses.is_empty() && !has_code && own_uses.is_empty();
            if !is_only_a_name && !uses.iter().any(is_foreign) {
                continue;
            }
        }
        found.push((other, relation));
    }
    Ok(found)
}

/// Returns the language around an ASCII word in a few files. Source code counts as English.
fn languages_of_uses(corpus: &Corpus, word: &str) -> Result<Vec<ProseLanguage>> {
    let language_in = |key| {
        let record = corpus.index.file(key)?;
        if !record.language.is_empty() {
            return Ok(Some(ProseLanguage::English));
        }
        let text = record.text()?;
        let first_use = split_words(&text).find(|found| {
            found.text.len() >= word.len()
                && parts(found.text).any(|part| part.eq_ignore_ascii_case(word))
        });
        Ok(first_use.map(|found| ProseLanguage::around(&text, found.offset)))
    };
    let files = corpus.index.files_with_word(word, SAMPLED_FILES)?;
    files.into_iter().map(language_in).flatten_ok().collect()
}

/// Returns the byte offset in a line of the first of `words` that it has, in any form. The words
/// must be in ASCII lower case.
pub(super) fn offset_of_match(line: &str, words: &[String]) -> Option<usize> {
    let lower = line.to_ascii_lowercase();
    let form_offset = |word: &str, accepts: fn(ProseLanguage) -> bool| {
        let forms = WordForms::of(word)?;
        let is_same = |text: &str| text.to_lowercase() == forms.word();
        let same = split_words(line).find(|found| !found.is_ascii && is_same(found.text));
        same.map(|found| found.offset).or_else(|| {
            let (offset, ..) = forms.find_in(line).find(|(offset, other, _)| {
                !forms.needs_context(other) || accepts(ProseLanguage::around(line, *offset))
            })?;
            Some(offset)
        })
    };
    let is_foreign = |language| language == ProseLanguage::Other;
    let may_be_foreign = |language| language != ProseLanguage::English;
    let certain =
        words.iter().find_map(|word| lower.find(word).or_else(|| form_offset(word, is_foreign)));
    certain.or_else(|| words.iter().find_map(|word| form_offset(word, may_be_foreign)))
}
