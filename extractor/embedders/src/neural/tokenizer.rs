//! BERT's uncased WordPiece, which gives the tokens that Hugging Face's library does.
//!
//! That library is slow to build. rten-text does not set Chinese characters apart, and keeps the
//! pieces of a word that it cannot finish, so its tokens differ.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use unicode_categories::UnicodeCategories;
use unicode_normalization::UnicodeNormalization;

/// As sentence-transformers has it for the model, with the marks of start and end.
const MAX_TOKENS: usize = 256;

const MAX_WORD_CHARS: usize = 100;

/// Where a text spells one of these, it is that token.
const SPECIAL_TOKENS: [&str; 5] = ["[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"];

type Pieces = FxHashMap<String, i32>;

pub(super) struct Tokenizer {
    beginnings: Pieces,
    /// Without their `##`.
    continuations: Pieces,
    start: i32,
    end: i32,
    unknown: i32,
}

#[derive(Deserialize)]
struct File {
    normalizer: Normalizer,
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Normalizer {
    lowercase: bool,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: Pieces,
}

impl Tokenizer {
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        let file: File =
            serde_json::from_slice(&fs::read(path)?).context("it is no tokenizer of BERT's")?;
        ensure!(file.normalizer.lowercase, "it is cased, and xerj runs uncased models only");
        Self::new(file.model.vocab)
    }

    fn new(beginnings: Pieces) -> anyhow::Result<Self> {
        let token = |name| beginnings.get(name).copied().with_context(|| format!("no {name}"));
        let (start, end, unknown) = (token("[CLS]")?, token("[SEP]")?, token("[UNK]")?);
        let continuations = beginnings
            .iter()
            .filter_map(|(piece, token)| Some((piece.strip_prefix("##")?.to_owned(), *token)))
            .collect();
        Ok(Self { beginnings, continuations, start, end, unknown })
    }

    /// Reads no more of the text than it needs.
    pub(super) fn tokens(&self, mut text: &str) -> Vec<i32> {
        let mut tokens = vec![self.start];
        let mut word = String::new();
        while let Some(next) = text.chars().next().filter(|_| tokens.len() < MAX_TOKENS) {
            let special = SPECIAL_TOKENS.iter().find(|name| text.starts_with(**name));
            text = &text[special.map_or(next.len_utf8(), |name| name.len())..];
            if let Some(special) = special {
                self.end_word(&mut word, &mut tokens);
                tokens.extend(self.beginnings.get(*special));
            } else if next.is_ascii_alphanumeric() {
                word.push(next.to_ascii_lowercase());
            } else if !is_noise(next) {
                let bare = next.nfd().filter(|c| c.is_ascii() || !c.is_mark_nonspacing());
                for c in bare.flat_map(char::to_lowercase) {
                    self.take(c, &mut word, &mut tokens);
                }
            }
        }
        self.end_word(&mut word, &mut tokens);
        tokens.truncate(MAX_TOKENS - 1);
        tokens.push(self.end);
        tokens
    }

    fn take(&self, c: char, word: &mut String, tokens: &mut Vec<i32>) {
        if c.is_whitespace() {
            self.end_word(word, tokens);
        } else if c.is_ascii_punctuation() || is_chinese(c) || c.is_punctuation() {
            self.end_word(word, tokens);
            word.push(c);
            self.end_word(word, tokens);
        } else {
            word.push(c);
        }
    }

    fn end_word(&self, word: &mut String, tokens: &mut Vec<i32>) {
        let before = tokens.len();
        if word.chars().count() > MAX_WORD_CHARS || self.push_pieces(word, tokens).is_none() {
            tokens.truncate(before);
            tokens.push(self.unknown);
        }
        word.clear();
    }

    /// Takes the longest known piece each time. `None` if some rest begins with no piece.
    fn push_pieces(&self, mut word: &str, tokens: &mut Vec<i32>) -> Option<()> {
        let mut pieces = &self.beginnings;
        while !word.is_empty() {
            let known = |end| Some((end, *pieces.get(word.get(..end)?)?));
            let (end, token) = (1..=word.len()).rev().find_map(known)?;
            tokens.push(token);
            (word, pieces) = (&word[end..], &self.continuations);
        }
        Some(())
    }
}

fn is_noise(c: char) -> bool {
    match c {
        '\t' | '\n' | '\r' => false,
        _ if c.is_ascii() => c.is_ascii_control(),
        _ => c == char::REPLACEMENT_CHARACTER || c.is_other(),
    }
}

fn is_chinese(c: char) -> bool {
    matches!(
        u32::from(c),
        0x3400..=0x4dbf
            | 0x4e00..=0x9fff
            | 0xf900..=0xfaff
            | 0x2_0000..=0x2_a6df
            | 0x2_a700..=0x2_b81f
            | 0x2_b920..=0x2_ceaf
            | 0x2_f800..=0x2_fa1f
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const PIECES: [&str; 10] =
        ["[CLS]", "[SEP]", "[UNK]", "cafe", "re", "##play", "##s", "_", "中", "文"];

    fn pieces(text: &str) -> Vec<&'static str> {
        let tokenizer = Tokenizer::new(PIECES.map(String::from).into_iter().zip(0..).collect());
        tokenizer.unwrap().tokens(text).into_iter().map(|token| PIECES[token as usize]).collect()
    }

    #[test]
    fn words_are_cut_as_bert_cuts_them() {
        assert_eq!(
            pieces("CAFÉ_re\u{200b}plays\n中文 replayed[SEP]").join(" "),
            "[CLS] cafe _ re ##play ##s 中 文 [UNK] [SEP] [SEP]"
        );
    }

    #[test]
    fn long_texts_are_cut_short() {
        let pieces = pieces(&"replays ".repeat(500));
        assert_eq!((pieces.len(), pieces.last()), (MAX_TOKENS, Some(&"[SEP]")));
    }
}
