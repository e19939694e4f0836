//! The analyser of `defs`: what stands between white space, in lower case.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use super::split::push_folded;

/// The term of a name, or of a kind.
pub fn name_term(name: &str) -> String {
    let mut term = String::new();
    push_folded(name, &mut term);
    term
}

#[derive(Clone, Default)]
pub(super) struct NameTokenizer {
    token: Token,
}

pub(super) struct NameStream<'a> {
    text: &'a str,
    token: &'a mut Token,
}

impl Tokenizer for NameTokenizer {
    type TokenStream<'a> = NameStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> NameStream<'a> {
        self.token.reset();
        NameStream { text, token: &mut self.token }
    }
}

impl TokenStream for NameStream<'_> {
    fn advance(&mut self) -> bool {
        let rest = self.text[self.token.offset_to..].trim_ascii_start();
        let Some(name) = rest.split_ascii_whitespace().next() else { return false };
        self.token.offset_from = self.text.len() - rest.len();
        self.token.offset_to = self.token.offset_from + name.len();
        self.token.position = self.token.position.wrapping_add(1);
        self.token.text.clear();
        push_folded(name, &mut self.token.text);
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}
