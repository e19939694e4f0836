//! `/_security`: makes, lists and revokes keys, and tells a caller who they are.

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use itertools::Itertools;
use serde_json::{Map, Value, json};
use xerj_api::{
    CreateKey, CreatedKey, KeyInfo, KeyList, RevokeKeys, RevokedKeys, Role, matches_wildcard,
};
use xerj_mapping::dates::duration_millis;
use xerj_proto::fault::{Fault, Kind};
use xerj_proto::{ApiKey, KeyIds, epoch_millis};

use crate::access::{Grant, mint};
use crate::error::{ApiError, Result};
use crate::node::Node;
use crate::request::Call;

const MAX_NAME_BYTES: usize = 256;

/// Each version of the catalogue carries every key's descriptors and metadata.
const MAX_KEY_BYTES: usize = 64 << 10;

pub(super) fn routes() -> Router<Arc<Node>> {
    Router::new()
        .route("/_security/api_key", get(list).post(create).put(create).delete(revoke))
        .route("/_security/_authenticate", get(caller))
        .route("/_security/roles", get(roles))
}

async fn create(mut call: Call) -> Result<Json<CreatedKey>> {
    call.accept(&["refresh"]);
    let request = call.json()?;
    if !asks_for_keys(&call) {
        return Err(ApiError::illegal_argument(
            "this node asks for no keys, so one would restrict nobody; start it without --insecure",
        ));
    }
    let mut key = checked(request)?;
    let created = mint(&mut key)?;
    let key = &key;
    call.node.change_indices(|mut it| async move { it.create_key(key.clone()).await }).await?;
    Ok(Json(created))
}

fn checked(request: CreateKey) -> xerj_proto::fault::Result<ApiKey> {
    let CreateKey { name, expiration, mut roles, mut role_descriptors, metadata } = request;
    let invalid = |reason: String| Fault::new(Kind::VALIDATION, reason);
    if name.trim().is_empty() || name.len() > MAX_NAME_BYTES {
        return Err(invalid(format!("a key needs a [name] of 1 to {MAX_NAME_BYTES} bytes")));
    }
    // As in Elasticsearch, it then has all that its maker has.
    if roles.is_empty() && role_descriptors.is_empty() {
        roles.push(Role::Admin);
    }
    for role in roles {
        if role_descriptors.insert(role.name().into(), role.on(&["*"])).is_some() {
            return Err(invalid(format!(
                "the role [{}] is given twice; give it once",
                role.name()
            )));
        }
    }
    Grant::of(role_descriptors.values())?;
    let (role_descriptors, metadata) =
        (json!(role_descriptors).to_string(), json!(metadata).to_string());
    if role_descriptors.len() + metadata.len() > MAX_KEY_BYTES {
        let most = MAX_KEY_BYTES >> 10;
        return Err(invalid(format!("a key takes {most} KB of roles and metadata; give less")));
    }
    let created_at = epoch_millis();
    let expires_at = expiration.as_deref().map(lifetime).transpose()?.map(|it| created_at + it);
    Ok(ApiKey { name, role_descriptors, metadata, created_at, expires_at, ..ApiKey::default() })
}

fn lifetime(expiration: &str) -> xerj_proto::fault::Result<u64> {
    let millis = duration_millis(expiration).map_err(|fault| fault.within("expiration"))?;
    u64::try_from(millis).ok().filter(|millis| *millis > 0).ok_or_else(|| {
        Fault::illegal_argument(
            "[expiration] must be above zero; leave it out for a key that lasts",
        )
    })
}

async fn list(mut call: Call) -> Result<Json<KeyList>> {
    let (id, name) = (call.take::<String>("id")?, call.take::<String>("name")?);
    let only_live = call.flag("active_only")?.unwrap_or_default();
    // Every key belongs to the administrators, who alone may ask, and whom nothing limits.
    call.accept(&["owner", "with_limited_by", "with_profile_uid"]);
    call.finish()?;
    let is_live = |key: &ApiKey| {
        key.revoked_at.is_none() && key.expires_at.is_none_or(|time| time > epoch_millis())
    };
    let is_asked = |key: &&ApiKey| {
        id.as_ref().is_none_or(|id| *id == key.id)
            && name.as_ref().is_none_or(|name| matches_wildcard(name, &key.name))
            && (!only_live || is_live(key))
    };
    let view = call.view();
    let keys = view.keys.all().filter(is_asked).sorted_by_key(|key| (key.created_at, &key.id));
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

async fn revoke(mut call: Call) -> Result<Json<RevokedKeys>> {
    let RevokeKeys { ids, name, owner } = call.json()?;
    if ids.is_empty() == name.is_none() && !(owner && ids.is_empty()) {
        return Err(
            Fault::new(Kind::VALIDATION, "say which keys, by either [ids] or [name]").into()
        );
    }
    let view = call.view();
    let name = name.or_else(|| ids.is_empty().then(|| "*".into()));
    let is_meant = |key: &&ApiKey| {
        ids.contains(&key.id) || name.as_ref().is_some_and(|it| matches_wildcard(it, &key.name))
    };
    let meant = view.keys.all().filter(is_meant).sorted_by_key(|key| key.created_at);
    let (before, now): (Vec<_>, Vec<_>) = meant.partition(|key| key.revoked_at.is_some());
    let [before, now]: [Vec<_>; 2] =
        [before, now].map(|keys| keys.into_iter().map(|key| key.id.clone()).collect());
    let request = &KeyIds { ids: now.clone() };
    call.node.change_indices(|mut it| async move { it.revoke_keys(request.clone()).await }).await?;
    Ok(Json(RevokedKeys {
        invalidated_api_keys: now,
        previously_invalidated_api_keys: before,
        error_count: 0,
    }))
}

async fn caller(mut call: Call) -> Result<Json<Value>> {
    call.finish()?;
    let kind = if asks_for_keys(&call) { "api_key" } else { "anonymous" };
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

async fn roles(mut call: Call) -> Result<Json<Value>> {
    call.finish()?;
    let describe = |role: Role| (role.name().to_owned(), json!(role.on(&["*"])));
    let roles: Map<_, _> = Role::ALL.into_iter().map(describe).collect();
    Ok(Json(json!({"enforced": asks_for_keys(&call), "roles": roles})))
}

fn asks_for_keys(call: &Call) -> bool {
    call.node.stage.settings.admin_key.is_some()
}
