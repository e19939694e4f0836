//! The table of HTTP routes, and the middleware that every request passes through.
//!
//! Each submodule holds the handlers of one API. A handler reads its request through an
//! [`ApiCall`](crate::request::ApiCall). A new route also needs an entry in `access/rules.rs`, or
//! it is denied to everyone.

mod analyze;
mod autoindex;
mod cat;
mod code;
mod counters;
mod documents;
mod field_caps;
mod graph;
mod health;
mod indices;
mod mcp;
mod memory;
mod metrics;
mod node_info;
mod pages;
mod paths;
mod relay;
mod search;
mod security;
mod shared_backend;

use std::sync::Arc;

use axum::http::{Method, StatusCode, Uri};
use axum::middleware::{from_fn, from_fn_with_state, map_request};
use axum::routing::{get, post};
use axum::{Extension, Router};
use xerj_proto::fault::FaultKind;

pub(crate) use self::pages::is_asset;
use crate::error::ApiError;
use crate::node::Node;
use crate::{access, reply};

/// Builds the router. From the outside in, a request is counted, has its reply formatted, syncs
/// with a shared backend, is authenticated, has its path normalized, is routed, and is authorized.
pub(crate) fn router(node: Arc<Node>) -> Router {
    node.stage.set_report_callback(|report| report.queued = counters::in_flight());
    let routes = table()
        .route_layer(from_fn(shared_backend::refuse_in_outage))
        .route_layer(from_fn(access::authorize))
        .fallback(no_route)
        .method_not_allowed_fallback(wrong_method)
        .with_state(Arc::clone(&node));
    // A router's own layers run after it has chosen a route, which is too late to change the path,
    // so the routes are nested in an outer router.
    let guarded = Router::new()
        .fallback_service(routes)
        .layer(map_request(paths::normalize_path))
        .layer(from_fn_with_state(Arc::clone(&node), access::authenticate))
        .layer(from_fn_with_state(Arc::clone(&node), shared_backend::sync));
    guarded
        .clone()
        .layer(Extension(mcp::InternalRouter(guarded)))
        .layer(from_fn(reply::format_reply))
        .layer(from_fn_with_state(node, counters::count))
}

fn table() -> Router<Arc<Node>> {
    Router::new()
        .route("/", get(node_info::about))
        .route("/_cluster/health", get(health::health))
        .route("/_cluster/health/{index}", get(health::health))
        .route("/_pipeline", get(node_info::pipeline))
        .route("/_pipeline/{stage}", get(node_info::stage))
        .route("/metrics", get(metrics::metrics))
        .route("/_autoindex", get(autoindex::list).post(autoindex::start))
        .route("/_autoindex/{prefix}", get(autoindex::status).delete(autoindex::forget))
        .route("/_autoindex/{prefix}/_cancel", post(autoindex::cancel))
        .route("/_autoindex/{prefix}/skipped", get(autoindex::skipped))
        .route("/_autoindex/{prefix}/why", get(autoindex::why))
        .route("/_relay/{call}", post(relay::relay))
        .route("/mcp", post(mcp::answer))
        .merge(pages::routes())
        .merge(search::routes())
        .merge(documents::routes())
        .merge(indices::routes())
        .merge(graph::routes())
        .merge(memory::routes())
        .merge(security::routes())
        .merge(cat::routes())
        .merge(analyze::routes())
        .merge(field_caps::routes())
        .merge(code::routes())
}

async fn no_route(method: Method, uri: Uri) -> ApiError {
    let path = uri.path();
    let remedy = "searches go to /{index}/_search, and /_cat/indices lists the indices";
    ApiError::illegal_argument(format!(
        "no handler found for uri [{path}] and method [{method}]; {remedy}"
    ))
}

async fn wrong_method(method: Method, uri: Uri) -> ApiError {
    let reason = format!(
        "[{}] does not take [{method}]; the Allow header lists the methods that it takes",
        uri.path()
    );
    ApiError::new(StatusCode::METHOD_NOT_ALLOWED, FaultKind::ILLEGAL_ARGUMENT.name, reason)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lists a router's methods and paths. It parses the `Debug` output, the only place where axum
    /// exposes them.
    fn list_routes(router: &Router<Arc<Node>>) -> Vec<(Method, String)> {
        let text = format!("{router:?}");
        let text = text.split("fallback_router").next().unwrap();
        let between =
            |text: &str, start: &str| Some(text.split_once(start)?.1.split_once('"')?.0.to_owned());
        let entries = || text.split("RouteId(").skip(1).filter_map(|entry| entry.split_once("): "));
        let mut routes = Vec::new();
        for (id, entry) in entries() {
            let Some(methods) = between(entry, "allow_header: Bytes(b\"") else { continue };
            let named = entries().find(|(other, entry)| *other == id && entry.starts_with('"'));
            let path = between(named.unwrap().1, "\"").unwrap();
            routes.extend(methods.split(',').map(|method| (method.parse().unwrap(), path.clone())));
        }
        let with_methods = text.matches("MethodRouter(").count();
        assert_eq!(
            text.matches("allow_header: Bytes(").count(),
            with_methods,
            "a route accepts any method, so its methods cannot be listed"
        );
        routes
    }

    fn without_rule(router: &Router<Arc<Node>>) -> Vec<(Method, String)> {
        list_routes(router)
            .into_iter()
            .filter(|(method, path)| !access::has_rule(method, path))
            .collect()
    }

    #[test]
    fn every_route_has_a_rule_and_a_new_one_has_none() {
        assert!(list_routes(&table()).len() > 150);
        assert_eq!(without_rule(&table()), []);
        let wider = table().route("/_new", post(no_route)).route("/metrics", post(no_route));
        assert_eq!(without_rule(&wider).len(), 2);
    }
}
