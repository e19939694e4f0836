//! Text analysis, which produces the same terms as the Lucene analysers of the same names.
//!
//! An [`Analyser`] consists of a [`Tokeniser`], which splits a text into [`Token`]s, and a list of
//! [`TokenFilter`]s, which change or remove them.

mod classes;
mod filters;
mod porter;
mod standard;
mod token;
mod tokenisers;

use std::str::FromStr;

use xerj_proto::fault::{Fault, Result};

pub use self::filters::TokenFilter;
pub(crate) use self::filters::lowercase;
pub use self::token::Token;
pub use self::tokenisers::Tokeniser;
use crate::excerpt;

/// A built-in analyser.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub enum Analyser {
    /// Splits at Unicode word boundaries and converts to lower case.
    #[default]
    Standard,
    /// Works like `Standard`, but also removes possessives and stop words, and stems each word.
    English,
    /// Keeps the whole text as one unchanged term.
    Keyword,
    /// Splits at white space and leaves the terms unchanged.
    Whitespace,
    /// Splits into runs of letters and converts to lower case.
    Simple,
}

impl Analyser {
    const ALL: [Self; 5] =
        [Self::Standard, Self::English, Self::Keyword, Self::Whitespace, Self::Simple];

    /// Returns the name by which a mapping refers to this analyser.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::English => "english",
            Self::Keyword => "keyword",
            Self::Whitespace => "whitespace",
            Self::Simple => "simple",
        }
    }

    /// Returns the tokenizer and the token filters that this analyser consists of.
    pub fn steps(self) -> (Tokeniser, &'static [TokenFilter]) {
        use TokenFilter::{Lowercase, PorterStem, Possessive, Stop};
        match self {
            Self::Standard => (Tokeniser::Standard, &[Lowercase]),
            Self::English => (Tokeniser::Standard, &[Possessive, Lowercase, Stop, PorterStem]),
            Self::Keyword => (Tokeniser::Keyword, &[]),
            Self::Whitespace => (Tokeniser::Whitespace, &[]),
            Self::Simple => (Tokeniser::Letter, &[Lowercase]),
        }
    }

    /// Calls `visit` with each token of `text`. Returns the number of positions used, including
    /// those of trailing stop words.
    pub fn tokens(self, text: &str, visit: &mut dyn FnMut(Token<'_>)) -> u32 {
        let (tokeniser, filters) = self.steps();
        tokeniser.tokens(filters, text, visit)
    }

    /// Applies only the analyser's case conversion, without splitting or stemming. Query strings
    /// use this for prefixes and wildcards.
    pub fn normalise(self, text: &str) -> String {
        if self.steps().1.contains(&TokenFilter::Lowercase) {
            return text.chars().map(lowercase).collect();
        }
        text.to_owned()
    }
}

impl FromStr for Analyser {
    type Err = Fault;

    fn from_str(name: &str) -> Result<Self> {
        find_by_name("analyzer", name, &Self::ALL.map(|analyser| (analyser.name(), analyser)))
    }
}

/// Looks up a built-in analyser, tokenizer or filter. The error lists the supported names.
fn find_by_name<T: Copy>(what: &str, name: &str, table: &[(&str, T)]) -> Result<T> {
    let entry = table.iter().find(|(known, _)| *known == name);
    entry.map(|(_, value)| *value).ok_or_else(|| {
        let known: Vec<_> = table.iter().map(|(known, _)| *known).collect();
        let name = excerpt(name);
        let known = known.join(", ");
        Fault::illegal_argument(format!("the {what} [{name}] is not supported; use one of {known}"))
    })
}
