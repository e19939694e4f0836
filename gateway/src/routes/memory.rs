//! The routes under `/_memory`, which store, recall, list and delete memories.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;
use xerj_api::{DropReply, ForgetReply, MemoryList, RecallReply, StoreReply, StoreRequest};

use crate::error::{ApiError, Result};
use crate::memory::Namespace;
use crate::node::Node;
use crate::request::ApiCall;

const DEFAULT_PAGE_SIZE: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoArguments {}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Page {
    from: Option<usize>,
    size: Option<usize>,
}

pub(super) fn routes() -> Router<Arc<Node>> {
    Router::new()
        .route("/_memory/{namespace}", post(store).get(list).delete(erase))
        .route("/_memory/{namespace}/_recall", post(recall))
        .route("/_memory/{namespace}/{id}", delete(forget))
}

async fn store(mut call: ApiCall) -> Result<(StatusCode, Json<StoreReply>)> {
    let mut request: StoreRequest = call.json_body()?;
    // Parsing through `Value` can reformat numbers, so the metadata is read again from the raw
    // body.
    if let Ok(as_written) = serde_json::from_slice::<StoreRequest>(&call.body) {
        request.metadata = as_written.metadata;
    }
    let reply = namespace(&call)?.store(request).await?;
    Ok((if reply.created { StatusCode::CREATED } else { StatusCode::OK }, Json(reply)))
}

async fn recall(mut call: ApiCall) -> Result<Json<RecallReply>> {
    Ok(Json(namespace(&call)?.recall(call.json_body()?).await?))
}

async fn list(mut call: ApiCall) -> Result<Json<MemoryList>> {
    let from_in_url = call.take_param("from")?;
    let size_in_url = call.take_param("size")?;
    let page: Page = call.json_body()?;
    let from = from_in_url.or(page.from).unwrap_or(0);
    let size = size_in_url.or(page.size).unwrap_or(DEFAULT_PAGE_SIZE);
    Ok(Json(namespace(&call)?.list(from, size).await?))
}

async fn forget(mut call: ApiCall) -> Result<Response> {
    let NoArguments {} = call.json_body()?;
    let namespace = namespace(&call)?;
    let id = call.path_param("id").to_owned();
    let forgotten = namespace.forget(&id).await?;
    let missing = format!("[{}] has no memory [{id}]; list it to see the ids", namespace.name);
    let reply = ForgetReply { namespace: namespace.name, id, forgotten };
    Ok(if forgotten { Json(reply).into_response() } else { not_found(missing, "forgotten") })
}

async fn erase(mut call: ApiCall) -> Result<Response> {
    let NoArguments {} = call.json_body()?;
    let name = call.path_param("namespace").to_owned();
    let dropped = namespace(&call)?.erase().await?;
    let missing =
        format!("there is no namespace [{name}]; /_cat/indices/.xerj-memory-* lists them");
    let reply = DropReply { namespace: name, dropped };
    Ok(if dropped { Json(reply).into_response() } else { not_found(missing, "dropped") })
}

fn namespace(call: &ApiCall) -> Result<Namespace> {
    Namespace::named(&call.node, call.scope.clone(), call.path_param("namespace"))
}

/// Builds a 404 error whose body also sets `flag` to false, since callers check that field.
fn not_found(reason: String, flag: &str) -> Response {
    let mut body = ApiError::not_found(reason).to_json();
    body[flag] = json!(false);
    (StatusCode::NOT_FOUND, Json(body)).into_response()
}
