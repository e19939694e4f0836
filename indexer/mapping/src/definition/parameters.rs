//! Reads the parameters of one part of a mapping, and rejects any that are not recognised.

use std::borrow::Cow;

use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, FaultKind, Result, similar_names};

use crate::excerpt;

/// The members of a JSON object. It records each name that the caller asks for, so that
/// [`Self::finish`] can reject the rest.
pub(super) struct Parameters<'a> {
    /// The owner of the parameters as error messages name it, such as `field [title]`.
    owner: String,
    entries: &'a Map<String, Value>,
    known: Vec<&'static str>,
}

impl<'a> Parameters<'a> {
    pub(super) fn new(owner: String, json: &'a Value) -> Result<Self> {
        match json {
            Value::Object(entries) => Ok(Self { owner, entries, known: Vec::new() }),
            _ => {
                Err(Fault::new(FaultKind::MAPPER_PARSING, format!("{owner} must be a JSON object")))
            }
        }
    }

    /// Returns an error whose message is the owner's name followed by `reason`.
    pub(super) fn error(&self, reason: &str) -> Fault {
        Fault::new(FaultKind::MAPPER_PARSING, format!("{} {reason}", self.owner))
    }

    /// Marks a parameter as recognised, and returns its value if it is present.
    pub(super) fn take(&mut self, name: &'static str) -> Option<&'a Value> {
        self.known.push(name);
        self.entries.get(name)
    }

    /// Converts a parameter with `read`. If that returns `None`, the error says what was
    /// `expected`.
    pub(super) fn read<T>(
        &mut self,
        name: &'static str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(value) = self.take(name) else { return Ok(None) };
        read(value).map(Some).ok_or_else(|| self.error(&format!("needs {expected} as [{name}]")))
    }

    pub(super) fn scalar(&mut self, name: &'static str) -> Result<Option<Cow<'a, str>>> {
        self.read(name, "a single value", scalar_text)
    }

    pub(super) fn string(&mut self, name: &'static str) -> Result<Option<&'a str>> {
        self.read(name, "a string", Value::as_str)
    }

    pub(super) fn strings(&mut self, name: &'static str) -> Result<Option<Vec<&'a str>>> {
        self.read(name, "a string or a list of strings", |value| match value {
            Value::Array(items) => items.iter().map(Value::as_str).collect(),
            _ => Some(vec![value.as_str()?]),
        })
    }

    pub(super) fn boolean(&mut self, name: &'static str) -> Result<Option<bool>> {
        self.read(name, "true or false", |value| scalar_text(value)?.parse().ok())
    }

    pub(super) fn count(&mut self, name: &'static str) -> Result<Option<u32>> {
        self.read(name, "a whole number that is not negative", |value| {
            scalar_text(value)?.parse::<i32>().ok()?.try_into().ok()
        })
    }

    pub(super) fn object(&mut self, name: &'static str) -> Result<Option<&'a Map<String, Value>>> {
        self.read(name, "an object", Value::as_object)
    }

    /// Accepts a parameter only if it is absent or has its default value.
    pub(super) fn require_default(&mut self, name: &'static str, default: &Value) -> Result<()> {
        let is_default = |value: &Value| {
            value == default || value.is_string() && scalar_text(value) == scalar_text(default)
        };
        match self.take(name) {
            Some(value) if !is_default(value) => {
                Err(self.error(&format!("does not support [{name}] other than {default}")))
            }
            _ => Ok(()),
        }
    }

    /// Fails if the object has a parameter that the caller did not ask for.
    pub(super) fn finish(self) -> Result<()> {
        let Some(name) = self.entries.keys().find(|name| !self.known.contains(&name.as_str()))
        else {
            return Ok(());
        };
        let remedy = match similar_names(name, self.known.iter().copied()).first() {
            Some(similar) => format!("did you mean [{similar}]?"),
            None => format!("it takes {}", self.known.join(", ")),
        };
        Err(self.error(&format!("does not support the parameter [{}]; {remedy}", excerpt(name))))
    }
}

/// Returns a string, a number or a boolean as text.
pub(super) fn scalar_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}
