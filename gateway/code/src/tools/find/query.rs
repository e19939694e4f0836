//! Parses a query into its stems, the groups of terms to search for, and the identifiers that it
//! mentions.

use itertools::Itertools;
use xerj_format::analysis::{Word, name_term, parts, split_words, stem, stems};

use super::english::{alternative_spellings, is_generic_word, is_stop_word};

/// The maximum length of a text that is parsed as a whole. A longer query is read as a report.
pub(super) const MAX_PARSED_BYTES: usize = 16 << 10;

// Each of the following factors scales the weight that a term group gets from its rarity.

/// The factor for a generic word, such as "work" or "implement".
const GENERIC_WORD_FACTOR: f32 = 0.4;
/// The factor for a number. In a pasted message, a number is more often a value than part of the
/// source text.
const NUMBER_FACTOR: f32 = 0.5;
/// The factor for one character of a script without spaces, which says much less than a pair of
/// characters.
const SINGLE_CHARACTER_FACTOR: f32 = 0.3;
/// The factor for a whole identifier, such as `merge_segments`.
const IDENTIFIER_FACTOR: f32 = 1.0;
/// The factor for each part of such an identifier.
const IDENTIFIER_PART_FACTOR: f32 = 0.7;
/// The factor for adjacent words that are joined into one identifier.
const JOINED_WORDS_FACTOR: f32 = 0.5;

/// The maximum number of adjacent words that are joined. Few identifiers have more parts.
const MAX_JOINED_WORDS: usize = 4;

/// A word of the query together with its alternative spellings. Only the best-matching spelling
/// counts towards a score.
#[derive(Clone)]
pub(super) struct TermGroup {
    /// The index terms, each with its relative weight. The first is the query's own spelling.
    pub(super) spellings: Vec<(String, f32)>,
    /// The factor for the weight of the whole group.
    pub(super) factor: f32,
    /// Whether the group combines several words or characters that also have groups of their own.
    pub(super) is_compound: bool,
    /// The word in lower case, if its forms in other languages are searched for too.
    pub(super) word: Option<String>,
}

/// A word of the query that looks like an identifier.
pub(super) struct MentionedName<'a> {
    pub(super) text: &'a str,
    /// The result of [`normalized_name`], which is the same for `with_tax` and `withTax`.
    pub(super) normalized: String,
}

/// A query of `find`, analysed for ranking.
#[derive(Default)]
pub(super) struct ParsedQuery<'a> {
    /// The stems of all words and of the parts of identifiers, in order.
    pub(super) sequence: Vec<String>,
    pub(super) groups: Vec<TermGroup>,
    pub(super) names: Vec<MentionedName<'a>>,
    /// Whether the query consists of one name, which may be qualified.
    pub(super) is_lookup: bool,
    /// All words of the query, concatenated into one normalised name.
    pub(super) normalized: String,
}

impl<'a> ParsedQuery<'a> {
    pub(super) fn parse(text: &'a str) -> Self {
        let words: Vec<_> = split_words(text).collect();
        let has_whitespace = text.trim().contains(char::is_whitespace);
        let is_lookup = !has_whitespace && !words.iter().any(|word| word.unspaced);
        let mut query = Self {
            sequence: words.iter().flat_map(|word| stem_sequence(*word)).collect(),
            groups: Vec::new(),
            names: Vec::new(),
            is_lookup,
            normalized: words.iter().map(|word| normalized_name(word.text)).collect(),
        };
        let is_stop = |word: &Word<'_>| is_stop_word(&word.text.to_lowercase());
        let has_content = !words.iter().all(is_stop);
        for (position, word) in words.iter().enumerate() {
            let is_code = is_lookup || is_marked_as_code(text, word);
            if word.unspaced {
                query.add_unspaced(word.text);
            } else if is_code || !has_content || !is_stop(word) {
                query.add_word(word.text);
                let is_capitalised = position > 0 && word.text.starts_with(char::is_uppercase);
                if is_code || is_capitalised || parts(word.text).nth(1).is_some() {
                    query.names.push(MentionedName {
                        text: word.text,
                        normalized: normalized_name(word.text),
                    });
                }
            }
        }
        query.add_joined_words(&words);
        // When two groups have the same main term, the one with the higher factor is kept.
        query.groups.sort_by(|a, b| b.factor.total_cmp(&a.factor));
        let groups = query.groups.into_iter().unique_by(|group| group.spellings[0].0.clone());
        query.groups = groups.collect();
        query.names = query.names.into_iter().unique_by(|name| name.text).collect();
        query
    }

    /// Parses only the order of a text's words.
    pub(super) fn sequence_of(text: &str) -> Self {
        Self { sequence: split_words(text).flat_map(stem_sequence).collect(), ..Self::default() }
    }

    /// Returns whether the query contains a word with one of these stems.
    pub(super) fn mentions(&self, stems: &[&str]) -> bool {
        self.sequence.iter().any(|stem| stems.contains(&stem.as_str()))
    }

    /// Returns whether the query asks how to use something, as opposed to how it works.
    pub(super) fn is_about_usage(&self) -> bool {
        let start = self.sequence.iter().take(3).map(String::as_str).collect_vec();
        matches!(
            start[..],
            ["how", "to", ..] | ["how", "can" | "do" | "should", "i" | "we" | "you"]
        )
    }

    /// Adds a group for a word or, for an identifier, one for the whole and one for each part.
    fn add_word(&mut self, word: &str) {
        let is_identifier = parts(word).nth(1).is_some();
        if is_identifier {
            self.add_compound(normalized_name(word), IDENTIFIER_FACTOR);
        }
        for part in parts(word) {
            let lower = name_term(part);
            let word_stem = stem(part);
            if is_identifier && is_stop_word(&lower) {
                continue;
            }
            let factor = if is_identifier {
                IDENTIFIER_PART_FACTOR
            } else if part.starts_with(|first: char| first.is_ascii_digit()) {
                NUMBER_FACTOR
            } else if is_generic_word(&word_stem) {
                GENERIC_WORD_FACTOR
            } else {
                1.0
            };
            let others = alternative_spellings(&lower, &word_stem);
            let spellings = [(word_stem, 1.0)].into_iter().chain(others).collect();
            let word = (!is_identifier).then_some(lower);
            self.groups.push(TermGroup { spellings, factor, is_compound: false, word });
        }
    }

    /// Adds the characters and character pairs of a run of text in a script without spaces, such as
    /// Chinese.
    fn add_unspaced(&mut self, run: &str) {
        for term in stems(run) {
            let is_pair = term.chars().nth(1).is_some();
            let factor = if is_pair { 1.0 } else { SINGLE_CHARACTER_FACTOR };
            self.groups.push(TermGroup {
                spellings: vec![(term, 1.0)],
                factor,
                is_compound: is_pair,
                word: None,
            });
        }
    }

    /// Adds adjacent words as one identifier, so that `merge the segments` finds `merge_segments`
    /// and `is valid` finds `isValid`.
    fn add_joined_words(&mut self, words: &[Word<'_>]) {
        let spaced =
            words.iter().filter(|word| !word.unspaced).map(|word| normalized_name(word.text));
        let spaced: Vec<_> = spaced.filter(|word| !["a", "an", "the"].contains(&&**word)).collect();
        for length in 2..=MAX_JOINED_WORDS {
            for run in spaced.windows(length) {
                if !run.iter().all(|word| is_stop_word(word)) {
                    self.add_compound(run.concat(), JOINED_WORDS_FACTOR);
                }
            }
        }
        if spaced.len() > MAX_JOINED_WORDS {
            self.add_compound(spaced.concat(), JOINED_WORDS_FACTOR);
        }
    }

    /// Adds a group for a joined name. Code may also write the name as one plain word, which the
    /// index stems, or switch between singular and plural.
    fn add_compound(&mut self, normalized: String, factor: f32) {
        let singular_or_plural =
            normalized.strip_suffix('s').map_or(format!("{normalized}s"), str::to_owned);
        let word_stem = stem(&normalized);
        let spellings = vec![(normalized, 1.0), (word_stem, 0.9), (singular_or_plural, 0.8)];
        self.groups.push(TermGroup { spellings, factor, is_compound: true, word: None });
    }
}

/// Returns the stems of a word's parts, or the single characters of a run without spaces.
pub(super) fn stem_sequence(word: Word<'_>) -> Vec<String> {
    if word.unspaced {
        return stems(word.text).into_iter().filter(|term| term.chars().count() == 1).collect();
    }
    parts(word.text).map(stem).collect()
}

/// Converts a name to lower case and removes its separators.
pub(super) fn normalized_name(name: &str) -> String {
    name_term(&name.replace(['_', '-'], ""))
}

/// Returns whether the punctuation around a word marks it as code, as in `open()`, `.open`,
/// `File::open` or a word in backticks.
pub(super) fn is_marked_as_code(text: &str, word: &Word<'_>) -> bool {
    let before = &text[..word.offset];
    let after = &text[word.offset + word.text.len()..];
    let is_member = before.ends_with('.') || before.ends_with("::") || before.ends_with("->");
    let is_word =
        word.text.len() > 1 && !word.text.starts_with(|first: char| first.is_ascii_digit());
    is_word && (is_member || after.starts_with(['(', '`']) || word.text.starts_with('_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_told_from_words() {
        let query = ParsedQuery::parse("How does Cart call `total`, with_tax and self.due?");
        let names: Vec<_> = query.names.iter().map(|name| name.text).collect();
        assert_eq!(names, ["Cart", "total", "with_tax", "due"]);
        assert!(!query.is_lookup && ParsedQuery::parse(" Cart::due ").is_lookup);
    }

    #[test]
    fn stop_words_count_only_when_there_are_no_others() {
        let has = |query, term| {
            ParsedQuery::parse(query).groups.iter().any(|group| group.spellings[0].0 == term)
        };
        assert!(!has("merge the segments", "the") && has("merge the segments", "mergesegments"));
        assert!(has("to be or to do", "be"));
    }
}
