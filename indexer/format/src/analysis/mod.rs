//! How text becomes terms. Queries and documents must agree on this, so it is part of the format.

mod names;
mod sieve;
mod split;
mod stems;
mod stream;
mod trigrams;
mod words;

use tantivy::tokenizer::{RawTokenizer, TokenizerManager};

pub(crate) use self::names::definition_lines;
pub use self::names::{defined_names, kind_term, name_term, name_tokens};
pub(crate) use self::sieve::sieve_of;
pub use self::sieve::{Pentagram, may_hold};
pub use self::split::{Word, parts, split_words};
pub use self::stems::{PassageAnalyser, passage_spellings, passage_terms, stem, stems};
pub use self::trigrams::{Trigram, joint_term, trigram_term, visit_trigram_terms};
pub use self::words::{MAX_UNSPACED_WORD, QueryWord, phrase_spellings, query_words, word_tokens};
use crate::mapped::packed_terms::Unpacker;

/// The ways in which a field is cut into terms.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Analyser {
    /// The value as it is.
    Keyword,
    /// Words in lower case, identifiers both whole and by their parts, with positions.
    Words,
    /// Each line, in lower case: names match only as a whole.
    Names,
    /// The stems of words and of identifiers' parts, for ranking.
    Stems,
    /// Each distinct run of three bytes in or at the edge of a word, and each joint.
    Trigrams,
    /// Terms that a mapping's analysers have made already.
    Packed,
}

impl Analyser {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Keyword => "keyword",
            Self::Words => "words",
            Self::Names => "names",
            Self::Stems => "stems",
            Self::Trigrams => "trigrams",
            Self::Packed => "packed",
        }
    }
}

pub(crate) fn register(tokenizers: &TokenizerManager) {
    tokenizers.register(Analyser::Keyword.name(), RawTokenizer::default());
    tokenizers.register(Analyser::Words.name(), stream::WordTokenizer::new(words::Words));
    tokenizers.register(Analyser::Names.name(), names::NameTokenizer::default());
    tokenizers.register(Analyser::Stems.name(), stream::WordTokenizer::new(stems::Stems::new()));
    tokenizers.register(Analyser::Trigrams.name(), trigrams::TrigramTokenizer::default());
    tokenizers.register(Analyser::Packed.name(), Unpacker::default());
}
