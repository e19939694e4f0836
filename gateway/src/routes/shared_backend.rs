//! Middleware for a backend that several nodes share. Each request first waits for the catalogue to
//! include the other nodes' changes.

use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use xerj_proto::fault::{Fault, FaultKind};

use crate::error::ApiError;
use crate::node::Node;

/// The route prefixes that still answer during a backend outage, because operators use them to
/// diagnose it.
const DIAGNOSTIC_ROUTES: [&str; 8] = [
    "/_autoindex",
    "/_cluster/health",
    "/_pipeline",
    "/_relay",
    "/_ui",
    "/llms.txt",
    "/mcp",
    "/metrics",
];

/// Updates the catalogue, so that every change that another node has acknowledged applies to this
/// request, including the revocation of a key. A failure is recorded as an [`Outage`].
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

/// A request extension with the error that prevented the catalogue from being updated.
#[derive(Clone)]
struct Outage(Arc<ApiError>);

/// Rejects a request during an outage, unless its route is `/` or one of [`DIAGNOSTIC_ROUTES`].
pub(super) async fn refuse_in_outage(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    match request.extensions().get::<Outage>() {
        Some(Outage(error))
            if route != "/"
                && !DIAGNOSTIC_ROUTES.iter().any(|prefix| route.starts_with(prefix)) =>
        {
            let refusal =
                ApiError::from(Fault::new(FaultKind::BACKEND_UNAVAILABLE, error.reason()));
            crate::request::drain(request.into_body().into_data_stream()).await;
            refusal.into_response()
        }
        _ => next.run(request).await,
    }
}
