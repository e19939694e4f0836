//! What the semantic, vector and hybrid searches share: some parameters, and small replies.

use serde_json::{Value, json};
use xerj_client::through_restarts;

use crate::arguments::{Arguments, Kind, Parameter};
use crate::cutting::fit_json;
use crate::failure::Failure;
use crate::source::Scope;

pub(super) const INDEX: Parameter =
    Parameter::required("index", Kind::Index, "An index or a pattern");
pub(super) const K: Parameter = Parameter::optional("k", Kind::Count, "Hits; default 10");
pub(super) const FILTER: Parameter =
    Parameter::optional("filter", Kind::Filter, "A query that hits must match");
pub(super) const SOURCE: Parameter =
    Parameter::optional("_source", Kind::List(&Kind::Text), "Fields to return");

const DEFAULT_SIZE: usize = 10;

/// What makes a file's source long.
const WHOLE_FILE: [&str; 3] = ["body", "symbols", "defs"];

/// Sends the arguments as a query of the type `kind`, for as many hits as its `k`.
pub(super) fn nearest(
    scope: &Scope,
    mut arguments: Arguments,
    kind: &str,
) -> Result<String, Failure> {
    let k = arguments.take_count("k").unwrap_or(DEFAULT_SIZE);
    search(scope, arguments, k, |mut parameters| {
        parameters["k"] = k.into();
        json!({ kind: parameters })
    })
}

/// Sends the arguments as a `hybrid` query.
pub(super) fn fused(scope: &Scope, mut arguments: Arguments) -> Result<String, Failure> {
    let size = arguments.take_count("size").unwrap_or(DEFAULT_SIZE);
    search(scope, arguments, size, |parameters| json!({"hybrid": parameters}))
}

fn search(
    scope: &Scope,
    mut arguments: Arguments,
    size: usize,
    query: impl FnOnce(Value) -> Value,
) -> Result<String, Failure> {
    let index = scope.index(arguments.take_text("index"))?;
    let source = arguments.take("_source");
    let mut body = json!({"query": query(arguments.into_body()), "size": size});
    match source {
        Some(source) => body["_source"] = source,
        // Whatever keeps the mappings from being read, the search says it better.
        None => {
            let mappings = through_restarts(|| scope.client.mappings(&index));
            leave_out_bulk(&mut body, &mappings.unwrap_or_default());
        }
    }
    let reply =
        through_restarts(|| scope.client.search(&index, &body)).map_err(Failure::with_body)?;
    Ok(fit_json(reply, &body["query"]))
}

/// Leaves vectors out of the hits, and has a file's best passage stand for its text.
fn leave_out_bulk(body: &mut Value, mappings: &Value) {
    let mut excludes = Vec::new();
    for index in mappings.as_object().into_iter().flat_map(|indices| indices.values()) {
        let mapping = &index["mappings"];
        list_vectors(mapping, "", &mut excludes);
        let has = |field: &&str| mapping["properties"].get(field).is_some();
        if has(&"ax_path") && WHOLE_FILE.iter().all(has) {
            excludes.extend(WHOLE_FILE.map(String::from));
            body["fields"] = json!(["_passage"]);
        }
    }
    excludes.sort_unstable();
    excludes.dedup();
    if !excludes.is_empty() {
        body["_source"] = json!({ "excludes": excludes });
    }
}

fn list_vectors(object: &Value, outer: &str, paths: &mut Vec<String>) {
    for (name, field) in object["properties"].as_object().into_iter().flatten() {
        if field["type"] == "dense_vector" {
            paths.push(format!("{outer}{name}"));
        }
        list_vectors(field, &format!("{outer}{name}."), paths);
    }
}
