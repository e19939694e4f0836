//! Middleware for the paths that the route table alone would send to the wrong handler.

use axum::extract::Request;
use axum::http::Method;
use axum::http::header::ACCEPT;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// Drops a trailing slash, and distinguishes an index from a route with the same name, such as
/// `metrics`. If the index is meant, one letter is percent-encoded so that only `/{index}` matches.
pub(super) async fn normalize_path(mut request: Request) -> Request {
    let uri = request.uri();
    let path = match uri.path().strip_suffix('/').unwrap_or(uri.path()) {
        "/metrics" if !is_scrape(&request) => "/%6Detrics",
        "/llms.txt" if request.method() != Method::GET => "/%6Clms.txt",
        "/mcp" if !is_mcp(&request) => "/%6Dcp",
        "" => "/",
        // The slash is kept so that deleting a memory with an empty id does not drop its namespace.
        path if path.starts_with("/_memory/") && request.method() == Method::DELETE => uri.path(),
        path => path,
    };
    if path != uri.path()
        && let Ok(normalized) =
            uri.query().map_or_else(|| path.parse(), |query| format!("{path}?{query}").parse())
    {
        *request.uri_mut() = normalized;
    }
    request
}

/// Returns whether a request for `/metrics` is a Prometheus scrape. An Elasticsearch client lists
/// JSON first in `Accept`, and Prometheus never does.
fn is_scrape(request: &Request) -> bool {
    let accepted = request.headers().get(ACCEPT).and_then(|value| value.to_str().ok());
    let preferred = accepted.and_then(|media_types| media_types.split(',').next());
    request.method() == Method::GET
        && !preferred.is_some_and(|media_type| media_type.contains("json"))
}

/// Returns whether a request for `/mcp` comes from an MCP client. Such a client ends its session
/// with `DELETE /mcp`, which must not delete an index named `mcp`.
fn is_mcp(request: &Request) -> bool {
    let headers = request.headers();
    let accepted = headers.get(ACCEPT).and_then(|value| value.to_str().ok());
    request.method() == Method::POST
        || headers.keys().any(|name| name.as_str().starts_with("mcp-"))
        || accepted.is_some_and(|media_types| media_types.contains("text/event-stream"))
}

/// Reports an unknown `/_name` as a missing route instead of a missing index. A `PUT` is let
/// through, so that it gets the error that explains the rules for index names.
pub(super) async fn refuse_unknown_route(request: Request, next: Next) -> Response {
    let path = request.uri().path();
    if path.starts_with("/_") && path != "/_all" && request.method() != Method::PUT {
        return super::no_route(request.method().clone(), request.uri().clone())
            .await
            .into_response();
    }
    next.run(request).await
}
