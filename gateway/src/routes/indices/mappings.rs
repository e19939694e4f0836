//! The `_mapping` API, which shows the fields of indices and adds new ones.

use axum::Json;
use serde_json::{Map, Value, json};
use xerj_api::matches_wildcard;
use xerj_mapping::Field;

use super::{
    acknowledged, by_index, names, reject_unused_input, reject_unused_params, required_body,
};
use crate::catalogue::IndicesOptions;
use crate::error::Result;
use crate::request::ApiCall;

pub(super) async fn get(mut call: ApiCall) -> Result<Json<Value>> {
    let indices = call.indices()?;
    reject_unused_input(&mut call)?;
    Ok(by_index(&indices, |index| Some(json!({"mappings": index.mapping().to_json()}))))
}

/// Returns the mappings of the fields that match the patterns in the path.
pub(super) async fn get_fields(mut call: ApiCall) -> Result<Json<Value>> {
    let indices = call.indices()?;
    reject_unused_input(&mut call)?;
    let patterns: Vec<_> = call.path_param("fields").split(',').map(str::trim).collect();
    Ok(by_index(&indices, |index| {
        let mapping = index.mapping();
        let mut fields = Map::new();
        for field @ Field { path, .. } in mapping.fields() {
            if patterns.iter().any(|pattern| matches_wildcard(pattern, path)) {
                let name = path.rsplit('.').next().unwrap_or(path);
                fields.insert(
                    path.clone(),
                    json!({"full_name": path, "mapping": {name: mapping.field_to_json(field)}}),
                );
            }
        }
        Some(json!({"mappings": fields}))
    }))
}

pub(super) async fn put(mut call: ApiCall) -> Result<Json<Value>> {
    let mapping = Value::from(required_body(&call)?).to_string();
    let only_write_index = call.take_flag("write_index_only")?.unwrap_or(false);
    let mut indices =
        call.indices_with(IndicesOptions { allow_no_indices: false, ..Default::default() })?;
    reject_unused_params(&mut call)?;
    let view = call.view();
    let mut under_alias = view.alias(call.expression()).iter();
    if only_write_index && let Some(alias) = under_alias.find(|alias| alias.is_write_index()) {
        indices.retain(|index| index.name == alias.index);
    }
    call.node.put_mapping(names(&indices), mapping).await?;
    Ok(acknowledged())
}
