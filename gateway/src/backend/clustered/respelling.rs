//! The matching rules of a folder's indices that no analyser can express, as further clauses.

use serde_json::{Map, Value, json};
use xerj_format::analysis::{MAX_UNSPACED_WORD, query_words};
use xerj_opensearch::names::WORDS_FIELD;
use xerj_proto::ColumnType;

use super::placed::Placed;
use crate::catalogue::IndexKind;

const BY_WORDS: [&str; 4] = ["match", "match_bool_prefix", "match_phrase", "match_phrase_prefix"];
const ON_SEVERAL_FIELDS: [&str; 3] = ["multi_match", "query_string", "simple_query_string"];
/// The members of each compound query that hold queries.
const COMPOUNDS: [(&str, &[&str]); 7] = [
    ("bool", &["must", "filter", "should", "must_not"]),
    ("boosting", &["positive", "negative"]),
    ("constant_score", &["filter"]),
    ("dis_max", &["queries"]),
    ("hybrid", &["queries"]),
    ("knn", &["filter"]),
    ("semantic", &["filter"]),
];

/// The queries directly inside one that has been parsed, and so is well formed.
pub(super) fn parts_of(query: &mut Value) -> Vec<&mut Value> {
    let Some((kind, Value::Object(body))) = only_entry(query) else { return Vec::new() };
    let members = COMPOUNDS.iter().find(|(known, _)| known == kind).map_or(&[][..], |it| it.1);
    let held = body.iter_mut().filter(|(name, _)| members.contains(&name.as_str()));
    let parts = held.flat_map(|(_, member)| match member {
        Value::Array(listed) => &mut listed[..],
        one => std::slice::from_mut(one),
    });
    // Those of `hybrid` may come with a weight.
    parts
        .filter(|part| part.is_object())
        .map(|it| if it.get("query").is_some() { &mut it["query"] } else { it })
        .collect()
}

pub(super) fn respell(query: &mut Value, indices: &[&Placed]) {
    parts_of(query).into_iter().for_each(|part| respell(part, indices));
    let Some((kind, body)) = only_entry(query) else { return };
    if ON_SEVERAL_FIELDS.contains(&kind.as_str())
        && let Some(Value::Array(fields)) = body.get_mut("fields")
    {
        let words = |field: &Value| {
            let (name, boost) = field.as_str()?.split_once('^').unwrap_or((field.as_str()?, "1"));
            is_keyword_column(name, indices).then(|| json!(format!("{name}.{WORDS_FIELD}^{boost}")))
        };
        fields.extend(fields.iter().filter_map(words).collect::<Vec<_>>());
        return;
    }
    let Some((field, parameters)) = only_entry(body).filter(|_| BY_WORDS.contains(&kind.as_str()))
    else {
        return;
    };
    let has_files = indices.iter().any(|it| matches!(it.index.kind, IndexKind::Folder(_)));
    let is_code = ["body", "title"].contains(&field.as_str())
        && has_files
        && indices.iter().all(|it| it.index.kind.mapped().is_none());
    let text =
        parameters.get("query").unwrap_or(parameters).as_str().unwrap_or_default().to_owned();
    if is_code && kind == "match" && is_unspaced_word(&text) {
        if !parameters.is_object() {
            *parameters = json!({"query": text});
        }
        // Any one of its pairs of characters would do otherwise.
        parameters["operator"] = "and".into();
        return;
    }
    let other = if is_keyword_column(field, indices) {
        json!({kind: {format!("{field}.{WORDS_FIELD}"): parameters}})
    } else if has_files && field == "defs" && kind == "match" {
        // A kind and a name, which only the analyser of phrases tells from two names.
        let mut phrase = parameters
            .as_object()
            .cloned()
            .unwrap_or_else(|| Map::from_iter([("query".into(), parameters.clone())]));
        phrase.retain(|name, _| name == "query" || name == "boost");
        json!({"match_phrase": {"defs": phrase}})
    } else {
        return;
    };
    *query = json!({"dis_max": {"queries": [query.take(), other]}});
}

/// The reply names these fields as their columns.
pub(super) fn highlight_words(body: &mut Value, indices: &[&Placed]) {
    if let Some(Value::Object(fields)) = body.pointer_mut("/highlight/fields") {
        let columns =
            fields.clone().into_iter().filter(|(name, _)| is_keyword_column(name, indices));
        fields.extend(columns.map(|(name, options)| (format!("{name}.{WORDS_FIELD}"), options)));
    }
}

fn is_unspaced_word(text: &str) -> bool {
    matches!(&query_words(text)[..], [word] if (2..=MAX_UNSPACED_WORD).contains(&word.terms.len()))
}

fn is_keyword_column(name: &str, indices: &[&Placed]) -> bool {
    let datasets = indices.iter().filter_map(|it| it.index.kind.dataset());
    datasets
        .flat_map(|it| &it.entry().columns)
        .any(|it| it.name == name && it.r#type() == ColumnType::Keyword)
}

fn only_entry(object: &mut Value) -> Option<(&String, &mut Value)> {
    object.as_object_mut()?.iter_mut().next()
}
