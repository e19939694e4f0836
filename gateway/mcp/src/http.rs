//! Implements MCP's Streamable HTTP transport, with one JSON reply to each POST.
//!
//! No state is kept between requests, so a host does not notice a restart of the gateway. The
//! session id is used only to find the request that a cancellation refers to.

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

use crate::McpServer;
use crate::message::{Decoded, MAX_MESSAGE_BYTES, MessageDecoder, too_long};
use crate::server::cancelled;

const SESSION_HEADER: &str = "mcp-session-id";

/// An MCP endpoint for any number of hosts. The caller must have checked each request's key and
/// origin.
#[derive(Default)]
pub struct HttpEndpoint {
    /// The cancellation signal of each request in flight, keyed by its session and request id.
    in_flight: Mutex<HashMap<(HeaderValue, RequestId), Weak<Notify>>>,
}

impl HttpEndpoint {
    /// Answers a POST request. Dropping the future cancels the tool call.
    pub async fn answer(&self, server: McpServer, request: Request<&[u8]>) -> Response<Vec<u8>> {
        let (parts, body) = request.into_parts();
        // The decoder ignores blank lines, but an empty HTTP body is an error. Replacing it with
        // `null` makes the decoder reject it.
        let body = if body.trim_ascii().is_empty() { b"null" } else { body };
        let is_too_long = body.len() > MAX_MESSAGE_BYTES;
        let decoded =
            if is_too_long { too_long() } else { MessageDecoder::without_handshake().decode(body) };
        let message = match decoded {
            Decoded::Message(message) => *message,
            Decoded::Rejected(error) => return reply(StatusCode::BAD_REQUEST, &error),
            Decoded::Ignored => return without_body(StatusCode::ACCEPTED),
        };
        let session = parts.headers.get(SESSION_HEADER).cloned();
        let cancellation = Arc::new(Notify::new());
        let mut id = None;
        let mut is_handshake = false;
        match &message {
            ClientJsonRpcMessage::Request(request) => {
                id = Some(request.id.clone());
                is_handshake = matches!(request.request, ClientRequest::InitializeRequest(_));
                let mut in_flight = self.in_flight.lock();
                in_flight.retain(|_, cancellation| cancellation.strong_count() > 0);
                if let Some(session) = session {
                    in_flight.insert((session, request.id.clone()), Arc::downgrade(&cancellation));
                }
            }
            ClientJsonRpcMessage::Notification(JsonRpcNotification {
                notification: ClientNotification::CancelledNotification(notice),
                ..
            }) => self.cancel(session.zip(notice.params.request_id.clone())),
            _ => {}
        }
        let request = Request::from_parts(parts, json!(message).to_string());
        let mut response = tokio::select! {
            response = serve(server, request) => response,
            () = cancellation.notified() => {
                reply(StatusCode::OK, &json!({"jsonrpc": "2.0", "id": id, "error": cancelled()}))
            }
        };
        if is_handshake && let Some(session) = new_session() {
            response.headers_mut().insert(SESSION_HEADER, session);
        }
        response
    }

    fn cancel(&self, request: Option<(HeaderValue, RequestId)>) {
        let cancellation = request.and_then(|key| self.in_flight.lock().get(&key)?.upgrade());
        cancellation.into_iter().for_each(|cancellation| cancellation.notify_one());
    }
}

async fn serve(server: McpServer, mut request: Request<String>) -> Response<Vec<u8>> {
    // rmcp requires these headers, although every reply here is JSON and the body has already been
    // parsed.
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

/// Generates a session id. It is random, so that one host cannot cancel another's request.
fn new_session() -> Option<HeaderValue> {
    let high = getrandom::u64().ok()?;
    let low = getrandom::u64().ok()?;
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
