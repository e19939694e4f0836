//! Analyses the text of a query into the terms of a field.

use xerj_format::analysis::{MAX_UNSPACED_WORD, name_term, phrase_spellings, query_words};
use xerj_mapping::analysis::Analyser;
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::{FaultKind, Result};

use super::Planner;
use super::planner::{MAX_CLAUSES, MAX_STEPS, query_error};

/// The maximum length of a text for the file analysers. They return all words at once, so the text
/// cannot be limited by counting words.
const MAX_CODE_BYTES: usize = 64 * MAX_STEPS;

/// How a query's text is split into terms for one field.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Analysis {
    /// The whole text is a single term, as for keywords and numbers.
    Whole,
    /// The text goes through an analyser from the mapping or the query.
    Mapped(Analyser),
    /// The text is analysed like a file's `body` and `title`.
    Code,
    /// The text is analysed like a file's `defs`, which holds the names of definitions.
    Names,
}

/// The terms of a phrase, each with its position.
pub(super) type PhraseTerms = Vec<(u32, String)>;

/// The words of an analysed text.
pub(super) struct AnalysedText {
    /// The terms of each word. A word has one term, except in a script that is written without
    /// spaces, where it has one term for each character.
    pub(super) words: Vec<Vec<String>>,
    /// Whether the text ends with its last word, which may therefore be incomplete.
    pub(super) ends_in_word: bool,
}

impl Planner<'_> {
    /// Chooses the analysis for a field. An `analyser` from the query overrides the field's own.
    pub(super) fn analysis(&self, field: &Field, analyser: Option<&str>) -> Result<Analysis> {
        Ok(match (analyser, &field.kind) {
            (Some(name), _) => Analysis::Mapped(parse_analyser(name)?),
            (None, FieldType::Text(options)) if !self.reader.is_file_view() => {
                Analysis::Mapped(options.search_analyser)
            }
            (None, FieldType::Text(_)) if field.path == "defs" => Analysis::Names,
            (None, FieldType::Text(_)) => Analysis::Code,
            (None, _) => Analysis::Whole,
        })
    }
}

pub(super) fn parse_analyser(name: &str) -> Result<Analyser> {
    name.parse().map_err(|fault: xerj_proto::fault::Fault| fault.with_kind(FaultKind::QUERY_SHARD))
}

impl Analysis {
    /// Normalises a prefix, a pattern or a range bound, none of which may be split or stemmed.
    pub(super) fn normalise(self, text: &str) -> String {
        match self {
            Self::Whole => text.into(),
            Self::Mapped(analyser) => analyser.normalise(text),
            // `name_term` truncates long terms, so a pattern is normalised piece by piece.
            Self::Code | Self::Names => {
                text.split_inclusive(['*', '?', '|', ')', ']']).map(name_term).collect()
            }
        }
    }

    /// Splits `text` into words.
    ///
    /// In a script without spaces, the word boundaries of a long run are unknown. Unless
    /// `needs_all` is set, such a run is split into overlapping pairs of characters.
    pub(super) fn words(self, text: &str, needs_all: bool) -> Result<AnalysedText> {
        let mut ends_in_word = !text.ends_with(|last: char| !last.is_alphanumeric() && last != '_');
        let words = match self {
            Self::Whole => vec![vec![text.into()]],
            Self::Names => {
                let names = text.split_whitespace().take(MAX_CLAUSES + 1);
                names.map(|name| vec![name_term(name)]).collect()
            }
            Self::Mapped(analyser) => {
                let (terms, end) = tokens(analyser, text)?;
                ends_in_word = end == text.len();
                terms.into_iter().map(|(_, term)| vec![term]).collect()
            }
            Self::Code => {
                let pieces = |terms: Vec<String>| match terms.len() {
                    length if length <= MAX_UNSPACED_WORD || needs_all => vec![terms],
                    _ => terms.windows(2).map(<[String]>::to_vec).collect(),
                };
                query_words(check_length(text)?)
                    .into_iter()
                    .flat_map(|word| pieces(word.terms))
                    .collect()
            }
        };
        Ok(AnalysedText { words, ends_in_word: ends_in_word || self == Self::Whole })
    }

    /// Returns each sequence of terms that a document can have for the phrase `text`. No sequence
    /// is empty.
    pub(super) fn phrase_variants(self, text: &str) -> Result<Vec<PhraseTerms>> {
        let mut variants = match self {
            Self::Whole => vec![vec![(0, text.into())]],
            Self::Names => vec![vec![(0, name_term(text.trim()))]],
            Self::Mapped(analyser) => vec![tokens(analyser, text)?.0],
            Self::Code => {
                let with_u32_position = |(position, term)| (position as u32, term);
                let spellings = phrase_spellings(check_length(text)?).into_iter();
                spellings.map(|terms| terms.into_iter().map(with_u32_position).collect()).collect()
            }
        };
        variants.retain(|terms: &PhraseTerms| !terms.is_empty());
        Ok(variants)
    }
}

/// Returns the tokens of `text`, and the byte offset at which the last one ends.
fn tokens(analyser: Analyser, text: &str) -> Result<(PhraseTerms, usize)> {
    let mut terms = Vec::new();
    let mut end = 0;
    analyser.tokens(text, &mut |token| {
        if terms.len() <= MAX_STEPS {
            terms.push((token.position, token.term.to_owned()));
            end = token.offsets.end;
        }
    });
    if terms.len() > MAX_STEPS {
        return Err(query_error(format!("the text has over {MAX_STEPS} words; shorten it")));
    }
    Ok((terms, end))
}

fn check_length(text: &str) -> Result<&str> {
    if text.len() > MAX_CODE_BYTES {
        return Err(query_error(format!("the text has over {MAX_CODE_BYTES} bytes; shorten it")));
    }
    Ok(text)
}
