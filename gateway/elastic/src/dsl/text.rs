//! The queries whose text is analysed, and the options that they share.

use std::str::FromStr;

use crate::dsl::MinimumShouldMatch;

/// Analysed text in one field.
#[derive(Clone, Debug, PartialEq)]
pub struct Words {
    /// The field.
    pub field: String,
    /// The text.
    pub text: String,
    /// How it must match.
    pub options: TextOptions,
}

/// Analysed text in several fields.
#[derive(Clone, Debug, PartialEq)]
pub struct MultiField {
    /// Names or patterns, each with its boost.
    pub fields: Vec<(String, f32)>,
    /// The text.
    pub text: String,
    /// How it must match.
    pub options: TextOptions,
    /// How the fields' scores become one.
    pub blending: Blending,
}

/// How the scores of several fields become one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Blending {
    /// Whether the best field is chosen for each word, and not for the whole text.
    pub is_by_word: bool,
    /// The share of their scores that fields other than the best one add.
    pub tie_breaker: f32,
}

/// How a text must match. What does not apply to its [`Matching`] has no effect.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextOptions {
    /// How its words must occur.
    pub matching: Matching,
    /// Whether one word is enough.
    pub operator: Operator,
    /// How many words are enough.
    pub minimum_should_match: Option<MinimumShouldMatch>,
    /// How many positions the words of a phrase may be out of place in all.
    pub slop: u32,
    /// How words may be misspelt.
    pub fuzzy: Fuzzy,
    /// The analyser, if not the field's.
    pub analyser: Option<String>,
    /// Whether a field that cannot hold the text matches nothing, and is not an error.
    pub is_lenient: bool,
    /// Whether a text without words matches every document, and not none.
    pub is_all_without_words: bool,
}

/// How the words of a text must occur.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Matching {
    /// Anywhere.
    #[default]
    Words,
    /// Anywhere, and the last as the start of a word.
    WordsPrefix,
    /// In order.
    Phrase,
    /// In order, and the last as the start of a word.
    PhrasePrefix,
}

/// What joins two words or clauses.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Operator {
    /// Either is enough.
    #[default]
    Or,
    /// Both are required.
    And,
}

/// How a term may be misspelt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fuzzy {
    /// `None` if it may not.
    pub fuzziness: Option<Fuzziness>,
    /// How many characters at its start must be right.
    pub prefix_length: usize,
    /// How many terms it may stand for. This also bounds the last word of a phrase prefix.
    pub max_expansions: usize,
    /// Whether swapping two neighbours is one edit, and not two.
    pub transpositions: bool,
}

/// How many edits a term may be away.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fuzziness {
    /// At most 2.
    Edits(u8),
    /// One from the first length, and two from the second.
    Auto(usize, usize),
}

impl Default for Fuzzy {
    fn default() -> Self {
        Self { fuzziness: None, prefix_length: 0, max_expansions: 50, transpositions: true }
    }
}

impl Fuzziness {
    /// `AUTO`.
    pub const AUTO: Self = Self::Auto(3, 6);

    /// The edits that `term` may have.
    pub fn edits(self, term: &str) -> u8 {
        match self {
            Self::Edits(edits) => edits,
            Self::Auto(one, two) => {
                let length = term.chars().count();
                u8::from(length >= one) + u8::from(length >= two)
            }
        }
    }
}

impl FromStr for Fuzziness {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = match text.to_ascii_uppercase().as_str() {
            "AUTO" => Some(Self::AUTO),
            text if let Some(lengths) = text.strip_prefix("AUTO:") => {
                let lengths = lengths.split_once(',');
                let lengths = lengths.and_then(|(one, two)| one.parse().ok().zip(two.parse().ok()));
                lengths.filter(|(one, two)| one <= two).map(|(one, two)| Self::Auto(one, two))
            }
            text => {
                let edits = text.parse().ok().filter(|edits: &f32| *edits >= 0.0);
                edits.map(|edits| Self::Edits(edits.min(2.0) as u8))
            }
        };
        parsed.ok_or("expected 0, 1, 2, AUTO or AUTO:LOW,HIGH")
    }
}

impl FromStr for Operator {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "or" => Ok(Self::Or),
            "and" => Ok(Self::And),
            _ => Err("expected `or` or `and`"),
        }
    }
}
