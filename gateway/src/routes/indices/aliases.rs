//! Shows aliases.

use axum::Json;
use axum::http::StatusCode;
use serde_json::{Map, Value, json};
use xerj_api::matches_wildcard;
use xerj_proto::Alias;

use super::{by_index, finish};
use crate::catalogue::View;
use crate::error::Result;
use crate::request::Call;

/// Also answers `HEAD`.
pub(super) async fn get(mut call: Call) -> Result<(StatusCode, Json<Value>)> {
    let names = call.segment("name").to_owned();
    let mut options = call.indices_options(Default::default())?;
    // An alias that is asked for is shown, wherever it leads.
    options.expands_hidden |= !names.is_empty();
    finish(&mut call)?;
    let view = call.view();
    let indices = call.resolve(&view, call.expression(), options)?;
    let mut reply = by_index(&indices, |index| {
        let aliases = of_index(&view, &index.name, &names);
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
        .filter(|name| is_chosen(&names, name))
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

/// The aliases of an index that a list of names chooses.
pub(super) fn of_index(view: &View, index: &str, names: &str) -> Map<String, Value> {
    let chosen =
        view.aliases.iter().filter(|alias| alias.index == index && is_chosen(names, &alias.name));
    chosen.map(|alias| (alias.name.clone(), definition(alias))).collect()
}

/// Whether a list such as `a*,-ab` takes in a name. An empty list takes in all.
pub(in crate::routes) fn is_chosen(names: &str, name: &str) -> bool {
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
