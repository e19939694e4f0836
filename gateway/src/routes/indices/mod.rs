//! The routes that manage whole indices: their lifecycle, mappings, settings, aliases, statistics
//! and maintenance.

mod alias_changes;
mod aliases;
mod byte_size;
mod known_settings;
mod lifecycle;
mod maintenance;
mod mappings;
mod settings;
mod stats;

use std::sync::Arc;

use axum::middleware::from_fn;
use axum::routing::{get, post, put};
use axum::{Json, Router};
use serde_json::{Map, Value, json};
use xerj_proto::fault::{Fault, FaultKind};

pub(super) use self::aliases::is_selected;
pub(super) use self::byte_size::readable_bytes;
pub(super) use self::settings::settings_of;
use crate::catalogue::ResolvedIndex;
use crate::error::Result;
use crate::node::Node;
use crate::request::ApiCall;

/// Elasticsearch parameters that concern other nodes of a cluster, and so have no effect here.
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
        ("_refresh", get(maintenance::refresh).post(maintenance::refresh)),
        ("_flush", get(maintenance::flush).post(maintenance::flush)),
        ("_forcemerge", post(maintenance::force_merge)),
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

/// Builds the `_shards` object of a reply, in which each index counts as one shard.
fn shards(indices: &[ResolvedIndex]) -> Value {
    json!({"total": indices.len(), "successful": indices.len(), "failed": 0})
}

fn names(indices: &[ResolvedIndex]) -> Vec<String> {
    indices.iter().map(|index| index.name.clone()).collect()
}

/// Builds an object keyed by index name, and omits the indices for which `describe` returns `None`.
fn by_index(
    indices: &[ResolvedIndex],
    describe: impl Fn(&ResolvedIndex) -> Option<Value>,
) -> Json<Value> {
    Json(indices.iter().filter_map(|index| Some((index.name.clone(), describe(index)?))).collect())
}

fn body(call: &ApiCall) -> Result<Map<String, Value>> {
    Ok(call.json_object().map_err(|fault| fault.with_kind(FaultKind::PARSE))?)
}

fn required_body(call: &ApiCall) -> Result<Map<String, Value>> {
    if call.body.trim_ascii().is_empty() {
        return Err(
            Fault::new(FaultKind::PARSE, "this request needs a body; send a JSON object").into()
        );
    }
    body(call)
}

/// Ignores [`CLUSTER_PARAMETERS`], and rejects a body and any other unused parameter.
fn reject_unused_input(call: &mut ApiCall) -> Result<()> {
    call.ignore_params(CLUSTER_PARAMETERS);
    call.reject_unused_input()
}

/// Ignores [`CLUSTER_PARAMETERS`], and rejects any other unused parameter.
fn reject_unused_params(call: &mut ApiCall) -> Result<()> {
    call.ignore_params(CLUSTER_PARAMETERS);
    call.reject_unused_params()
}
