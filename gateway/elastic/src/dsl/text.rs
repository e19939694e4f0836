//! The types of the full-text queries, whose text is analysed, and the options that they share.

use std::str::FromStr;

use crate::dsl::MinimumShouldMatch;

/// A `match` query or one of its phrase and prefix variants, which search one field.
#[derive(Clone, Debug, PartialEq)]
pub struct MatchQuery {
    /// The name of the field.
    pub field: String,
    /// The text to analyse and search for.
    pub text: String,
    /// How the text must match.
    pub options: TextOptions,
}

/// A `multi_match` query, which searches several fields for one text.
#[derive(Clone, Debug, PartialEq)]
pub struct MultiMatchQuery {
    /// The names or patterns of the fields, each with its boost.
    pub fields: Vec<(String, f32)>,
    /// The text to analyse and search for.
    pub text: String,
    /// How the text must match.
    pub options: TextOptions,
    /// How the scores of the fields are combined.
    pub combination: FieldCombination,
}

/// How the scores of several fields are combined into one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FieldCombination {
    /// Whether the best field is chosen for each term (`cross_fields`), rather than for the whole
    /// text.
    pub is_per_term: bool,
    /// The fraction of the other fields' scores that is added to the best field's score.
    pub tie_breaker: f32,
}

/// The options of a full-text query. Those that do not apply to its [`MatchType`] have no effect.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextOptions {
    /// Whether the words are matched individually or as a phrase.
    pub match_type: MatchType,
    /// Whether any one word is enough or all words are required.
    pub operator: Operator,
    /// The number of words that must match.
    pub minimum_should_match: Option<MinimumShouldMatch>,
    /// The total number of positions by which the words of a phrase may be displaced.
    pub slop: u32,
    /// The options for matching misspelt words.
    pub fuzzy: FuzzyOptions,
    /// The analyser to use instead of the field's own.
    pub analyser: Option<String>,
    /// Whether a field whose type cannot hold the text matches nothing, instead of causing an
    /// error.
    pub is_lenient: bool,
    /// Whether a text that has no terms after analysis matches every document, instead of none.
    pub zero_terms_match_all: bool,
}

/// How the words of a text must occur in a field.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum MatchType {
    /// The words may occur anywhere.
    #[default]
    Words,
    /// The words may occur anywhere, and the last one is a prefix.
    WordsPrefix,
    /// The words must occur in order.
    Phrase,
    /// The words must occur in order, and the last one is a prefix.
    PhrasePrefix,
}

/// The boolean operator between two words or clauses.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Operator {
    /// At least one of the two must match.
    #[default]
    Or,
    /// Both must match.
    And,
}

/// The options for matching terms by edit distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FuzzyOptions {
    /// The permitted edit distance, or `None` if terms must match exactly.
    pub fuzziness: Option<Fuzziness>,
    /// The number of leading characters that must match exactly.
    pub prefix_length: usize,
    /// The maximum number of index terms that one query term expands to. This also limits the
    /// expansion of the last word of a phrase prefix.
    pub max_expansions: usize,
    /// Whether swapping two adjacent characters counts as one edit, instead of two.
    pub transpositions: bool,
}

/// The maximum edit distance between a query term and an index term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fuzziness {
    /// A fixed distance, which is at most 2.
    Edits(u8),
    /// A distance that depends on the term's length. The two numbers are the lengths from which one
    /// edit and two edits are allowed.
    Auto(usize, usize),
}

impl Default for FuzzyOptions {
    fn default() -> Self {
        Self { fuzziness: None, prefix_length: 0, max_expansions: 50, transpositions: true }
    }
}

impl Fuzziness {
    /// The default thresholds, which `"fuzziness": "AUTO"` selects.
    pub const AUTO: Self = Self::Auto(3, 6);

    /// Returns the number of edits that are allowed for `term`.
    pub fn edits(self, term: &str) -> u8 {
        match self {
            Self::Edits(edits) => edits,
            Self::Auto(low, high) => {
                let length = term.chars().count();
                u8::from(length >= low) + u8::from(length >= high)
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
                let lengths =
                    lengths.and_then(|(low, high)| low.parse().ok().zip(high.parse().ok()));
                lengths.filter(|(low, high)| low <= high).map(|(low, high)| Self::Auto(low, high))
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
