//! Indices as wholes: making and deleting them, their mappings, settings and aliases, their upkeep.

mod alias_changes;
mod aliases;
mod known_settings;
mod lifecycle;
mod mappings;
mod settings;
mod size;
mod stats;
mod upkeep;

use std::sync::Arc;

use axum::middleware::from_fn;
use axum::routing::{get, post, put};
use axum::{Json, Router};
use serde_json::{Map, Value, json};
use xerj_proto::fault::{Fault, Kind};

pub(super) use self::aliases::is_chosen;
pub(super) use self::settings::settings_of;
pub(super) use self::size::readable_bytes;
use crate::catalogue::Resolved;
use crate::error::Result;
use crate::node::Node;
use crate::request::Call;

/// Parameters about waiting for other nodes, or asking them.
pub(super) const CLUSTER_PARAMETERS: &[&str] =
    &["timeout", "master_timeout", "cluster_manager_timeout", "wait_for_active_shards", "local"];

pub(super) fn routes() -> Router<Arc<Node>> {
    let index = get(lifecycle::get).put(lifecycle::create).delete(lifecycle::delete);
    let index =
        index.fallback(super::wrong_method).layer(from_fn(super::paths::refuse_unknown_route));
    let put_alias = put(alias_changes::put).post(alias_changes::put);
    let mut router = Router::new()
        .route("/{index}", index)
        .route("/{index}/_mapping", put(mappings::put).post(mappings::put))
        .route("/_aliases", post(alias_changes::apply))
        .route("/{index}/_aliases", put(alias_changes::put))
        .route("/{index}/_alias/{name}", axum::routing::delete(alias_changes::delete))
        .route("/{index}/_aliases/{name}", axum::routing::delete(alias_changes::delete));
    for (path, methods) in [
        ("_mapping", get(mappings::get)),
        ("_mapping/field/{fields}", get(mappings::get_fields)),
        ("_settings", get(settings::get).put(settings::put)),
        ("_settings/{name}", get(settings::get)),
        ("_alias", get(aliases::get).put(alias_changes::put)),
        ("_aliases", get(aliases::get)),
        ("_alias/{name}", put_alias.clone().get(aliases::get)),
        ("_aliases/{name}", put_alias),
        ("_refresh", get(upkeep::refresh).post(upkeep::refresh)),
        ("_flush", get(upkeep::flush).post(upkeep::flush)),
        ("_forcemerge", post(upkeep::force_merge)),
        ("_stats", get(stats::stats)),
        ("_stats/{metrics}", get(stats::stats)),
    ] {
        router = router
            .route(&format!("/{path}"), methods.clone())
            .route(&format!("/{{index}}/{path}"), methods);
    }
    router
}

fn acknowledged() -> Json<Value> {
    Json(json!({"acknowledged": true}))
}

/// The `_shards` of a reply. Each index is one.
fn shards(indices: &[Resolved]) -> Value {
    json!({"total": indices.len(), "successful": indices.len(), "failed": 0})
}

fn names(indices: &[Resolved]) -> Vec<String> {
    indices.iter().map(|index| index.name.clone()).collect()
}

/// An object with an entry for each index that `describe` has one for.
fn by_index(indices: &[Resolved], describe: impl Fn(&Resolved) -> Option<Value>) -> Json<Value> {
    Json(indices.iter().filter_map(|index| Some((index.name.clone(), describe(index)?))).collect())
}

fn body(call: &Call) -> Result<Map<String, Value>> {
    Ok(call.object().map_err(|fault| fault.of_kind(Kind::PARSE))?)
}

fn required_body(call: &Call) -> Result<Map<String, Value>> {
    if call.body.trim_ascii().is_empty() {
        return Err(Fault::new(Kind::PARSE, "this request needs a body; send a JSON object").into());
    }
    body(call)
}

/// Takes the cluster's parameters, and refuses all others that are left.
fn finish(call: &mut Call) -> Result<()> {
    call.accept(CLUSTER_PARAMETERS);
    call.finish()
}

/// The same for a route that reads the body.
fn finish_url(call: &mut Call) -> Result<()> {
    call.accept(CLUSTER_PARAMETERS);
    call.finish_url()
}
