//! `_refresh`, `_flush` and `_forcemerge`. Each is a commit, and segments merge by themselves.

use axum::Json;
use serde_json::{Value, json};

use super::{names, shards};
use crate::error::Result;
use crate::request::Call;

pub(super) async fn refresh(mut call: Call) -> Result<Json<Value>> {
    let indices = call.indices()?;
    call.finish()?;
    let extras = call.node.refresh(names(&indices)).await?;
    Ok(Json(extras.added_to(json!({"_shards": shards(&indices)}))))
}

pub(super) async fn flush(mut call: Call) -> Result<Json<Value>> {
    call.accept(&["force", "wait_if_ongoing"]);
    refresh(call).await
}

pub(super) async fn force_merge(mut call: Call) -> Result<Json<Value>> {
    call.accept(&["max_num_segments", "only_expunge_deletes", "flush"]);
    refresh(call).await
}
