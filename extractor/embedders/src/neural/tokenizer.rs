//! Converts text to the token ids of a BERT model, using Hugging Face's `tokenizers` crate.

use std::fs;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use tokenizers::pipeline::Normalizer;
use tokenizers::{EncodeOptions, TruncationParams};

use crate::lexical::MAX_TEXT_BYTES;

/// The maximum number of tokens for one text, including `[CLS]` and `[SEP]`. This is the limit
/// that sentence-transformers uses for the model.
const MAX_TOKENS: usize = 256;

/// The tokenizer of an uncased BERT model.
pub(super) struct Tokenizer {
    inner: tokenizers::Tokenizer,
    options: EncodeOptions,
    /// The id of `[CLS]`, which starts every sequence.
    start_token: u32,
    /// The id of `[SEP]`, which ends every sequence.
    end_token: u32,
}

impl Tokenizer {
    /// Loads a `tokenizer.json` file.
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        Self::from_json(&fs::read(path)?)
    }

    fn from_json(json: &[u8]) -> anyhow::Result<Self> {
        let inner = tokenizers::from_bytes(json)
            .map_err(|error| anyhow!("it is not a BERT tokenizer ({error})"))?;
        let is_uncased = inner
            .get_normalizers()
            .iter()
            .any(|normalizer| matches!(normalizer, Normalizer::Bert(bert) if bert.lowercase));
        ensure!(is_uncased, "it is cased, and xerj runs uncased models only");

        let token_id =
            |name| inner.token_to_id(name).with_context(|| format!("it has no {name} token"));
        let start_token = token_id("[CLS]")?;
        let end_token = token_id("[SEP]")?;

        // The file's own settings are overridden, because the default model's file pads and
        // truncates to 128 tokens. Stored vectors were computed from up to `MAX_TOKENS`.
        let truncation = TruncationParams::new(MAX_TOKENS - 2);
        let options = EncodeOptions::no_specials().without_padding().with_truncation(truncation);
        Ok(Self { inner, options, start_token, end_token })
    }

    /// Returns the ids of the first tokens of `text`, between `[CLS]` and `[SEP]`.
    pub(super) fn encode(&self, text: &str) -> anyhow::Result<Vec<i32>> {
        // The library tokenizes its whole input before it truncates, so the input is bounded here.
        let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
        let encodings = self
            .inner
            .encode(text, &self.options)
            .wait()
            .map_err(|error| anyhow!("the tokenizer failed: {error}"))?;
        let text_tokens = encodings.iter().flat_map(|encoding| encoding.ids()).copied();
        let tokens = [self.start_token].into_iter().chain(text_tokens).chain([self.end_token]);
        Ok(tokens.map(u32::cast_signed).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, Value, json};

    use super::*;

    const VOCABULARY: [&str; 10] =
        ["[CLS]", "[SEP]", "[UNK]", "cafe", "re", "##play", "##s", "_", "中", "文"];

    /// Returns a small `tokenizer.json` that pads and truncates as the default model's does.
    fn tokenizer_json(lowercase: bool) -> Vec<u8> {
        let vocabulary: Map<String, Value> =
            VOCABULARY.iter().zip(0..).map(|(piece, id)| (piece.to_string(), json!(id))).collect();
        let file = json!({
            "version": "1.0",
            "truncation":
                {"direction": "Right", "max_length": 128, "strategy": "LongestFirst", "stride": 0},
            "padding": {
                "strategy": {"Fixed": 128}, "direction": "Right", "pad_to_multiple_of": null,
                "pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]",
            },
            "added_tokens": [{
                "id": 1, "content": "[SEP]", "single_word": false, "lstrip": false,
                "rstrip": false, "normalized": false, "special": true,
            }],
            "normalizer": {
                "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
                "strip_accents": null, "lowercase": lowercase,
            },
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "model": {
                "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100, "vocab": vocabulary,
            },
        });
        file.to_string().into_bytes()
    }

    fn pieces(text: &str) -> Vec<&'static str> {
        let tokenizer = Tokenizer::from_json(&tokenizer_json(true)).unwrap();
        let tokens = tokenizer.encode(text).unwrap();
        tokens.into_iter().map(|token| VOCABULARY[token as usize]).collect()
    }

    #[test]
    fn words_are_split_as_bert_splits_them() {
        assert_eq!(
            pieces("CAFÉ_re\u{200b}plays\n中文 replayed[SEP]").join(" "),
            "[CLS] cafe _ re ##play ##s 中 文 [UNK] [SEP] [SEP]"
        );
        assert_eq!(pieces(""), ["[CLS]", "[SEP]"]);
    }

    #[test]
    fn long_texts_are_truncated() {
        let pieces = pieces(&"replays ".repeat(500));
        assert_eq!((pieces.len(), pieces.last()), (MAX_TOKENS, Some(&"[SEP]")));
    }

    #[test]
    fn text_past_the_byte_limit_is_not_read() {
        let text = format!("cafe{}re", " ".repeat(MAX_TEXT_BYTES));
        assert_eq!(pieces(&text), ["[CLS]", "cafe", "[SEP]"]);
    }

    #[test]
    fn a_cased_tokenizer_is_rejected() {
        let error = Tokenizer::from_json(&tokenizer_json(false)).err().unwrap();
        assert!(error.to_string().contains("cased"), "{error}");
    }
}
