//! Tokenizers, which are the first step of analysis and find the tokens in a text.

use std::ops::Range;
use std::str::FromStr;

use xerj_proto::fault::{Fault, Result};

use super::filters::TermBuffer;
use super::token::{MAX_TOKEN_LENGTH, Token};
use super::{TokenFilter, classes, find_by_name, standard};

/// A built-in tokenizer.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Tokeniser {
    /// Splits at Unicode word boundaries.
    Standard,
    /// Keeps the whole text as one token.
    Keyword,
    /// Splits at white space.
    Whitespace,
    /// Splits into runs of letters.
    Letter,
}

impl Tokeniser {
    /// Calls `visit` with each token that passes the filters. Returns the number of positions used.
    pub fn tokens(
        self,
        filters: &[TokenFilter],
        text: &str,
        visit: &mut dyn FnMut(Token<'_>),
    ) -> u32 {
        let mut position = 0;
        let mut buffer = String::new();
        let mut emit = |offsets: Range<usize>, kind| {
            let mut term = TermBuffer::new(&text[offsets.clone()], &mut buffer);
            if filters.iter().all(|filter| filter.apply(&mut term)) {
                visit(Token { term: term.as_str(), position, offsets, kind });
            }
            position += 1;
        };
        match self {
            Self::Standard => standard::split(text, emit),
            Self::Keyword => emit(0..text.len(), "word"),
            Self::Whitespace => split_runs(text, |character| !is_breaking_space(character), emit),
            Self::Letter => split_runs(text, classes::is_letter, emit),
        }
        position
    }
}

impl FromStr for Tokeniser {
    type Err = Fault;

    fn from_str(name: &str) -> Result<Self> {
        let table = [
            ("standard", Self::Standard),
            ("keyword", Self::Keyword),
            ("whitespace", Self::Whitespace),
            ("letter", Self::Letter),
        ];
        find_by_name("tokenizer", name, &table)
    }
}

/// Emits each run of characters that satisfy `is_token_char`, splitting runs that are too long.
fn split_runs(
    text: &str,
    is_token_char: impl Fn(char) -> bool,
    mut emit: impl FnMut(Range<usize>, &'static str),
) {
    let mut start = 0;
    let mut utf16_length = 0;
    for (offset, character) in text.char_indices() {
        let after = offset + character.len_utf8();
        let end = if is_token_char(character) {
            utf16_length += character.len_utf16();
            if utf16_length < MAX_TOKEN_LENGTH {
                continue;
            }
            after
        } else {
            offset
        };
        if start < end {
            emit(start..end, "word");
        }
        start = after;
        utf16_length = 0;
    }
    if start < text.len() {
        emit(start..text.len(), "word");
    }
}

/// Returns whether a character is white space according to Java's `Character.isWhitespace`.
fn is_breaking_space(character: char) -> bool {
    match character {
        '\u{1c}'..='\u{1f}' => true,
        '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}' => false,
        _ => character.is_whitespace(),
    }
}
