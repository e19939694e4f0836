//! Encodes a memory's metadata as facts: terms of one keyword field, such as `5:topic=Ops Team`.
//!
//! A fact consists of the length of a key path, the path, a marker for the [`FactKind`], and a
//! value. If each key had a field of its own, the first memory would fix the key's type and enough
//! keys would fill the mapping, so one memory could make a later one fail. The encoding is part of
//! the stored format.

use std::collections::BTreeSet;

use serde_json::Value;
use serde_json::value::RawValue;
use xerj_mapping::analysis::Analyser;

use crate::error::{ApiError, Result};

pub(super) const FIELD: &str = "facts";

const MAX_METADATA_BYTES: usize = 256 << 10;
/// This limit and [`MAX_STRING_BYTES`] together keep a fact within the maximum length of a term.
const MAX_PATH_BYTES: usize = 512;
const MAX_STRING_BYTES: usize = 32_000;

/// What a fact states about its path. Each discriminant is the marker byte in the encoded fact.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum FactKind {
    /// The path, or a path below it, has a value.
    Exists = b'?',
    /// The value is this exact string or boolean.
    Text = b'=',
    /// The value is a string that contains this lowercased word.
    Word = b'/',
    /// The value is this number, in canonical form.
    Number = b'$',
    /// The value is this number, in an encoding that sorts numerically for range queries.
    Order = b'#',
}

impl FactKind {
    pub(super) fn fact(self, path: &str, value: &str) -> String {
        encode(path, self as u8, value)
    }

    /// Returns the exclusive upper bound of all facts of this kind about `path`.
    pub(super) fn end(self, path: &str) -> String {
        encode(path, self as u8 + 1, "")
    }
}

/// Encodes a fact. The length prefix keeps a path that contains a marker byte from being confused
/// with a shorter path.
fn encode(path: &str, marker: u8, value: &str) -> String {
    format!("{}:{path}{}{value}", path.len(), char::from(marker))
}

/// Returns all facts of a metadata object, or an error if the object exceeds the size limits.
pub(super) fn from_metadata(metadata: &RawValue) -> Result<BTreeSet<String>> {
    if metadata.get().len() > MAX_METADATA_BYTES {
        return Err(metadata_error("is over 256 KB; put long values in [text]"));
    }
    let members = match serde_json::from_str(metadata.get()) {
        Ok(Value::Object(members)) => members,
        Ok(_) => return Err(metadata_error("must be an object, such as {\"topic\": \"ops\"}")),
        Err(error) => return Err(metadata_error(&format!("cannot be read: {error}; correct it"))),
    };
    let mut facts = BTreeSet::new();
    for (key, value) in &members {
        add(key, value, &mut facts)?;
    }
    Ok(facts)
}

/// Adds the facts for `value` at `path`, and returns whether it contains any non-null scalar. The
/// JSON parser has already limited the depth of the recursion.
fn add(path: &str, value: &Value, facts: &mut BTreeSet<String>) -> Result<bool> {
    if path.len() > MAX_PATH_BYTES {
        return Err(metadata_error(
            "has a key over 512 bytes, counting its parent keys; shorten it",
        ));
    }
    let mut exists = !(value.is_null() || value.is_array() || value.is_object());
    match value {
        Value::Null => {}
        Value::Bool(flag) => facts.extend([FactKind::Text.fact(path, &flag.to_string())]),
        Value::Number(number) => {
            let written = number.to_string();
            facts.extend(canonical(&written).map(|value| FactKind::Number.fact(path, &value)));
            facts.extend(sortable(&written).map(|value| FactKind::Order.fact(path, &value)));
        }
        Value::String(text) if text.len() > MAX_STRING_BYTES => {
            return Err(metadata_error(&format!(
                "has over 32,000 bytes in [{path}]; put that in [text]"
            )));
        }
        Value::String(text) => {
            facts.insert(FactKind::Text.fact(path, text));
            facts.extend(words(text).iter().map(|word| FactKind::Word.fact(path, word)));
        }
        Value::Array(items) => {
            for item in items {
                exists |= add(path, item, facts)?;
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                exists |= add(&format!("{path}.{key}"), member, facts)?;
            }
        }
    }
    facts.extend(exists.then(|| FactKind::Exists.fact(path, "")));
    Ok(exists)
}

pub(super) fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    Analyser::Standard.tokens(text, &mut |token| words.push(token.term.to_owned()));
    words
}

/// Returns a number's canonical form, in which `5.0` is `5`. An integer keeps the digits that a
/// float would lose.
pub(super) fn canonical(number: &str) -> Option<String> {
    let whole = number.parse::<i128>().ok().map(|whole| whole.to_string());
    whole.or_else(|| finite(number).map(|float| float.to_string()))
}

/// Encodes a number as hexadecimal digits whose string order is the numeric order.
pub(super) fn sortable(number: &str) -> Option<String> {
    let bits = finite(number)?.to_bits();
    Some(format!("{:016x}", if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }))
}

/// Parses a finite number. Adding zero turns -0 into 0.
fn finite(number: &str) -> Option<f64> {
    number.parse::<f64>().ok().filter(|float| float.is_finite()).map(|float| float + 0.0)
}

fn metadata_error(problem: &str) -> ApiError {
    ApiError::illegal_argument(format!("[metadata] {problem}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encoded_numbers_sort_numerically() {
        let encoded = ["-1e300", "-10", "-0.5", "0", "1e-9", "9", "10", "1e300"].map(sortable);
        assert!(encoded.is_sorted_by(|lower, higher| lower < higher));
        assert_eq!(sortable("-0.0"), sortable("0"));
        assert_eq!(canonical("5.0"), canonical("5"));
        assert_ne!(canonical("9007199254740993"), canonical("9007199254740992"));
    }
}
