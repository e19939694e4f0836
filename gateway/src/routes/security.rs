//! The `/_security` API, which creates, lists and revokes API keys, and identifies the caller.

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use itertools::Itertools;
use serde_json::{Map, Value, json};
use xerj_api::{
    CreateKey, CreatedKey, KeyInfo, KeyList, RevokeKeys, RevokedKeys, Role, matches_wildcard,
};
use xerj_mapping::dates::duration_millis;
use xerj_proto::fault::{Fault, FaultKind};
use xerj_proto::{ApiKey, KeyIds, epoch_millis};

use crate::access::{Grant, generate_key};
use crate::error::{ApiError, Result};
use crate::node::Node;
use crate::request::ApiCall;

const MAX_NAME_BYTES: usize = 256;

/// The maximum size of a key's role descriptors and metadata. Every version of the catalogue
/// carries them for every key.
const MAX_KEY_BYTES: usize = 64 << 10;

pub(super) fn routes() -> Router<Arc<Node>> {
    Router::new()
        .route("/_security/api_key", get(list).post(create).put(create).delete(revoke))
        .route("/_security/_authenticate", get(caller))
        .route("/_security/roles", get(roles))
}

async fn create(mut call: ApiCall) -> Result<Json<CreatedKey>> {
    call.ignore_params(&["refresh"]);
    let request = call.json_body()?;
    if !requires_keys(&call) {
        return Err(ApiError::illegal_argument(
            "this node asks for no keys, so one would restrict nobody; start it without --insecure",
        ));
    }
    let mut key = build_key(request)?;
    let created = generate_key(&mut key)?;
    let key = &key;
    call.node.change_indices(async |mut indexer| indexer.create_key(key.clone()).await).await?;
    Ok(Json(created))
}

/// Validates a request, and builds a key that has no id or secret yet.
fn build_key(request: CreateKey) -> xerj_proto::fault::Result<ApiKey> {
    let CreateKey { name, expiration, mut roles, mut role_descriptors, metadata } = request;
    let invalid = |reason: String| Fault::new(FaultKind::VALIDATION, reason);
    if name.trim().is_empty() || name.len() > MAX_NAME_BYTES {
        return Err(invalid(format!("a key needs a [name] of 1 to {MAX_NAME_BYTES} bytes")));
    }
    // As in Elasticsearch, a key without roles gets its creator's, and the creator is an
    // administrator.
    if roles.is_empty() && role_descriptors.is_empty() {
        roles.push(Role::Admin);
    }
    for role in roles {
        if role_descriptors.insert(role.name().into(), role.descriptor_for(&["*"])).is_some() {
            return Err(invalid(format!(
                "the role [{}] is given twice; give it once",
                role.name()
            )));
        }
    }
    Grant::from_descriptors(role_descriptors.values())?;
    let role_descriptors = json!(role_descriptors).to_string();
    let metadata = json!(metadata).to_string();
    if role_descriptors.len() + metadata.len() > MAX_KEY_BYTES {
        let max = MAX_KEY_BYTES >> 10;
        return Err(invalid(format!(
            "a key takes at most {max} KB of roles and metadata; give less"
        )));
    }
    let created_at = epoch_millis();
    let lifetime = expiration.as_deref().map(lifetime_millis).transpose()?;
    let expires_at = lifetime.map(|millis| created_at + millis);
    Ok(ApiKey { name, role_descriptors, metadata, created_at, expires_at, ..ApiKey::default() })
}

fn lifetime_millis(expiration: &str) -> xerj_proto::fault::Result<u64> {
    let millis = duration_millis(expiration).map_err(|fault| fault.within("expiration"))?;
    u64::try_from(millis).ok().filter(|millis| *millis > 0).ok_or_else(|| {
        Fault::illegal_argument(
            "[expiration] must be above zero; leave it out for a key that never expires",
        )
    })
}

async fn list(mut call: ApiCall) -> Result<Json<KeyList>> {
    let id = call.take_param::<String>("id")?;
    let name = call.take_param::<String>("name")?;
    let only_live = call.take_flag("active_only")?.unwrap_or_default();
    // These parameters change nothing: only administrators may list keys, they own all keys, and
    // their own privileges limit nothing.
    call.ignore_params(&["owner", "with_limited_by", "with_profile_uid"]);
    call.reject_unused_input()?;
    let is_live = |key: &ApiKey| {
        key.revoked_at.is_none() && key.expires_at.is_none_or(|time| time > epoch_millis())
    };
    let is_requested = |key: &&ApiKey| {
        id.as_ref().is_none_or(|id| *id == key.id)
            && name.as_ref().is_none_or(|name| matches_wildcard(name, &key.name))
            && (!only_live || is_live(key))
    };
    let view = call.view();
    let keys = view.keys.all().filter(is_requested).sorted_by_key(|key| (key.created_at, &key.id));
    Ok(Json(KeyList { api_keys: keys.map(describe).collect() }))
}

fn describe(key: &ApiKey) -> KeyInfo {
    KeyInfo {
        id: key.id.clone(),
        name: key.name.clone(),
        creation: key.created_at,
        expiration: key.expires_at,
        invalidated: key.revoked_at.is_some(),
        invalidation: key.revoked_at,
        metadata: serde_json::from_str(&key.metadata).unwrap_or_default(),
        role_descriptors: serde_json::from_str(&key.role_descriptors).unwrap_or_default(),
    }
}

async fn revoke(mut call: ApiCall) -> Result<Json<RevokedKeys>> {
    let RevokeKeys { ids, name, owner } = call.json_body()?;
    // Keys are selected by ids or by name, but not both. `owner` alone selects every key.
    let has_one_selector = ids.is_empty() != name.is_none();
    let selects_all = owner && ids.is_empty();
    if !has_one_selector && !selects_all {
        return Err(
            Fault::new(FaultKind::VALIDATION, "select the keys by either [ids] or [name]").into()
        );
    }
    let view = call.view();
    let name = name.or_else(|| ids.is_empty().then(|| "*".into()));
    let is_selected = |key: &&ApiKey| {
        ids.contains(&key.id)
            || name.as_ref().is_some_and(|pattern| matches_wildcard(pattern, &key.name))
    };
    let mut already_revoked = Vec::new();
    let mut newly_revoked = Vec::new();
    for key in view.keys.all().filter(is_selected).sorted_by_key(|key| key.created_at) {
        if key.revoked_at.is_some() {
            already_revoked.push(key.id.clone());
        } else {
            newly_revoked.push(key.id.clone());
        }
    }
    let request = &KeyIds { ids: newly_revoked.clone() };
    call.node
        .change_indices(async |mut indexer| indexer.revoke_keys(request.clone()).await)
        .await?;
    Ok(Json(RevokedKeys {
        invalidated_api_keys: newly_revoked,
        previously_invalidated_api_keys: already_revoked,
        error_count: 0,
    }))
}

/// Handles `_authenticate`, which describes the caller's own key.
async fn caller(mut call: ApiCall) -> Result<Json<Value>> {
    call.reject_unused_input()?;
    let kind = if requires_keys(&call) { "api_key" } else { "anonymous" };
    let mut reply = json!({
        "username": "admin", "roles": ["admin"], "enabled": true, "authentication_type": kind,
    });
    if let Some(key) = call.scope.identity.key.as_ref().map(describe) {
        reply["username"] = json!(key.name);
        reply["roles"] = key.role_descriptors.keys().cloned().collect();
        reply["api_key"] = json!(key);
    }
    Ok(Json(reply))
}

async fn roles(mut call: ApiCall) -> Result<Json<Value>> {
    call.reject_unused_input()?;
    let describe = |role: Role| (role.name().to_owned(), json!(role.descriptor_for(&["*"])));
    let roles: Map<_, _> = Role::ALL.into_iter().map(describe).collect();
    Ok(Json(json!({"enforced": requires_keys(&call), "roles": roles})))
}

fn requires_keys(call: &ApiCall) -> bool {
    call.node.stage.settings.admin_key.is_some()
}
