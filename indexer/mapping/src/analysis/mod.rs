//! Splits text into the terms that Lucene's analysers of the same names give.

mod classes;
mod filters;
mod porter;
mod standard;
mod tokenisers;

use std::ops::Range;
use std::str::FromStr;

use xerj_proto::fault::{Fault, Result};

pub use self::filters::Filter;
pub(crate) use self::filters::lowercase;
pub use self::tokenisers::Tokeniser;
use crate::excerpt;

/// A built-in analyser.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub enum Analyser {
    /// Words by Unicode's rules, in lower case.
    #[default]
    Standard,
    /// The same, without possessives and stop words, and stemmed.
    English,
    /// The whole text as it is.
    Keyword,
    /// What lies between white space, as it is.
    Whitespace,
    /// Runs of letters, in lower case.
    Simple,
}

/// One term of a text.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Token<'a> {
    /// What is indexed.
    pub term: &'a str,
    /// Counts from 0. A stop word takes a position too.
    pub position: u32,
    /// The bytes of the text that it came from.
    pub offsets: Range<usize>,
    /// Its type as `_analyze` shows it, such as `<ALPHANUM>`.
    pub kind: &'static str,
}

impl Analyser {
    const ALL: [Self; 5] =
        [Self::Standard, Self::English, Self::Keyword, Self::Whitespace, Self::Simple];

    /// As a mapping spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::English => "english",
            Self::Keyword => "keyword",
            Self::Whitespace => "whitespace",
            Self::Simple => "simple",
        }
    }

    /// The steps that it consists of.
    pub fn steps(self) -> (Tokeniser, &'static [Filter]) {
        use Filter::{Lowercase, PorterStem, Possessive, Stop};
        match self {
            Self::Standard => (Tokeniser::Standard, &[Lowercase]),
            Self::English => (Tokeniser::Standard, &[Possessive, Lowercase, Stop, PorterStem]),
            Self::Keyword => (Tokeniser::Keyword, &[]),
            Self::Whitespace => (Tokeniser::Whitespace, &[]),
            Self::Simple => (Tokeniser::Letter, &[Lowercase]),
        }
    }

    /// Returns how many positions the text took, stop words at its end included.
    pub fn tokens(self, text: &str, visit: &mut dyn FnMut(Token<'_>)) -> u32 {
        let (tokeniser, filters) = self.steps();
        tokeniser.tokens(filters, text, visit)
    }

    /// Changes characters as it does in terms, but splits and stems nothing: for prefixes and
    /// wildcards in query strings.
    pub fn normalise(self, text: &str) -> String {
        if self.steps().1.contains(&Filter::Lowercase) {
            return text.chars().map(lowercase).collect();
        }
        text.to_owned()
    }
}

impl FromStr for Analyser {
    type Err = Fault;

    fn from_str(name: &str) -> Result<Self> {
        by_name("analyzer", name, &Self::ALL.map(|analyser| (analyser.name(), analyser)))
    }
}

fn by_name<T: Copy>(what: &str, name: &str, table: &[(&str, T)]) -> Result<T> {
    table.iter().find(|(known, _)| *known == name).map(|(_, found)| *found).ok_or_else(|| {
        let known: Vec<_> = table.iter().map(|(known, _)| *known).collect();
        let (name, known) = (excerpt(name), known.join(", "));
        Fault::illegal_argument(format!("the {what} [{name}] is not supported; use one of {known}"))
    })
}
