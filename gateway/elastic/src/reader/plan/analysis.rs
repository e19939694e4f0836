//! How the text of a query becomes the terms of a field.

use xerj_format::analysis::{MAX_UNSPACED_WORD, name_term, phrase_spellings, query_words};
use xerj_mapping::analysis::Analyser;
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::{Kind, Result};

use super::Planner;
use super::planner::{MAX_CLAUSES, MAX_STEPS, misfit};

/// Of a text for the analysers of files, which give all of its words at once.
const MAX_CODE_BYTES: usize = 64 * MAX_STEPS;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Analysis {
    /// The text is one value.
    Whole,
    Mapped(Analyser),
    /// A file's `body` and `title`.
    Code,
    /// A file's `defs`.
    Names,
}

/// Terms, each with its position.
pub(super) type Spelling = Vec<(u32, String)>;

/// The words of a text. Each is one term, or in an unspaced script one for each character.
pub(super) struct Analysed {
    pub(super) words: Vec<Vec<String>>,
    /// Whether the text ends in its last word, which may then be unfinished.
    pub(super) ends_in_word: bool,
}

impl Planner<'_> {
    pub(super) fn analysis(&self, field: &Field, analyser: Option<&str>) -> Result<Analysis> {
        Ok(match (analyser, &field.kind) {
            (Some(name), _) => Analysis::Mapped(parse_analyser(name)?),
            (None, FieldType::Text(options)) => match (self.reader.is_files(), field.path.as_str())
            {
                (false, _) => Analysis::Mapped(options.search_analyser),
                (true, "defs") => Analysis::Names,
                (true, _) => Analysis::Code,
            },
            (None, _) => Analysis::Whole,
        })
    }
}

pub(super) fn parse_analyser(name: &str) -> Result<Analyser> {
    name.parse().map_err(|fault: xerj_proto::fault::Fault| fault.of_kind(Kind::QUERY_SHARD))
}

impl Analysis {
    /// For prefixes, patterns and bounds, which must not be split or stemmed.
    pub(super) fn normalise(self, text: &str) -> String {
        match self {
            Self::Whole => text.into(),
            Self::Mapped(analyser) => analyser.normalise(text),
            // Folding cuts a term short, so a pattern is folded piece by piece.
            Self::Code | Self::Names => {
                text.split_inclusive(['*', '?', '|', ')', ']']).map(name_term).collect()
            }
        }
    }

    /// Unless all words are needed, a long run of an unspaced script is taken as several words, of
    /// which it is not known where they end.
    pub(super) fn words(self, text: &str, needs_all: bool) -> Result<Analysed> {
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
                query_words(bounded(text)?)
                    .into_iter()
                    .flat_map(|word| pieces(word.terms))
                    .collect()
            }
        };
        Ok(Analysed { words, ends_in_word: ends_in_word || self == Self::Whole })
    }

    /// The ways in which a document can have the text as a phrase. None is empty.
    pub(super) fn spellings(self, text: &str) -> Result<Vec<Spelling>> {
        let mut spellings = match self {
            Self::Whole => vec![vec![(0, text.into())]],
            Self::Names => vec![vec![(0, name_term(text.trim()))]],
            Self::Mapped(analyser) => vec![tokens(analyser, text)?.0],
            Self::Code => {
                let narrowed = |(position, term)| (position as u32, term);
                let spellings = phrase_spellings(bounded(text)?).into_iter();
                spellings.map(|terms| terms.into_iter().map(narrowed).collect()).collect()
            }
        };
        spellings.retain(|spelling: &Spelling| !spelling.is_empty());
        Ok(spellings)
    }
}

/// Also gives the byte at which the last one ends.
fn tokens(analyser: Analyser, text: &str) -> Result<(Spelling, usize)> {
    let (mut terms, mut end) = (Vec::new(), 0);
    analyser.tokens(text, &mut |token| {
        if terms.len() <= MAX_STEPS {
            terms.push((token.position, token.term.to_owned()));
            end = token.offsets.end;
        }
    });
    if terms.len() > MAX_STEPS {
        return Err(misfit(format!("the text has over {MAX_STEPS} words; shorten it")));
    }
    Ok((terms, end))
}

fn bounded(text: &str) -> Result<&str> {
    if text.len() > MAX_CODE_BYTES {
        return Err(misfit(format!("the text has over {MAX_CODE_BYTES} bytes; shorten it")));
    }
    Ok(text)
}
