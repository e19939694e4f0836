//! Paths that the table of routes alone would get wrong.

use axum::extract::Request;
use axum::http::Method;
use axum::http::header::ACCEPT;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// Drops a trailing slash, and tells an index from the route of the same name. With a letter
/// escaped, the name matches only `/{index}`.
pub(super) async fn respell(mut request: Request) -> Request {
    let uri = request.uri();
    let path = match uri.path().strip_suffix('/').unwrap_or(uri.path()) {
        "/metrics" if !is_scrape(&request) => "/%6Detrics",
        "/llms.txt" if request.method() != Method::GET => "/%6Clms.txt",
        "/mcp" if !is_mcp(&request) => "/%6Dcp",
        "" => "/",
        // To forget a memory by an empty id must not drop its namespace.
        path if path.starts_with("/_memory/") && request.method() == Method::DELETE => uri.path(),
        path => path,
    };
    if path != uri.path()
        && let Ok(respelt) =
            uri.query().map_or_else(|| path.parse(), |query| format!("{path}?{query}").parse())
    {
        *request.uri_mut() = respelt;
    }
    request
}

/// A client of Elasticsearch names JSON first among what it accepts, and Prometheus never does.
fn is_scrape(request: &Request) -> bool {
    let accepted = request.headers().get(ACCEPT).and_then(|value| value.to_str().ok());
    let preferred = accepted.and_then(|media_types| media_types.split(',').next());
    request.method() == Method::GET
        && !preferred.is_some_and(|media_type| media_type.contains("json"))
}

/// A host ends its session by `DELETE /mcp`, which must not delete an index.
fn is_mcp(request: &Request) -> bool {
    let headers = request.headers();
    let accepted = headers.get(ACCEPT).and_then(|value| value.to_str().ok());
    request.method() == Method::POST
        || headers.keys().any(|name| name.as_str().starts_with("mcp-"))
        || accepted.is_some_and(|media_types| media_types.contains("text/event-stream"))
}

/// Keeps `/{index}` from taking an unknown `/_route` for an index. To create one by such a name
/// gets the rules for names instead.
pub(super) async fn refuse_unknown_route(request: Request, next: Next) -> Response {
    let path = request.uri().path();
    if path.starts_with("/_") && path != "/_all" && request.method() != Method::PUT {
        return super::no_route(request.method().clone(), request.uri().clone())
            .await
            .into_response();
    }
    next.run(request).await
}
