//! The table of routes, and what is done to every request.

mod autoindex;
mod code;
mod metrics;
mod operators;
mod search;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Router;
use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde_json::Value;
use xerj_api::{DefRequest, FindRequest, GrepRequest, MapRequest, ReadRequest, ReferencesRequest};
use xerj_tools::Tool;

use crate::access;
use crate::error::ApiError;
use crate::node::Node;

pub(crate) fn router(node: Arc<Node>) -> Router {
    node.stage.describe_with(|report| report.queued = IN_FLIGHT.load(Ordering::Relaxed));
    Router::new()
        .route("/", get(operators::about))
        .route("/_cluster/health", get(operators::health))
        .route("/_pipeline", get(operators::pipeline))
        .route("/_pipeline/{stage}", get(operators::stage))
        .route("/metrics", get(metrics::metrics))
        .route("/_autoindex", get(autoindex::list).post(autoindex::start))
        .route("/_autoindex/{prefix}", get(autoindex::status).delete(autoindex::forget))
        .route("/_autoindex/{prefix}/_cancel", post(autoindex::cancel))
        .route("/_autoindex/{prefix}/skipped", get(autoindex::skipped))
        .route("/_search", get(search::search).post(search::search))
        .route("/{index}/_search", get(search::search).post(search::search))
        .route("/_count", get(search::count).post(search::count))
        .route("/{index}/_count", get(search::count).post(search::count))
        .merge(tool::<FindRequest>())
        .merge(tool::<GrepRequest>())
        .merge(tool::<DefRequest>())
        .merge(tool::<ReferencesRequest>())
        .merge(tool::<ReadRequest>())
        .merge(tool::<MapRequest>())
        .fallback(no_route)
        .method_not_allowed_fallback(wrong_method)
        .layer(from_fn_with_state(Arc::clone(&node), access::guard))
        .layer(from_fn(prettify))
        .layer(from_fn_with_state(Arc::clone(&node), count))
        .with_state(node)
}

fn tool<T>() -> Router<Arc<Node>>
where
    T: Tool<Hit: Send, Summary: Send> + Send + Sync + 'static,
{
    Router::new()
        .route(&format!("/_{}", T::NAME), post(code::answer::<T>))
        .route(&format!("/{{index}}/_{}", T::NAME), post(code::answer::<T>))
}

async fn no_route(method: Method, uri: Uri) -> ApiError {
    let path = uri.path();
    let cure = "searches go to /{index}/_search, and /_autoindex lists what is indexed";
    ApiError::illegal_argument(format!(
        "no handler found for uri [{path}] and method [{method}]; {cure}"
    ))
}

async fn wrong_method(method: Method, uri: Uri) -> ApiError {
    let reason =
        format!("[{}] does not take [{method}]; the Allow header lists what it takes", uri.path());
    ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "illegal_argument_exception", reason)
}

static IN_FLIGHT: AtomicU64 = AtomicU64::new(0);

/// Also counts a request out when its client leaves.
struct InFlight;

impl Drop for InFlight {
    fn drop(&mut self) {
        IN_FLIGHT.fetch_sub(1, Ordering::Relaxed);
    }
}

async fn count(State(node): State<Arc<Node>>, request: Request, next: Next) -> Response {
    // Looking at the pipeline should not make the gateway look busy.
    let is_looking = ["/_pipeline", "/_cluster/health", "/metrics"]
        .iter()
        .any(|route| request.uri().path().starts_with(route));
    let _in_flight = (!is_looking).then(|| {
        IN_FLIGHT.fetch_add(1, Ordering::Relaxed);
        InFlight
    });
    let response = next.run(request).await;
    node.stage.count_done(1, response.body().size_hint().lower());
    if response.status().is_server_error() {
        node.stage.count_error();
    }
    response
}

/// `?pretty`.
async fn prettify(request: Request, next: Next) -> Response {
    let mut parameters = request.uri().query().unwrap_or_default().split('&');
    let is_asked =
        parameters.any(|parameter| ["pretty", "pretty=", "pretty=true"].contains(&parameter));
    let response = next.run(request).await;
    if !is_asked {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    parts.headers.remove(axum::http::header::CONTENT_LENGTH);
    match serde_json::from_slice::<Value>(&bytes) {
        Ok(json) => (parts, format!("{json:#}\n")).into_response(),
        Err(_) => (parts, bytes).into_response(),
    }
}
