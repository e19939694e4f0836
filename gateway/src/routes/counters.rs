//! Middleware that maintains the gateway's own request counters, which `/_pipeline` reports.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;

use super::pages;
use crate::node::Node;

static IN_FLIGHT: AtomicU64 = AtomicU64::new(0);

/// A guard that decrements [`IN_FLIGHT`] when a request ends, even if its client disconnects.
struct InFlight;

impl Drop for InFlight {
    fn drop(&mut self) {
        IN_FLIGHT.fetch_sub(1, Ordering::Relaxed);
    }
}

pub(super) fn in_flight() -> u64 {
    IN_FLIGHT.load(Ordering::Relaxed)
}

pub(super) async fn count(State(node): State<Arc<Node>>, request: Request, next: Next) -> Response {
    // Monitoring requests should not make the gateway look busy.
    let is_monitoring = ["/_pipeline", "/_cluster/health", "/metrics"]
        .iter()
        .any(|route| request.uri().path().starts_with(route));
    let is_ui_poll = request.headers().contains_key(pages::POLL_HEADER);
    let _in_flight = (!is_monitoring && !is_ui_poll).then(|| {
        IN_FLIGHT.fetch_add(1, Ordering::Relaxed);
        InFlight
    });
    let response = next.run(request).await;
    if !is_ui_poll {
        node.stage.count_done(1, response.body().size_hint().lower());
    }
    if response.status().is_server_error() {
        node.stage.count_error();
    }
    response
}
