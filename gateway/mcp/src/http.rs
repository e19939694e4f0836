//! Implements MCP's Streamable HTTP transport, with one JSON reply to each POST.
//!
//! No state is kept between requests, so a host does not notice a restart of the gateway. The
//! session id is used only to find the request that a cancellation refers to.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use http::header::{ACCEPT, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, RequestId};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::McpServer;
use crate::batch::{cancelled_id, request_id};
use crate::message::{Batch, Decoded, MAX_MESSAGE_BYTES, MessageDecoder, too_long};
use crate::server::cancelled;

const SESSION_HEADER: &str = "mcp-session-id";
const REVISION_HEADER: &str = "mcp-protocol-version";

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
        let revision = parts.headers.get(REVISION_HEADER).map(HeaderValue::as_bytes);
        let mut decoder = MessageDecoder::without_handshake(revision);
        match if is_too_long { too_long() } else { decoder.decode(body) } {
            Decoded::Message(message) => {
                let cancellation = self.register(&parts, &message);
                answer_message(server, parts, *message, &cancellation).await
            }
            Decoded::Batch(batch) => self.answer_batch(server, parts, batch).await,
            Decoded::Rejected(error) => reply(StatusCode::BAD_REQUEST, &error),
            Decoded::Ignored => without_body(StatusCode::ACCEPTED),
        }
    }

    /// Answers the members of a batch in turn, so that it counts as one call against the gateway's
    /// limit. All are registered first, so that one that is still waiting can be cancelled too.
    async fn answer_batch(
        &self,
        server: McpServer,
        parts: Parts,
        batch: Batch,
    ) -> Response<Vec<u8>> {
        let cancellations =
            Vec::from_iter(batch.messages.iter().map(|message| self.register(&parts, message)));
        let mut replies = batch.rejections;
        for (message, cancellation) in batch.messages.into_iter().zip(&cancellations) {
            let id = request_id(&message).cloned();
            let response =
                answer_message(server.clone(), parts.clone(), message, cancellation).await;
            let Some(id) = id else { continue };
            replies.push(serde_json::from_slice(response.body()).unwrap_or_else(|_| {
                // rmcp refuses some requests in plain text.
                let text = String::from_utf8_lossy(response.body()).into_owned();
                json!({"jsonrpc": "2.0", "id": id, "error": ErrorData::invalid_request(text, None)})
            }));
        }
        if replies.is_empty() {
            return without_body(StatusCode::ACCEPTED);
        }
        reply(StatusCode::OK, &replies.into())
    }

    /// Returns the signal that cancels `message`. If it is itself a cancellation, it is applied.
    fn register(&self, parts: &Parts, message: &ClientJsonRpcMessage) -> Arc<Notify> {
        let session = parts.headers.get(SESSION_HEADER).cloned();
        let cancellation = Arc::new(Notify::new());
        if let Some(key) = session.clone().zip(request_id(message).cloned()) {
            let mut in_flight = self.in_flight.lock();
            in_flight.retain(|_, cancellation| cancellation.strong_count() > 0);
            in_flight.insert(key, Arc::downgrade(&cancellation));
        }
        self.cancel(session.zip(cancelled_id(message).cloned()));
        cancellation
    }

    fn cancel(&self, request: Option<(HeaderValue, RequestId)>) {
        let cancellation = request.and_then(|key| self.in_flight.lock().get(&key)?.upgrade());
        cancellation.into_iter().for_each(|cancellation| cancellation.notify_one());
    }
}

async fn answer_message(
    server: McpServer,
    parts: Parts,
    message: ClientJsonRpcMessage,
    cancellation: &Notify,
) -> Response<Vec<u8>> {
    let is_handshake = matches!(&message, ClientJsonRpcMessage::Request(request)
        if matches!(request.request, ClientRequest::InitializeRequest(_)));
    let request = Request::from_parts(parts, json!(message).to_string());
    let mut response = tokio::select! {
        biased;
        () = cancellation.notified() => {
            let id = request_id(&message);
            reply(StatusCode::OK, &json!({"jsonrpc": "2.0", "id": id, "error": cancelled()}))
        }
        response = serve(server, request) => response,
    };
    if is_handshake && let Some(session) = new_session() {
        response.headers_mut().insert(SESSION_HEADER, session);
    }
    response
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
