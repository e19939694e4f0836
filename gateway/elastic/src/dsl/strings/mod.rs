//! Text with operators in it. Its two dialects are parsed into the same clauses.
//!
//! Operators are kept as they stand: what they bind depends on which words an analyser drops.

mod classic;
mod simple;
mod tokens;

use std::ops::Bound;

use xerj_proto::fault::{Fault, Kind, Result};

pub(crate) use self::classic::parse as parse_classic;
pub(crate) use self::simple::{SimpleFlags, parse as parse_simple};
pub(crate) use self::tokens::escape;
use crate::dsl::{Blending, Fuzziness, MinimumShouldMatch, Operator, TextOptions};

/// In characters.
const MAX_LENGTH: usize = 32_000;
/// Of brackets. Parsing, planning and scoring all recurse.
const MAX_DEPTH: usize = 32;

/// `query_string` or `simple_query_string`.
#[derive(Clone, Debug, PartialEq)]
pub struct QueryString {
    /// Which of the two.
    pub dialect: Dialect,
    /// The text. Elasticsearch reports a fault in it as one of the index that is searched.
    pub clauses: Result<Vec<Clause>>,
    /// The name or pattern for clauses that have none. `None` if there are `fields`.
    pub default_field: Option<String>,
    /// Names or patterns, each with its boost.
    pub fields: Vec<(String, f32)>,
    /// How words that are not quoted must match.
    pub options: TextOptions,
    /// How the fields' scores become one.
    pub blending: Blending,
    /// How many of the outermost clauses are required.
    pub minimum_should_match: Option<MinimumShouldMatch>,
    /// For a `~` without a number.
    pub fuzziness: Fuzziness,
    /// For a phrase without a `~`.
    pub phrase_slop: u32,
    /// The analyser of phrases, if not that of the words.
    pub quote_analyser: Option<String>,
    /// Phrases are sought in the field whose name has this added, where there is one.
    pub quote_field_suffix: Option<String>,
    /// Whether a prefix is split into words.
    pub analyses_wildcards: bool,
    /// Whether a pattern may start with `*` or `?`.
    pub allows_leading_wildcard: bool,
    /// The zone of dates that name none.
    pub time_zone: Option<String>,
}

/// The syntax of a [`QueryString`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// `query_string`: an operator makes its two neighbours required or optional.
    Classic,
    /// `simple_query_string`: an operator joins all before it to what follows.
    Simple,
}

/// One operand, with the operators before it.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    /// What joins it to the clause before.
    pub conjunction: Option<Operator>,
    /// `+`, `-` or `NOT`.
    pub modifier: Option<Modifier>,
    /// The name or pattern before a `:`.
    pub field: Option<String>,
    /// The operand.
    pub atom: Atom,
    /// The number after a `^`.
    pub boost: Option<f32>,
}

/// What stands directly before an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Modifier {
    /// It must match.
    Required,
    /// It must not.
    Forbidden,
}

/// An operand. Escapes are resolved, except in wildcards and regular expressions.
#[derive(Clone, Debug, PartialEq)]
pub enum Atom {
    /// Every document.
    All,
    /// Text up to a space.
    Word(String),
    /// Several such without operators, which are analysed together.
    Words(String),
    /// Quoted text, with its slop.
    Phrase(String, Option<u32>),
    /// The text before a final `*`.
    Prefix(String),
    /// Text with `*` or `?`.
    Wildcard(String),
    /// The text between two `/`.
    Regexp(String),
    /// The text before a `~`, and what follows it.
    Fuzzy(String, Option<Fuzziness>),
    /// `[lower TO upper}`.
    Range(Bound<String>, Bound<String>),
    /// Clauses in brackets.
    Group(Vec<Clause>),
}

impl Clause {
    fn bare(atom: Atom) -> Self {
        Self { conjunction: None, modifier: None, field: None, atom, boost: None }
    }

    fn add_fields<'a>(&'a self, fields: &mut Vec<&'a str>) {
        match (self.field.as_deref(), &self.atom) {
            (Some("_exists_"), Atom::Word(field)) => fields.push(field),
            (Some("_exists_") | None, _) => {}
            (Some(field), _) => fields.push(field),
        }
        if let Atom::Group(clauses) = &self.atom {
            clauses.iter().for_each(|clause| clause.add_fields(fields));
        }
    }

    fn texts<'a>(&'a self, outer: Option<&'a str>) -> Vec<(Option<&'a str>, &'a str)> {
        let field = self.field.as_deref().or(outer);
        match &self.atom {
            _ if self.modifier == Some(Modifier::Forbidden) => Vec::new(),
            Atom::Word(text)
            | Atom::Words(text)
            | Atom::Phrase(text, _)
            | Atom::Prefix(text)
            | Atom::Fuzzy(text, _) => vec![(field.filter(|name| !name.contains('*')), text)],
            Atom::Group(clauses) => clauses.iter().flat_map(|clause| clause.texts(field)).collect(),
            Atom::All | Atom::Wildcard(_) | Atom::Regexp(_) | Atom::Range(..) => Vec::new(),
        }
    }
}

impl QueryString {
    pub(crate) fn named_fields(&self) -> Vec<&str> {
        let defaults = self.fields.iter().map(|(name, _)| name).chain(&self.default_field);
        let mut fields = defaults.map(String::as_str).collect();
        self.clauses.iter().flatten().for_each(|clause| clause.add_fields(&mut fields));
        fields
    }

    pub(crate) fn texts(&self) -> Vec<(Option<&str>, &str)> {
        let clauses = self.clauses.iter().flatten();
        clauses.flat_map(|clause| clause.texts(self.default_field.as_deref())).collect()
    }
}

fn refusal(cause: impl std::fmt::Display) -> Fault {
    Fault::new(Kind::QUERY_SHARD, format!("cannot parse the query string: {cause}"))
}

fn characters(text: &str) -> Result<Vec<char>> {
    let characters: Vec<char> = text.chars().take(MAX_LENGTH + 1).collect();
    if characters.len() > MAX_LENGTH {
        return Err(refusal(format!(
            "it has over {MAX_LENGTH} characters; list values in [terms]"
        )));
    }
    Ok(characters)
}

fn deeper(depth: usize) -> Result<usize> {
    if depth == MAX_DEPTH {
        return Err(refusal(format!("its brackets are over {MAX_DEPTH} deep; flatten them")));
    }
    Ok(depth + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_makes_a_parser_panic() {
        let pieces = [
            "a", "é", " ", "AND", "TO", "(", ")", "[", "}", "\"", "\\", "\\u", "/", ":", "^", "~",
            "*", "?", "+", "-", "|", "!", "1", ".",
        ];
        let mut dice = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String =
                (0..dice.usize(..10)).map(|_| pieces[dice.usize(..pieces.len())]).collect();
            drop(parse_classic(&text));
            parse_simple(&text, SimpleFlags::ALL).unwrap();
        }
    }

    #[test]
    fn depth_and_length_are_bounded() {
        for text in ["(".repeat(999) + "a" + &")".repeat(999), "a ".repeat(MAX_LENGTH)] {
            assert!(parse_classic(&text).is_err());
            assert!(parse_simple(&text, SimpleFlags::ALL).is_err());
        }
    }
}
