//! Recognises the other forms of a word in languages besides English.
//!
//! The index holds such words as they are written, because the language of a short note or of a
//! one-word query cannot be detected. A query is expanded instead. [`WordForms::patterns`] selects
//! the indexed words that start like one of its words, and [`WordForms::relation`] keeps those that
//! are forms of it in some language. [`ProseLanguage`] tells where English words that only look
//! related must be left alone. Nothing here affects what is stored.

mod affixes;
mod letters;
mod prose_language;
mod stemmers;

use frostem::{Algorithm, Stemmer};
use itertools::Itertools;
use unicode_normalization::char::is_combining_mark;

use self::letters::{Script, plain, skeleton};
pub use self::prose_language::ProseLanguage;
use super::split::{push_folded, split_words};

/// The maximum length of a word that has forms, in letters.
const MAX_WORD_LETTERS: usize = 48;
/// The minimum length of a stem. Unrelated words share shorter ones.
const MIN_STEM_LETTERS: usize = 3;
/// The maximum number of letters that a pattern spells out, which bounds its automaton.
const MAX_PATTERN_LETTERS: usize = 10;

/// The way in which a word is a form of another. Closer relations sort first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Relation {
    /// The words differ only in accents, vowel marks or the forms of letters.
    Spelling,
    /// The words differ in an attached article, conjunction or preposition.
    Prefix,
    /// The words have the same stem.
    Inflection,
}

impl Relation {
    /// Returns the weight of a match of such a form, relative to a match of the word itself.
    pub fn weight(self) -> f32 {
        match self {
            Self::Spelling => 0.75,
            Self::Prefix => 0.65,
            Self::Inflection => 0.55,
        }
    }
}

/// One word of a query, prepared for comparison with indexed words.
pub struct WordForms {
    word: String,
    script: Script,
    readings: Vec<Reading>,
}

/// A word as it is read in one of the languages that it may belong to.
struct Reading {
    algorithm: Algorithm,
    stems: Vec<String>,
    /// The start of the word's skeleton that all of its inflections keep.
    start: String,
}

impl Reading {
    /// Returns `None` if the word is too short to have a stem in the language.
    fn new(algorithm: Algorithm, word: &str, script: Script) -> Option<Self> {
        let stems = stems_in(algorithm, word, script);
        let letters = skeleton(word);
        // The last letter of a stem often changes with the ending, as in Dutch "huis" and "huizen".
        let stable_length = |stem: &String| {
            let stem = skeleton(stem);
            let shared = letters.chars().zip(stem.chars()).take_while(|(a, b)| a == b).count();
            let shortest = MIN_STEM_LETTERS.min(stem.chars().count());
            shared.saturating_sub(1).clamp(shortest, MAX_PATTERN_LETTERS)
        };
        let start = letters.chars().take(stems.iter().map(stable_length).min()?).collect();
        Some(Self { algorithm, stems, start })
    }
}

impl WordForms {
    /// Prepares a word. Returns `None` for a number, an identifier, a word of a script without
    /// spaces, and a function word, whose forms would say nothing about a text.
    pub fn of(text: &str) -> Option<Self> {
        let word = lower_case(text);
        let plain_word = plain(&word);
        let is_word = is_made_of_letters(&word)
            && (2..=MAX_WORD_LETTERS).contains(&plain_word.chars().count())
            && split_words(&word).exactly_one().is_ok_and(|only| !only.unspaced);
        if !is_word || prose_language::is_function_word(&word) {
            return None;
        }
        let script = Script::of(&plain_word);
        let readings = stemmers::for_word(&word, script)
            .filter_map(|algorithm| Reading::new(algorithm, &word, script))
            .collect();
        Some(Self { word, script, readings })
    }

    /// Returns the word in lower case.
    pub fn word(&self) -> &str {
        &self.word
    }

    /// Returns a regex for the words that may differ from this one only in their spelling. It has
    /// the syntax that Lucene and the `regex` crate share, and must match a whole word.
    pub fn spelling_pattern(&self) -> String {
        let letters = skeleton(&self.word);
        let start: String = letters.chars().take(MAX_PATTERN_LETTERS).collect();
        let rest = if start == letters { "" } else { ".*" };
        format!("[{}]*{}{rest}", self.script.marks_class(), self.script.pattern(&start))
    }

    /// Returns regexes like [`Self::spelling_pattern`], one of which each form of the word matches.
    pub fn patterns(&self) -> Vec<String> {
        if let Some(prefixes) = affixes::prefix_pattern(self.script) {
            let pattern = |base: &String| {
                let start: String = base.chars().take(MIN_STEM_LETTERS).collect();
                // A base that is too short to be a stem has no inflections.
                let rest = if start.chars().count() < MIN_STEM_LETTERS { "" } else { ".*" };
                format!("{prefixes}{}{rest}", self.script.pattern(&skeleton(&start)))
            };
            return affixes::bases(&plain(&self.word), self.script).iter().map(pattern).collect();
        }
        let starts = self.readings.iter().map(|reading| &reading.start);
        let Some(start) = starts.min_by_key(|start| start.len()) else {
            return vec![self.spelling_pattern()];
        };
        vec![format!("{}[^_0-9]*", self.script.pattern(start))]
    }

    /// Returns how `other`, which must be in lower case, is a form of this word. The word itself is
    /// not one of its forms.
    pub fn relation(&self, other: &str) -> Option<Relation> {
        if other == self.word || !is_made_of_letters(other) {
            return None;
        }
        if letters::are_spellings(&self.word, other) {
            return Some(Relation::Spelling);
        }
        if Script::of(&plain(other)) != self.script {
            return None;
        }
        if affixes::differ_in_prefix(&self.word, other, self.script) {
            return Some(Relation::Prefix);
        }
        let other_letters = skeleton(other);
        let shares_stem = |Reading { algorithm, stems, start }: &Reading| {
            (self.script.has_prefixes() || other_letters.starts_with(start))
                && stemmers::can_spell(*algorithm, other)
                && stems_in(*algorithm, other, self.script).iter().any(|stem| stems.contains(stem))
        };
        let is_inflection = self.readings.iter().any(shares_stem)
            || (self.script == Script::Hebrew && affixes::differ_in_number(&self.word, other));
        is_inflection.then_some(Relation::Inflection)
    }

    /// Returns whether `other` and this word could both be English, so that only the text around
    /// `other` can tell whether they are related.
    pub fn needs_context(&self, other: &str) -> bool {
        self.word.is_ascii() && other.is_ascii()
    }

    /// Returns the forms of this word in `text`, in lower case and with their byte offsets.
    pub fn find_in(&self, text: &str) -> impl Iterator<Item = (usize, String, Relation)> {
        let first_letter = plain(&self.word).chars().next();
        split_words(text).filter_map(move |word| {
            let other = lower_case(word.text);
            // Stemming is slow, and most words can be ruled out without it.
            if !self.script.has_prefixes() && plain(&other).chars().next() != first_letter {
                return None;
            }
            let relation = self.relation(&other)?;
            Some((word.offset, other, relation))
        })
    }
}

fn lower_case(text: &str) -> String {
    let mut word = String::new();
    push_folded(text, &mut word);
    word
}

fn is_made_of_letters(word: &str) -> bool {
    word.chars().all(|letter| letter.is_alphabetic() || is_combining_mark(letter))
}

/// Returns the stems that a word may have in one language, in plain letters. The word is stemmed
/// with and without its accents, because people leave them out. It also stands for itself, because
/// a stemmer may shorten a base form further than its inflections.
fn stems_in(algorithm: Algorithm, word: &str, script: Script) -> Vec<String> {
    let stemmer = Stemmer::new(algorithm);
    let mut stems = Vec::new();
    for spelling in [word, &plain(word)].into_iter().dedup() {
        for base in affixes::bases(spelling, script) {
            stems.extend([plain(&stemmer.stem(&base)), plain(&base)]);
        }
    }
    // Many common Turkish nouns, such as "ev", have two letters.
    let min_letters = if algorithm == Algorithm::Turkish { 2 } else { MIN_STEM_LETTERS };
    stems.retain(|stem| stem.chars().count() >= min_letters);
    stems
}
