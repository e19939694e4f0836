//! `/mcp`. Its tools call this gateway's own routes with the request's key, as any client would.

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
use xerj_mcp::{HttpEndpoint, Server, Source, Toolset};
use xerj_proto::fault::{Fault, Kind, check_cancelled};

use crate::access;
use crate::error::Result;
use crate::request::Call;

/// Each holds a thread while it waits for a route, which needs one of the same 512.
const MAX_CALLS: usize = 256;

/// How soon a cancelled call ends.
const GLANCE: Duration = Duration::from_millis(100);

static CALLS: Semaphore = Semaphore::const_new(MAX_CALLS);
static ENDPOINT: LazyLock<HttpEndpoint> = LazyLock::new(HttpEndpoint::default);

/// Every route, behind the check of keys.
#[derive(Clone)]
pub(super) struct Routes(pub(super) Router);

pub(super) async fn answer(
    Extension(routes): Extension<Routes>,
    mut call: Call,
) -> Result<Response> {
    access::check_origin(&call.headers)?;
    let toolset = call.take("tools")?.unwrap_or(Toolset::All);
    call.finish_url()?;
    let _turn = CALLS.try_acquire().map_err(|_| {
        let reason =
            format!("{MAX_CALLS} MCP calls are under way; send fewer at once, and try again");
        Fault::new(Kind::OVERLOADED, reason)
    })?;
    let runtime = Handle::current();
    let exchange = move |request| runtime.block_on(routes.exchange(request));
    let client = Client::direct(Arc::new(exchange), call.headers.get(AUTHORIZATION).cloned());
    let mut request = Request::new(&call.body[..]);
    (*request.method_mut(), *request.headers_mut()) = (call.method.clone(), call.headers.clone());
    Ok(ENDPOINT.answer(Server::new(Source::Node(client), toolset), request).await.map(Body::from))
}

impl Routes {
    async fn exchange(&self, request: Request<String>) -> io::Result<(u16, String)> {
        let unwanted = async {
            while check_cancelled().is_ok() {
                tokio::time::sleep(GLANCE).await;
            }
        };
        let Ok(response) = tokio::select! {
            response = TowerToHyperService::new(self.0.clone()).call(request) => response,
            () = unwanted => return Err(io::Error::other("the call was cancelled")),
        };
        let status = response.status().as_u16();
        let body = axum::body::to_bytes(response.into_body(), usize::MAX).await;
        Ok((status, String::from_utf8_lossy(&body.map_err(io::Error::other)?).into_owned()))
    }
}
