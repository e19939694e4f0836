//! Parses the text of a `simple_query_string` query, ignoring any malformed syntax.

use std::str::FromStr;

use xerj_proto::fault::Result;

use super::{Clause, Modifier, Operand, characters, checked_depth};
use crate::dsl::{Fuzziness, Operator};

/// The set of operators that the `flags` parameter enables.
#[derive(Clone, Copy)]
pub(crate) struct SimpleFlags(i32);

const AND: i32 = 1;
const NOT: i32 = 2;
const OR: i32 = 4;
const PREFIX: i32 = 8;
const PHRASE: i32 = 16;
const PRECEDENCE: i32 = 32;
const ESCAPE: i32 = 64;
const WHITESPACE: i32 = 128;
const FUZZY: i32 = 256;
const NEAR: i32 = 512;

const FLAGS: [(&str, i32); 13] = [
    ("ALL", -1),
    ("NONE", 0),
    ("AND", AND),
    ("NOT", NOT),
    ("OR", OR),
    ("PREFIX", PREFIX),
    ("PHRASE", PHRASE),
    ("PRECEDENCE", PRECEDENCE),
    ("ESCAPE", ESCAPE),
    ("WHITESPACE", WHITESPACE),
    ("FUZZY", FUZZY),
    ("NEAR", NEAR),
    ("SLOP", NEAR),
];

/// A character of the query, and whether it was escaped.
type Symbol = (char, bool);

pub(crate) fn parse(text: &str, flags: SimpleFlags) -> Result<Vec<Clause>> {
    if text.trim() == "*" {
        return Ok(vec![Clause::bare(Operand::All)]);
    }
    let mut characters = characters(text)?.into_iter();
    let symbols = std::iter::from_fn(|| match characters.next()? {
        '\\' if flags.has(ESCAPE) => Some((characters.next()?, true)),
        character => Some((character, false)),
    });
    flags.parse_clauses(&symbols.collect::<Vec<_>>(), 0)
}

impl SimpleFlags {
    pub(crate) const ALL: Self = Self(-1);

    fn has(self, flag: i32) -> bool {
        self.0 & flag != 0
    }

    /// Returns the operator that `symbol` stands for, if it is an enabled one. All white space is
    /// returned as a space.
    fn operator(self, symbol: Symbol) -> Option<char> {
        let (character, is_escaped) = symbol;
        let (operator, flag) = match character {
            '(' | ')' => (character, PRECEDENCE),
            '"' => ('"', PHRASE),
            '+' => ('+', AND),
            '|' => ('|', OR),
            '-' => ('-', NOT),
            ' ' | '\t' | '\n' | '\r' => (' ', WHITESPACE),
            _ => return None,
        };
        (!is_escaped && self.has(flag)).then_some(operator)
    }

    fn parse_clauses(self, mut rest: &[Symbol], depth: usize) -> Result<Vec<Clause>> {
        let mut clauses = Vec::new();
        let mut conjunction = None;
        let mut is_negated = false;
        // Counting the remaining closing parentheses avoids rescanning the text for each opening
        // one that is never closed.
        let mut closers = rest.iter().filter(|symbol| **symbol == (')', false)).count();
        while let Some((&first, after)) = rest.split_first() {
            let operator = self.operator(first);
            let before = std::mem::replace(&mut rest, after);
            let operand = match operator {
                Some('-') => {
                    is_negated = !is_negated;
                    continue;
                }
                Some(symbol @ ('+' | '|')) => {
                    let joiner = if symbol == '+' { Operator::And } else { Operator::Or };
                    conjunction.get_or_insert(joiner);
                    None
                }
                Some(opener @ ('(' | '"')) => match enclosed_length(after, opener, closers) {
                    None => None,
                    Some(length) => {
                        let inside = &after[..length];
                        rest = &after[length + 1..];
                        if inside.is_empty() {
                            conjunction = None;
                            None
                        } else if opener == '(' {
                            Some(Operand::Group(self.parse_clauses(inside, checked_depth(depth)?)?))
                        } else {
                            Some(Operand::Phrase(text(inside), self.slop(&mut rest)))
                        }
                    }
                },
                Some(_) => None,
                None => {
                    let (word, after) = before.split_at(self.word_length(before));
                    rest = after;
                    Some(self.parse_word(word))
                }
            };
            let consumed = &before[..before.len() - rest.len()];
            closers -= consumed.iter().filter(|symbol| **symbol == (')', false)).count();
            let modifier = std::mem::take(&mut is_negated).then_some(Modifier::Forbidden);
            if let Some(operand) = operand {
                let conjunction = conjunction.take();
                clauses.push(Clause { conjunction, modifier, ..Clause::bare(operand) });
            }
        }
        Ok(clauses)
    }

    fn word_length(self, symbols: &[Symbol]) -> usize {
        symbols
            .iter()
            .take_while(|symbol| matches!(self.operator(**symbol), None | Some('-')))
            .count()
    }

    /// Parses a word, which may end in a fuzzy `~` or a prefix `*`.
    fn parse_word(self, word: &[Symbol]) -> Operand {
        let tilde = (1..word.len()).find(|index| word[*index] == ('~', false) && self.has(FUZZY));
        match (tilde, word) {
            (Some(index), _) => match distance(&word[index + 1..]) {
                0 => Operand::Word(text(&word[..index])),
                edits => {
                    Operand::Fuzzy(text(&word[..index]), Some(Fuzziness::Edits(edits.min(2) as u8)))
                }
            },
            (None, [start @ .., ('*', false)]) if !start.is_empty() && self.has(PREFIX) => {
                Operand::Prefix(text(start))
            }
            _ => Operand::Word(text(word)),
        }
    }

    /// Consumes the `~` and the number after a phrase. As in Lucene, the character that ends the
    /// number is consumed too.
    fn slop(self, rest: &mut &[Symbol]) -> Option<u32> {
        let after = rest.strip_prefix(&[('~', false)]).filter(|_| self.has(NEAR))?;
        let length = self.word_length(after);
        *rest = after.get(length + 1..).unwrap_or_default();
        (!after.is_empty()).then(|| distance(&after[..length]))
    }
}

/// Returns the number of symbols before the one that closes a parenthesis or a quote. `closers` is
/// the number of closing parentheses in `symbols`.
fn enclosed_length(symbols: &[Symbol], opener: char, closers: usize) -> Option<usize> {
    if opener == '"' {
        return symbols.iter().position(|symbol| *symbol == ('"', false));
    }
    let mut open_count = 1;
    for (index, symbol) in symbols.iter().enumerate() {
        match symbol {
            _ if open_count > closers => return None,
            ('(', false) => open_count += 1,
            (')', false) if open_count == 1 => return Some(index),
            (')', false) => open_count -= 1,
            _ => {}
        }
    }
    None
}

/// Parses the number after a `~`. A missing number means 2, and an invalid one means 0.
fn distance(symbols: &[Symbol]) -> u32 {
    if symbols.is_empty() {
        2
    } else {
        text(symbols).parse::<i32>().map_or(0, |number| number.max(0) as u32)
    }
}

fn text(symbols: &[Symbol]) -> String {
    symbols.iter().map(|(character, _)| character).collect()
}

impl FromStr for SimpleFlags {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        if text.is_empty() {
            return Ok(Self::ALL);
        }
        if let Ok(bits) = text.parse::<i32>() {
            return Ok(Self(bits.max(-1)));
        }
        let mut bits = 0;
        for name in text.split('|').filter(|name| !name.is_empty()) {
            match FLAGS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
                Some((_, whole @ (0 | -1))) => return Ok(Self(*whole)),
                Some((_, flag)) => bits |= flag,
                None => {
                    let known = FLAGS.map(|(name, _)| name).join(", ");
                    return Err(format!("expected some of {known}, joined by |"));
                }
            }
        }
        Ok(Self(bits))
    }
}
