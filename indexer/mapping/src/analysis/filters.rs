//! Token filters, which change or remove the tokens that a tokenizer has found.

use std::str::FromStr;

use xerj_proto::fault::{Fault, Result};

use super::{find_by_name, porter};

/// A built-in token filter.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum TokenFilter {
    /// Converts each character to lower case, regardless of its context.
    Lowercase,
    /// Removes a trailing `'s`.
    Possessive,
    /// Removes the 33 English stop words.
    Stop,
    /// Applies the Porter stemmer.
    PorterStem,
}

/// A token's text, which is copied into a buffer only when a filter changes it.
pub(super) struct TermBuffer<'a> {
    unchanged: Option<&'a str>,
    buffer: &'a mut String,
}

impl<'a> TermBuffer<'a> {
    pub(super) fn new(text: &'a str, buffer: &'a mut String) -> Self {
        Self { unchanged: Some(text), buffer }
    }

    pub(super) fn as_str(&self) -> &str {
        self.unchanged.unwrap_or(self.buffer)
    }

    fn make_mut(&mut self) -> &mut String {
        if let Some(text) = self.unchanged.take() {
            self.buffer.clear();
            self.buffer.push_str(text);
        }
        self.buffer
    }

    #[inline]
    fn make_lowercase(&mut self) {
        let text = self.as_str();
        if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
            return;
        }
        if text.is_ascii() {
            return self.make_mut().make_ascii_lowercase();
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

impl TokenFilter {
    /// Applies the filter to a term, and returns whether the token is kept.
    #[inline]
    pub(super) fn apply(self, term: &mut TermBuffer<'_>) -> bool {
        match self {
            Self::Lowercase => term.make_lowercase(),
            Self::Possessive => {
                let owner = term.as_str().strip_suffix(['s', 'S']);
                let owner =
                    owner.and_then(|rest| rest.strip_suffix(['\'', '\u{2019}', '\u{ff07}']));
                if let Some(length) = owner.map(str::len) {
                    term.make_mut().truncate(length);
                }
            }
            Self::Stop => return !is_stop_word(term.as_str()),
            Self::PorterStem => porter::stem(term.make_mut()),
        }
        true
    }
}

impl FromStr for TokenFilter {
    type Err = Fault;

    fn from_str(name: &str) -> Result<Self> {
        let table = [
            ("lowercase", Self::Lowercase),
            ("stop", Self::Stop),
            ("porter_stem", Self::PorterStem),
        ];
        find_by_name("token filter", name, &table)
    }
}

/// Maps a character to exactly one lower-case character, regardless of context. For example, `İ`
/// becomes `i`, and a final `Σ` becomes `σ`.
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
