//! `find`: ranked passages.
//!
//! `question` reads the query, and `topics` weighs its words. `rank` takes the engine's candidates
//! through the rules of `meaning`, `place`, `naming` and `wording`, which docs/ranking.md lists.

mod english;
mod meaning;
mod naming;
mod picker;
mod place;
mod question;
mod rank;
pub(crate) mod render;
mod request;
mod score;
mod strings;
mod topics;
mod wording;

use std::cmp::Reverse;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_format::analysis::{split_words, stem};

pub use self::picker::PassagePicker;
use self::question::{Question, joined};
use self::rank::{Ranked, Ranker};
pub use self::request::{FindHit, FindRequest, FindSummary, ScorePart};
use self::topics::Topics;
use crate::name::Name;
use crate::scope::{Narrowing, Scope};
use crate::tools::def;
use crate::{BYTES_PER_TOKEN, Corpus, Result, Tool, ToolError, checked_limit};

const DEFAULT_LIMIT: usize = 5;
const MAX_QUERY_BYTES: usize = 16 << 10;
const MAX_CORRECTED_WORDS: usize = 3;
const MAX_SUGGESTIONS: usize = 6;

impl Tool for FindRequest {
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        if self.query.len() > MAX_QUERY_BYTES {
            return Err(ToolError::Invalid(format!(
                "the query is over {MAX_QUERY_BYTES} bytes; give the message and a few lines around it"
            )));
        }
        let question = Question::parse(&self.query);
        if question.topics.is_empty() {
            return Err(ToolError::Invalid(
                "the query has no words; ask a question or give a name, or use grep for punctuation"
                    .into(),
            ));
        }
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        let narrowing = Narrowing {
            path: self.path.as_deref(),
            exclude: self.exclude.as_deref(),
            language: self.language.as_deref(),
        };
        let scopes = narrowing.scopes(corpora)?;
        let topics = Topics::weigh(&question, scopes.iter().map(|scope| scope.corpus))?;
        let mut words_only = None;
        let near_in = |Scope { corpus, filter }: &Scope<'_>| {
            let near = words_only
                .is_none()
                .then(|| corpus.index.near_passages(&self.query, meaning::NEAREST, filter));
            near.and_then(|near| near.map_err(|cause| words_only = Some(cause)).ok())
                .unwrap_or_default()
        };
        let near: Vec<_> = scopes.iter().map(near_in).collect();
        let is_fused = near.iter().any(|near| !near.is_empty());
        let words_only = words_only.or_else(|| meaning::lack(corpora).filter(|_| is_fused));
        let (ranked, total) =
            Ranker { question: &question, topics: &topics, limit }.rank(&scopes, near)?;

        let most_bytes = self.max_tokens.map_or(usize::MAX, |n| n.saturating_mul(BYTES_PER_TOKEN));
        let mut bytes = 0;
        let fitting = ranked.into_iter().enumerate().take_while(|(position, ranked)| {
            bytes += ranked.text.len();
            *position == 0 || bytes <= most_bytes
        });
        let hits: Vec<_> = fitting.map(|(_, ranked)| hit(ranked, self.explain)).collect();
        let total = total.max(hits.len() as u64);
        let mut reply: ReplyTo<Self> = Reply::new(hits, total);
        reply.summary.words_only = words_only;
        reply.total_is_lower_bound = topics.is_trimmed;
        if reply.hits.is_empty() || question.is_lookup {
            reply.suggestions = suggestions(corpora, &self.query, &topics, reply.hits.is_empty())?;
        }
        Ok(reply)
    }
}

fn hit(ranked: Ranked<'_>, explain: bool) -> FindHit {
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

/// Definitions that the longest words may have meant. A misspelt name often has hits by its other
/// parts, so then those words count that occur nowhere.
fn suggestions(
    corpora: &[Corpus],
    query: &str,
    topics: &Topics,
    has_no_hits: bool,
) -> Result<Vec<String>> {
    let is_unknown = |word: &str| !topics.occurs(&joined(word)) && !topics.occurs(&stem(word));
    let words = split_words(query).filter(|word| !word.unspaced).map(|word| word.text);
    let words = words.filter(|word| word.len() > 2 && (has_no_hits || is_unknown(word)));
    let mut suggestions = Vec::new();
    for word in words.unique().sorted_by_key(|word| Reverse(word.len())).take(MAX_CORRECTED_WORDS) {
        suggestions.extend(def::suggestions(corpora, &Name::parse(word)?)?);
    }
    Ok(suggestions.into_iter().unique().take(MAX_SUGGESTIONS).collect())
}
