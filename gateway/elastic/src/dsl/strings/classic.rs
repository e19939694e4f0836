//! Parses the tokens of a `query_string` query into clauses.

use xerj_proto::fault::{Fault, Result};

use super::tokens::{self, Token, unescape};
use super::{Clause, Modifier, Operand, characters, checked_depth, syntax_error};

pub(crate) fn parse(text: &str) -> Result<Vec<Clause>> {
    let tokens = tokens::tokenise(&characters(text)?)?;
    if tokens.is_empty() {
        return Ok(Vec::new());
    }
    let mut parser = Parser { rest: &tokens };
    let clauses = parser.clauses(0)?;
    if parser.rest.is_empty() { Ok(clauses) } else { Err(unbalanced()) }
}

/// A recursive-descent parser, which holds the remaining tokens.
struct Parser<'a> {
    rest: &'a [Token],
}

impl<'a> Parser<'a> {
    /// Consumes the next token if `read` returns a value for it.
    fn take<T>(&mut self, read: impl FnOnce(&'a Token) -> Option<T>) -> Option<T> {
        let (first, rest) = self.rest.split_first()?;
        read(first).inspect(|_| self.rest = rest)
    }

    /// Parses clauses up to the end of the text or a closing parenthesis.
    fn clauses(&mut self, depth: usize) -> Result<Vec<Clause>> {
        let mut clauses = Vec::new();
        while clauses.is_empty() || !matches!(self.rest, [] | [Token::Close, ..]) {
            if let Some(words) = self.words()? {
                clauses.push(Clause::bare(Operand::Words(words)));
                continue;
            }
            let conjunction = self.take(|token| match token {
                Token::Conjunction(operator) if !clauses.is_empty() => Some(*operator),
                _ => None,
            });
            let modifier = self.take(|token| match token {
                Token::Plus => Some(Modifier::Required),
                Token::Not => Some(Modifier::Forbidden),
                _ => None,
            });
            let field = self.field()?;
            let (operand, boost) = self.operand(depth)?;
            clauses.push(Clause { conjunction, modifier, field, operand, boost });
        }
        Ok(clauses)
    }

    /// Consumes a run of two or more plain terms that no operator applies to, and joins them so
    /// that they are analysed together.
    fn words(&mut self) -> Result<Option<String>> {
        use Token::{Boost, Colon, Conjunction, Star, Term, Tilde};
        let plain_term_at = |index: usize| match &self.rest[index..] {
            [_, Colon | Star | Tilde(_) | Boost(_) | Conjunction(_), ..] => None,
            [Term(text), ..] => Some(text.as_str()),
            _ => None,
        };
        let words: Vec<&str> = (0..self.rest.len()).map_while(plain_term_at).collect();
        if words.len() < 2 {
            return Ok(None);
        }
        self.rest = &self.rest[words.len()..];
        unescape(&words.join(" ")).map(Some)
    }

    /// Consumes a `field:` prefix, if there is one.
    fn field(&mut self) -> Result<Option<String>> {
        let field = match self.rest {
            [Token::Term(name), Token::Colon, ..] => unescape(name)?,
            [Token::Star, Token::Colon, ..] => "*".into(),
            _ => return Ok(None),
        };
        self.rest = &self.rest[2..];
        Ok(Some(field))
    }

    fn boost(&mut self) -> Option<f32> {
        self.take(|token| if let Token::Boost(boost) = token { Some(*boost) } else { None })
    }

    /// Parses an operand together with its `~` and `^` suffixes, and returns it with its boost.
    fn operand(&mut self, depth: usize) -> Result<(Operand, Option<f32>)> {
        let operand = match self.take(Some) {
            Some(Token::Open) => {
                let clauses = self.clauses(checked_depth(depth)?)?;
                self.take(Some).ok_or_else(unbalanced)?;
                return Ok((Operand::Group(clauses), self.boost()));
            }
            Some(Token::Range(lower, upper)) => {
                return Ok((Operand::Range(lower.clone(), upper.clone()), self.boost()));
            }
            Some(Token::Term(text)) => Operand::Word(unescape(text)?),
            Some(Token::Sign(sign)) => Operand::Word(sign.to_string()),
            Some(Token::Quoted(text)) => Operand::Phrase(unescape(text)?, None),
            Some(Token::Prefix(text)) => Operand::Prefix(unescape(text)?),
            Some(Token::Star) => Operand::Wildcard("*".into()),
            Some(Token::Wildcard(text)) => Operand::Wildcard(text.clone()),
            Some(Token::Regexp(text)) => Operand::Regexp(text.clone()),
            _ => {
                let remedy = "complete it, escape it with \\, or use [simple_query_string]";
                return Err(syntax_error(format!("an operator lacks its operand; {remedy}")));
            }
        };
        let boost = self.boost();
        let tilde =
            self.take(|token| if let Token::Tilde(text) = token { Some(text) } else { None });
        let operand = match (operand, tilde) {
            (Operand::Word(text), Some(edits)) if edits.is_empty() => Operand::Fuzzy(text, None),
            (Operand::Word(text), Some(edits)) => {
                let edits =
                    edits.parse().map_err(|cause| syntax_error(format!("[~{edits}]: {cause}")))?;
                Operand::Fuzzy(text, Some(edits))
            }
            (Operand::Phrase(text, _), Some(slop)) => {
                Operand::Phrase(text, slop.parse().ok().map(|slop: f32| slop as u32))
            }
            (operand, _) => operand,
        };
        Ok((operand, boost.or_else(|| self.boost())))
    }
}

fn unbalanced() -> Fault {
    syntax_error("its brackets do not pair up; complete them, or escape them with \\")
}
