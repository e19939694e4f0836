//! Terms that were analysed before they reach tantivy, as one string.
//!
//! A document must say how long its fields are, so its text is analysed first. tantivy's own form
//! of that takes an allocation for each term. Here a term is its position, its length and its text.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

/// Numbers take six bits a byte, which keeps them ASCII. This bit says that more follow.
const MORE: u8 = 0x40;

#[derive(Debug, Default)]
pub(crate) struct PackedTerms(pub(crate) String);

impl PackedTerms {
    #[inline]
    pub(crate) fn push(&mut self, prefix: char, term: &str, position: u32) {
        self.push_within("", prefix, term, position);
    }

    #[inline]
    pub(crate) fn push_within(&mut self, namespace: &str, prefix: char, term: &str, position: u32) {
        self.push_number(position as usize);
        self.push_number(namespace.len() + prefix.len_utf8() + term.len());
        self.0.push_str(namespace);
        self.0.push(prefix);
        self.0.push_str(term);
    }

    #[inline]
    fn push_number(&mut self, mut number: usize) {
        while number >= usize::from(MORE) {
            self.0.push(char::from(number as u8 & (MORE - 1) | MORE));
            number >>= 6;
        }
        self.0.push(char::from(number as u8));
    }
}

#[derive(Clone, Default)]
pub(crate) struct Unpacker(Token);

pub(crate) struct Unpacked<'a> {
    rest: &'a str,
    token: &'a mut Token,
}

impl Tokenizer for Unpacker {
    type TokenStream<'a> = Unpacked<'a>;

    fn token_stream<'a>(&'a mut self, packed: &'a str) -> Unpacked<'a> {
        Unpacked { rest: packed, token: &mut self.0 }
    }
}

impl Unpacked<'_> {
    #[inline]
    fn take_number(&mut self) -> Option<usize> {
        let mut number = 0;
        for (at, byte) in self.rest.bytes().enumerate() {
            number |= usize::from(byte & (MORE - 1)) << (6 * at);
            if byte & MORE == 0 {
                self.rest = &self.rest[at + 1..];
                return Some(number);
            }
        }
        None
    }
}

impl TokenStream for Unpacked<'_> {
    #[inline]
    fn advance(&mut self) -> bool {
        let (Some(position), Some(length)) = (self.take_number(), self.take_number()) else {
            return false;
        };
        let (term, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.token.position = position;
        self.token.text.clear();
        self.token.text.push_str(term);
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_packed_comes_back() {
        let long = "é".repeat(5000);
        let terms =
            [('\u{1}', "", 0), ('\u{3e8}', &*long, 63), ('@', "x", 64), ('a', "y", 1 << 31)];
        let mut packed = PackedTerms::default();
        terms.iter().for_each(|(prefix, term, position)| packed.push(*prefix, term, *position));

        let mut unpacked = Vec::new();
        Unpacker::default()
            .token_stream(&packed.0)
            .process(&mut |token| unpacked.push((token.text.clone(), token.position as u32)));
        assert_eq!(unpacked, terms.map(|(prefix, term, at)| (format!("{prefix}{term}"), at)));
    }
}
