//! Rewrites a recall's filter on `metadata.*` fields into a query on the encoded facts.

use std::ops::Bound;

use serde_json::{Map, Value, json};
use xerj_elastic::dsl::{
    MatchQuery, MatchType, Operator, PatternQuery, PatternSyntax, Query, RangeQuery, TextOptions,
    parse_query,
};
use xerj_proto::fault::{Fault, Result};

use super::facts::{self, FIELD, FactKind};

/// The fields that the index really has. Queries on them are passed through unchanged.
const INDEXED_FIELDS: [&str; 3] = ["text", "stored_at", "_id"];

const CLAUSES: [&str; 4] = ["must", "filter", "should", "must_not"];

const SUPPORTED: &str = "use term, terms, match, range, exists, prefix, wildcard and bool, as in \
                         {\"term\": {\"metadata.topic\": \"ops\"}}";

/// Rewrites a filter. A list of queries requires all of them to match, and `{}` matches everything.
pub(super) fn rewrite(filter: Value) -> Result<Value> {
    let filter = match filter {
        Value::Array(_) => json!({"bool": {"filter": filter}}),
        Value::Object(members) if members.is_empty() => json!({"match_all": {}}),
        query => query,
    };
    let rewritten = parse_query(filter.clone()).and_then(|_| rewrite_clause(filter));
    rewritten.map_err(|fault| {
        // The parser's error lists every query type, but only some of them work on metadata.
        let cause = fault.reason.split("; supported are").next().unwrap_or_default();
        Fault::new(fault.kind, format!("{cause}; {SUPPORTED}")).within("filter")
    })
}

/// Rewrites one query, and recurses into the clauses of a `bool` query.
fn rewrite_clause(mut written: Value) -> Result<Value> {
    if let Some(Value::Object(members)) = written.get_mut("bool") {
        for (_, clauses) in members.iter_mut().filter(|(name, _)| CLAUSES.contains(&name.as_str()))
        {
            *clauses = match clauses.take() {
                Value::Null => continue,
                Value::Array(list) => {
                    list.into_iter().map(rewrite_clause).collect::<Result<_>>()?
                }
                one => rewrite_clause(one)?,
            };
        }
        return Ok(written);
    }
    let mut query = parse_query(written.clone())?;
    while let Query::Boosted(inner, _) | Query::Named(inner, _) = query {
        query = *inner;
    }
    let fields = query.fields();
    let is_indexed =
        !fields.is_empty() && fields.iter().all(|field| INDEXED_FIELDS.contains(field));
    if is_indexed || matches!(query, Query::All | Query::Nothing) {
        return Ok(written);
    }
    match query {
        Query::Term { field, value } => on_path(&field, |path| Ok(equality_query(path, &[&value]))),
        Query::Terms { field, values } => on_path(&field, |path| Ok(equality_query(path, &values))),
        Query::Exists { field } if !field.contains('*') => {
            on_path(&field, |path| Ok(term(FactKind::Exists.fact(path, ""))))
        }
        Query::Match(words) => on_path(&words.field, |path| match_query(path, &words)),
        Query::Pattern(pattern) => on_path(&pattern.field, |path| pattern_query(path, &pattern)),
        Query::Range(range) => {
            let bounds = written["range"][&range.field].as_object();
            let has_number = bounds.into_iter().flat_map(Map::values).any(Value::is_number);
            on_path(&range.field, |path| range_query(path, &range, has_number))
        }
        _ => Err(unsupported("this query")),
    }
}

/// Builds `query` for the metadata path that `field` names. Elasticsearch users often append
/// `.keyword` for an exact match, so the path is tried both with and without that suffix.
fn on_path(field: &str, query: impl Fn(&str) -> Result<Value>) -> Result<Value> {
    let path = field.strip_prefix("metadata.").ok_or_else(|| {
        Fault::illegal_argument(format!("a memory has no [{field}]: try [metadata.{field}]"))
    })?;
    let paths = [path].into_iter().chain(path.strip_suffix(".keyword"));
    Ok(any_of(paths.map(query).collect::<Result<_>>()?))
}

/// Builds a query for any of `values`, each compared as a string and, if possible, as a number.
fn equality_query(path: &str, values: &[impl AsRef<str>]) -> Value {
    let values = || values.iter().map(AsRef::as_ref);
    let numbers =
        values().filter_map(facts::canonical).map(|number| FactKind::Number.fact(path, &number));
    let facts: Vec<_> =
        values().map(|text| FactKind::Text.fact(path, text)).chain(numbers).collect();
    json!({"terms": {FIELD: facts}})
}

/// Builds the equivalent of a `match` query, which accepts the text's words or its exact value.
fn match_query(path: &str, MatchQuery { text, options, .. }: &MatchQuery) -> Result<Value> {
    let is_plain = matches!(
        options,
        TextOptions {
            match_type: MatchType::Words,
            minimum_should_match: None,
            analyser: None,
            zero_terms_match_all: false,
            ..
        }
    );
    if !is_plain || options.fuzzy.fuzziness.is_some() {
        return Err(unsupported("a phrase, or an option of [match] other than [operator],"));
    }
    let words = facts::words(text).into_iter().map(|word| term(FactKind::Word.fact(path, &word)));
    let mut words: Vec<_> = words.collect();
    if options.operator == Operator::And && !words.is_empty() {
        words = vec![json!({"bool": {"filter": words}})];
    }
    words.push(equality_query(path, &[text]));
    Ok(any_of(words))
}

/// Builds a term, prefix or wildcard query on the whole string value.
fn pattern_query(
    path: &str,
    PatternQuery { text, syntax, ignores_case, .. }: &PatternQuery,
) -> Result<Value> {
    let start = FactKind::Text.fact(path, "");
    let (kind, start) = match syntax {
        PatternSyntax::Literal => ("term", start),
        PatternSyntax::Prefix => ("prefix", start),
        PatternSyntax::Wildcard => {
            ("wildcard", start.replace('\\', "\\\\").replace('*', "\\*").replace('?', "\\?"))
        }
        PatternSyntax::Regexp(_) => return Err(unsupported("[regexp]")),
    };
    Ok(json!({kind: {FIELD: {"value": start + text, "case_insensitive": ignores_case}}}))
}

/// Builds a range query. Bounds that parse as numbers match numeric values, and bounds that were
/// given as JSON strings match string values.
fn range_query(path: &str, range: &RangeQuery, has_number: bool) -> Result<Value> {
    let ends = [&range.lower, &range.upper].map(|bound| match bound {
        Bound::Included(end) | Bound::Excluded(end) => end.as_str(),
        Bound::Unbounded => "",
    });
    let is_date_math = |end: &&str| {
        *end == "now"
            || ["now-", "now+", "now/"].iter().any(|prefix| end.starts_with(prefix))
            || end.contains("||")
    };
    if range.format.is_some() || range.time_zone.is_some() || ends.iter().any(is_date_math) {
        return Err(unsupported("date math (which [stored_at] takes)"));
    }
    let range_over = |kind: FactKind, encode: fn(&str) -> Option<String>| {
        let (lower_operator, lower) = match &range.lower {
            Bound::Included(end) => ("gte", kind.fact(path, &encode(end)?)),
            Bound::Excluded(end) => ("gt", kind.fact(path, &encode(end)?)),
            Bound::Unbounded => ("gte", kind.fact(path, "")),
        };
        let (upper_operator, upper) = match &range.upper {
            Bound::Included(end) => ("lte", kind.fact(path, &encode(end)?)),
            Bound::Excluded(end) => ("lt", kind.fact(path, &encode(end)?)),
            Bound::Unbounded => ("lt", kind.end(path)),
        };
        Some(json!({"range": {FIELD: {lower_operator: lower, upper_operator: upper}}}))
    };
    let number_range = range_over(FactKind::Order, facts::sortable);
    let string_range =
        range_over(FactKind::Text, |end| Some(end.to_owned())).filter(|_| !has_number);
    if number_range.is_none() && string_range.is_none() {
        return Err(unsupported("a [range] from a number to a word"));
    }
    Ok(any_of(number_range.into_iter().chain(string_range).collect()))
}

fn term(fact: String) -> Value {
    json!({"term": {FIELD: fact}})
}

fn any_of(queries: Vec<Value>) -> Value {
    json!({"bool": {"should": queries}})
}

fn unsupported(what: &str) -> Fault {
    Fault::illegal_argument(format!("{what} cannot filter metadata"))
}
