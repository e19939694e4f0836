//! Implements the `find` tool, which ranks passages by how well they answer a query.
//!
//! A long query, such as a bug report, is ranked by `report`. For a short one, `query` parses the
//! text, and `query_terms` weights its words by their rarity. The engine returns candidates with
//! BM25 scores, and `rank` rescores them with four sets of rules:
//!
//! - `semantic` adds embedding similarity.
//! - `path_rules` considers the path and the role of the file.
//! - `definition_rules` considers the names that a passage defines.
//! - `phrase_rules` considers word order and string literals.
//!
//! `stack_trace` recognises the stack frames in a query, and `frames` cites them first. `score`
//! holds the fitted weights, and `docs/reference/ranking.md` explains the signals.

mod definition_rules;
mod english;
mod frames;
mod other_languages;
mod path_rules;
mod phrase_rules;
mod picker;
mod query;
mod query_terms;
mod rank;
mod ranked_passage;
mod render;
mod report;
mod request;
mod score;
mod semantic;
mod stack_trace;
mod string_literals;
mod weak_hit;

use std::cmp::Reverse;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_format::analysis::{split_words, stem};

pub use self::picker::PassagePicker;
use self::query::{ParsedQuery, normalized_name};
use self::query_terms::QueryTerms;
use self::rank::Ranker;
use self::ranked_passage::Ranking;
pub use self::request::{FindHit, FindRequest, FindSummary, FrameCounts, ScorePart, ScoreSignal};
use self::semantic::NearestPassages;
use self::stack_trace::StackTraces;
use crate::definitions::suggest_definitions;
use crate::hit_tables::{self, Fixtures};
use crate::limits::{BYTES_PER_TOKEN, checked_limit};
use crate::scope::{FolderScope, ScopeArguments, Selection};
use crate::symbol_name::SymbolName;
use crate::{Corpus, Result, Tool, ToolError};

const DEFAULT_LIMIT: usize = 5;
/// The number of hits up to which the default limit grows, so that each stack frame is cited.
const MAX_DEFAULT_LIMIT: usize = 20;
const MAX_QUERY_BYTES: usize = 256 << 10;
/// The maximum number of query words for which similar names are looked up.
const MAX_CORRECTED_WORDS: usize = 3;
const MAX_SUGGESTIONS: usize = 6;

impl Tool for FindRequest {
    const SEARCHES_PENDING_FILES: bool = false;

    fn package(&self) -> Option<&str> {
        self.package.as_deref()
    }

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        if self.query.len() > MAX_QUERY_BYTES {
            return Err(ToolError::Invalid(format!(
                "the query is over {MAX_QUERY_BYTES} bytes; give the error and the text around it"
            )));
        }
        if split_words(&self.query).next().is_none() {
            return Err(ToolError::Invalid(
                "the query has no words; ask a question or give a name, or use grep for \
                 punctuation"
                    .into(),
            ));
        }
        let arguments = ScopeArguments {
            path: (&self.path).into(),
            exclude: (&self.exclude).into(),
            language: self.language.as_deref(),
        };
        let Selection { scopes, path_warning } = arguments.select(corpora)?;
        let traces = StackTraces::parse(&self.query);
        let frames = frames::locate(&scopes, &traces.frames)?;
        let inside = frames.len() as u64;
        let frame_counts = FrameCounts { inside, outside: traces.frames.len() as u64 - inside };
        let limit =
            checked_limit(self.limit, frames.len().clamp(DEFAULT_LIMIT, MAX_DEFAULT_LIMIT))?;
        let (mut ranking, suggestions) = if report::is_report(&self.query, &traces) {
            (report::rank(&scopes, &self.query, &traces, &frames, limit)?, Vec::new())
        } else {
            rank_question(corpora, &scopes, &self.query, limit)?
        };
        frames::put_first(frames, &mut ranking.ranked);

        let max_bytes =
            self.max_tokens.map_or(usize::MAX, |tokens| tokens.saturating_mul(BYTES_PER_TOKEN));
        let mut bytes = 0;
        let fitting =
            ranking.ranked.into_iter().take(limit).enumerate().take_while(|(position, ranked)| {
                bytes += ranked.text.len();
                *position == 0 || bytes <= max_bytes
            });
        let hits: Vec<_> = fitting.map(|(_, ranked)| ranked.into_hit(self.explain)).collect();
        let total = ranking.total.max(hits.len() as u64);
        let mut reply: ReplyTo<Self> = Reply::new(hits, total);
        let places = reply.hits.iter().map(|hit| (hit, &hit.location));
        reply.summary = FindSummary {
            tables: hit_tables::describe(corpora, places, Fixtures::for_search_in(&self.path))?,
            words_only: ranking.words_only,
            weak: ranking.weak.filter(|_| inside == 0 && !reply.hits.is_empty()),
            frames: (!traces.frames.is_empty()).then_some(frame_counts),
            path_warning,
        };
        reply.total_is_lower_bound = ranking.is_trimmed;
        reply.suggestions = suggestions;
        Ok(reply)
    }
}

/// Ranks the passages for a short query, and suggests names if it may be misspelt.
fn rank_question<'a>(
    corpora: &[Corpus],
    scopes: &[FolderScope<'a>],
    text: &str,
    limit: usize,
) -> Result<(Ranking<'a>, Vec<String>)> {
    let query = ParsedQuery::parse(text);
    let terms = QueryTerms::weigh(&query, scopes.iter().map(|scope| scope.corpus))?;
    let nearest = NearestPassages::search(scopes, text);
    let ranker = Ranker { text, query: &query, terms: &terms, limit };
    let (mut ranked, total) = ranker.rank(scopes, &nearest.by_scope)?;
    nearest.keep_nearest(scopes, &mut ranked)?;
    let weak = ranked.first().and_then(|best| weak_hit::reason(text, &terms, best));
    let suggestions = if ranked.is_empty() || query.is_lookup {
        suggestions(corpora, text, &terms, ranked.is_empty())?
    } else {
        Vec::new()
    };
    let is_trimmed = terms.is_trimmed;
    Ok((Ranking { ranked, total, is_trimmed, words_only: nearest.problem, weak }, suggestions))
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
