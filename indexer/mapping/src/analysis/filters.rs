//! The later steps of analysis, which change or drop a token.

use std::str::FromStr;

use xerj_proto::fault::{Fault, Result};

use super::{by_name, porter};

/// A built-in token filter.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Filter {
    /// Lowers each character by itself.
    Lowercase,
    /// Drops a final `'s`.
    Possessive,
    /// Drops the 33 English stop words.
    Stop,
    /// Porter's stemmer.
    PorterStem,
}

/// A token's text, which is copied only once a filter changes it.
pub(super) struct Term<'a> {
    unchanged: Option<&'a str>,
    buffer: &'a mut String,
}

impl<'a> Term<'a> {
    pub(super) fn new(text: &'a str, buffer: &'a mut String) -> Self {
        Self { unchanged: Some(text), buffer }
    }

    pub(super) fn as_str(&self) -> &str {
        self.unchanged.unwrap_or(self.buffer)
    }

    fn edit(&mut self) -> &mut String {
        if let Some(text) = self.unchanged.take() {
            self.buffer.clear();
            self.buffer.push_str(text);
        }
        self.buffer
    }

    #[inline]
    fn lower(&mut self) {
        let text = self.as_str();
        if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
            return;
        }
        if text.is_ascii() {
            return self.edit().make_ascii_lowercase();
        }
        match self.unchanged.take() {
            Some(text) => {
                self.buffer.clear();
                self.buffer.extend(text.chars().map(lowercase));
            }
            None => *self.buffer = self.buffer.chars().map(lowercase).collect(),
        }
    }
}

impl Filter {
    /// Returns whether the token stays.
    #[inline]
    pub(super) fn apply(self, term: &mut Term<'_>) -> bool {
        match self {
            Self::Lowercase => term.lower(),
            Self::Possessive => {
                let owner = term.as_str().strip_suffix(['s', 'S']);
                let owner = owner.and_then(|it| it.strip_suffix(['\'', '\u{2019}', '\u{ff07}']));
                if let Some(length) = owner.map(str::len) {
                    term.edit().truncate(length);
                }
            }
            Self::Stop => return !is_stop_word(term.as_str()),
            Self::PorterStem => porter::stem(term.edit()),
        }
        true
    }
}

impl FromStr for Filter {
    type Err = Fault;

    fn from_str(name: &str) -> Result<Self> {
        let table = [
            ("lowercase", Self::Lowercase),
            ("stop", Self::Stop),
            ("porter_stem", Self::PorterStem),
        ];
        by_name("token filter", name, &table)
    }
}

/// One character for one, whatever is around it: `İ` gives `i`, and a final `Σ` gives `σ`.
pub(crate) fn lowercase(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

#[rustfmt::skip]
fn is_stop_word(word: &str) -> bool {
    matches!(
        word,
        "a" | "an" | "and" | "are" | "as" | "at" | "be" | "but" | "by" | "for" | "if" | "in"
            | "into" | "is" | "it" | "no" | "not" | "of" | "on" | "or" | "such" | "that" | "the"
            | "their" | "then" | "there" | "these" | "they" | "this" | "to" | "was" | "will"
            | "with"
    )
}
