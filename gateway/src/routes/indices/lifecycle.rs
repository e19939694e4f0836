//! Creates, describes and deletes an index.

use axum::Json;
use serde_json::{Map, Value, json};
use xerj_proto::CreateIndexRequest;
use xerj_proto::fault::{Fault, FaultKind};

use super::known_settings::{SettingChanges, SettingPhase};
use super::settings::SettingsFormat;
use super::{
    acknowledged, alias_changes, aliases, body, by_index, names, reject_unused_input,
    reject_unused_params,
};
use crate::access::Privileges;
use crate::catalogue::IndicesOptions;
use crate::error::{ApiError, Result};
use crate::request::ApiCall;

const FEATURES: [&str; 3] = ["aliases", "mappings", "settings"];

pub(super) async fn create(mut call: ApiCall) -> Result<Json<Value>> {
    reject_unused_params(&mut call)?;
    let name = call.path_param("index");
    let view = call.view();
    view.check_visible(name)?;
    let mut request = CreateIndexRequest { name: name.into(), ..Default::default() };
    for (key, value) in body(&call)? {
        match (key.as_str(), value) {
            ("mappings", mapping @ Value::Object(_)) => request.mapping = mapping.to_string(),
            ("settings", Value::Object(settings)) => {
                request.settings = SettingChanges::parse(settings, SettingPhase::Creation)?
                    .set
                    .into_iter()
                    .collect();
            }
            ("aliases", Value::Object(aliases)) => {
                request.aliases = alias_changes::parse_for_new_index(aliases)?
            }
            _ => {
                let remedy = "the body takes the objects [aliases], [mappings] and [settings]";
                return Err(
                    Fault::new(FaultKind::PARSE, format!("cannot read [{key}]; {remedy}")).into()
                );
            }
        }
    }
    for alias in &request.aliases {
        view.authorize_name(&call.scope.with_privileges(Privileges::CONFIGURE), &alias.name)?;
    }
    call.node.create_index(&request).await.map_err(|error| error.about_index(name))?;
    Ok(Json(json!({"acknowledged": true, "shards_acknowledged": true, "index": name})))
}

/// Returns the aliases, mappings and settings of indices. This handler also answers `HEAD`.
pub(super) async fn get(mut call: ApiCall) -> Result<Json<Value>> {
    let settings_format = SettingsFormat::take(&mut call)?;
    let features = call.take_param::<String>("features")?.unwrap_or_else(|| FEATURES.join(","));
    if let Some(unknown) = features.split(',').find(|feature| !FEATURES.contains(feature)) {
        let reason = format!("[features] cannot be [{unknown}]; use {}", FEATURES.join(", "));
        return Err(ApiError::illegal_argument(reason));
    }
    let indices = call.indices()?;
    reject_unused_input(&mut call)?;
    let view = call.view();
    Ok(by_index(&indices, |index| {
        let mut parts = Map::new();
        parts.insert("aliases".into(), aliases::aliases_of_index(&view, &index.name, "*").into());
        parts.insert("mappings".into(), index.mapping().to_json());
        parts.extend(settings_format.show(index, "*"));
        for feature in FEATURES.into_iter().filter(|feature| !features.contains(feature)) {
            parts.insert(feature.into(), json!({}));
        }
        Some(parts.into())
    }))
}

pub(super) async fn delete(mut call: ApiCall) -> Result<Json<Value>> {
    if call.expression().split(',').any(|item| item.contains('*') || item.trim() == "_all") {
        return Err(ApiError::illegal_argument(format!(
            "[{}] could delete more than was meant; name each index, without a wildcard or _all",
            call.expression()
        )));
    }
    let indices =
        call.indices_with(IndicesOptions { follows_aliases: false, ..Default::default() })?;
    reject_unused_input(&mut call)?;
    call.node.delete_indices(names(&indices)).await?;
    Ok(acknowledged())
}
