//! The code tools.

use axum::Json;
use serde_json::{Map, Value};
use xerj_api::ReplyTo;
use xerj_tools::Tool;

use crate::error::{ApiError, Result};
use crate::freshness;
use crate::request::Call;

/// As long as a path can be.
const MAX_NAME_BYTES: usize = 4096;

pub(super) async fn answer<T>(mut call: Call) -> Result<Json<ReplyTo<T>>>
where
    T: Tool<Hit: Send, Summary: Send> + Send + Sync + 'static,
{
    let request: T = call.json()?;
    check_names(&call.json()?)?;
    let folders = call.folders()?;
    Ok(Json(freshness::answer(&call.node, &call.scope, folders, request).await?))
}

/// Names and paths are matched against every file. What is searched for has limits of its own.
fn check_names(arguments: &Map<String, Value>) -> Result<()> {
    let mut names =
        arguments.iter().filter(|(key, _)| !["query", "pattern"].contains(&key.as_str()));
    match names.find(|(_, value)| value.as_str().is_some_and(|it| it.len() > MAX_NAME_BYTES)) {
        Some((key, _)) => Err(ApiError::illegal_argument(format!(
            "[{key}] is over {MAX_NAME_BYTES} bytes; shorten it"
        ))),
        None => Ok(()),
    }
}
