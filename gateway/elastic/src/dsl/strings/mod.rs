//! Parses the text of `query_string` and `simple_query_string`. Both dialects produce a list of
//! [`Clause`]s.
//!
//! Operators are recorded as they appear and are not grouped by precedence, because what an
//! operator applies to depends on which words the field's analyser drops.

mod classic;
mod simple;
mod tokens;

use std::ops::Bound;

use xerj_proto::fault::{Fault, FaultKind, Result};

pub(crate) use self::classic::parse as parse_classic;
pub(crate) use self::simple::{SimpleFlags, parse as parse_simple};
pub(crate) use self::tokens::escape;
use crate::dsl::{FieldCombination, Fuzziness, MinimumShouldMatch, Operator, TextOptions};

/// The maximum length of a query string, in characters.
const MAX_LENGTH: usize = 32_000;
/// The maximum nesting of parentheses. Parsing, planning and scoring are all recursive.
const MAX_DEPTH: usize = 32;

/// A `query_string` or `simple_query_string` query.
#[derive(Clone, Debug, PartialEq)]
pub struct QueryString {
    /// The syntax in which the text is written.
    pub dialect: Dialect,
    /// The parsed text. A syntax error is kept until the query is planned, because Elasticsearch
    /// reports it as a failure of the index that is searched.
    pub clauses: Result<Vec<Clause>>,
    /// The field name or pattern for clauses that do not name one. It is `None` if `fields` is
    /// given.
    pub default_field: Option<String>,
    /// The names or patterns of the default fields, each with its boost.
    pub fields: Vec<(String, f32)>,
    /// The options for matching unquoted words.
    pub options: TextOptions,
    /// How the scores of several fields are combined.
    pub combination: FieldCombination,
    /// The number of top-level optional clauses that must match.
    pub minimum_should_match: Option<MinimumShouldMatch>,
    /// The edit distance for a `~` without a number.
    pub fuzziness: Fuzziness,
    /// The slop of a phrase without a `~`.
    pub phrase_slop: u32,
    /// The analyser for phrases, if it differs from the one for unquoted words.
    pub quote_analyser: Option<String>,
    /// A suffix that is appended to a field's name to search for phrases, if such a field exists.
    pub quote_field_suffix: Option<String>,
    /// Whether the text of a prefix is analysed into words.
    pub analyses_wildcards: bool,
    /// Whether a pattern may start with `*` or `?`.
    pub allows_leading_wildcard: bool,
    /// The time zone for dates that do not specify one.
    pub time_zone: Option<String>,
}

/// The syntax of a [`QueryString`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// The syntax of `query_string`, where an operator makes its two neighbours required or
    /// optional.
    Classic,
    /// The syntax of `simple_query_string`, where an operator joins everything before it to the
    /// next operand.
    Simple,
}

/// One operand, together with the operators and the field name that apply to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    /// The operator that joins this clause to the previous one.
    pub conjunction: Option<Operator>,
    /// The `+`, `-` or `NOT` before the operand.
    pub modifier: Option<Modifier>,
    /// The field name or pattern before a `:`.
    pub field: Option<String>,
    /// The text, range or group to search for.
    pub operand: Operand,
    /// The boost, which is the number after a `^`.
    pub boost: Option<f32>,
}

/// A unary operator before an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Modifier {
    /// The operand must match.
    Required,
    /// The operand must not match.
    Forbidden,
}

/// What a clause searches for. Escapes are already resolved, except in wildcards and regular
/// expressions.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// A lone `*`, which matches every document.
    All,
    /// A single unquoted word.
    Word(String),
    /// Several consecutive words without operators, which are analysed together.
    Words(String),
    /// A quoted phrase, and the slop after its `~`.
    Phrase(String, Option<u32>),
    /// The text before a final `*`.
    Prefix(String),
    /// A pattern that contains `*` or `?`.
    Wildcard(String),
    /// A regular expression, which is written between two slashes.
    Regexp(String),
    /// The word before a `~`, and the edit distance after it.
    Fuzzy(String, Option<Fuzziness>),
    /// A range such as `[lower TO upper}`.
    Range(Bound<String>, Bound<String>),
    /// The clauses inside a pair of parentheses.
    Group(Vec<Clause>),
}

impl Clause {
    fn bare(operand: Operand) -> Self {
        Self { conjunction: None, modifier: None, field: None, operand, boost: None }
    }

    fn add_fields<'a>(&'a self, fields: &mut Vec<&'a str>) {
        match (self.field.as_deref(), &self.operand) {
            (Some("_exists_"), Operand::Word(field)) => fields.push(field),
            (Some("_exists_") | None, _) => {}
            (Some(field), _) => fields.push(field),
        }
        if let Operand::Group(clauses) = &self.operand {
            clauses.iter().for_each(|clause| clause.add_fields(fields));
        }
    }

    /// Returns the texts that the clause searches for, each with its field if it has exactly one.
    fn texts<'a>(&'a self, outer_field: Option<&'a str>) -> Vec<(Option<&'a str>, &'a str)> {
        let field = self.field.as_deref().or(outer_field);
        match &self.operand {
            _ if self.modifier == Some(Modifier::Forbidden) => Vec::new(),
            Operand::Word(text)
            | Operand::Words(text)
            | Operand::Phrase(text, _)
            | Operand::Prefix(text)
            | Operand::Fuzzy(text, _) => vec![(field.filter(|name| !name.contains('*')), text)],
            Operand::Group(clauses) => {
                clauses.iter().flat_map(|clause| clause.texts(field)).collect()
            }
            Operand::All | Operand::Wildcard(_) | Operand::Regexp(_) | Operand::Range(..) => {
                Vec::new()
            }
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

fn syntax_error(cause: impl std::fmt::Display) -> Fault {
    Fault::new(FaultKind::QUERY_SHARD, format!("cannot parse the query string: {cause}"))
}

/// Splits a query string into characters, and rejects it if it is too long.
fn characters(text: &str) -> Result<Vec<char>> {
    let characters: Vec<char> = text.chars().take(MAX_LENGTH + 1).collect();
    if characters.len() > MAX_LENGTH {
        return Err(syntax_error(format!(
            "it has over {MAX_LENGTH} characters; list values in [terms]"
        )));
    }
    Ok(characters)
}

/// Returns the depth inside one more pair of parentheses, or an error if that is too deep.
fn checked_depth(depth: usize) -> Result<usize> {
    if depth == MAX_DEPTH {
        return Err(syntax_error(format!("its brackets are over {MAX_DEPTH} deep; flatten them")));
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
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String =
                (0..rng.usize(..10)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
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
