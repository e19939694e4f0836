//! Helpers for deserialising parameters, which Elasticsearch accepts in several JSON forms.

use std::str::FromStr;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use xerj_proto::fault::Fault;

/// A `T` that is parsed from the text of a JSON string, number or boolean.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scalar<T>(pub T);

impl<'de, T: FromStr<Err: std::fmt::Display>> Deserialize<'de> for Scalar<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            value @ (Value::Number(_) | Value::Bool(_)) => value.to_string(),
            _ => return Err(D::Error::custom("expected a string, a number or a boolean")),
        };
        // Some clients write every number with a fraction, so `10.0` must parse as an integer.
        let parse_as_integer =
            |error| text.strip_suffix(".0").and_then(|digits| digits.parse().ok()).ok_or(error);
        text.parse()
            .or_else(parse_as_integer)
            .map(Self)
            .map_err(|error| D::Error::custom(format!("[{text}]: {error}")))
    }
}

/// A list that may also be written as a single item.
#[derive(Debug, Default)]
pub struct OneOrMany<T>(pub Vec<T>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = items_of(Value::deserialize(deserializer)?);
        let items = items.into_iter().map(serde_json::from_value).collect::<Result<_, _>>();
        items.map(Self).map_err(D::Error::custom)
    }
}

/// Returns the items of a JSON array. `null` has no items, and any other value is a single item.
pub fn items_of(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        item => vec![item],
    }
}

/// Deserialises a JSON object into `T`. An error names the parameter that is invalid, or that is
/// unknown if `T` denies unknown fields.
pub fn parse_parameters<T: DeserializeOwned>(body: Value) -> Result<T, Fault> {
    if !body.is_object() {
        return Err(Fault::parsing("takes an object"));
    }
    serde_path_to_error::deserialize(body).map_err(|error| {
        Fault::parsing(error.to_string().replacen("unknown field", "does not support", 1))
    })
}

/// Returns the key and the value of a JSON object that has exactly one entry.
pub fn only_entry(value: Value) -> Option<(String, Value)> {
    match value {
        Value::Object(entries) if entries.len() == 1 => entries.into_iter().next(),
        _ => None,
    }
}
