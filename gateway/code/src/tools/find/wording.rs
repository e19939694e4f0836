//! The rules that read a passage's text: words that stand together as they do in the question.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use xerj_format::analysis::{parts, split_words, stem};

use super::question::{Question, sequence_of};
use super::score::Score;
use super::strings::Strings;
use super::topics::Topics;

/// Two topics that are neighbours in the question, and close in the passage.
const NEIGHBOURS: f32 = 0.3;
const NEIGHBOUR_DISTANCE: u32 = 3;

/// What a passage gains by having runs of the question's words in the same order.
const QUOTE: f32 = 0.5;
/// Shorter runs are met by chance.
const MIN_QUOTED_RUN: usize = 3;
/// So many words leave no doubt.
const FULL_QUOTE: usize = 8;

/// What it gains by having strings that the question repeats, as a pasted message does its source.
const MESSAGE: f32 = 3.0;
/// The share of a string's fixed words that the question must have.
const REPEATED_SHARE: f32 = 0.8;
/// Values break a message into short runs.
const MIN_MESSAGE_RUN: usize = 2;
const FULL_MESSAGE: usize = 5;

const MAX_BEST_LINES: usize = 5;

/// Bounds the work for a word that both the question and a passage repeat without end.
const MAX_PLACES: usize = 32;

/// A word of a passage that the question has too.
#[derive(Clone, Copy)]
struct Token<'a> {
    /// Counted in words.
    position: u32,
    /// Counted from 0.
    line: u32,
    /// The number within its line of the string that it is fixed text of.
    string: Option<u32>,
    /// The question has nearly all of that string.
    is_in_message: bool,
    topic: Option<(usize, f32)>,
    /// Where the question has it.
    places: &'a [usize],
}

/// Reads passages for one question.
pub(super) struct Reader<'a> {
    topics: &'a Topics,
    length: usize,
    is_lookup: bool,
    places: HashMap<&'a str, Vec<usize>>,
    neighbours: HashSet<(usize, usize)>,
    /// Stemming is slow and leaves the start of a word alone, so most words are passed over by it.
    starts: Vec<bool>,
}

/// What a passage's text has of the question.
pub(super) struct Reading {
    /// The weight of all its topics.
    pub(super) weight: f32,
    neighbours: f32,
    /// These two are from 0 to 1.
    quote: f32,
    message: f32,
    /// Counted from 0, the best first.
    pub(super) best_lines: Vec<u32>,
}

impl Reading {
    pub(super) fn apply(&self, score: &mut Score) {
        score.add("words that are neighbours, as in the query", NEIGHBOURS * self.neighbours);
        score.scale("quotes the query", 1.0 + QUOTE * self.quote);
        score.scale("has a string that the query repeats", 1.0 + MESSAGE * self.message);
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(question: &'a Question<'_>, topics: &'a Topics) -> Self {
        let sequence = question.sequence.iter().map(String::as_str);
        let in_order = sequence.clone().filter_map(|stem| Some(topics.get(stem)?.0));
        let pairs = in_order.tuple_windows().filter(|(a, b)| a != b);
        let mut starts = vec![false; 1 << 16];
        sequence.clone().chain(topics.terms()).for_each(|term| starts[start_of(term)] = true);
        let mut places = sequence.zip(0..).into_group_map();
        places.values_mut().for_each(|places| places.truncate(MAX_PLACES));
        Self {
            topics,
            length: question.sequence.len(),
            is_lookup: question.is_lookup,
            places,
            neighbours: pairs.map(|(a, b)| (a.min(b), a.max(b))).collect(),
            starts,
        }
    }

    pub(super) fn read(&self, text: &str) -> Reading {
        let tokens = self.tokens(text);
        let quote = Runs::among(tokens.iter(), MIN_QUOTED_RUN);
        // The parts of one name are no message.
        let in_messages = tokens.iter().filter(|token| token.is_in_message && !self.is_lookup);
        let mut message = Runs::among(in_messages.clone(), MIN_MESSAGE_RUN);
        // A word may also stand alone between two values.
        for token in in_messages.filter(|token| message.lines.contains(&token.line)) {
            if !token.places.iter().any(|place| message.places.contains(place)) {
                message.places.extend(token.places.first());
            }
        }
        let lines = tokens.chunk_by(|a, b| a.line == b.line).map(|tokens| {
            let line = tokens[0].line;
            let quotes =
                [&quote, &message].iter().filter(|runs| runs.lines.contains(&line)).count();
            (weight_of(tokens) * (1 + quotes) as f32, line)
        });
        let lines = lines.filter(|(weight, _)| *weight > 0.0).sorted_by(|a, b| b.0.total_cmp(&a.0));
        Reading {
            weight: weight_of(&tokens),
            neighbours: self.neighbours(&tokens),
            quote: self.certainty(&quote, FULL_QUOTE),
            // Squared, since a question holds all of some short string now and then.
            message: self.certainty(&message, FULL_MESSAGE).powi(2),
            best_lines: lines.take(MAX_BEST_LINES).map(|(_, line)| line).collect(),
        }
    }

    /// From 0 for as many words as meet by chance, to 1 for `full` or the whole question.
    fn certainty(&self, runs: &Runs, full: usize) -> f32 {
        let by_chance = MIN_QUOTED_RUN - 1;
        let full = self.length.clamp(MIN_QUOTED_RUN, full);
        (runs.places.len().saturating_sub(by_chance) as f32 / (full - by_chance) as f32).min(1.0)
    }

    fn tokens(&self, text: &str) -> Vec<Token<'_>> {
        let (mut tokens, mut position) = (Vec::new(), 0);
        // For each fixed word of the line's strings: its string, and whether the question has it.
        let mut fixed = Vec::new();
        for (line, text) in (0..).zip(text.lines()) {
            let (mut strings, mut scanned, first) = (Strings::default(), 0, tokens.len());
            for word in split_words(text) {
                let string = strings.after(&text[scanned..word.offset]);
                scanned = word.offset + word.text.len();
                let mut take = |term: Option<String>| {
                    position += 1;
                    let topic = term.as_deref().and_then(|term| self.topics.get(term));
                    let places = term.as_deref().and_then(|term| self.places.get(term));
                    fixed.extend(string.map(|string| (string, places.is_some())));
                    if topic.is_some() || places.is_some() {
                        let places = places.map_or(&[][..], Vec::as_slice);
                        let is_in_message = false;
                        tokens.push(Token { position, line, string, is_in_message, topic, places });
                    }
                };
                if word.text.is_ascii() {
                    let term = |part| self.starts[start_of(part)].then(|| stem(part));
                    parts(word.text).map(term).for_each(&mut take);
                } else {
                    sequence_of(word).into_iter().map(Some).for_each(&mut take);
                }
            }
            mark_messages(&mut tokens[first..], &fixed);
            fixed.clear();
        }
        tokens
    }

    /// Each pair counts once, with the weight of its lesser topic.
    fn neighbours(&self, tokens: &[Token<'_>]) -> f32 {
        let mut met = Vec::new();
        for (at, first) in tokens.iter().enumerate() {
            let Some((a, a_weight)) = first.topic else { continue };
            let is_close = |next: &&Token<'_>| next.position - first.position <= NEIGHBOUR_DISTANCE;
            for (b, b_weight) in tokens[at + 1..].iter().take_while(is_close).flat_map(|t| t.topic)
            {
                let pair = (a.min(b), a.max(b));
                if self.neighbours.contains(&pair) {
                    met.push((pair, a_weight.min(b_weight)));
                }
            }
        }
        best_of_each(met).sum()
    }
}

/// Runs of words that a passage and the question share.
#[derive(Default)]
struct Runs {
    /// Where the question has their words.
    places: HashSet<usize>,
    /// The lines on which they end.
    lines: HashSet<u32>,
}

impl Runs {
    fn among<'a>(tokens: impl Iterator<Item = &'a Token<'a>>, least: usize) -> Self {
        let mut found = Self::default();
        // The runs that end at the token before: their last place in the question, and length.
        let (mut runs, mut position) = (Vec::<(usize, usize)>::new(), 0);
        for token in tokens {
            if token.position != position + 1 {
                runs.clear();
            }
            let extended = token.places.iter().map(|&place| {
                let before = runs.binary_search_by_key(&place, |(last, _)| last + 1);
                (place, before.map_or(1, |at| runs[at].1 + 1))
            });
            (runs, position) = (extended.collect(), token.position);
            for (place, _) in runs.iter().filter(|(_, length)| *length >= least) {
                found.places.extend(place + 1 - least..=*place);
                found.lines.insert(token.line);
            }
        }
        found
    }
}

/// A question may share a phrase with any long string, but only a pasted message has all of one.
fn mark_messages(line: &mut [Token<'_>], fixed: &[(u32, bool)]) {
    for words in fixed.chunk_by(|a, b| a.0 == b.0) {
        let repeated = words.iter().filter(|(_, is_repeated)| *is_repeated).count();
        if repeated as f32 >= REPEATED_SHARE * words.len() as f32 {
            let of_string = line.iter_mut().filter(|token| token.string == Some(words[0].0));
            of_string.for_each(|token| token.is_in_message = true);
        }
    }
}

fn weight_of(tokens: &[Token<'_>]) -> f32 {
    best_of_each(tokens.iter().filter_map(|token| token.topic).collect()).sum()
}

fn best_of_each<K: Ord>(mut weights: Vec<(K, f32)>) -> impl Iterator<Item = f32> {
    weights.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    weights.dedup_by(|a, b| a.0 == b.0);
    weights.into_iter().map(|(_, weight)| weight)
}

/// The first two bytes, in lower case.
fn start_of(word: &str) -> usize {
    let byte = |at: usize| word.as_bytes().get(at).map_or(0, u8::to_ascii_lowercase);
    usize::from(u16::from_be_bytes([byte(0), byte(1)]))
}
