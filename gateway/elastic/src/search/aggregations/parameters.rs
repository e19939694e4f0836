//! The parameters of one aggregation. Its parser takes those that it knows, and any that are left
//! are refused.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Kind, Result};

use crate::dsl::values::Scalar;

pub(super) struct Parameters {
    entries: Map<String, Value>,
    known: Vec<&'static str>,
}

/// A parameter's value cannot be used.
pub(super) fn malformed(name: &str, reason: impl Display) -> Fault {
    Fault::new(Kind::X_CONTENT_PARSE, reason.to_string()).within(name)
}

impl Parameters {
    pub(super) fn read<T>(
        entries: Map<String, Value>,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut parameters = Self { entries, known: Vec::new() };
        let parsed = parse(&mut parameters)?;
        parameters.refuse_the_rest()?;
        Ok(parsed)
    }

    pub(super) fn refuse_the_rest(&self) -> Result<()> {
        let Some(name) = self.entries.keys().next() else { return Ok(()) };
        let reason = format!("does not support [{name}]; it takes [{}]", self.known.join(", "));
        Err(Fault::new(Kind::X_CONTENT_PARSE, reason))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// All of them, for a body that has a parser of its own.
    pub(super) fn take_all(&mut self) -> Value {
        std::mem::take(&mut self.entries).into()
    }

    pub(super) fn take<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<Option<T>> {
        self.known.push(name);
        let value = self.entries.shift_remove(name);
        value.map(serde_json::from_value).transpose().map_err(|error| malformed(name, error))
    }

    /// A value that may also be sent as a string.
    pub(super) fn scalar<T: FromStr<Err: Display>>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<T>> {
        Ok(self.take::<Scalar<T>>(name)?.map(|scalar| scalar.0))
    }

    pub(super) fn number(&mut self, name: &'static str) -> Result<Option<f64>> {
        match self.scalar::<f64>(name)? {
            Some(number) if !number.is_finite() => Err(malformed(name, "must be a finite number")),
            number => Ok(number),
        }
    }

    /// A whole number. A fraction is cut off, as Elasticsearch does.
    pub(super) fn count(&mut self, name: &'static str, least: usize) -> Result<Option<usize>> {
        match self.number(name)? {
            Some(count) if count < least as f64 => {
                Err(malformed(name, format!("must be at least {least}, and is {count}")))
            }
            count => Ok(count.map(|count| count as usize)),
        }
    }

    /// One of the words of `choices`, in either case.
    pub(super) fn choice<T: Copy>(
        &mut self,
        name: &'static str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some(word) = self.take::<String>(name)? else { return Ok(None) };
        let chosen = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(&word));
        chosen.map(|choice| Some(choice.1)).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|choice| choice.0).collect();
            malformed(name, format!("[{word}] is not one of: {}", words.join(", ")))
        })
    }

    /// An object that has parameters of its own.
    pub(super) fn object<T>(
        &mut self,
        name: &'static str,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let read = |entries| Self::read(entries, parse).map_err(|fault| fault.within(name));
        self.take(name)?.map(read).transpose()
    }

    /// One end of a range, which is open if it is absent or null.
    pub(super) fn end(&mut self, name: &'static str) -> Result<Option<End>> {
        match self.take(name)? {
            None | Some(Value::Null) => Ok(None),
            Some(Value::Number(number)) => Ok(number.as_f64().map(End::Number)),
            Some(Value::String(text)) => Ok(Some(End::Text(text))),
            Some(_) => Err(malformed(name, "takes a number or a string")),
        }
    }
}

/// One end of a range. Only the field's format can say what a string means.
pub(super) enum End {
    Number(f64),
    Text(String),
}
