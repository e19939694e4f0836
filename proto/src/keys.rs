//! The conventions for the keys of JSON, YAML and TOML files.
//!
//! A key is stored as a [`Symbol`] without a `container`, which follows from its `parent`.

use std::collections::BTreeSet;

use crate::Symbol;

/// The kind of a key.
pub const KEY_KIND: &str = "key";

/// The kind of an object or an array that is an element of an array. Its name is its position,
/// counted from 0.
pub const ITEM_KIND: &str = "item";

/// The character with which the term of a key starts, in a file's `references` field.
pub const KEY_MARK: char = '\u{3}';

/// Splits a key path, or the name of one key, at dots, brackets and quotes. Both are split in the
/// same way, so a key that contains dots matches with or without quotes.
pub fn key_segments(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split(['.', '[', ']', '"', '\'']).filter(|segment| !segment.is_empty())
}

/// Returns the term of the files that have a key with this segment. A number and `*` have none,
/// because they may stand for an element of an array.
pub fn key_term(segment: &str) -> Option<String> {
    let is_position = segment == "*" || segment.bytes().all(|byte| byte.is_ascii_digit());
    (!is_position).then(|| format!("{KEY_MARK}{}", segment.to_lowercase()))
}

/// Returns the distinct terms of a file's keys.
pub fn key_terms(keys: &[Symbol]) -> impl Iterator<Item = String> {
    let segments: BTreeSet<_> = keys.iter().flat_map(|key| key_segments(&key.name)).collect();
    segments.into_iter().filter_map(key_term)
}
