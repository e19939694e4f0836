//! A backend that other nodes change too: each request first hears what they have done.

use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use xerj_proto::fault::{Fault, Kind};

use crate::error::ApiError;
use crate::node::Node;

/// The routes that say what is wrong, which still answer in an outage.
const FOR_OPERATORS: [&str; 8] = [
    "/_autoindex",
    "/_cluster/health",
    "/_pipeline",
    "/_relay",
    "/_ui",
    "/llms.txt",
    "/mcp",
    "/metrics",
];

/// What another node of a shared backend has acknowledged holds here too, a revoked key included.
pub(super) async fn sync(
    State(node): State<Arc<Node>>,
    mut request: Request,
    next: Next,
) -> Response {
    if node.backend.is_shared()
        && let Err(error) = node.sync().await
    {
        request.extensions_mut().insert(Outage(Arc::new(error)));
    }
    next.run(request).await
}

/// Why the catalogue may be out of date.
#[derive(Clone)]
struct Outage(Arc<ApiError>);

pub(super) async fn refuse_in_outage(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    match request.extensions().get::<Outage>() {
        Some(Outage(error))
            if route != "/" && !FOR_OPERATORS.iter().any(|it| route.starts_with(it)) =>
        {
            let refusal = ApiError::from(Fault::new(Kind::BACKEND_UNAVAILABLE, error.reason()));
            crate::request::drain(request.into_body().into_data_stream()).await;
            refusal.into_response()
        }
        _ => next.run(request).await,
    }
}
