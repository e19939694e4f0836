//! The routes of the code tools. Every registered tool is served at `/_NAME` and `/{index}/_NAME`.

use std::sync::Arc;

use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Map, Value};
use xerj_api::ReplyTo;
use xerj_code::Tool;

use crate::error::{ApiError, Result};
use crate::node::Node;
use crate::packages;
use crate::request::ApiCall;

/// The maximum length of a name or path argument, which is the longest that a path can be.
const MAX_NAME_BYTES: usize = 4096;

/// A visitor that adds each tool's routes to a router.
struct ToolRoutes(Router<Arc<Node>>);

pub(super) fn routes() -> Router<Arc<Node>> {
    let mut routes = ToolRoutes(Router::new());
    xerj_code::tools::visit_all(&mut routes);
    routes.0
}

impl xerj_code::tools::Visitor for ToolRoutes {
    fn visit<T: Tool>(&mut self) {
        self.0 = std::mem::take(&mut self.0)
            .route(&format!("/_{}", T::NAME), post(answer::<T>))
            .route(&format!("/{{index}}/_{}", T::NAME), post(answer::<T>));
    }
}

async fn answer<T: Tool>(mut call: ApiCall) -> Result<Json<ReplyTo<T>>> {
    let request: T = call.json_body()?;
    let arguments = call.json_body()?;
    check_names(&arguments)?;
    let folders = call.folders()?;
    Ok(Json(packages::answer(&call.node, &call.scope, folders, request, arguments).await?))
}

/// Limits the length of name and path arguments, since they are matched against every file. `query`
/// and `pattern` have limits of their own.
fn check_names(arguments: &Map<String, Value>) -> Result<()> {
    let mut names =
        arguments.iter().filter(|(key, _)| !["query", "pattern"].contains(&key.as_str()));
    match names.find(|(_, value)| value.as_str().is_some_and(|text| text.len() > MAX_NAME_BYTES)) {
        Some((key, _)) => Err(ApiError::illegal_argument(format!(
            "[{key}] is over {MAX_NAME_BYTES} bytes; shorten it"
        ))),
        None => Ok(()),
    }
}
