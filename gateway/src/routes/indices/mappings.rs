//! `_mapping`.

use axum::Json;
use serde_json::{Map, Value, json};
use xerj_api::matches_wildcard;
use xerj_mapping::Field;

use super::{acknowledged, by_index, finish, finish_url, names, required_body};
use crate::catalogue::IndicesOptions;
use crate::error::Result;
use crate::request::Call;

pub(super) async fn get(mut call: Call) -> Result<Json<Value>> {
    let indices = call.indices()?;
    finish(&mut call)?;
    Ok(by_index(&indices, |index| Some(json!({"mappings": index.mapping().to_json()}))))
}

pub(super) async fn get_fields(mut call: Call) -> Result<Json<Value>> {
    let indices = call.indices()?;
    finish(&mut call)?;
    let patterns: Vec<_> = call.segment("fields").split(',').map(str::trim).collect();
    Ok(by_index(&indices, |index| {
        let (mapping, mut fields) = (index.mapping(), Map::new());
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

pub(super) async fn put(mut call: Call) -> Result<Json<Value>> {
    let mapping = Value::from(required_body(&call)?).to_string();
    let only_write_index = call.flag("write_index_only")?.unwrap_or(false);
    let mut indices =
        call.indices_with(IndicesOptions { allow_no_indices: false, ..Default::default() })?;
    finish_url(&mut call)?;
    let view = call.view();
    let mut under_alias = view.alias(call.expression()).iter();
    if only_write_index && let Some(alias) = under_alias.find(|alias| alias.is_write_index()) {
        indices.retain(|index| index.name == alias.index);
    }
    call.node.put_mapping(names(&indices), mapping).await?;
    Ok(acknowledged())
}
