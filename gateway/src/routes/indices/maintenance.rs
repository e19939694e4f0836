//! The `_refresh`, `_flush` and `_forcemerge` APIs. All three just commit, because segments are
//! merged automatically.

use axum::Json;
use serde_json::{Value, json};

use super::{names, shards};
use crate::error::Result;
use crate::request::ApiCall;

pub(super) async fn refresh(mut call: ApiCall) -> Result<Json<Value>> {
    let indices = call.indices()?;
    call.reject_unused_input()?;
    let extras = call.node.refresh(names(&indices)).await?;
    Ok(Json(extras.added_to(json!({"_shards": shards(&indices)}))))
}

pub(super) async fn flush(mut call: ApiCall) -> Result<Json<Value>> {
    call.ignore_params(&["force", "wait_if_ongoing"]);
    refresh(call).await
}

pub(super) async fn force_merge(mut call: ApiCall) -> Result<Json<Value>> {
    call.ignore_params(&["max_num_segments", "only_expunge_deletes", "flush"]);
    refresh(call).await
}
