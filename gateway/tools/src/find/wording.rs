//! The rules that read a passage's text: words that stand together as they do in the question.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use xerj_format::analysis::{parts, split_words, stem};

use super::question::{Question, sequence_of};
use super::score::Score;
use super::topics::Topics;

/// Two topics that are neighbours in the question, and close in the passage.
const NEIGHBOURS: f32 = 0.3;
const NEIGHBOUR_DISTANCE: u32 = 3;
/// The topics that one line has beyond its weightiest.
const ONE_LINE: f32 = 0.2;

/// What a passage gains by having runs of the question's words in the same order.
const QUOTE: f32 = 0.5;
/// And by having them in a string, as the source of a message does between its values.
const MESSAGE: f32 = 3.0;
/// Shorter runs of words are met by chance.
const MIN_QUOTED_RUN: usize = 3;
/// So many quoted words leave no doubt.
const FULL_QUOTE: usize = 8;
const FULL_MESSAGE: usize = 6;

const MAX_BEST_LINES: usize = 5;

/// A word of a passage that the question has too.
#[derive(Clone, Copy)]
struct Token<'a> {
    /// Counted in words.
    position: u32,
    /// Counted from 0.
    line: u32,
    is_in_string: bool,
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
    one_line: f32,
    /// These two are from 0 to 1.
    quote: f32,
    message: f32,
    /// Counted from 0, the best first.
    pub(super) best_lines: Vec<u32>,
}

impl Reading {
    pub(super) fn apply(&self, score: &mut Score) {
        score.add("words that are neighbours, as in the query", NEIGHBOURS * self.neighbours);
        score.add("words on one line", ONE_LINE * self.one_line);
        score.scale("quotes the query", 1.0 + QUOTE * self.quote);
        score.scale("has the query in a string", 1.0 + MESSAGE * self.message);
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(question: &'a Question<'_>, topics: &'a Topics) -> Self {
        let sequence = question.sequence.iter().map(String::as_str);
        let in_order = sequence.clone().filter_map(|stem| Some(topics.get(stem)?.0));
        let pairs = in_order.tuple_windows().filter(|(a, b)| a != b);
        let mut starts = vec![false; 1 << 16];
        sequence.clone().chain(topics.terms()).for_each(|term| starts[start_of(term)] = true);
        Self {
            topics,
            length: question.sequence.len(),
            is_lookup: question.is_lookup,
            places: sequence.zip(0..).into_group_map(),
            neighbours: pairs.map(|(a, b)| (a.min(b), a.max(b))).collect(),
            starts,
        }
    }

    pub(super) fn read(&self, text: &str) -> Reading {
        let tokens = self.tokens(text);
        let (quoted, quoting_lines) = quoted(tokens.iter());
        let (in_strings, _) = self::quoted(tokens.iter().filter(|token| token.is_in_string));
        let mut one_line = 0.0_f32;
        let mut lines = Vec::new();
        for line in tokens.chunk_by(|a, b| a.line == b.line) {
            let (sum, most) = weights(line);
            one_line = one_line.max(sum - most);
            let quotes = quoting_lines.contains(&line[0].line);
            lines.push((if quotes { sum * 2.0 } else { sum }, line[0].line));
        }
        lines.retain(|(weight, _)| *weight > 0.0);
        lines.sort_by(|a, b| b.0.total_cmp(&a.0));
        let certainty = |words: usize, by_chance: usize, full: usize| {
            let full = self.length.clamp(by_chance + 1, full);
            (words.saturating_sub(by_chance) as f32 / (full - by_chance) as f32).min(1.0)
        };
        Reading {
            weight: weights(&tokens).0,
            neighbours: self.neighbours(&tokens),
            one_line,
            quote: certainty(quoted, MIN_QUOTED_RUN - 1, FULL_QUOTE),
            message: if self.is_lookup {
                0.0
            } else {
                certainty(in_strings, MIN_QUOTED_RUN, FULL_MESSAGE)
            },
            best_lines: lines.into_iter().take(MAX_BEST_LINES).map(|(_, line)| line).collect(),
        }
    }

    fn tokens(&self, text: &str) -> Vec<Token<'_>> {
        let (mut tokens, mut position) = (Vec::new(), 0);
        for (line, text) in (0..).zip(text.lines()) {
            let (mut open_mark, mut scanned) = (None, 0);
            for word in split_words(text) {
                open_mark = string_mark(open_mark, &text[scanned..word.offset]);
                scanned = word.offset + word.text.len();
                let mut take = |term: Option<String>| {
                    position += 1;
                    let Some(term) = term else { return };
                    let topic = self.topics.get(&term);
                    let places = self.places.get(term.as_str()).map_or(&[][..], Vec::as_slice);
                    if topic.is_some() || !places.is_empty() {
                        let is_in_string = open_mark.is_some();
                        tokens.push(Token { position, line, is_in_string, topic, places });
                    }
                };
                if word.text.is_ascii() {
                    let term = |part| self.starts[start_of(part)].then(|| stem(part));
                    parts(word.text).map(term).for_each(&mut take);
                } else {
                    sequence_of(word).into_iter().map(Some).for_each(&mut take);
                }
            }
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

/// How many words of the question are in runs that the passage has too, and on which lines
/// those runs end.
fn quoted<'a>(tokens: impl Iterator<Item = &'a Token<'a>>) -> (usize, HashSet<u32>) {
    let (mut quoted, mut lines) = (HashSet::new(), HashSet::new());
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
        for (place, _) in runs.iter().filter(|(_, length)| *length >= MIN_QUOTED_RUN) {
            quoted.extend(place + 1 - MIN_QUOTED_RUN..=*place);
            lines.insert(token.line);
        }
    }
    (quoted.len(), lines)
}

/// The mark of the string that is open after `gap`, the text between two words of a line.
fn string_mark(open: Option<u8>, gap: &str) -> Option<u8> {
    // Three marks open documentation, and one between letters is an apostrophe.
    if gap == "'" || gap.contains("\"\"\"") {
        return open;
    }
    gap.bytes().filter(|byte| b"\"'`".contains(byte)).fold(open, |open, mark| match open {
        None => Some(mark),
        Some(_) => open.filter(|open| *open != mark),
    })
}

/// The sum of the weights of the topics among `tokens`, and the greatest.
fn weights(tokens: &[Token<'_>]) -> (f32, f32) {
    let each = best_of_each(tokens.iter().filter_map(|token| token.topic).collect());
    each.fold((0.0, 0.0), |(sum, most), weight| (sum + weight, weight.max(most)))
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
