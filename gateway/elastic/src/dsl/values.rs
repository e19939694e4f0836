//! Values in the several spellings that Elasticsearch accepts for each.

use std::str::FromStr;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use xerj_proto::fault::Fault;

/// A string, a number or a boolean, read as `T` from the way it is written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scalar<T>(pub T);

impl<'de, T: FromStr<Err: std::fmt::Display>> Deserialize<'de> for Scalar<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            value @ (Value::Number(_) | Value::Bool(_)) => value.to_string(),
            _ => return Err(D::Error::custom("expected a string, a number or a boolean")),
        };
        // Some languages write every number with a fraction.
        let as_whole = |error| text.strip_suffix(".0").and_then(|it| it.parse().ok()).ok_or(error);
        text.parse()
            .or_else(as_whole)
            .map(Self)
            .map_err(|error| D::Error::custom(format!("[{text}]: {error}")))
    }
}

/// One item, or a list of them.
#[derive(Debug, Default)]
pub struct OneOrMany<T>(pub Vec<T>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = items_of(Value::deserialize(deserializer)?);
        let items = items.into_iter().map(serde_json::from_value).collect::<Result<_, _>>();
        items.map(Self).map_err(D::Error::custom)
    }
}

/// The items of a list. Any other value is one item, and `null` is none.
pub fn items_of(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        item => vec![item],
    }
}

/// Reads an object into a type that denies unknown fields, and names the one at fault.
pub fn parameters_of<T: DeserializeOwned>(body: Value) -> Result<T, Fault> {
    if !body.is_object() {
        return Err(Fault::parsing("takes an object"));
    }
    serde_path_to_error::deserialize(body).map_err(|error| {
        Fault::parsing(error.to_string().replacen("unknown field", "does not support", 1))
    })
}

/// The key and the value of an object that has exactly one.
pub fn only_entry(value: Value) -> Option<(String, Value)> {
    match value {
        Value::Object(entries) if entries.len() == 1 => entries.into_iter().next(),
        _ => None,
    }
}
