//! Checks that tokens are in order and within their text, and that indexing a text produces every
//! term that a query for the same text looks up.

use std::collections::HashSet;
use std::sync::LazyLock;

use tantivy::tokenizer::{Token, TokenizerManager};
use xerj_format::analysis::{name_tokens, phrase_spellings, query_words, stems, word_tokens};
use xerj_format::schema;
use xerj_mapping::analysis::Analyser::{English, Keyword, Simple, Standard, Whitespace};

static TOKENIZERS: LazyLock<TokenizerManager> = LazyLock::new(|| {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let index = schema::create_index(folder.path())
        .and_then(|()| xerj_format::directory::open_for_writing(folder.path()));
    index.expect("an empty index can be written").tokenizers().clone()
});

/// Returns the tokens that a folder's index would store for `text`.
pub(crate) fn stored_tokens(analyser: &str, text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut analyser = TOKENIZERS.get(analyser).expect("the format has this analyser");
    analyser.token_stream(text).process(&mut |token| tokens.push(token.clone()));
    tokens
}

pub(crate) fn check(input: &[u8]) -> bool {
    let text = &*String::from_utf8_lossy(input);
    for analyser in [Standard, English, Keyword, Whitespace, Simple] {
        let mut next_position = 0;
        let mut next_byte = 0;
        let positions = analyser.tokens(text, &mut |token| {
            assert!(text.get(token.offsets.clone()).is_some(), "{analyser:?}: {token:?}");
            assert!(token.position >= next_position && token.offsets.start >= next_byte);
            next_position = token.position + 1;
            next_byte = token.offsets.end;
        });
        assert!(positions >= next_position);
    }

    let stored: Vec<_> = stored_tokens("words", text)
        .into_iter()
        .map(|token| (token.position, token.text))
        .collect();
    assert!(stored.is_sorted_by_key(|(position, _)| *position));
    let mut highlighted = Vec::new();
    word_tokens(text, &mut |term, position, bytes| {
        assert!(text.get(bytes).is_some());
        highlighted.push((position as usize, term.to_owned()));
    });
    assert_eq!(highlighted, stored);
    let queried = query_words(text).into_iter().flat_map(|word| (word.position..).zip(word.terms));
    assert!(HashSet::<_>::from_iter(queried).is_subset(&stored.iter().cloned().collect()));

    name_tokens(text, &mut |_, _, bytes| assert!(text.get(bytes).is_some()));
    drop((phrase_spellings(text), stems(text), stored_tokens("stems", text)));
    assert!(xerj_embedders::lexical::embed(text).iter().all(|value| value.is_finite()));
    !stored.is_empty()
}
