//! Values in the several spellings that Elasticsearch accepts for each.

use std::str::FromStr;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use xerj_fault::Fault;

use crate::{Matching, MinimumShouldMatch};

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
        text.parse().map(Self).map_err(|error| D::Error::custom(format!("[{text}]: {error}")))
    }
}

/// One item, or a list of them.
#[derive(Debug, Default)]
pub struct OneOrMany<T>(pub Vec<T>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = match Value::deserialize(deserializer)? {
            Value::Array(items) => items,
            Value::Null => Vec::new(),
            item => vec![item],
        };
        let items = items.into_iter().map(serde_json::from_value).collect::<Result<_, _>>();
        items.map(Self).map_err(D::Error::custom)
    }
}

/// A factor for a score.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Boost(pub(crate) f32);

impl FromStr for Boost {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let boost = text.parse().ok().filter(|boost: &f32| boost.is_finite() && *boost >= 0.0);
        boost.map(Self).ok_or("expected a number that is not negative")
    }
}

/// The `boost` parameter that every query has.
pub(crate) fn boost(parameter: Option<Scalar<Boost>>) -> Option<f32> {
    parameter.map(|Scalar(Boost(boost))| boost)
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Operator {
    #[default]
    Or,
    And,
}

impl Operator {
    pub(crate) fn matching(self, minimum: Option<Scalar<MinimumShouldMatch>>) -> Matching {
        match self {
            Self::Or => Matching::Any(minimum.map(|minimum| minimum.0)),
            Self::And => Matching::All,
        }
    }
}

impl FromStr for Operator {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "or" => Ok(Self::Or),
            "and" => Ok(Self::And),
            _ => Err("expected `or` or `and`"),
        }
    }
}

impl FromStr for MinimumShouldMatch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = match text.trim().strip_suffix('%') {
            Some(percent) => percent.parse().map(Self::Percent),
            None => text.trim().parse().map(Self::Count),
        };
        parsed.map_err(|_| "minimum_should_match is supported as a whole number or a percentage")
    }
}

/// Reads `{FIELD: {…}}`, or its shorthand `{FIELD: VALUE}` for `{FIELD: {main: VALUE}}`.
pub(crate) fn field_and_parameters<T: DeserializeOwned>(
    body: Value,
    main: &str,
) -> Result<(String, T), Fault> {
    let (field, value) = only_entry(body)
        .ok_or_else(|| Fault::parsing("takes exactly one field, as in {\"body\": \"words\"}"))?;
    let parameters = if value.is_object() { value } else { serde_json::json!({ main: value }) };
    Ok((field, parameters_of(parameters)?))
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
