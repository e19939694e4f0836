//! The tokens that analysis produces.

use std::ops::Range;

/// The maximum length of a token in UTF-16 code units. A longer token is split.
pub(super) const MAX_TOKEN_LENGTH: usize = 255;

/// One term of a text, with its position in that text.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Token<'a> {
    /// The text that is indexed.
    pub term: &'a str,
    /// The token's position, counted from 0. A removed stop word still takes up a position.
    pub position: u32,
    /// The token's byte range in the original text.
    pub offsets: Range<usize>,
    /// The token type that `_analyze` reports, such as `<ALPHANUM>`.
    pub kind: &'static str,
}
