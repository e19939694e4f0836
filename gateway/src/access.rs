//! The one place that decides whether a request is served.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use crate::error::ApiError;
use crate::node::Node;

const CURE: &str = "send `Authorization: ApiKey KEY` with the key from admin.key in the node's \
                    data folder; commands take it as --api-key or XERJ_API_KEY";

pub(crate) async fn guard(State(node): State<Arc<Node>>, request: Request, next: Next) -> Response {
    let Some(admin_key) = &node.stage.settings.admin_key else { return next.run(request).await };
    let fault = match presented_key(request.headers()) {
        Some(key) if key.as_bytes().ct_eq(admin_key.as_bytes()).into() => {
            return next.run(request).await;
        }
        Some(_) => "the API key is not valid for this node",
        None => "this node needs an API key",
    };
    let error =
        ApiError::new(StatusCode::UNAUTHORIZED, "security_exception", format!("{fault}; {CURE}"));
    ([(WWW_AUTHENTICATE, "ApiKey")], error).into_response()
}

fn presented_key(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    ["ApiKey", "Bearer"].iter().any(|known| known.eq_ignore_ascii_case(scheme)).then(|| key.trim())
}
