//! The code tools.

use std::sync::Arc;

use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Map, Value};
use xerj_api::ReplyTo;
use xerj_code::Tool;

use crate::error::{ApiError, Result};
use crate::freshness;
use crate::node::Node;
use crate::request::Call;

/// As long as a path can be.
const MAX_NAME_BYTES: usize = 4096;

struct Routes(Router<Arc<Node>>);

pub(super) fn routes() -> Router<Arc<Node>> {
    let mut routes = Routes(Router::new());
    xerj_code::tools::visit_all(&mut routes);
    routes.0
}

impl xerj_code::tools::Visitor for Routes {
    fn visit<T: Tool>(&mut self) {
        self.0 = std::mem::take(&mut self.0)
            .route(&format!("/_{}", T::NAME), post(answer::<T>))
            .route(&format!("/{{index}}/_{}", T::NAME), post(answer::<T>));
    }
}

async fn answer<T: Tool>(mut call: Call) -> Result<Json<ReplyTo<T>>> {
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
