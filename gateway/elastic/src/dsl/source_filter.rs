//! Implements the `_source` parameter, which selects the fields that a hit returns.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use xerj_api::matches_wildcard;
use xerj_proto::fault::Fault;

use crate::dsl::values::{OneOrMany, parse_parameters};

/// Selects the fields of `_source` that a hit returns. The default selects all of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceFilter {
    /// Whether the source is omitted entirely, as with `"_source": false`.
    pub is_off: bool,
    /// The names or patterns of the fields to return. An empty list means all fields.
    pub includes: Vec<String>,
    /// The names or patterns of the fields to omit.
    pub excludes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PatternLists {
    #[serde(alias = "include")]
    includes: OneOrMany<String>,
    #[serde(alias = "exclude")]
    excludes: OneOrMany<String>,
}

impl SourceFilter {
    /// Parses the value of a `_source` parameter.
    pub fn parse(value: Value) -> Result<Self, Fault> {
        let lists: PatternLists = match value {
            Value::Bool(is_on) => return Ok(Self { is_off: !is_on, ..Self::default() }),
            Value::Object(_) => parse_parameters(value)?,
            names => parse_parameters(serde_json::json!({ "includes": names }))?,
        };
        Ok(Self { is_off: false, includes: lists.includes.0, excludes: lists.excludes.0 })
    }

    /// Returns whether the field at a dotted path is returned. A pattern that matches an object
    /// also matches all fields inside it.
    pub fn includes_field(&self, path: &str) -> bool {
        !self.is_off
            && (self.includes.is_empty() || covers(&self.includes, path))
            && !covers(&self.excludes, path)
    }

    /// Returns the selected fields of the JSON in `source`. Values keep their exact text, and so
    /// does the whole source if nothing is filtered.
    pub fn apply(&self, source: &str) -> String {
        if self.includes.is_empty() && self.excludes.is_empty() {
            return source.to_owned();
        }
        self.filter_object("", source).unwrap_or_else(|| "{}".into())
    }

    /// Filters a JSON object whose keys lie under `path_prefix`. Returns `None` if no entry
    /// remains.
    fn filter_object(&self, path_prefix: &str, object: &str) -> Option<String> {
        let entries: IndexMap<Cow<'_, str>, &RawValue> = serde_json::from_str(object).ok()?;
        let filter_value = |(key, value): (Cow<'_, str>, &RawValue)| {
            let path = format!("{path_prefix}{key}");
            let value = value.get();
            let kept = match self.filter_value(&path, value) {
                None if self.includes_field(&path) && value.starts_with('{') => "{}".into(),
                None if self.includes_field(&path) && value.starts_with('[') => "[]".into(),
                kept => kept?,
            };
            Some(format!("{}:{kept}", Value::from(key)))
        };
        let kept: Vec<String> = entries.into_iter().filter_map(filter_value).collect();
        (!kept.is_empty()).then(|| format!("{{{}}}", kept.join(",")))
    }

    /// Filters the JSON value at `path`. Returns `None` if nothing of it remains.
    fn filter_value(&self, path: &str, value: &str) -> Option<String> {
        let child_prefix = format!("{path}.");
        let reaches_inside = |pattern: &String| match pattern.split_once('*') {
            Some((start, _)) => start.starts_with(&child_prefix) || child_prefix.starts_with(start),
            None => pattern.starts_with(&child_prefix),
        };
        let is_included = self.includes_field(path);
        let patterns = if is_included { &self.excludes } else { &self.includes };
        let needs_descent = patterns.iter().any(reaches_inside);
        match value.as_bytes().first() {
            Some(b'{') if needs_descent => self.filter_object(&child_prefix, value),
            Some(b'[') if needs_descent => {
                let items: Vec<&RawValue> = serde_json::from_str(value).ok()?;
                let kept: Vec<_> =
                    items.iter().filter_map(|item| self.filter_value(path, item.get())).collect();
                (!kept.is_empty()).then(|| format!("[{}]", kept.join(",")))
            }
            _ => is_included.then(|| value.to_owned()),
        }
    }
}

/// Returns whether any pattern matches `path` or one of the objects that contain it.
fn covers(patterns: &[String], path: &str) -> bool {
    let ancestors = path.match_indices('.').map(|(dot, _)| &path[..dot]);
    ancestors
        .chain([path])
        .any(|name| patterns.iter().any(|pattern| matches_wildcard(pattern, name)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn patterns_cover_the_fields_of_an_object() {
        let filter =
            SourceFilter::parse(json!({"includes": "sym*", "excludes": "*.kind"})).unwrap();
        assert!(filter.includes_field("symbols.name") && filter.includes_field("symbol_count"));
        assert!(!filter.includes_field("symbols.kind") && !filter.includes_field("body"));
    }

    #[test]
    fn what_is_kept_stays_as_it_was_written() {
        let source =
            r#"{"n": 1.10, "big": 123456789012345678901234, "o": [{"a": 1, "b": 2}, {"b": 3}]}"#;
        for (filter, kept) in [
            (json!(true), source),
            (json!(["n", "big"]), r#"{"n":1.10,"big":123456789012345678901234}"#),
            (json!("o.a"), r#"{"o":[{"a":1}]}"#),
            (json!({"includes": "o", "excludes": "*.b"}), r#"{"o":[{"a":1}]}"#),
            (json!("absent"), "{}"),
        ] {
            assert_eq!(SourceFilter::parse(filter).unwrap().apply(source), kept);
        }
    }
}
