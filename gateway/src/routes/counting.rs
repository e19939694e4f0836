//! The gateway's own counters in `/_pipeline`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;

use super::pages;
use crate::node::Node;

static IN_FLIGHT: AtomicU64 = AtomicU64::new(0);

/// Also counts a request out when its client leaves.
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
    // Looking at the pipeline should not make the gateway look busy.
    let is_looking = ["/_pipeline", "/_cluster/health", "/metrics"]
        .iter()
        .any(|route| request.uri().path().starts_with(route));
    let is_page = request.headers().contains_key(pages::POLL);
    let _in_flight = (!is_looking && !is_page).then(|| {
        IN_FLIGHT.fetch_add(1, Ordering::Relaxed);
        InFlight
    });
    let response = next.run(request).await;
    if !is_page {
        node.stage.count_done(1, response.body().size_hint().lower());
    }
    if response.status().is_server_error() {
        node.stage.count_error();
    }
    response
}
