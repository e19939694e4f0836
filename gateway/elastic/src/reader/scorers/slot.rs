//! The positions of one word of a phrase, which exact and sloppy matching both read.

/// The occurrences of one word of a phrase in the current document.
pub(super) struct PhraseSlot {
    /// The word's position within the phrase.
    pub(super) offset: u32,
    /// The word's positions in the document, in ascending order. There is always at least one.
    pub(super) positions: Vec<u32>,
}
