//! The body of `_search`.

use serde::Deserialize;
use serde_json::{Map, Value};
use xerj_fault::Fault;

use crate::values::{OneOrMany, Scalar, parameters_of};
use crate::{Query, SourceFilter, queries};

/// The most that `from` and `size` may add up to.
pub const MAX_WINDOW: usize = 10_000;

/// A search.
#[derive(Clone, Debug, PartialEq)]
pub struct SearchRequest {
    /// What to match.
    pub query: Query,
    /// How many of the best hits to pass over.
    pub from: usize,
    /// How many to give.
    pub size: usize,
    /// Which of their fields.
    pub source: SourceFilter,
    /// Whether each hit also gives its best passage.
    pub passage: bool,
    /// Past this the total is only a lower bound. `None` asks for no total.
    pub count_up_to: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    query: Option<Value>,
    from: Option<Scalar<usize>>,
    size: Option<Scalar<usize>>,
    #[serde(rename = "_source")]
    source: Option<Value>,
    #[serde(default)]
    fields: OneOrMany<Value>,
    track_total_hits: Option<Scalar<String>>,
}

impl SearchRequest {
    /// Reads a body, which may be empty.
    pub fn parse(body: &[u8]) -> Result<Self, Fault> {
        Self::from_json(Self::json(body)?)
    }

    /// The first step of [`Self::parse`], for a caller that adds to the body or repeats it.
    pub fn json(body: &[u8]) -> Result<Map<String, Value>, Fault> {
        crate::json_object(body)
    }

    /// The second step of [`Self::parse`].
    pub fn from_json(body: Map<String, Value>) -> Result<Self, Fault> {
        let body: Body = parameters_of(body.into())
            .map_err(|e| Fault::parsing(e.to_string()).within("search"))?;
        let (from, size) =
            (body.from.map_or(0, |from| from.0), body.size.map_or(10, |size| size.0));
        if from.saturating_add(size) > MAX_WINDOW {
            return Err(Fault::illegal_argument(format!(
                "Result window is too large, from + size must be at most [{MAX_WINDOW}]; narrow the query"
            )));
        }
        let count_up_to = match body.track_total_hits.as_ref().map(|track| track.0.as_str()) {
            None => Some(MAX_WINDOW as u64),
            Some("true") => Some(u64::MAX),
            Some("false" | "-1") => None,
            Some(count) => Some(count.parse().map_err(|_| {
                Fault::parsing("[track_total_hits] takes true, false or a whole number")
            })?),
        };
        let source = body.source.map(SourceFilter::parse).transpose();
        Ok(Self {
            query: body.query.map_or(Ok(Query::All), queries::parse)?,
            from,
            size,
            source: source
                .map_err(|cause| Fault::parsing(cause.to_string()).within("_source"))?
                .unwrap_or_default(),
            passage: asks_for_passage(&body.fields.0)?,
            count_up_to,
        })
    }
}

/// Each of `fields` is a name, or an object with only the name as its `field`.
fn asks_for_passage(fields: &[Value]) -> Result<bool, Fault> {
    for field in fields {
        let only_entry = field.as_object().filter(|object| object.len() == 1);
        let name = only_entry.and_then(|object| object.get("field")).unwrap_or(field);
        if name != "_passage" {
            let name = name.as_str().map_or_else(|| name.to_string(), str::to_owned);
            let cause =
                format!("takes only [_passage], and not [{name}]; list fields in [_source]");
            return Err(Fault::parsing(cause.to_string()).within("fields"));
        }
    }
    Ok(!fields.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(body: &str) -> Result<SearchRequest, String> {
        SearchRequest::parse(body.as_bytes()).map_err(|error| error.to_string())
    }

    #[test]
    fn shorthands_mean_what_the_long_forms_do() {
        for (short, long) in [
            ("", r#"{"query": {"match_all": {}}, "size": "10", "_source": true}"#),
            (r#"{"query": {"term": {"n": 7}}}"#, r#"{"query": {"term": {"n": {"value": "7"}}}}"#),
            (r#"{"_source": "title"}"#, r#"{"_source": {"includes": ["title"]}}"#),
            (
                r#"{"query": {"bool": {"must": {"match": {"a": "b"}}}}}"#,
                r#"{"query": {"bool": {"must": [{"match": {"a": {"query": "b", "operator": "OR"}}}]}}}"#,
            ),
        ] {
            assert_eq!(parse(short).unwrap(), parse(long).unwrap());
        }
    }

    #[test]
    fn what_is_not_supported_is_named() {
        for (body, named) in [
            (r#"{"query": {"matchh": {}}}"#, "[matchh]"),
            (
                r#"{"query": {"bool": {"must": {"match": {"a": {"query": "x", "operater": 1}}}}}}"#,
                "operater",
            ),
            (r#"{"query": {"match": {"a": "x", "b": "y"}}}"#, "exactly one field"),
            (r#"{"query": {"multi_match": {"query": "x", "fields": ["a^z"]}}}"#, "a^z"),
            (r#"{"rescore": {}}"#, "rescore"),
            (r#"{"fields": ["_passage", "title"]}"#, "[title]"),
            (r#"{"size": -1}"#, "size: [-1]"),
            (r#"{"query": {"bool": {"must": [], "must": []}}}"#, "[must] is given twice"),
            (r#"{"from": 9999, "size": 2}"#, "10000"),
            (r#"{"query": "#, "not a JSON object"),
        ] {
            let error = parse(body).unwrap_err();
            assert!(error.contains(named), "{error}");
        }
    }

    #[test]
    fn source_patterns_cover_the_fields_of_an_object() {
        let source =
            parse(r#"{"_source": {"includes": "sym*", "excludes": "*.kind"}}"#).unwrap().source;
        assert!(source.admits("symbols.name") && source.admits("symbol_count"));
        assert!(!source.admits("symbols.kind") && !source.admits("body"));
    }
}
