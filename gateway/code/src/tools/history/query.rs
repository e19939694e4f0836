//! Turns a query and commit messages into the terms by which they are compared.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxBuildHasher;
use xerj_format::analysis::{PassageAnalyser, stem};

use super::message::Message;
use crate::{Result, ToolError};

const MAX_QUERY_BYTES: usize = 4 << 10;
/// The length of the start of a message's subject and body that is searched.
const MAX_MESSAGE_BYTES: usize = 16 << 10;
/// The length to which Git abbreviates an id at least. Mentions of a commit are compared by it.
const SHORT_ID_LENGTH: usize = 7;

/// Words that are dropped from a query that has others, since they would match almost any commit.
const STOP_WORDS: [&str; 24] = [
    "a", "an", "and", "are", "as", "at", "by", "did", "for", "from", "in", "is", "it", "of", "on",
    "or", "that", "the", "this", "to", "was", "when", "why", "with",
];

/// Matches the number of an issue or a pull request, or the id of a commit.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)#[0-9]+\b|\b[0-9a-fA-F]{7,64}\b").expect("the pattern is a tested constant")
});

/// The hash of a stem or of a reference.
pub(super) type Term = u32;

pub(super) struct MessageQuery {
    /// The distinct terms of the words.
    pub(super) words: Vec<Term>,
    /// The issue numbers and commit ids, as a message that mentions them has them.
    pub(super) references: Vec<Term>,
    /// The words that may be the start of a commit's id, in lower case.
    pub(super) id_prefixes: Vec<String>,
}

impl MessageQuery {
    pub(super) fn parse(text: &str) -> Result<Self> {
        if text.len() > MAX_QUERY_BYTES {
            return Err(ToolError::Invalid(format!(
                "the query is over {MAX_QUERY_BYTES} bytes; give a few words of a commit message"
            )));
        }
        let mentions = REFERENCE.find_iter(text).map(|found| found.as_str());
        let ids = mentions.filter(|mention| !mention.starts_with('#'));
        let shorter_id = Some(text).filter(|text| text.len() >= 4 && is_surely_an_id(text));
        let id_prefixes = ids.chain(shorter_id).map(str::to_ascii_lowercase).unique().collect_vec();

        // The analyser would split an id into runs of letters and digits, which match by chance.
        let is_id = |word: &&str| word.len() >= SHORT_ID_LENGTH && is_surely_an_id(word);
        let all_words = text.split_whitespace().filter(|word| !is_id(word)).collect_vec();
        let is_stop_word = |word: &&str| STOP_WORDS.contains(&word.to_lowercase().as_str());
        let keeps_stop_words = all_words.iter().all(is_stop_word);
        let kept = all_words
            .into_iter()
            .filter(|word| keeps_stop_words || !is_stop_word(word))
            .collect_vec();
        let mut words = Vec::new();
        PassageAnalyser::default().visit(&kept.join(" "), |term| words.push(hash(term)));
        // The analyser stems `samesite` and does not stem the joined term of `SameSite`, so a word
        // is sought in both forms.
        for word in kept.iter().filter(|word| word.chars().all(char::is_alphabetic)) {
            words.extend([hash(&word.to_lowercase()), hash(&stem(word))]);
        }

        let references = references(text).unique().collect_vec();
        if words.is_empty() && references.is_empty() && id_prefixes.is_empty() {
            return Err(ToolError::Invalid(
                "the query has no words; give words of a commit message, an id or #1234".into(),
            ));
        }
        Ok(Self { words: words.into_iter().unique().collect(), references, id_prefixes })
    }
}

/// Returns the terms of a message, sorted. Those of the subject are repeated, to count double.
pub(super) fn message_terms(message: &Message, analyser: &mut PassageAnalyser) -> Vec<Term> {
    let mut terms = Vec::new();
    for (text, copies) in [(&message.subject, 2), (&message.body, 1)] {
        let text = &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)];
        let mut add = |term| terms.extend(std::iter::repeat_n(term, copies));
        analyser.visit(text, |term| add(hash(term)));
        references(text).for_each(add);
    }
    terms.sort_unstable();
    terms
}

fn references(text: &str) -> impl Iterator<Item = Term> {
    REFERENCE.find_iter(text).map(|found| match found.as_str() {
        number if number.starts_with('#') => hash(number),
        id => hash(&format!("@{}", id[..SHORT_ID_LENGTH].to_ascii_lowercase())),
    })
}

/// Returns whether a word is hexadecimal, and neither a number nor an English word.
fn is_surely_an_id(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && word.bytes().any(|byte| byte.is_ascii_digit())
        && word.bytes().any(|byte| byte.is_ascii_alphabetic())
}

fn hash(term: &str) -> Term {
    FxBuildHasher.hash_one(term) as Term
}
