//! Merges the `doc` of an update request into a document's source.
//!
//! Every value keeps its original text: no number is converted to a float, and keys keep their
//! order.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use xerj_proto::fault::{Fault, FaultKind, Result};

/// The maximum nesting of merged objects. An object that is not indexed could otherwise be deep
/// enough to overflow the stack.
const MAX_DEPTH: usize = 100;

/// The maximum size of a merged source, which is as much as one request could have sent.
const MAX_SOURCE_BYTES: usize = 100 << 20;

pub(super) struct MergedSource {
    pub(super) source: String,
    pub(super) is_changed: bool,
}

/// Merges `patch` into `source`. Objects are merged member by member. Any other value, including an
/// array, replaces the old one.
pub(super) fn merge(source: &str, patch: &str) -> Result<MergedSource> {
    let text = String::with_capacity(source.len() + patch.len());
    let mut merged = MergedSource { source: text, is_changed: false };
    merged.push_object(source, patch, 0).map_err(|cause| {
        let reason = format!("[doc] cannot be merged: {cause}; correct it and send it again");
        Fault::new(FaultKind::X_CONTENT_PARSE, reason)
    })?;
    if merged.source.len() > MAX_SOURCE_BYTES {
        let limit = MAX_SOURCE_BYTES >> 20;
        let reason = format!("the update would make a document of over {limit} MB; split it up");
        return Err(Fault::illegal_argument(reason));
    }
    Ok(merged)
}

impl MergedSource {
    fn push_object(&mut self, old: &str, new: &str, depth: usize) -> serde_json::Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::custom(format!("it nests deeper than {MAX_DEPTH} objects")));
        }
        let Members(old) = serde_json::from_str(old)?;
        let Members(new) = serde_json::from_str(new)?;
        let mut unused = HashMap::with_capacity(new.len());
        for (key, value) in &new {
            if unused.insert(key, value.get()).is_some() {
                return Err(Error::custom(format!("it has the field [{key}] twice")));
            }
        }
        self.source.push('{');
        for (key, old) in &old {
            self.push_key(key)?;
            match (old.get(), unused.remove(key)) {
                (old, Some(new)) if old.starts_with('{') && new.starts_with('{') => {
                    self.push_object(old, new, depth + 1)?;
                }
                (old, Some(new)) => {
                    self.is_changed = self.is_changed || !are_equal(old, new);
                    self.source.push_str(new);
                }
                (old, None) => self.source.push_str(old),
            }
        }
        for (key, value) in new.iter().filter(|(key, _)| unused.contains_key(key)) {
            self.is_changed = true;
            self.push_key(key)?;
            self.source.push_str(value.get());
        }
        self.source.push('}');
        Ok(())
    }

    fn push_key(&mut self, key: &str) -> serde_json::Result<()> {
        if !self.source.ends_with('{') {
            self.source.push(',');
        }
        self.source.push_str(&serde_json::to_string(key)?);
        self.source.push(':');
        Ok(())
    }
}

fn are_equal(old: &str, new: &str) -> bool {
    // Integers too long for 64 bits would be compared as floats.
    let has_long_integer = |json: &str| {
        json.as_bytes().split(|byte| !byte.is_ascii_digit()).any(|digits| digits.len() > 19)
    };
    let value = |json| serde_json::from_str::<Value>(json).ok();
    old == new || (!has_long_integer(new) && value(old).is_some_and(|old| Some(old) == value(new)))
}

/// The members of a JSON object in their original order, with unparsed values.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> std::result::Result<Self, D::Error> {
        json.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_stay_as_they_were_written() {
        let source = r#"{"z": 1.10, "o": {"a": [1, 2], "b": "\u00e9"}, "big": 1e400, "e": {}}"#;
        let merged = merge(source, r#"{"new": 2.50, "o": {"a": [3]}, "e": {"x": null}}"#).unwrap();
        assert_eq!(
            merged.source,
            r#"{"z":1.10,"o":{"a":[3],"b":"\u00e9"},"big":1e400,"e":{"x":null},"new":2.50}"#
        );
    }

    #[test]
    fn only_another_value_is_a_change() {
        let source = r#"{"a": 1.0, "l": [{"x": 1, "y": "é"}], "n": 100000000000000000000001}"#;
        for (patch, is_changed) in [
            ("{}", false),
            (r#"{"a": 1.00, "l": [{"y": "\u00e9", "x": 1}]}"#, false),
            (r#"{"a": 1}"#, true),
            (r#"{"b": null}"#, true),
            (r#"{"n": 100000000000000000000002}"#, true),
        ] {
            assert_eq!(merge(source, patch).unwrap().is_changed, is_changed, "{patch}");
        }
    }

    #[test]
    fn what_cannot_be_merged_is_refused() {
        let deep = format!("{}1{}", r#"{"a":"#.repeat(5000), "}".repeat(5000));
        assert!(merge(&deep, &deep).is_err());
        assert!(merge("{}", r#"{"a": 1, "a": 2}"#).is_err());
        assert!(merge("{}", "[]").is_err());
    }
}
