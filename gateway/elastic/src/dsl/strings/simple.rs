//! The grammar of `simple_query_string`, which passes over what is malformed.

use std::str::FromStr;

use xerj_proto::fault::Result;

use super::{Atom, Clause, Modifier, characters, deeper};
use crate::dsl::{Fuzziness, Operator};

/// Which signs are operators.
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

/// A character, and whether it is escaped.
type Sign = (char, bool);

pub(crate) fn parse(text: &str, flags: SimpleFlags) -> Result<Vec<Clause>> {
    if text.trim() == "*" {
        return Ok(vec![Clause::bare(Atom::All)]);
    }
    let mut characters = characters(text)?.into_iter();
    let signs = std::iter::from_fn(|| match characters.next()? {
        '\\' if flags.has(ESCAPE) => Some((characters.next()?, true)),
        character => Some((character, false)),
    });
    flags.clauses(&signs.collect::<Vec<_>>(), 0)
}

impl SimpleFlags {
    pub(crate) const ALL: Self = Self(-1);

    fn has(self, flag: i32) -> bool {
        self.0 & flag != 0
    }

    /// The sign, if it is an operator. Any white space is a space.
    fn operator(self, (character, is_escaped): Sign) -> Option<char> {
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

    fn clauses(self, mut rest: &[Sign], depth: usize) -> Result<Vec<Clause>> {
        let mut clauses = Vec::new();
        let (mut conjunction, mut is_negated) = (None, false);
        // Counted so that a run of brackets that never close is not read again for each.
        let mut closers = rest.iter().filter(|sign| **sign == (')', false)).count();
        while let Some((&first, after)) = rest.split_first() {
            let operator = self.operator(first);
            let before = std::mem::replace(&mut rest, after);
            let atom = match operator {
                Some('-') => {
                    is_negated = !is_negated;
                    continue;
                }
                Some(sign @ ('+' | '|')) => {
                    conjunction.get_or_insert(if sign == '+' {
                        Operator::And
                    } else {
                        Operator::Or
                    });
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
                            Some(Atom::Group(self.clauses(inside, deeper(depth)?)?))
                        } else {
                            Some(Atom::Phrase(text(inside), self.slop(&mut rest)))
                        }
                    }
                },
                Some(_) => None,
                None => {
                    let (word, after) = before.split_at(self.word_length(before));
                    rest = after;
                    Some(self.word(word))
                }
            };
            let taken = &before[..before.len() - rest.len()];
            closers -= taken.iter().filter(|sign| **sign == (')', false)).count();
            let modifier = std::mem::take(&mut is_negated).then_some(Modifier::Forbidden);
            if let Some(atom) = atom {
                let conjunction = conjunction.take();
                clauses.push(Clause { conjunction, modifier, ..Clause::bare(atom) });
            }
        }
        Ok(clauses)
    }

    fn word_length(self, signs: &[Sign]) -> usize {
        signs.iter().take_while(|sign| matches!(self.operator(**sign), None | Some('-'))).count()
    }

    fn word(self, word: &[Sign]) -> Atom {
        let tilde = (1..word.len()).find(|at| word[*at] == ('~', false) && self.has(FUZZY));
        match (tilde, word) {
            (Some(at), _) => match distance(&word[at + 1..]) {
                0 => Atom::Word(text(&word[..at])),
                edits => Atom::Fuzzy(text(&word[..at]), Some(Fuzziness::Edits(edits.min(2) as u8))),
            },
            (None, [start @ .., ('*', false)]) if !start.is_empty() && self.has(PREFIX) => {
                Atom::Prefix(text(start))
            }
            _ => Atom::Word(text(word)),
        }
    }

    /// Takes a `~` and its number. As in Lucene, the sign that ends the number goes with it.
    fn slop(self, rest: &mut &[Sign]) -> Option<u32> {
        let after = rest.strip_prefix(&[('~', false)]).filter(|_| self.has(NEAR))?;
        let length = self.word_length(after);
        *rest = after.get(length + 1..).unwrap_or_default();
        (!after.is_empty()).then(|| distance(&after[..length]))
    }
}

/// How many signs stand before the one that closes a bracket or a quote.
fn enclosed_length(signs: &[Sign], opener: char, closers: usize) -> Option<usize> {
    if opener == '"' {
        return signs.iter().position(|sign| *sign == ('"', false));
    }
    let mut open = 1;
    for (at, sign) in signs.iter().enumerate() {
        match sign {
            _ if open > closers => return None,
            ('(', false) => open += 1,
            (')', false) if open == 1 => return Some(at),
            (')', false) => open -= 1,
            _ => {}
        }
    }
    None
}

/// The number after a `~`.
fn distance(signs: &[Sign]) -> u32 {
    if signs.is_empty() { 2 } else { text(signs).parse::<i32>().map_or(0, |n| n.max(0) as u32) }
}

fn text(signs: &[Sign]) -> String {
    signs.iter().map(|(character, _)| character).collect()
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
