//! Tells English prose from prose in other languages, by its function words.
//!
//! A statistical detector needs more than the one short sentence that a note may have. It is also
//! enough to know that a text is not English, because every other stemmer is tried.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::sync::LazyLock;

use crate::analysis::split::split_words;

/// The amount of text on each side of a word that decides its language.
const CONTEXT_BYTES: usize = 300;

static ENGLISH_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "about after all and any are be been before but by can each every from had has his how if into \
     is it its must my not of or our she should than that the their there these they this to were \
     what when which who with would you your"
        .split(' ')
        .collect()
});

/// Frequent words of other languages that English does not use. A word with an accent need not be
/// listed, because it counts anyway.
static OTHER_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "auf aus bei das dem den der des die ein eine einen im ist mit nicht sind und von wir wird zu \
     zum zur au aux avec dans du est et la le les nous pas pour qui sont sur un une con del el en \
     es las los para por que se una che dei della delle di gli il nel sono da dos em foi nos um \
     uma de een het naar niet op te van voor zijn att av det ett har inte och som af er ikke jeg \
     og til ei ja oli ovat bir bu ile ve jest na nie oraz je jsou az egy nem cu este sunt yra"
        .split(' ')
        .collect()
});

/// The language of a piece of prose, as far as matching words needs it.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ProseLanguage {
    /// The text is English.
    English,
    /// The text is in another language.
    Other,
    /// The text does not say, as with a list of names or a table.
    Unknown,
}

impl ProseLanguage {
    /// Returns the language of the text around a byte offset.
    pub fn around(text: &str, offset: usize) -> Self {
        let start = text.floor_char_boundary(offset.saturating_sub(CONTEXT_BYTES));
        let end = text.floor_char_boundary(offset + CONTEXT_BYTES);
        let mut english_words = 0;
        let mut other_words = 0;
        for word in split_words(&text[start..end]).filter(|word| !word.unspaced) {
            let lower = word.text.to_ascii_lowercase();
            let is_accented = !word.is_ascii && lower.bytes().any(|byte| byte.is_ascii());
            english_words += usize::from(ENGLISH_WORDS.contains(&*lower));
            other_words += usize::from(is_accented || OTHER_WORDS.contains(&*lower));
        }
        match english_words.cmp(&other_words) {
            Ordering::Greater => Self::English,
            Ordering::Less => Self::Other,
            Ordering::Equal => Self::Unknown,
        }
    }
}

pub(super) fn is_function_word(word: &str) -> bool {
    ENGLISH_WORDS.contains(word) || OTHER_WORDS.contains(word)
}
