//! The code tools.

use axum::Json;
use xerj_api::ReplyTo;
use xerj_tools::Tool;

use crate::error::Result;
use crate::freshness;
use crate::request::Call;

pub(super) async fn answer<T>(mut call: Call) -> Result<Json<ReplyTo<T>>>
where
    T: Tool<Hit: Send, Summary: Send> + Send + Sync + 'static,
{
    let request: T = call.json()?;
    let folders = call.folders()?;
    Ok(Json(freshness::answer(&call.node, &call.scope, folders, request).await?))
}
