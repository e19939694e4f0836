//! `_source`: which fields of a hit come back.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use xerj_api::matches_wildcard;
use xerj_proto::fault::Fault;

use crate::dsl::values::{OneOrMany, parameters_of};

/// Which fields of a hit come back. The default is all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceFilter {
    /// `"_source": false`.
    pub is_off: bool,
    /// Names or patterns; none means all.
    pub includes: Vec<String>,
    /// Names or patterns.
    pub excludes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Lists {
    #[serde(alias = "include")]
    includes: OneOrMany<String>,
    #[serde(alias = "exclude")]
    excludes: OneOrMany<String>,
}

impl SourceFilter {
    /// Reads the value of `_source`.
    pub fn parse(value: Value) -> Result<Self, Fault> {
        let lists: Lists = match value {
            Value::Bool(is_on) => return Ok(Self { is_off: !is_on, ..Self::default() }),
            Value::Object(_) => parameters_of(value)?,
            names => parameters_of(serde_json::json!({ "includes": names }))?,
        };
        Ok(Self { is_off: false, includes: lists.includes.0, excludes: lists.excludes.0 })
    }

    /// Whether the field at a dotted path comes back. A pattern for an object covers its fields.
    pub fn admits(&self, path: &str) -> bool {
        !self.is_off
            && (self.includes.is_empty() || covers(&self.includes, path))
            && !covers(&self.excludes, path)
    }

    /// What it admits of a source. Values stay as they were written, and so does a whole source.
    pub fn apply(&self, source: &str) -> String {
        if self.includes.is_empty() && self.excludes.is_empty() {
            return source.to_owned();
        }
        self.narrow_object("", source).unwrap_or_else(|| "{}".into())
    }

    /// `None` if nothing is left of it.
    fn narrow_object(&self, outer: &str, object: &str) -> Option<String> {
        let entries: IndexMap<Cow<'_, str>, &RawValue> = serde_json::from_str(object).ok()?;
        let narrow = |(key, value): (Cow<'_, str>, &RawValue)| {
            let (path, value) = (format!("{outer}{key}"), value.get());
            let kept = match self.narrow(&path, value) {
                None if self.admits(&path) && value.starts_with('{') => "{}".into(),
                None if self.admits(&path) && value.starts_with('[') => "[]".into(),
                kept => kept?,
            };
            Some(format!("{}:{kept}", Value::from(key)))
        };
        let kept: Vec<String> = entries.into_iter().filter_map(narrow).collect();
        (!kept.is_empty()).then(|| format!("{{{}}}", kept.join(",")))
    }

    fn narrow(&self, path: &str, value: &str) -> Option<String> {
        let inner = format!("{path}.");
        let reaches_inside = |pattern: &String| match pattern.split_once('*') {
            Some((start, _)) => start.starts_with(&inner) || inner.starts_with(start),
            None => pattern.starts_with(&inner),
        };
        let is_admitted = self.admits(path);
        let patterns = if is_admitted { &self.excludes } else { &self.includes };
        let is_divided = patterns.iter().any(reaches_inside);
        match value.as_bytes().first() {
            Some(b'{') if is_divided => self.narrow_object(&inner, value),
            Some(b'[') if is_divided => {
                let items: Vec<&RawValue> = serde_json::from_str(value).ok()?;
                let kept: Vec<_> =
                    items.iter().filter_map(|i| self.narrow(path, i.get())).collect();
                (!kept.is_empty()).then(|| format!("[{}]", kept.join(",")))
            }
            _ => is_admitted.then(|| value.to_owned()),
        }
    }
}

fn covers(patterns: &[String], path: &str) -> bool {
    let outer = path.match_indices('.').map(|(at, _)| &path[..at]);
    outer.chain([path]).any(|name| patterns.iter().any(|pattern| matches_wildcard(pattern, name)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn patterns_cover_the_fields_of_an_object() {
        let filter =
            SourceFilter::parse(json!({"includes": "sym*", "excludes": "*.kind"})).unwrap();
        assert!(filter.admits("symbols.name") && filter.admits("symbol_count"));
        assert!(!filter.admits("symbols.kind") && !filter.admits("body"));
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
