//! Reads the parameters of one query by name, and rejects any that are left over.

use std::fmt::Display;
use std::str::FromStr;

use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, FaultKind, Result};

use crate::dsl::Query;
use crate::dsl::values::{items_of, only_entry};

/// The JSON object that holds a query's parameters.
pub(super) struct QueryParameters {
    /// The parameters that have not been read yet.
    remaining: Map<String, Value>,
    /// The names that the parser asked for, which an error lists as the supported ones.
    known_names: Vec<&'static str>,
}

/// A finite, non-negative multiplier for a score.
pub(super) struct Boost(pub(super) f32);

impl QueryParameters {
    pub(super) fn new(body: Value) -> Result<Self> {
        match body {
            Value::Object(remaining) => Ok(Self { remaining, known_names: Vec::new() }),
            _ => Err(Fault::parsing("takes an object")),
        }
    }

    /// Parses `{FIELD: {…}}`, or the shorthand `{FIELD: VALUE}` for `{FIELD: {main: VALUE}}`.
    pub(super) fn with_field(body: Value, main: &str) -> Result<(String, Self)> {
        let (field, value) = only_entry(body).ok_or_else(|| {
            Fault::parsing("takes exactly one field, as in {\"body\": \"words\"}")
        })?;
        if field.is_empty() {
            return Err(Fault::illegal_argument("the field's name is empty; name a field"));
        }
        let body = match value {
            Value::Object(_) => value,
            value => Value::Object(Map::from_iter([(main.to_owned(), value)])),
        };
        Ok((field, Self::new(body)?))
    }

    /// Returns the names of the parameters that have not been read, in the order of the request.
    pub(super) fn remaining_names(&self) -> Vec<String> {
        self.remaining.keys().cloned().collect()
    }

    /// Removes a parameter whose name is not fixed, such as a field name.
    pub(super) fn take(&mut self, name: &str) -> Option<Value> {
        self.remaining.shift_remove(name)
    }

    /// Removes a parameter and returns its value. A `null` counts as absent.
    pub(super) fn value(&mut self, name: &'static str) -> Option<Value> {
        self.known_names.push(name);
        self.take(name).filter(|value| !value.is_null())
    }

    /// Parses an optional parameter, and reports an invalid value as a parsing error.
    pub(super) fn optional<T: FromStr<Err: Display>>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<T>> {
        self.parse_optional(name, FaultKind::PARSING)
    }

    /// Parses an optional parameter, and reports an invalid value as an illegal argument, as
    /// Elasticsearch does for most parameters.
    pub(super) fn argument<T: FromStr<Err: Display>>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<T>> {
        self.parse_optional(name, FaultKind::ILLEGAL_ARGUMENT)
    }

    fn parse_optional<T: FromStr<Err: Display>>(
        &mut self,
        name: &'static str,
        kind: FaultKind,
    ) -> Result<Option<T>> {
        let read = |value| {
            let text = scalar(value).map_err(|cause| cause.within(name))?;
            text.parse().map_err(|cause| Fault::new(kind, format!("{name}: [{text}]: {cause}")))
        };
        self.value(name).map(read).transpose()
    }

    pub(super) fn flag(&mut self, name: &'static str, default: bool) -> Result<bool> {
        Ok(self.argument(name)?.unwrap_or(default))
    }

    /// Accepts a parameter only with one of the `supported` values, which all behave the same here.
    pub(super) fn accept_only(&mut self, name: &'static str, supported: &[&str]) -> Result<()> {
        match self.optional::<String>(name)? {
            Some(value) if !supported.contains(&value.as_str()) => Err(Fault::parsing(format!(
                "does not support [{value}] as [{name}]; leave it out, or give [{}]",
                supported.join(", ")
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn required_text(&mut self, name: &'static str) -> Result<String> {
        self.optional(name)?.ok_or_else(|| self.missing(name))
    }

    /// Reads a parameter that is either a single item or a list.
    pub(super) fn list(&mut self, name: &'static str) -> Vec<Value> {
        self.value(name).map(items_of).unwrap_or_default()
    }

    pub(super) fn query(&mut self, name: &'static str) -> Result<Box<Query>> {
        super::parse(self.value(name).ok_or_else(|| self.missing(name))?).map(Box::new)
    }

    pub(super) fn queries(&mut self, name: &'static str) -> Result<Vec<Query>> {
        self.list(name).into_iter().map(super::parse).collect()
    }

    /// Creates the error for a missing parameter. It lists the unread parameters, because one of
    /// them may be a misspelling of `name`.
    pub(super) fn missing(&self, name: &str) -> Fault {
        match self.remaining_names().join(", ").as_str() {
            "" => Fault::parsing(format!("requires [{name}]")),
            others => Fault::parsing(format!("requires [{name}], and was given [{others}]")),
        }
    }

    /// Applies `boost` and `_name`, which every query accepts, and rejects any unread parameter.
    pub(super) fn finish(mut self, mut query: Query) -> Result<Query> {
        if let Some(Boost(boost)) = self.argument("boost")?.filter(|Boost(boost)| *boost != 1.0) {
            query = Query::Boosted(Box::new(query), boost);
        }
        if let Some(name) = self.optional("_name")? {
            query = Query::Named(Box::new(query), name);
        }
        let Some(unknown) = self.remaining.keys().next() else { return Ok(query) };
        let known_names = self.known_names.join(", ");
        Err(Fault::parsing(format!("does not support [{unknown}]; it takes [{known_names}]")))
    }
}

/// Returns the text of a JSON string, number or boolean.
pub(super) fn scalar(value: Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(Fault::parsing("takes a string, a number or a boolean")),
    }
}

impl FromStr for Boost {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let factor = text.parse().ok().filter(|factor: &f32| factor.is_finite() && *factor >= 0.0);
        factor.map(Self).ok_or("expected a number that is not negative")
    }
}
