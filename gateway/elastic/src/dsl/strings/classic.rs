//! The grammar of `query_string`.

use xerj_proto::fault::{Fault, Result};

use super::tokens::{
    Token, unescape, {self},
};
use super::{Atom, Clause, Modifier, characters, deeper, refusal};

pub(crate) fn parse(text: &str) -> Result<Vec<Clause>> {
    let tokens = tokens::split(&characters(text)?)?;
    if tokens.is_empty() {
        return Ok(Vec::new());
    }
    let mut parser = Parser(&tokens);
    let clauses = parser.clauses(0)?;
    if parser.0.is_empty() { Ok(clauses) } else { Err(unbalanced()) }
}

/// The tokens that are left.
struct Parser<'a>(&'a [Token]);

impl<'a> Parser<'a> {
    /// Takes the next token if `read` makes something of it.
    fn take<T>(&mut self, read: impl FnOnce(&'a Token) -> Option<T>) -> Option<T> {
        let (first, rest) = self.0.split_first()?;
        read(first).inspect(|_| self.0 = rest)
    }

    /// Up to the end or a closing bracket.
    fn clauses(&mut self, depth: usize) -> Result<Vec<Clause>> {
        let mut clauses = Vec::new();
        while clauses.is_empty() || !matches!(self.0, [] | [Token::Close, ..]) {
            if let Some(words) = self.words()? {
                clauses.push(Clause::bare(Atom::Words(words)));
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
            let (atom, boost) = self.operand(depth)?;
            clauses.push(Clause { conjunction, modifier, field, atom, boost });
        }
        Ok(clauses)
    }

    /// Two or more terms that nothing binds more tightly.
    fn words(&mut self) -> Result<Option<String>> {
        use Token::{Boost, Colon, Conjunction, Star, Term, Tilde};
        let free = |at: usize| match &self.0[at..] {
            [_, Colon | Star | Tilde(_) | Boost(_) | Conjunction(_), ..] => None,
            [Term(text), ..] => Some(text.as_str()),
            _ => None,
        };
        let words: Vec<&str> = (0..self.0.len()).map_while(free).collect();
        if words.len() < 2 {
            return Ok(None);
        }
        self.0 = &self.0[words.len()..];
        unescape(&words.join(" ")).map(Some)
    }

    fn field(&mut self) -> Result<Option<String>> {
        let field = match self.0 {
            [Token::Term(name), Token::Colon, ..] => unescape(name)?,
            [Token::Star, Token::Colon, ..] => "*".into(),
            _ => return Ok(None),
        };
        self.0 = &self.0[2..];
        Ok(Some(field))
    }

    fn boost(&mut self) -> Option<f32> {
        self.take(|token| if let Token::Boost(boost) = token { Some(*boost) } else { None })
    }

    fn operand(&mut self, depth: usize) -> Result<(Atom, Option<f32>)> {
        let atom = match self.take(Some) {
            Some(Token::Open) => {
                let clauses = self.clauses(deeper(depth)?)?;
                self.take(Some).ok_or_else(unbalanced)?;
                return Ok((Atom::Group(clauses), self.boost()));
            }
            Some(Token::Range(lower, upper)) => {
                return Ok((Atom::Range(lower.clone(), upper.clone()), self.boost()));
            }
            Some(Token::Term(text)) => Atom::Word(unescape(text)?),
            Some(Token::Sign(sign)) => Atom::Word(sign.to_string()),
            Some(Token::Quoted(text)) => Atom::Phrase(unescape(text)?, None),
            Some(Token::Prefix(text)) => Atom::Prefix(unescape(text)?),
            Some(Token::Star) => Atom::Wildcard("*".into()),
            Some(Token::Wildcard(text)) => Atom::Wildcard(text.clone()),
            Some(Token::Regexp(text)) => Atom::Regexp(text.clone()),
            _ => {
                let cure = "complete it, escape it with \\, or use [simple_query_string]";
                return Err(refusal(format!("an operator lacks its operand; {cure}")));
            }
        };
        let boost = self.boost();
        let tilde =
            self.take(|token| if let Token::Tilde(text) = token { Some(text) } else { None });
        let atom = match (atom, tilde) {
            (Atom::Word(text), Some(edits)) if edits.is_empty() => Atom::Fuzzy(text, None),
            (Atom::Word(text), Some(edits)) => {
                let edits =
                    edits.parse().map_err(|cause| refusal(format!("[~{edits}]: {cause}")))?;
                Atom::Fuzzy(text, Some(edits))
            }
            (Atom::Phrase(text, _), Some(slop)) => {
                Atom::Phrase(text, slop.parse().ok().map(|slop: f32| slop as u32))
            }
            (atom, _) => atom,
        };
        Ok((atom, boost.or_else(|| self.boost())))
    }
}

fn unbalanced() -> Fault {
    refusal("its brackets do not pair up; complete them, or escape them with \\")
}
