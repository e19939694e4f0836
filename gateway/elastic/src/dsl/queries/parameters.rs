//! The parameters of one query. Each is taken by name, and what is left over is refused.

use std::fmt::Display;
use std::str::FromStr;

use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Kind, Result};

use crate::dsl::Query;
use crate::dsl::values::{items_of, only_entry};

pub(super) struct Parameters {
    given: Map<String, Value>,
    known: Vec<&'static str>,
}

/// A factor for a score.
pub(super) struct Factor(pub(super) f32);

impl Parameters {
    pub(super) fn of(body: Value) -> Result<Self> {
        match body {
            Value::Object(given) => Ok(Self { given, known: Vec::new() }),
            _ => Err(Fault::parsing("takes an object")),
        }
    }

    /// Reads `{FIELD: {…}}`, or its shorthand `{FIELD: VALUE}` for `{FIELD: {main: VALUE}}`.
    pub(super) fn of_field(body: Value, main: &str) -> Result<(String, Self)> {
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
        Ok((field, Self::of(body)?))
    }

    /// The names that were not taken yet, as they were ordered.
    pub(super) fn names(&self) -> Vec<String> {
        self.given.keys().cloned().collect()
    }

    /// For a name that is not fixed.
    pub(super) fn take(&mut self, name: &str) -> Option<Value> {
        self.given.shift_remove(name)
    }

    pub(super) fn value(&mut self, name: &'static str) -> Option<Value> {
        self.known.push(name);
        self.take(name).filter(|value| !value.is_null())
    }

    pub(super) fn optional<T: FromStr<Err: Display>>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<T>> {
        self.checked(name, Kind::PARSING)
    }

    /// Elasticsearch calls a wrong value of most parameters an illegal argument.
    pub(super) fn argument<T: FromStr<Err: Display>>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<T>> {
        self.checked(name, Kind::ILLEGAL_ARGUMENT)
    }

    fn checked<T: FromStr<Err: Display>>(
        &mut self,
        name: &'static str,
        kind: Kind,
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

    /// A parameter of which only some values are supported, all with the same meaning.
    pub(super) fn only(&mut self, name: &'static str, supported: &[&str]) -> Result<()> {
        match self.optional::<String>(name)? {
            Some(value) if !supported.contains(&value.as_str()) => Err(Fault::parsing(format!(
                "does not support [{value}] as [{name}]; leave it out, or give [{}]",
                supported.join(", ")
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn text(&mut self, name: &'static str) -> Result<String> {
        self.optional(name)?.ok_or_else(|| self.missing(name))
    }

    /// One item, or a list of them.
    pub(super) fn list(&mut self, name: &'static str) -> Vec<Value> {
        self.value(name).map(items_of).unwrap_or_default()
    }

    pub(super) fn query(&mut self, name: &'static str) -> Result<Box<Query>> {
        super::parse(self.value(name).ok_or_else(|| self.missing(name))?).map(Box::new)
    }

    pub(super) fn queries(&mut self, name: &'static str) -> Result<Vec<Query>> {
        self.list(name).into_iter().map(super::parse).collect()
    }

    /// Names what else is there, since one of those may be a slip for it.
    pub(super) fn missing(&self, name: &str) -> Fault {
        match self.names().join(", ").as_str() {
            "" => Fault::parsing(format!("requires [{name}]")),
            others => Fault::parsing(format!("requires [{name}], and was given [{others}]")),
        }
    }

    /// Takes `boost` and `_name`, which every query has.
    pub(super) fn finish(mut self, mut query: Query) -> Result<Query> {
        if let Some(Factor(boost)) = self.argument("boost")?.filter(|Factor(boost)| *boost != 1.0) {
            query = Query::Boosted(Box::new(query), boost);
        }
        if let Some(name) = self.optional("_name")? {
            query = Query::Named(Box::new(query), name);
        }
        let Some(unknown) = self.given.keys().next() else { return Ok(query) };
        let known = self.known.join(", ");
        Err(Fault::parsing(format!("does not support [{unknown}]; it takes [{known}]")))
    }
}

/// A string, a number or a boolean, as it is written.
pub(super) fn scalar(value: Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(Fault::parsing("takes a string, a number or a boolean")),
    }
}

impl FromStr for Factor {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let factor = text.parse().ok().filter(|factor: &f32| factor.is_finite() && *factor >= 0.0);
        factor.map(Self).ok_or("expected a number that is not negative")
    }
}
