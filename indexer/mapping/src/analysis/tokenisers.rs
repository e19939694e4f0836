//! The first step of analysis: where the tokens of a text lie.

use std::ops::Range;
use std::str::FromStr;

use xerj_proto::fault::{Fault, Result};

use super::filters::Term;
use super::{Filter, Token, by_name, classes, standard};

/// A longer token is split. Counts UTF-16 code units.
pub(super) const LONGEST_TOKEN: usize = 255;

/// A built-in tokenizer.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Tokeniser {
    /// Words by Unicode's rules.
    Standard,
    /// The whole text.
    Keyword,
    /// What lies between white space.
    Whitespace,
    /// Runs of letters.
    Letter,
}

impl Tokeniser {
    /// Gives the tokens that pass the filters, and returns how many positions the text took.
    pub fn tokens(self, filters: &[Filter], text: &str, visit: &mut dyn FnMut(Token<'_>)) -> u32 {
        let mut position = 0;
        let mut buffer = String::new();
        let mut found = |offsets: Range<usize>, kind| {
            let mut term = Term::new(&text[offsets.clone()], &mut buffer);
            if filters.iter().all(|filter| filter.apply(&mut term)) {
                visit(Token { term: term.as_str(), position, offsets, kind });
            }
            position += 1;
        };
        match self {
            Self::Standard => standard::split(text, found),
            Self::Keyword => found(0..text.len(), "word"),
            Self::Whitespace => split_runs(text, |it| !is_breaking_space(it), found),
            Self::Letter => split_runs(text, classes::is_letter, found),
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
        by_name("tokenizer", name, &table)
    }
}

fn split_runs(
    text: &str,
    belongs: impl Fn(char) -> bool,
    mut found: impl FnMut(Range<usize>, &'static str),
) {
    let (mut start, mut units) = (0, 0);
    for (at, character) in text.char_indices() {
        let after = at + character.len_utf8();
        let end = if belongs(character) {
            units += character.len_utf16();
            if units < LONGEST_TOKEN {
                continue;
            }
            after
        } else {
            at
        };
        if start < end {
            found(start..end, "word");
        }
        (start, units) = (after, 0);
    }
    if start < text.len() {
        found(start..text.len(), "word");
    }
}

/// White space as Java has it.
fn is_breaking_space(character: char) -> bool {
    match character {
        '\u{1c}'..='\u{1f}' => true,
        '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}' => false,
        _ => character.is_whitespace(),
    }
}
