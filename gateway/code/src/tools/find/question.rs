//! Reads a query: its words in order, what it is about, and the names in it.

use itertools::Itertools;
use xerj_format::analysis::{Word, name_term, parts, split_words, stem, stems};

use super::english::{is_asking_word, is_function_word, respellings};

/// Each of these is a topic's share of the weight that its rarity gives it.
const ASKING_WORD: f32 = 0.4;
/// A number in a pasted message is a value more often than a word of the source.
const NUMBER: f32 = 0.5;
/// One character of a script without spaces says much less than a pair.
const CHARACTER: f32 = 0.3;
const IDENTIFIER: f32 = 1.0;
const PART_OF_IDENTIFIER: f32 = 0.7;
/// Neighbouring words as one identifier.
const JOINED_WORDS: f32 = 0.5;

/// Few names have more parts.
const MAX_JOINED_WORDS: usize = 4;

/// Something that a query is about.
pub(super) struct Topic {
    /// Terms with their shares of its weight. The first is how the query spells it.
    pub(super) spellings: Vec<(String, f32)>,
    pub(super) share: f32,
    /// It is made of other topics.
    pub(super) is_compound: bool,
}

/// A word that is written as code is.
pub(super) struct Name<'a> {
    pub(super) text: &'a str,
    /// The same for each way of joining its parts.
    pub(super) joined: String,
}

pub(super) struct Question<'a> {
    /// The stems of all its words and of their parts, in order.
    pub(super) sequence: Vec<String>,
    pub(super) topics: Vec<Topic>,
    pub(super) names: Vec<Name<'a>>,
    /// It is one name, perhaps a qualified one, and nothing else.
    pub(super) is_lookup: bool,
    /// All its words as one name.
    pub(super) joined: String,
}

impl<'a> Question<'a> {
    pub(super) fn parse(text: &'a str) -> Self {
        let words: Vec<_> = split_words(text).collect();
        let has_gaps = text.trim().contains(char::is_whitespace);
        let is_lookup = !has_gaps && !words.iter().any(|word| word.unspaced);
        let mut question = Self {
            sequence: words.iter().flat_map(|word| sequence_of(*word)).collect(),
            topics: Vec::new(),
            names: Vec::new(),
            is_lookup,
            joined: words.iter().map(|word| joined(word.text)).collect(),
        };
        let is_filler = |word: &Word<'_>| is_function_word(&word.text.to_lowercase());
        let has_content = !words.iter().all(is_filler);
        for (position, word) in words.iter().enumerate() {
            let is_code = is_lookup || is_marked_as_code(text, word);
            if word.unspaced {
                question.add_unspaced(word.text);
            } else if is_code || !has_content || !is_filler(word) {
                question.add_word(word.text);
                let is_proper = position > 0 && word.text.starts_with(char::is_uppercase);
                if is_code || is_proper || parts(word.text).nth(1).is_some() {
                    question.names.push(Name { text: word.text, joined: joined(word.text) });
                }
            }
        }
        question.add_neighbours(&words);
        question.topics.sort_by(|a, b| b.share.total_cmp(&a.share));
        let topics = question.topics.into_iter().unique_by(|topic| topic.spellings[0].0.clone());
        question.topics = topics.collect();
        question.names = question.names.into_iter().unique_by(|name| name.text).collect();
        question
    }

    /// Whether it has a word with one of these stems.
    pub(super) fn mentions(&self, stems: &[&str]) -> bool {
        self.sequence.iter().any(|stem| stems.contains(&stem.as_str()))
    }

    fn add_word(&mut self, word: &str) {
        let is_identifier = parts(word).nth(1).is_some();
        if is_identifier {
            self.add_compound(joined(word), IDENTIFIER);
        }
        for part in parts(word) {
            let (lower, root) = (name_term(part), stem(part));
            let share = match () {
                _ if is_identifier && is_function_word(&lower) => continue,
                _ if is_identifier => PART_OF_IDENTIFIER,
                _ if part.starts_with(|first: char| first.is_ascii_digit()) => NUMBER,
                _ if is_asking_word(&root) => ASKING_WORD,
                _ => 1.0,
            };
            let others = respellings(&lower, &root);
            let spellings = [(root, 1.0)].into_iter().chain(others).collect();
            self.topics.push(Topic { spellings, share, is_compound: false });
        }
    }

    fn add_unspaced(&mut self, run: &str) {
        for term in stems(run) {
            let is_pair = term.chars().nth(1).is_some();
            let share = if is_pair { 1.0 } else { CHARACTER };
            self.topics.push(Topic { spellings: vec![(term, 1.0)], share, is_compound: is_pair });
        }
    }

    /// `merge the segments` may be `merge_segments`, and `is valid` may be `isValid`.
    fn add_neighbours(&mut self, words: &[Word<'_>]) {
        let spaced = words.iter().filter(|word| !word.unspaced).map(|word| joined(word.text));
        let spaced: Vec<_> = spaced.filter(|word| !["a", "an", "the"].contains(&&**word)).collect();
        for length in 2..=MAX_JOINED_WORDS {
            for run in spaced.windows(length) {
                if !run.iter().all(|word| is_function_word(word)) {
                    self.add_compound(run.concat(), JOINED_WORDS);
                }
            }
        }
        if spaced.len() > MAX_JOINED_WORDS {
            self.add_compound(spaced.concat(), JOINED_WORDS);
        }
    }

    /// Code may also write it as one plain word, which is stemmed, or in the other number.
    fn add_compound(&mut self, joined: String, share: f32) {
        let other_number = joined.strip_suffix('s').map_or(format!("{joined}s"), str::to_owned);
        let root = stem(&joined);
        let spellings = vec![(joined, 1.0), (root, 0.9), (other_number, 0.8)];
        self.topics.push(Topic { spellings, share, is_compound: true });
    }
}

/// The stems of a word's parts, or the characters of a run without spaces.
pub(super) fn sequence_of(word: Word<'_>) -> Vec<String> {
    if word.unspaced {
        return stems(word.text).into_iter().filter(|term| term.chars().count() == 1).collect();
    }
    parts(word.text).map(stem).collect()
}

/// A name in lower case and without its separators.
pub(super) fn joined(name: &str) -> String {
    name_term(&name.replace(['_', '-'], ""))
}

/// `` `open` ``, `open()`, `.open`, `File::open`.
fn is_marked_as_code(text: &str, word: &Word<'_>) -> bool {
    let (before, after) = (&text[..word.offset], &text[word.offset + word.text.len()..]);
    let is_member = before.ends_with('.') || before.ends_with("::") || before.ends_with("->");
    let is_word = word.text.len() > 1 && !word.text.starts_with(|c: char| c.is_ascii_digit());
    is_word && (is_member || after.starts_with(['(', '`']) || word.text.starts_with('_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_told_from_words() {
        let question = Question::parse("How does Cart call `total`, with_tax and self.due?");
        let names: Vec<_> = question.names.iter().map(|name| name.text).collect();
        assert_eq!(names, ["Cart", "total", "with_tax", "due"]);
        assert!(!question.is_lookup && Question::parse(" Cart::due ").is_lookup);
    }

    #[test]
    fn function_words_count_only_when_there_are_no_others() {
        let has = |query, term| {
            Question::parse(query).topics.iter().any(|topic| topic.spellings[0].0 == term)
        };
        assert!(!has("merge the segments", "the") && has("merge the segments", "mergesegments"));
        assert!(has("to be or to do", "be"));
    }
}
