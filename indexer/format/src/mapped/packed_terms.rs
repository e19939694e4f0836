//! Packs terms that have already been analysed into one string, and unpacks them for tantivy.
//!
//! A mapped document stores the lengths of its text fields, so its text is analysed before it
//! reaches tantivy. tantivy's own pre-tokenized form needs an allocation for each term. In the
//! packed form, each term is its position, its length and its text.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

/// The continuation bit of a packed number. Each byte holds six bits of the number, which keeps the
/// string ASCII.
const CONTINUATION_BIT: u8 = 0x40;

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
        while number >= usize::from(CONTINUATION_BIT) {
            self.0.push(char::from(number as u8 & (CONTINUATION_BIT - 1) | CONTINUATION_BIT));
            number >>= 6;
        }
        self.0.push(char::from(number as u8));
    }
}

/// The tokenizer that reads [`PackedTerms`].
#[derive(Clone, Default)]
pub(crate) struct Unpacker(Token);

pub(crate) struct UnpackedStream<'a> {
    rest: &'a str,
    token: &'a mut Token,
}

impl Tokenizer for Unpacker {
    type TokenStream<'a> = UnpackedStream<'a>;

    fn token_stream<'a>(&'a mut self, packed: &'a str) -> UnpackedStream<'a> {
        UnpackedStream { rest: packed, token: &mut self.0 }
    }
}

impl UnpackedStream<'_> {
    #[inline]
    fn take_number(&mut self) -> Option<usize> {
        let mut number = 0;
        for (at, byte) in self.rest.bytes().enumerate() {
            number |= usize::from(byte & (CONTINUATION_BIT - 1)) << (6 * at);
            if byte & CONTINUATION_BIT == 0 {
                self.rest = &self.rest[at + 1..];
                return Some(number);
            }
        }
        None
    }
}

impl TokenStream for UnpackedStream<'_> {
    #[inline]
    fn advance(&mut self) -> bool {
        let Some(position) = self.take_number() else { return false };
        let Some(length) = self.take_number() else { return false };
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
    fn packed_terms_round_trip() {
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
