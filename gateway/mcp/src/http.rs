//! Streamable HTTP, with one reply of JSON to each POST.
//!
//! Nothing is kept between requests, so a host notices no restart of the gateway. A session's id
//! only tells whose request a cancellation means.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcNotification, RequestId,
};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::Server;
use crate::message::{Decoded, Decoder, MAX_MESSAGE_BYTES, too_long};
use crate::server::cancelled;

const SESSION: &str = "mcp-session-id";

/// Serves any number of hosts. Whoever calls it has checked their keys and origins.
#[derive(Default)]
pub struct HttpEndpoint {
    under_way: Mutex<HashMap<(HeaderValue, RequestId), Weak<Notify>>>,
}

impl HttpEndpoint {
    /// Answers a POST. Dropping the future cancels its call.
    pub async fn answer(&self, server: Server, request: Request<&[u8]>) -> Response<Vec<u8>> {
        let (parts, body) = request.into_parts();
        // Only between the lines of a stream is nothing no fault.
        let body = if body.trim_ascii().is_empty() { b"null" } else { body };
        let is_too_long = body.len() > MAX_MESSAGE_BYTES;
        let message =
            match if is_too_long { too_long() } else { Decoder::past_handshake().decode(body) } {
                Decoded::Message(message) => *message,
                Decoded::Rejected(error) => return reply(StatusCode::BAD_REQUEST, &error),
                Decoded::Ignored => return without_body(StatusCode::ACCEPTED),
            };
        let session = parts.headers.get(SESSION).cloned();
        let cancellation = Arc::new(Notify::new());
        let (mut id, mut is_handshake) = (None, false);
        match &message {
            ClientJsonRpcMessage::Request(request) => {
                id = Some(request.id.clone());
                is_handshake = matches!(request.request, ClientRequest::InitializeRequest(_));
                let mut under_way = self.under_way.lock();
                under_way.retain(|_, cancellation| cancellation.strong_count() > 0);
                under_way
                    .extend(session.zip(id.clone()).map(|it| (it, Arc::downgrade(&cancellation))));
            }
            ClientJsonRpcMessage::Notification(JsonRpcNotification {
                notification: ClientNotification::CancelledNotification(notice),
                ..
            }) => self.cancel(session.zip(notice.params.request_id.clone())),
            _ => {}
        }
        let mut response = tokio::select! {
            response = serve(server, Request::from_parts(parts, json!(message).to_string())) => response,
            () = cancellation.notified() => {
                reply(StatusCode::OK, &json!({"jsonrpc": "2.0", "id": id, "error": cancelled()}))
            }
        };
        if is_handshake && let Some(session) = new_session() {
            response.headers_mut().insert(SESSION, session);
        }
        response
    }

    fn cancel(&self, request: Option<(HeaderValue, RequestId)>) {
        let cancellation = request.and_then(|it| self.under_way.lock().get(&it)?.upgrade());
        cancellation.into_iter().for_each(|cancellation| cancellation.notify_one());
    }
}

async fn serve(server: Server, mut request: Request<String>) -> Response<Vec<u8>> {
    // rmcp insists on these, though every reply here is JSON and every body was read as such.
    let headers = request.headers_mut();
    headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(usize::MAX)
        .disable_allowed_hosts();
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(server.clone()), sessions, config);
    let (parts, body) = service.handle(request).await.into_parts();
    let Ok(body) = body.collect().await;
    Response::from_parts(parts, body.to_bytes().into())
}

/// Nobody can guess it, so nobody can cancel another's request.
fn new_session() -> Option<HeaderValue> {
    let [high, low] = [getrandom::u64().ok()?, getrandom::u64().ok()?];
    format!("{high:016x}{low:016x}").try_into().ok()
}

fn reply(status: StatusCode, body: &Value) -> Response<Vec<u8>> {
    let mut response = without_body(status).map(|_| body.to_string().into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

fn without_body(status: StatusCode) -> Response<Vec<u8>> {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}
