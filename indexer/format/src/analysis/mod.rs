//! The analysers that turn text into terms.
//!
//! Queries and documents must be analysed alike, so the analysers are part of the on-disk format.
//! [`Analyser`] lists them. Those that work on words build on [`split_words`] and [`parts`], and
//! have a counterpart for queries, such as [`query_words`] or [`stems`]. Substring search uses
//! [`trigram_term`], [`underscore_gram_term`] and [`bloom_filter_may_contain`] to rule files out
//! without reading them. A [`TermLocator`] finds the words of a phrase in a stored text.
//! [`WordForms`] relates a query's word to its forms in languages besides English.

mod bloom_filter;
mod forms;
mod names;
mod positions;
mod split;
mod stems;
mod stream;
mod trigrams;
mod words;

use tantivy::tokenizer::{RawTokenizer, TokenizerManager};

pub use self::bloom_filter::bloom_filter_may_contain;
pub(crate) use self::bloom_filter::build_bloom_filter;
pub use self::forms::{ProseLanguage, Relation, WordForms};
pub(crate) use self::names::definition_lines;
pub use self::names::{defined_names, kind_term, name_term, name_tokens};
pub use self::positions::TermLocator;
pub(crate) use self::split::{MAX_TERM_BYTES, is_word_boundary};
pub use self::split::{Word, parts, split_words};
pub(crate) use self::stems::{MAX_INDEXED_JOINED_BYTES, MAX_JOINED_BYTES, Stems};
pub use self::stems::{PassageAnalyser, passage_spellings, passage_terms, stem, stems};
pub(crate) use self::stream::WordAnalyser;
pub use self::trigrams::{
    FiveGram, NOT_ASCII_PAIR, Trigram, punctuation_pair_term, trigram_term, underscore_gram_term,
    visit_trigram_terms,
};
pub(crate) use self::trigrams::{TrigramTokenizer, characters as trigram_characters};
pub(crate) use self::words::{END_MARK, Words};
pub use self::words::{MAX_UNSPACED_WORD, QueryWord, phrase_spellings, query_words, word_tokens};
use crate::mapped::packed_terms::Unpacker;

/// The analyser that turns a field's text into terms.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Analyser {
    /// Indexes the whole value as one term.
    Keyword,
    /// Indexes lower-cased words with positions, and identifiers both whole and in parts.
    Words,
    /// Indexes each line as one lower-cased term, so that names match only as a whole.
    Names,
    /// Indexes the stems of words and of the parts of identifiers, for ranking.
    Stems,
    /// Indexes each distinct trigram in or at the edge of a word, and each underscore gram.
    Trigrams,
    /// Unpacks terms that the analysers of a mapping have already produced.
    Packed,
}

impl Analyser {
    /// Returns the tokenizer name, which is stored in the schema of every index.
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

/// Registers every analyser with tantivy under its tokenizer name.
pub(crate) fn register(tokenizers: &TokenizerManager) {
    tokenizers.register(Analyser::Keyword.name(), RawTokenizer::default());
    tokenizers.register(Analyser::Words.name(), stream::WordTokenizer::new(words::Words));
    tokenizers.register(Analyser::Names.name(), names::NameTokenizer::default());
    tokenizers.register(Analyser::Stems.name(), stream::WordTokenizer::new(stems::Stems::new()));
    tokenizers.register(Analyser::Trigrams.name(), trigrams::TrigramTokenizer::default());
    tokenizers.register(Analyser::Packed.name(), Unpacker::default());
}
