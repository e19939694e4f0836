//! Holds the parameters and the request code that the semantic, vector and hybrid searches share.

use serde_json::{Value, json};
use xerj_client::retry_transient;

use crate::arguments::{Parameter, ParameterType, ToolArguments};
use crate::error::ToolError;
use crate::source::CallContext;
use crate::truncation::truncate_json;

pub(super) const INDEX: Parameter =
    Parameter::required("index", ParameterType::Index, "An index or a pattern");
pub(super) const K: Parameter = Parameter::optional("k", ParameterType::Count, "Hits; default 10");
pub(super) const FILTER: Parameter =
    Parameter::optional("filter", ParameterType::Filter, "A query that hits must match");
pub(super) const SOURCE: Parameter =
    Parameter::optional("_source", ParameterType::List(&ParameterType::Text), "Fields to return");

const DEFAULT_SIZE: usize = 10;

/// The large fields of an indexed file, which are excluded from hits by default.
const LARGE_FILE_FIELDS: [&str; 3] = ["body", "symbols", "defs"];

/// Sends the arguments as a query of the type `kind`, and asks for `k` hits.
pub(super) fn search_nearest(
    context: &CallContext,
    mut arguments: ToolArguments,
    kind: &str,
) -> Result<String, ToolError> {
    let k = arguments.take_count("k").unwrap_or(DEFAULT_SIZE);
    search(context, arguments, k, |mut parameters| {
        parameters["k"] = k.into();
        json!({ kind: parameters })
    })
}

/// Sends the arguments as a `hybrid` query.
pub(super) fn search_hybrid(
    context: &CallContext,
    mut arguments: ToolArguments,
) -> Result<String, ToolError> {
    let size = arguments.take_count("size").unwrap_or(DEFAULT_SIZE);
    search(context, arguments, size, |parameters| json!({"hybrid": parameters}))
}

fn search(
    context: &CallContext,
    mut arguments: ToolArguments,
    size: usize,
    query: impl FnOnce(Value) -> Value,
) -> Result<String, ToolError> {
    let index = context.index(arguments.take_text("index"))?;
    let source = arguments.take("_source");
    let mut body = json!({"query": query(arguments.into_body()), "size": size});
    match source {
        Some(source) => body["_source"] = source,
        // An error from the mappings is ignored, because the search then fails with a clearer one.
        None => {
            let mappings = retry_transient(|| context.client.mappings(&index));
            exclude_large_fields(&mut body, &mappings.unwrap_or_default());
        }
    }
    let reply =
        retry_transient(|| context.client.search(&index, &body)).map_err(ToolError::with_body)?;
    Ok(truncate_json(reply, &body["query"]))
}

/// Excludes vectors from the hits, and requests each file's best passage instead of its whole text.
fn exclude_large_fields(body: &mut Value, mappings: &Value) {
    let mut excludes = Vec::new();
    for index in mappings.as_object().into_iter().flat_map(|indices| indices.values()) {
        let mapping = &index["mappings"];
        collect_vector_fields(mapping, "", &mut excludes);
        let has_field = |field: &&str| mapping["properties"].get(field).is_some();
        if has_field(&"ax_path") && LARGE_FILE_FIELDS.iter().all(has_field) {
            excludes.extend(LARGE_FILE_FIELDS.map(String::from));
            body["fields"] = json!(["_passage"]);
        }
    }
    excludes.sort_unstable();
    excludes.dedup();
    if !excludes.is_empty() {
        body["_source"] = json!({ "excludes": excludes });
    }
}

/// Appends the dotted path of every `dense_vector` field in a mapping to `paths`.
fn collect_vector_fields(object: &Value, prefix: &str, paths: &mut Vec<String>) {
    for (name, field) in object["properties"].as_object().into_iter().flatten() {
        if field["type"] == "dense_vector" {
            paths.push(format!("{prefix}{name}"));
        }
        collect_vector_fields(field, &format!("{prefix}{name}."), paths);
    }
}
