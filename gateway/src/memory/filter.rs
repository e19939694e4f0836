//! Rewrites a query on `metadata.*` as one on the facts.

use std::ops::Bound;

use serde_json::{Map, Value, json};
use xerj_elastic::dsl::{
    Matching, Operator, Pattern, PatternSyntax, Query, Range, TextOptions, Words, parse_query,
};
use xerj_proto::fault::{Fault, Result};

use super::facts::{
    Aspect, FIELD, {self},
};

/// Queries on these are sent on as they are.
const OWN_FIELDS: [&str; 3] = ["text", "stored_at", "_id"];

const CLAUSES: [&str; 4] = ["must", "filter", "should", "must_not"];

const SUPPORTED: &str = "use term, terms, match, range, exists, prefix, wildcard and bool, as in \
                         {\"term\": {\"metadata.topic\": \"ops\"}}";

/// A list is all of its queries, and `{}` is no condition.
pub(super) fn rewrite(filter: Value) -> Result<Value> {
    let filter = match filter {
        Value::Array(_) => json!({"bool": {"filter": filter}}),
        Value::Object(members) if members.is_empty() => json!({"match_all": {}}),
        query => query,
    };
    let rewritten = parse_query(filter.clone()).and_then(|_| clause(filter));
    rewritten.map_err(|fault| {
        // The parser would offer every query, and only some work here.
        let cause = fault.reason.split("; supported are").next().unwrap_or_default();
        Fault::new(fault.kind, format!("{cause}; {SUPPORTED}")).within("filter")
    })
}

fn clause(mut written: Value) -> Result<Value> {
    if let Some(Value::Object(members)) = written.get_mut("bool") {
        for (_, clauses) in members.iter_mut().filter(|(name, _)| CLAUSES.contains(&name.as_str()))
        {
            *clauses = match clauses.take() {
                Value::Null => continue,
                Value::Array(list) => list.into_iter().map(clause).collect::<Result<_>>()?,
                one => clause(one)?,
            };
        }
        return Ok(written);
    }
    let mut query = parse_query(written.clone())?;
    while let Query::Boosted(inner, _) | Query::Named(inner, _) = query {
        query = *inner;
    }
    let fields = query.fields();
    let is_own = !fields.is_empty() && fields.iter().all(|field| OWN_FIELDS.contains(field));
    if is_own || matches!(query, Query::All | Query::Nothing) {
        return Ok(written);
    }
    match query {
        Query::Term { field, value } => on(&field, |path| Ok(equal(path, &[&value]))),
        Query::Terms { field, values } => on(&field, |path| Ok(equal(path, &values))),
        Query::Exists { field } if !field.contains('*') => {
            on(&field, |path| Ok(term(Aspect::Exists.fact(path, ""))))
        }
        Query::Words(words) => on(&words.field, |path| matching(path, &words)),
        Query::Pattern(pattern) => on(&pattern.field, |path| fitting(path, &pattern)),
        Query::Range(range) => {
            let bounds = written["range"][&range.field].as_object();
            let has_number = bounds.into_iter().flat_map(Map::values).any(Value::is_number);
            on(&range.field, |path| between(path, &range, has_number))
        }
        _ => Err(unsupported("this query")),
    }
}

/// Those who know Elasticsearch add `.keyword` for an exact match, so it may be no part of the key.
fn on(field: &str, query: impl Fn(&str) -> Result<Value>) -> Result<Value> {
    let path = field.strip_prefix("metadata.").ok_or_else(|| {
        Fault::illegal_argument(format!("a memory has no [{field}]: try [metadata.{field}]"))
    })?;
    let paths = [path].into_iter().chain(path.strip_suffix(".keyword"));
    Ok(any_of(paths.map(query).collect::<Result<_>>()?))
}

fn equal(path: &str, values: &[impl AsRef<str>]) -> Value {
    let values = || values.iter().map(AsRef::as_ref);
    let numbers = values().filter_map(facts::canonical).map(|it| Aspect::Number.fact(path, &it));
    let facts: Vec<_> = values().map(|it| Aspect::Text.fact(path, it)).chain(numbers).collect();
    json!({"terms": {FIELD: facts}})
}

fn matching(path: &str, Words { text, options, .. }: &Words) -> Result<Value> {
    let is_plain = matches!(
        options,
        TextOptions {
            matching: Matching::Words,
            minimum_should_match: None,
            analyser: None,
            is_all_without_words: false,
            ..
        }
    );
    if !is_plain || options.fuzzy.fuzziness.is_some() {
        return Err(unsupported("a phrase, or an option of [match] other than [operator],"));
    }
    let words = facts::words(text).into_iter().map(|word| term(Aspect::Word.fact(path, &word)));
    let mut words: Vec<_> = words.collect();
    if options.operator == Operator::And && !words.is_empty() {
        words = vec![json!({"bool": {"filter": words}})];
    }
    words.push(equal(path, &[text]));
    Ok(any_of(words))
}

fn fitting(path: &str, Pattern { text, syntax, ignores_case, .. }: &Pattern) -> Result<Value> {
    let start = Aspect::Text.fact(path, "");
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

/// Bounds that spell numbers take in numbers, and bounds that are strings take in strings.
fn between(path: &str, range: &Range, has_number: bool) -> Result<Value> {
    let ends = [&range.lower, &range.upper].map(|bound| match bound {
        Bound::Included(end) | Bound::Excluded(end) => end.as_str(),
        Bound::Unbounded => "",
    });
    let is_date_math = |end: &&str| {
        *end == "now"
            || ["now-", "now+", "now/"].iter().any(|it| end.starts_with(it))
            || end.contains("||")
    };
    if range.format.is_some() || range.time_zone.is_some() || ends.iter().any(is_date_math) {
        return Err(unsupported("date math (which [stored_at] takes)"));
    }
    let bounded = |aspect: Aspect, spell: fn(&str) -> Option<String>| {
        let end =
            |bound: &Bound<String>, [inclusive, exclusive]: [&'static str; 2], open| match bound {
                Bound::Included(end) => Some((inclusive, aspect.fact(path, &spell(end)?))),
                Bound::Excluded(end) => Some((exclusive, aspect.fact(path, &spell(end)?))),
                Bound::Unbounded => Some(open),
            };
        let (above, lower) = end(&range.lower, ["gte", "gt"], ("gte", aspect.fact(path, "")))?;
        let (below, upper) = end(&range.upper, ["lte", "lt"], ("lt", aspect.end(path)))?;
        Some(json!({"range": {FIELD: {above: lower, below: upper}}}))
    };
    let of_numbers = bounded(Aspect::Order, facts::sortable);
    let of_strings = bounded(Aspect::Text, |end| Some(end.to_owned())).filter(|_| !has_number);
    if of_numbers.is_none() && of_strings.is_none() {
        return Err(unsupported("a [range] from a number to a word"));
    }
    Ok(any_of(of_numbers.into_iter().chain(of_strings).collect()))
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
