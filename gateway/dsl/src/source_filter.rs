//! `_source`: which fields of a hit come back.

use serde::Deserialize;
use serde_json::Value;
use xerj_fault::Fault;

use crate::matches_wildcard;
use crate::values::{OneOrMany, parameters_of};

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
        let covers = |pattern: &String| {
            let outer = path.match_indices('.').map(|(at, _)| &path[..at]);
            outer.chain([path]).any(|name| matches_wildcard(pattern, name))
        };
        !self.is_off
            && (self.includes.is_empty() || self.includes.iter().any(covers))
            && !self.excludes.iter().any(covers)
    }
}
