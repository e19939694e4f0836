//! Reads the parameters of one aggregation by name, and rejects any that are left over.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, FaultKind, Result};

use crate::dsl::values::Scalar;

/// The JSON object that holds an aggregation's parameters.
pub(super) struct AggregationParameters {
    /// The parameters that have not been read yet.
    entries: Map<String, Value>,
    /// The names that the parser asked for, which an error lists as the supported ones.
    known: Vec<&'static str>,
}

/// Creates the error for a parameter with an invalid value.
pub(super) fn malformed(name: &str, reason: impl Display) -> Fault {
    Fault::new(FaultKind::X_CONTENT_PARSE, reason.to_string()).within(name)
}

impl AggregationParameters {
    /// Calls `parse` on the parameters in `entries`, and rejects any that it did not read.
    pub(super) fn read<T>(
        entries: Map<String, Value>,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut parameters = Self { entries, known: Vec::new() };
        let parsed = parse(&mut parameters)?;
        parameters.reject_unknown()?;
        Ok(parsed)
    }

    pub(super) fn reject_unknown(&self) -> Result<()> {
        let Some(name) = self.entries.keys().next() else { return Ok(()) };
        let reason = format!("does not support [{name}]; it takes [{}]", self.known.join(", "));
        Err(Fault::new(FaultKind::X_CONTENT_PARSE, reason))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// Removes and returns all parameters, for a body that has its own parser.
    pub(super) fn take_all(&mut self) -> Value {
        std::mem::take(&mut self.entries).into()
    }

    pub(super) fn take<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<Option<T>> {
        self.known.push(name);
        let value = self.entries.shift_remove(name);
        value.map(serde_json::from_value).transpose().map_err(|error| malformed(name, error))
    }

    /// Reads a value that may also be written as a string.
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

    /// Reads an integer that is at least `min`. As in Elasticsearch, a fraction is truncated.
    pub(super) fn count(&mut self, name: &'static str, min: usize) -> Result<Option<usize>> {
        match self.number(name)? {
            Some(count) if count < min as f64 => {
                Err(malformed(name, format!("must be at least {min}, and is {count}")))
            }
            count => Ok(count.map(|count| count as usize)),
        }
    }

    /// Reads one of the words in `choices`, ignoring case, and returns its value.
    pub(super) fn choice<T: Copy>(
        &mut self,
        name: &'static str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some(word) = self.take::<String>(name)? else { return Ok(None) };
        let chosen = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(&word));
        chosen.map(|(_, value)| Some(*value)).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(known, _)| *known).collect();
            malformed(name, format!("[{word}] is not one of: {}", words.join(", ")))
        })
    }

    /// Reads a nested object, whose own parameters are read by `parse`.
    pub(super) fn object<T>(
        &mut self,
        name: &'static str,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let read = |entries| Self::read(entries, parse).map_err(|fault| fault.within(name));
        self.take(name)?.map(read).transpose()
    }

    /// Reads one end of a range. Returns `None`, for an open end, if it is absent or null.
    pub(super) fn range_end(&mut self, name: &'static str) -> Result<Option<RangeEnd>> {
        match self.take(name)? {
            None | Some(Value::Null) => Ok(None),
            Some(Value::Number(number)) => Ok(number.as_f64().map(RangeEnd::Number)),
            Some(Value::String(text)) => Ok(Some(RangeEnd::Text(text))),
            Some(_) => Err(malformed(name, "takes a number or a string")),
        }
    }
}

/// One end of a range. A string can be interpreted only once the field's format is known.
pub(super) enum RangeEnd {
    Number(f64),
    Text(String),
}
