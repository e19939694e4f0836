//! Metadata as terms of one keyword field, such as `5:topic=Ops Team`.
//!
//! With a field for each key, the first memory would fix a key's type and enough keys would fill
//! the mapping, so one memory could make a later one fail. These terms are part of the format.

use std::collections::BTreeSet;

use serde_json::Value;
use serde_json::value::RawValue;
use xerj_mapping::analysis::Analyser;

use crate::error::{ApiError, Result};

pub(super) const FIELD: &str = "facts";

const MAX_METADATA_BYTES: usize = 256 << 10;
/// With these two, a fact fits a term.
const MAX_PATH_BYTES: usize = 512;
const MAX_STRING_BYTES: usize = 32_000;

/// What a fact says of a path.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Aspect {
    /// There is a value at it, or under it.
    Exists = b'?',
    /// A whole string, or a boolean.
    Text = b'=',
    /// One word of a string, in lower case.
    Word = b'/',
    /// A number, in one spelling.
    Number = b'$',
    /// A number, spelt so that it sorts.
    Order = b'#',
}

impl Aspect {
    pub(super) fn fact(self, path: &str, value: &str) -> String {
        spell(path, self as u8, value)
    }

    /// Sorts after each of its facts about a path, and before any others that do.
    pub(super) fn end(self, path: &str) -> String {
        spell(path, self as u8 + 1, "")
    }
}

/// The length keeps a path that holds a mark apart from a shorter one.
fn spell(path: &str, mark: u8, value: &str) -> String {
    format!("{}:{path}{}{value}", path.len(), char::from(mark))
}

pub(super) fn of(metadata: &RawValue) -> Result<BTreeSet<String>> {
    if metadata.get().len() > MAX_METADATA_BYTES {
        return Err(refusal("is over 256 KB; put long values in [text]"));
    }
    let members = match serde_json::from_str(metadata.get()) {
        Ok(Value::Object(members)) => members,
        Ok(_) => return Err(refusal("must be an object, such as {\"topic\": \"ops\"}")),
        Err(error) => return Err(refusal(&format!("cannot be read: {error}; correct it"))),
    };
    let mut facts = BTreeSet::new();
    for (key, value) in &members {
        add(key, value, &mut facts)?;
    }
    Ok(facts)
}

/// Returns whether there is any value. The parser has bounded the depth.
fn add(path: &str, value: &Value, facts: &mut BTreeSet<String>) -> Result<bool> {
    if path.len() > MAX_PATH_BYTES {
        return Err(refusal("has a key over 512 bytes, with those around it; shorten it"));
    }
    let mut exists = !(value.is_null() || value.is_array() || value.is_object());
    match value {
        Value::Null => {}
        Value::Bool(flag) => facts.extend([Aspect::Text.fact(path, &flag.to_string())]),
        Value::Number(number) => {
            let written = number.to_string();
            facts.extend(canonical(&written).map(|it| Aspect::Number.fact(path, &it)));
            facts.extend(sortable(&written).map(|it| Aspect::Order.fact(path, &it)));
        }
        Value::String(text) if text.len() > MAX_STRING_BYTES => {
            return Err(refusal(&format!("has over 32,000 bytes in [{path}]; put that in [text]")));
        }
        Value::String(text) => {
            facts.insert(Aspect::Text.fact(path, text));
            facts.extend(words(text).iter().map(|word| Aspect::Word.fact(path, word)));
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
    facts.extend(exists.then(|| Aspect::Exists.fact(path, "")));
    Ok(exists)
}

pub(super) fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    Analyser::Standard.tokens(text, &mut |token| words.push(token.term.to_owned()));
    words
}

/// `5.0` is `5`, and a whole number keeps the digits that a float would lose.
pub(super) fn canonical(number: &str) -> Option<String> {
    let whole = number.parse::<i128>().ok().map(|whole| whole.to_string());
    whole.or_else(|| finite(number).map(|float| float.to_string()))
}

pub(super) fn sortable(number: &str) -> Option<String> {
    let bits = finite(number)?.to_bits();
    Some(format!("{:016x}", if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }))
}

/// The sum turns -0 into 0.
fn finite(number: &str) -> Option<f64> {
    number.parse::<f64>().ok().filter(|float| float.is_finite()).map(|float| float + 0.0)
}

fn refusal(fault: &str) -> ApiError {
    ApiError::illegal_argument(format!("[metadata] {fault}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_sort_as_they_are_spelt() {
        let spelt = ["-1e300", "-10", "-0.5", "0", "1e-9", "9", "10", "1e300"].map(sortable);
        assert!(spelt.is_sorted_by(|lower, higher| lower < higher));
        assert_eq!(sortable("-0.0"), sortable("0"));
        assert_eq!(canonical("5.0"), canonical("5"));
        assert_ne!(canonical("9007199254740993"), canonical("9007199254740992"));
    }
}
