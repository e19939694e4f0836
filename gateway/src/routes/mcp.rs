//! Serves MCP at `/mcp`. Each tool calls one of this gateway's own routes in-process, with the
//! caller's API key, as any other client would.

use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::body::Body;
use axum::http::Request;
use axum::http::header::AUTHORIZATION;
use axum::response::Response;
use axum::{Extension, Router};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use xerj_client::Client;
use xerj_mcp::{HttpEndpoint, McpServer, NodeSource, Toolset};
use xerj_proto::fault::{Fault, FaultKind, check_cancelled};

use crate::access;
use crate::error::Result;
use crate::request::ApiCall;

/// The maximum number of concurrent MCP calls. Each holds one of the runtime's 512 blocking threads
/// while it waits for a route, and the route needs another.
const MAX_CALLS: usize = 256;

/// How often a running call checks whether it was cancelled.
const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(100);

static CALLS: Semaphore = Semaphore::const_new(MAX_CALLS);
static ENDPOINT: LazyLock<HttpEndpoint> = LazyLock::new(HttpEndpoint::default);

/// The complete router, including authentication, through which tools make their requests.
#[derive(Clone)]
pub(super) struct InternalRouter(pub(super) Router);

pub(super) async fn answer(
    Extension(routes): Extension<InternalRouter>,
    mut call: ApiCall,
) -> Result<Response> {
    access::check_origin(&call.headers)?;
    let toolset = call.take_param("tools")?.unwrap_or(Toolset::All);
    call.reject_unused_params()?;
    let _permit = CALLS.try_acquire().map_err(|_| {
        let reason =
            format!("{MAX_CALLS} MCP calls are in progress; send fewer at once, and try again");
        Fault::new(FaultKind::OVERLOADED, reason)
    })?;
    let runtime = Handle::current();
    let exchange = move |request| runtime.block_on(routes.exchange(request));
    let client = Client::in_process(Arc::new(exchange), call.headers.get(AUTHORIZATION).cloned());
    let mut request = Request::new(&call.body[..]);
    *request.method_mut() = call.method.clone();
    *request.headers_mut() = call.headers.clone();
    Ok(ENDPOINT
        .answer(McpServer::new(NodeSource::Node(client), toolset), request)
        .await
        .map(Body::from))
}

impl InternalRouter {
    /// Sends a request through the router, and returns the response's status and body.
    async fn exchange(&self, request: Request<String>) -> io::Result<(u16, String)> {
        let cancelled = async {
            while check_cancelled().is_ok() {
                tokio::time::sleep(CANCEL_POLL_INTERVAL).await;
            }
        };
        let Ok(response) = tokio::select! {
            response = TowerToHyperService::new(self.0.clone()).call(request) => response,
            () = cancelled => return Err(io::Error::other("the call was cancelled")),
        };
        let status = response.status().as_u16();
        let body = axum::body::to_bytes(response.into_body(), usize::MAX).await;
        Ok((status, String::from_utf8_lossy(&body.map_err(io::Error::other)?).into_owned()))
    }
}
