//! Rewrites a query so that the cluster applies the matching rules of a folder's indices, which no
//! analyser can express.

use serde_json::{Map, Value, json};
use xerj_format::analysis::{MAX_UNSPACED_WORD, query_words};
use xerj_opensearch::names::WORDS_FIELD;
use xerj_proto::ColumnType;

use super::cluster_index::ClusterIndex;
use crate::catalogue::IndexKind;

/// The full-text queries that name one field.
const SINGLE_FIELD_QUERIES: [&str; 4] =
    ["match", "match_bool_prefix", "match_phrase", "match_phrase_prefix"];
/// The full-text queries that take a list of fields.
const MULTI_FIELD_QUERIES: [&str; 3] = ["multi_match", "query_string", "simple_query_string"];
/// Each compound query, with the names of its members that hold subqueries.
const COMPOUND_QUERIES: [(&str, &[&str]); 7] = [
    ("bool", &["must", "filter", "should", "must_not"]),
    ("boosting", &["positive", "negative"]),
    ("constant_score", &["filter"]),
    ("dis_max", &["queries"]),
    ("hybrid", &["queries"]),
    ("knn", &["filter"]),
    ("semantic", &["filter"]),
];

/// Returns the direct subqueries of `query`, which must already have been validated.
pub(super) fn subqueries(query: &mut Value) -> Vec<&mut Value> {
    let Some((kind, Value::Object(body))) = only_entry(query) else { return Vec::new() };
    let compound = COMPOUND_QUERIES.iter().find(|(known, _)| known == kind);
    let member_names = compound.map_or(&[][..], |(_, names)| names);
    let members = body.iter_mut().filter(|(name, _)| member_names.contains(&name.as_str()));
    let parts = members.flat_map(|(_, member)| match member {
        Value::Array(list) => &mut list[..],
        single => std::slice::from_mut(single),
    });
    // A subquery of `hybrid` may be wrapped in an object that gives it a weight.
    parts
        .filter(|part| part.is_object())
        .map(|part| if part.get("query").is_some() { &mut part["query"] } else { part })
        .collect()
}

/// Rewrites `query` and its subqueries in place.
///
/// - A full-text query on a dataset's keyword column also searches the column's tokenized subfield.
/// - A `match` for one word of a script without spaces, such as Chinese, needs all of its bigrams.
/// - A `match` on `defs` is also tried as a phrase.
pub(super) fn rewrite_query(query: &mut Value, indices: &[&ClusterIndex]) {
    subqueries(query).into_iter().for_each(|part| rewrite_query(part, indices));
    let Some((kind, body)) = only_entry(query) else { return };
    if MULTI_FIELD_QUERIES.contains(&kind.as_str())
        && let Some(Value::Array(fields)) = body.get_mut("fields")
    {
        let words = |field: &Value| {
            let (name, boost) = field.as_str()?.split_once('^').unwrap_or((field.as_str()?, "1"));
            is_keyword_column(name, indices).then(|| json!(format!("{name}.{WORDS_FIELD}^{boost}")))
        };
        fields.extend(fields.iter().filter_map(words).collect::<Vec<_>>());
        return;
    }
    let Some((field, parameters)) =
        only_entry(body).filter(|_| SINGLE_FIELD_QUERIES.contains(&kind.as_str()))
    else {
        return;
    };
    let has_files = indices.iter().any(|target| matches!(target.index.kind, IndexKind::Folder(_)));
    let is_code = ["body", "title"].contains(&field.as_str())
        && has_files
        && indices.iter().all(|target| target.index.kind.mapped().is_none());
    let text =
        parameters.get("query").unwrap_or(parameters).as_str().unwrap_or_default().to_owned();
    if is_code && kind == "match" && is_unspaced_word(&text) {
        if !parameters.is_object() {
            *parameters = json!({"query": text});
        }
        // With the default operator, any single bigram of the word would be a match.
        parameters["operator"] = "and".into();
        return;
    }
    let alternative = if is_keyword_column(field, indices) {
        json!({kind: {format!("{field}.{WORDS_FIELD}"): parameters}})
    } else if has_files && field == "defs" && kind == "match" {
        // The text may be a kind followed by a name, such as `struct Reader`. Only the phrase
        // analyser
        // distinguishes that from two names.
        let mut phrase = parameters
            .as_object()
            .cloned()
            .unwrap_or_else(|| Map::from_iter([("query".into(), parameters.clone())]));
        phrase.retain(|name, _| name == "query" || name == "boost");
        json!({"match_phrase": {"defs": phrase}})
    } else {
        return;
    };
    *query = json!({"dis_max": {"queries": [query.take(), alternative]}});
}

/// Also highlights the tokenized subfield of each highlighted keyword column. The searcher renames
/// those subfields back to their columns in the reply.
pub(super) fn highlight_keyword_columns(body: &mut Value, indices: &[&ClusterIndex]) {
    if let Some(Value::Object(fields)) = body.pointer_mut("/highlight/fields") {
        let columns =
            fields.clone().into_iter().filter(|(name, _)| is_keyword_column(name, indices));
        fields.extend(columns.map(|(name, options)| (format!("{name}.{WORDS_FIELD}"), options)));
    }
}

/// Returns whether `text` is one short word of a script without spaces, which is indexed as
/// bigrams.
fn is_unspaced_word(text: &str) -> bool {
    matches!(&query_words(text)[..], [word] if (2..=MAX_UNSPACED_WORD).contains(&word.terms.len()))
}

fn is_keyword_column(name: &str, indices: &[&ClusterIndex]) -> bool {
    let datasets = indices.iter().filter_map(|target| target.index.kind.dataset());
    datasets
        .flat_map(|dataset| &dataset.entry().columns)
        .any(|column| column.name == name && column.r#type() == ColumnType::Keyword)
}

fn only_entry(object: &mut Value) -> Option<(&String, &mut Value)> {
    object.as_object_mut()?.iter_mut().next()
}
