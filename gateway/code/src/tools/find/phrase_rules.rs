//! Holds the ranking rules that read a passage's text. They reward words that are close together or
//! in the query's order, and string literals that the query repeats.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use xerj_format::analysis::{parts, split_words, stem};

use super::query::{ParsedQuery, stem_sequence};
use super::query_terms::QueryTerms;
use super::score::Score;
use super::string_literals::LiteralScanner;

/// The maximum distance in words at which two terms count as close together.
const MAX_PROXIMITY_DISTANCE: u32 = 3;

/// The minimum length of a phrase. Shorter runs of words match by chance.
const MIN_PHRASE_WORDS: usize = 3;
/// The number of matching words at which a phrase gets the full boost.
const CERTAIN_PHRASE_WORDS: usize = 8;

/// The fraction of a literal's fixed words that the query must contain.
const MIN_REPEATED_FRACTION: f32 = 0.8;
/// The minimum length of a run within a literal. It is low because interpolated values break a
/// message into short runs.
const MIN_MESSAGE_WORDS: usize = 2;
/// The number of matching words at which a literal gets the full boost.
const CERTAIN_MESSAGE_WORDS: usize = 5;

const MAX_BEST_LINES: usize = 5;

/// The maximum number of query positions that are kept for one word. It bounds the work when both
/// the query and a passage repeat a word many times.
const MAX_QUERY_POSITIONS: usize = 32;

/// A word of a passage that also occurs in the query.
#[derive(Clone, Copy)]
struct MatchedToken<'a> {
    /// The position in the passage, counted in words.
    position: u32,
    /// The line within the passage, counted from 0.
    line: u32,
    /// If the word is fixed text in a string literal, the number of that literal within its line.
    literal: Option<u32>,
    /// Whether the query contains nearly all words of that literal.
    is_in_message: bool,
    /// The number and the weight of the word's term group, if it has one.
    group: Option<(usize, f32)>,
    /// The positions at which the query contains the word.
    query_positions: &'a [usize],
}

/// Matches the text of passages against one query.
pub(super) struct PhraseMatcher<'a> {
    query_terms: &'a QueryTerms,
    /// The number of stems in the query.
    query_length: usize,
    is_lookup: bool,
    /// The positions of each stem in the query.
    query_positions: HashMap<&'a str, Vec<usize>>,
    /// The pairs of term groups that are adjacent in the query, each with the lower number first.
    neighbours: HashSet<(usize, usize)>,
    /// Whether any query term starts with each possible pair of bytes. Stemming is slow and does
    /// not change the start of a word, so this table lets most words skip it.
    term_prefixes: Vec<bool>,
}

/// The result of matching a passage's text against the query.
pub(super) struct TextMatch {
    /// The total weight of the term groups that occur in the text.
    pub(super) weight: f32,
    /// The total weight of the adjacent query terms that are close together in the text.
    pub(super) neighbours: f32,
    /// The number of query words that the text repeats in phrases.
    pub(super) phrase_words: usize,
    /// The certainty, from 0 to 1, that the passage contains a phrase of the query.
    phrase: f32,
    /// The certainty, from 0 to 1, that the query is a message that this passage produces.
    pub(super) message: f32,
    /// The lines that match best, counted from 0, with the best first.
    pub(super) best_lines: Vec<u32>,
}

impl TextMatch {
    pub(super) fn apply(&self, score: &mut Score) {
        score.add("words that are neighbours, as in the query", self.neighbours);
        score.scale("quotes the query", self.phrase);
        score.scale("has a string that the query repeats", self.message);
    }
}

impl<'a> PhraseMatcher<'a> {
    pub(super) fn new(query: &'a ParsedQuery<'_>, query_terms: &'a QueryTerms) -> Self {
        let sequence = query.sequence.iter().map(String::as_str);
        let in_order = sequence.clone().filter_map(|stem| Some(query_terms.get(stem)?.0));
        let pairs = in_order.tuple_windows().filter(|(a, b)| a != b);
        let mut term_prefixes = vec![false; 1 << 16];
        for term in sequence.clone().chain(query_terms.terms()) {
            term_prefixes[prefix_key(term)] = true;
        }
        let mut query_positions = sequence.zip(0..).into_group_map();
        for positions in query_positions.values_mut() {
            positions.truncate(MAX_QUERY_POSITIONS);
        }
        Self {
            query_terms,
            query_length: query.sequence.len(),
            is_lookup: query.is_lookup,
            query_positions,
            neighbours: pairs.map(|(a, b)| (a.min(b), a.max(b))).collect(),
            term_prefixes,
        }
    }

    pub(super) fn match_text(&self, text: &str) -> TextMatch {
        let tokens = self.matched_tokens(text);
        let phrase = SharedRuns::find(tokens.iter(), MIN_PHRASE_WORDS);
        // A query that is a single name is never treated as a message.
        let in_messages = tokens.iter().filter(|token| token.is_in_message && !self.is_lookup);
        let mut message = SharedRuns::find(in_messages.clone(), MIN_MESSAGE_WORDS);
        // A single word between two placeholders is too short for a run, but it still counts.
        for token in in_messages.filter(|token| message.lines.contains(&token.line)) {
            let is_counted = |position| message.query_positions.contains(position);
            if !token.query_positions.iter().any(is_counted) {
                message.query_positions.extend(token.query_positions.first());
            }
        }
        let lines = tokens.chunk_by(|a, b| a.line == b.line).map(|tokens| {
            let line = tokens[0].line;
            let run_kinds =
                [&phrase, &message].iter().filter(|runs| runs.lines.contains(&line)).count();
            (weight_of(tokens) * (1 + run_kinds) as f32, line)
        });
        let lines = lines.filter(|(weight, _)| *weight > 0.0).sorted_by(|a, b| b.0.total_cmp(&a.0));
        TextMatch {
            weight: weight_of(&tokens),
            neighbours: self.proximity_weight(&tokens),
            phrase_words: phrase.query_positions.len(),
            phrase: self.certainty(&phrase, CERTAIN_PHRASE_WORDS),
            // The value is squared, since any query can contain a short literal by chance.
            message: self.certainty(&message, CERTAIN_MESSAGE_WORDS).powi(2),
            best_lines: lines.take(MAX_BEST_LINES).map(|(_, line)| line).collect(),
        }
    }

    /// Rates a match from 0, for as few words as match by chance, to 1, for `certain_words` words
    /// or the whole query.
    fn certainty(&self, runs: &SharedRuns, certain_words: usize) -> f32 {
        let by_chance = MIN_PHRASE_WORDS - 1;
        let certain_words = self.query_length.clamp(MIN_PHRASE_WORDS, certain_words);
        let significant_words = runs.query_positions.len().saturating_sub(by_chance);
        (significant_words as f32 / (certain_words - by_chance) as f32).min(1.0)
    }

    /// Returns the words of `text` that also occur in the query, in order.
    fn matched_tokens(&self, text: &str) -> Vec<MatchedToken<'_>> {
        let mut tokens = Vec::new();
        let mut position = 0;
        // For each fixed word in the line's literals, this holds the number of its literal and
        // whether the query contains the word.
        let mut literal_words = Vec::new();
        for (line, text) in (0..).zip(text.lines()) {
            let mut scanner = LiteralScanner::default();
            let mut scanned = 0;
            let first = tokens.len();
            for word in split_words(text) {
                let literal = scanner.advance(&text[scanned..word.offset]);
                scanned = word.offset + word.text.len();
                let mut add_term = |term: Option<String>| {
                    position += 1;
                    let group = term.as_deref().and_then(|term| self.query_terms.get(term));
                    let query_positions =
                        term.as_deref().and_then(|term| self.query_positions.get(term));
                    literal_words
                        .extend(literal.map(|literal| (literal, query_positions.is_some())));
                    if group.is_some() || query_positions.is_some() {
                        let query_positions = query_positions.map_or(&[][..], Vec::as_slice);
                        let is_in_message = false;
                        tokens.push(MatchedToken {
                            position,
                            line,
                            literal,
                            is_in_message,
                            group,
                            query_positions,
                        });
                    }
                };
                if word.text.is_ascii() {
                    let term = |part| self.term_prefixes[prefix_key(part)].then(|| stem(part));
                    parts(word.text).map(term).for_each(&mut add_term);
                } else {
                    stem_sequence(word).into_iter().map(Some).for_each(&mut add_term);
                }
            }
            mark_messages(&mut tokens[first..], &literal_words);
            literal_words.clear();
        }
        tokens
    }

    /// Sums the weights of the adjacent query terms that are close together in the passage. Each
    /// pair counts once, with the lower weight of the two.
    fn proximity_weight(&self, tokens: &[MatchedToken<'_>]) -> f32 {
        let mut close_pairs = Vec::new();
        for (index, first) in tokens.iter().enumerate() {
            let Some((a, a_weight)) = first.group else { continue };
            let is_close =
                |next: &&MatchedToken<'_>| next.position - first.position <= MAX_PROXIMITY_DISTANCE;
            let following = tokens[index + 1..].iter().take_while(is_close);
            for (b, b_weight) in following.flat_map(|token| token.group) {
                let pair = (a.min(b), a.max(b));
                if self.neighbours.contains(&pair) {
                    close_pairs.push((pair, a_weight.min(b_weight)));
                }
            }
        }
        max_weight_per_key(close_pairs).sum()
    }
}

/// The runs of consecutive words that a passage and the query have in common.
#[derive(Default)]
struct SharedRuns {
    /// The positions in the query of the words in the runs.
    query_positions: HashSet<usize>,
    /// The lines of the passage on which the runs end.
    lines: HashSet<u32>,
}

impl SharedRuns {
    /// Finds the shared runs of at least `min_length` words.
    fn find<'a>(tokens: impl Iterator<Item = &'a MatchedToken<'a>>, min_length: usize) -> Self {
        let mut found = Self::default();
        // For each run that ends at the previous word, this holds its last position in the query
        // and its length.
        let mut runs = Vec::<(usize, usize)>::new();
        let mut position = 0;
        for token in tokens {
            if token.position != position + 1 {
                runs.clear();
            }
            let extended = token.query_positions.iter().map(|&query_position| {
                let before = runs.binary_search_by_key(&query_position, |(last, _)| last + 1);
                (query_position, before.map_or(1, |index| runs[index].1 + 1))
            });
            runs = extended.collect();
            position = token.position;
            let long_runs = runs.iter().filter(|(_, length)| *length >= min_length);
            for (query_position, _) in long_runs {
                found.query_positions.extend(query_position + 1 - min_length..=*query_position);
                found.lines.insert(token.line);
            }
        }
        found
    }
}

/// Marks the words of each string literal that the query contains nearly in full. Any query may
/// share a phrase with a long literal, but only a pasted message contains all of it.
fn mark_messages(line: &mut [MatchedToken<'_>], literal_words: &[(u32, bool)]) {
    for words in literal_words.chunk_by(|a, b| a.0 == b.0) {
        let repeated = words.iter().filter(|(_, is_repeated)| *is_repeated).count();
        if repeated as f32 >= MIN_REPEATED_FRACTION * words.len() as f32 {
            let in_literal = line.iter_mut().filter(|token| token.literal == Some(words[0].0));
            in_literal.for_each(|token| token.is_in_message = true);
        }
    }
}

/// Returns the total weight of the words, counting each term group once.
fn weight_of(tokens: &[MatchedToken<'_>]) -> f32 {
    max_weight_per_key(tokens.iter().filter_map(|token| token.group).collect()).sum()
}

/// Returns the highest weight for each distinct key.
fn max_weight_per_key<K: Ord>(mut weights: Vec<(K, f32)>) -> impl Iterator<Item = f32> {
    weights.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    weights.dedup_by(|a, b| a.0 == b.0);
    weights.into_iter().map(|(_, weight)| weight)
}

/// Packs the first two bytes of a word, in lower case, into an index for `term_prefixes`.
fn prefix_key(word: &str) -> usize {
    let byte = |index: usize| word.as_bytes().get(index).map_or(0, u8::to_ascii_lowercase);
    usize::from(u16::from_be_bytes([byte(0), byte(1)]))
}
