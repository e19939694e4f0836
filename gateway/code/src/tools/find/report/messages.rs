//! Finds the code that produces the messages which a report quotes.
//!
//! One message is a small part of a report's words, so its source would rarely rank well by them.
//! The most telling messages are therefore searched for on their own.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::Result;
use crate::file_role::FileRole;
use crate::parallel::try_map;
use crate::scope::FolderScope;
use crate::tools::find::phrase_rules::PhraseMatcher;
use crate::tools::find::query::ParsedQuery;
use crate::tools::find::query_terms::QueryTerms;
use crate::tools::find::rank::Ranker;
use crate::tools::find::ranked_passage::RankedPassage;
use crate::tools::find::stack_trace::ascii_regex;

/// The maximum number of messages that are searched for. Each costs as much as a short query.
const MAX_MESSAGES: usize = 3;
const MAX_MESSAGE_BYTES: usize = 300;
/// The certainty from which a passage is taken for the source of a message.
const MIN_CERTAINTY: f32 = 0.9;

/// Matches several plain words in a row, which source code has only in strings and comments.
static SENTENCE: LazyLock<Regex> =
    LazyLock::new(|| ascii_regex(r"(?:\b[A-Za-z']+[,:]? ){3}[A-Za-z]+"));
static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r"(?i)error|exception|fail|fatal|panic|warn|can't|\b(?:cannot|denied|drop\w*|full|invalid|must|no|not|refused|too|un(?:able|expected|known))\b",
    )
});

/// Returns the passages that produce some of `messages`. Those that tell of trouble come first.
pub(super) fn sources<'a>(
    scopes: &[FolderScope<'a>],
    messages: &[String],
) -> Result<Vec<RankedPassage<'a>>> {
    let sentences = messages.iter().filter(|message| SENTENCE.is_match(message));
    let distinct = sentences
        .unique_by(|message| message.replace(|character: char| character.is_ascii_digit(), ""));
    let chosen =
        distinct.sorted_by_cached_key(|message| !TROUBLE.is_match(message)).take(MAX_MESSAGES);
    let found = try_map(chosen, |message| {
        source_of(scopes, &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)])
    })?;
    Ok(found.into_iter().flatten().collect())
}

fn source_of<'a>(scopes: &[FolderScope<'a>], text: &str) -> Result<Option<RankedPassage<'a>>> {
    let query = ParsedQuery::parse(text);
    let terms = QueryTerms::weigh(&query, scopes.iter().map(|scope| scope.corpus))?;
    let no_vectors = vec![Vec::new(); scopes.len()];
    let (ranked, _) =
        Ranker { text, query: &query, terms: &terms, limit: 3 }.rank(scopes, &no_vectors)?;
    let matcher = PhraseMatcher::new(&query, &terms);
    Ok(ranked.into_iter().find(|passage| {
        FileRole::of(&passage.path) == FileRole::Source
            && matcher.match_text(&passage.text).message >= MIN_CERTAINTY
    }))
}
