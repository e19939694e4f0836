//! Lists the aliases of indices.

use axum::Json;
use axum::http::StatusCode;
use serde_json::{Map, Value, json};
use xerj_api::matches_wildcard;
use xerj_proto::Alias;

use super::{by_index, reject_unused_input};
use crate::catalogue::CatalogueView;
use crate::error::Result;
use crate::request::ApiCall;

/// Handles `GET` and `HEAD` on `_alias`.
pub(super) async fn get(mut call: ApiCall) -> Result<(StatusCode, Json<Value>)> {
    let names = call.path_param("name").to_owned();
    let mut options = call.indices_options(Default::default())?;
    // An alias that the request names is shown even if it points to a hidden index.
    options.expands_hidden |= !names.is_empty();
    reject_unused_input(&mut call)?;
    let view = call.view();
    let indices = call.resolve(&view, call.expression(), options)?;
    let mut reply = by_index(&indices, |index| {
        let aliases = aliases_of_index(&view, &index.name, &names);
        (names.is_empty() || !aliases.is_empty()).then(|| json!({"aliases": aliases}))
    });

    let is_plain = |name: &&str| {
        !(name.is_empty() || name.contains('*') || name.starts_with('-') || *name == "_all")
    };
    let is_missing =
        |name: &&str| view.alias(name).iter().all(|alias| reply.get(&alias.index).is_none());
    let mut missing: Vec<_> = names
        .split(',')
        .filter(is_plain)
        .filter(|name| is_selected(&names, name))
        .filter(is_missing)
        .collect();
    if missing.is_empty() {
        return Ok((StatusCode::OK, reply));
    }
    // Elasticsearch puts this error, as a string, beside what it found.
    missing.sort_unstable();
    let noun = if missing.len() == 1 { "alias" } else { "aliases" };
    reply["error"] = json!(format!("{noun} [{}] missing", missing.join(",")));
    reply["status"] = json!(StatusCode::NOT_FOUND.as_u16());
    Ok((StatusCode::NOT_FOUND, reply))
}

/// Returns the definitions of the index's aliases that the list `names` selects.
pub(super) fn aliases_of_index(
    view: &CatalogueView,
    index: &str,
    names: &str,
) -> Map<String, Value> {
    let chosen =
        view.aliases.iter().filter(|alias| alias.index == index && is_selected(names, &alias.name));
    chosen.map(|alias| (alias.name.clone(), definition(alias))).collect()
}

/// Returns whether a list of patterns such as `a*,-ab` selects `name`. The last matching pattern
/// decides, and an empty list selects everything.
pub(in crate::routes) fn is_selected(names: &str, name: &str) -> bool {
    let verdict = |item: &str| match item.strip_prefix('-') {
        Some(excluded) => matches_wildcard(excluded, name).then_some(false),
        None => (item == "_all" || matches_wildcard(item, name)).then_some(true),
    };
    names.rsplit(',').find_map(verdict).unwrap_or(names.is_empty())
}

fn definition(alias: &Alias) -> Value {
    let mut definition = json!({});
    if let Ok(filter) = serde_json::from_str(&alias.filter) {
        definition["filter"] = filter;
    }
    if let Some(is_write_index) = alias.is_write_index {
        definition["is_write_index"] = json!(is_write_index);
    }
    definition
}
