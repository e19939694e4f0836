//! Implements the `find` tool, which ranks passages by how well they answer a query.
//!
//! `query` parses the query, and `query_terms` weights its words by their rarity. The engine
//! returns candidates with BM25 scores, and `rank` rescores them with four sets of rules:
//!
//! - `semantic` adds embedding similarity.
//! - `path_rules` considers the path and the role of the file.
//! - `definition_rules` considers the names that a passage defines.
//! - `phrase_rules` considers word order and string literals.
//!
//! `docs/reference/ranking.md` lists every rule with its reason.

mod definition_rules;
mod english;
mod path_rules;
mod phrase_rules;
mod picker;
mod query;
mod query_terms;
mod rank;
mod render;
mod request;
mod score;
mod semantic;
mod string_literals;

use std::cmp::Reverse;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_format::analysis::{split_words, stem};

pub use self::picker::PassagePicker;
use self::query::{MAX_QUERY_BYTES, ParsedQuery, normalized_name};
use self::query_terms::QueryTerms;
use self::rank::{RankedPassage, Ranker};
pub use self::request::{FindHit, FindRequest, FindSummary, ScorePart};
use crate::definitions::suggest_definitions;
use crate::limits::{BYTES_PER_TOKEN, checked_limit};
use crate::scope::{FolderScope, ScopeArguments};
use crate::symbol_name::SymbolName;
use crate::{Corpus, Result, Tool, ToolError};

const DEFAULT_LIMIT: usize = 5;
/// The maximum number of query words for which similar names are looked up.
const MAX_CORRECTED_WORDS: usize = 3;
const MAX_SUGGESTIONS: usize = 6;

impl Tool for FindRequest {
    const SEARCHES_PENDING_FILES: bool = false;

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        if self.query.len() > MAX_QUERY_BYTES {
            return Err(ToolError::Invalid(format!(
                "the query is over {MAX_QUERY_BYTES} bytes; give the message and a few lines \
                 around it"
            )));
        }
        let query = ParsedQuery::parse(&self.query);
        if query.groups.is_empty() {
            return Err(ToolError::Invalid(
                "the query has no words; ask a question or give a name, or use grep for \
                 punctuation"
                    .into(),
            ));
        }
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        let arguments = ScopeArguments {
            path: self.path.as_deref(),
            exclude: self.exclude.as_deref(),
            language: self.language.as_deref(),
        };
        let scopes = arguments.scopes(corpora)?;
        let terms = QueryTerms::weigh(&query, scopes.iter().map(|scope| scope.corpus))?;
        // After one failure the embedder is not asked again, and the reply reports the cause.
        let mut vector_error = None;
        let mut near = Vec::new();
        for FolderScope { corpus, filter } in &scopes {
            let mut passages = Vec::new();
            if vector_error.is_none() {
                match corpus.index.nearest_passages(&self.query, semantic::NEAREST_PASSAGES, filter)
                {
                    Ok(nearest) => passages = nearest,
                    Err(cause) => vector_error = Some(cause),
                }
            }
            near.push(passages);
        }
        let uses_vectors = near.iter().any(|passages| !passages.is_empty());
        let words_only = vector_error
            .or_else(|| semantic::missing_vectors_note(corpora).filter(|_| uses_vectors));
        let (ranked, total) = Ranker { query: &query, terms: &terms, limit }.rank(&scopes, near)?;

        let max_bytes =
            self.max_tokens.map_or(usize::MAX, |tokens| tokens.saturating_mul(BYTES_PER_TOKEN));
        let mut bytes = 0;
        let fitting = ranked.into_iter().enumerate().take_while(|(position, ranked)| {
            bytes += ranked.text.len();
            *position == 0 || bytes <= max_bytes
        });
        let hits: Vec<_> = fitting.map(|(_, ranked)| build_hit(ranked, self.explain)).collect();
        let total = total.max(hits.len() as u64);
        let mut reply: ReplyTo<Self> = Reply::new(hits, total);
        reply.summary.words_only = words_only;
        reply.total_is_lower_bound = terms.is_trimmed;
        if reply.hits.is_empty() || query.is_lookup {
            reply.suggestions = suggestions(corpora, &self.query, &terms, reply.hits.is_empty())?;
        }
        Ok(reply)
    }
}

fn build_hit(ranked: RankedPassage<'_>, explain: bool) -> FindHit {
    FindHit {
        index: ranked.corpus.folder.docs_index(),
        path: ranked.path,
        location: ranked.location,
        start_line: ranked.passage.start_line,
        end_line: ranked.passage.end_line,
        text: ranked.text,
        score: ranked.score.value(),
        symbol: ranked.symbol,
        best_lines: ranked.best_lines,
        explanation: if explain { ranked.score.explanation() } else { Vec::new() },
    }
}

/// Suggests definitions whose names are similar to the longest words of the query. A misspelt name
/// often still has hits through its other parts, so if there are hits, only the words that occur
/// nowhere are considered.
fn suggestions(
    corpora: &[Corpus],
    query: &str,
    terms: &QueryTerms,
    has_no_hits: bool,
) -> Result<Vec<String>> {
    let is_unknown =
        |word: &str| !terms.occurs(&normalized_name(word)) && !terms.occurs(&stem(word));
    let words = split_words(query).filter(|word| !word.unspaced).map(|word| word.text);
    let words = words.filter(|word| word.len() > 2 && (has_no_hits || is_unknown(word)));
    let mut suggestions = Vec::new();
    for word in words.unique().sorted_by_key(|word| Reverse(word.len())).take(MAX_CORRECTED_WORDS) {
        suggestions.extend(suggest_definitions(corpora, &SymbolName::parse(word)?)?);
    }
    Ok(suggestions.into_iter().unique().take(MAX_SUGGESTIONS).collect())
}
