//! Middleware that applies `filter_path`, `pretty` and gzip compression to a reply.
//!
//! JSON is transformed token by token, so that keys keep their order and numbers keep their exact
//! text. If the request asks for none of these, the body passes through untouched.

mod filter_path;
mod pretty;
mod tokens;

use std::io::Write;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Query, Request};
use axum::http::header::{
    ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, VARY,
};
use axum::http::{HeaderName, HeaderValue, Method};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Deserialize;

use crate::error::{ApiError, ErrorMarker, Result};
use crate::tasks::run_blocking;

/// Elasticsearch's official clients refuse to use a server that does not send this header.
const PRODUCT_HEADER: HeaderName = HeaderName::from_static("x-elastic-product");
const COMPATIBLE_JSON: &str = "application/vnd.elasticsearch+json;compatible-with=8";

/// A reply below this size is transformed inline, which is faster than handing it to another
/// thread.
const SMALL_BYTES: usize = 8 << 10;

/// The transformations that a request asks for.
#[derive(Default, Deserialize)]
struct OutputOptions {
    pretty: Option<String>,
    filter_path: Option<String>,
    #[serde(skip)]
    is_compressed: bool,
}

/// Runs the request, applies its output options, and adds the headers that Elasticsearch's clients
/// expect.
pub(crate) async fn format_reply(request: Request, next: Next) -> Response {
    let is_compatible = header(&request, ACCEPT).contains("vnd.elasticsearch+json");
    let mut options = OutputOptions::from_request(&request);
    let response = next.run(request).await;
    let is_json =
        response.headers().get(CONTENT_TYPE).is_some_and(|value| value == "application/json");
    options.pretty.take_if(|value| !is_json || !["", "true"].contains(&value.as_str()));
    options
        .filter_path
        .take_if(|_| !is_json || response.extensions().get::<ErrorMarker>().is_some());
    let mut response = options.apply(response).await.unwrap_or_else(IntoResponse::into_response);
    let headers = response.headers_mut();
    headers.insert(PRODUCT_HEADER, HeaderValue::from_static("Elasticsearch"));
    if is_json && is_compatible {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(COMPATIBLE_JSON));
    }
    response
}

fn header(request: &Request, name: HeaderName) -> &str {
    request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// Returns whether one item of `Accept-Encoding`, such as `gzip;q=0.5`, allows gzip.
fn allows_gzip(item: &str) -> bool {
    let (name, weight) = item.split_once(';').unwrap_or((item, ""));
    let is_refused =
        weight.trim().strip_prefix("q=").is_some_and(|weight| weight.parse() == Ok(0.0_f32));
    name.trim().eq_ignore_ascii_case("gzip") && !is_refused
}

impl OutputOptions {
    fn from_request(request: &Request) -> Self {
        let mut options = Self::default();
        if request.method() == Method::HEAD {
            return options;
        }
        let query = request.uri().query().unwrap_or_default();
        if query.contains("pretty") || query.contains("filter_path") {
            options = Query::try_from_uri(request.uri())
                .map(|Query(options)| options)
                .unwrap_or_default();
        }
        options.is_compressed = header(request, ACCEPT_ENCODING).split(',').any(allows_gzip);
        options
    }

    async fn apply(self, response: Response) -> Result<Response> {
        let is_requested =
            self.pretty.is_some() || self.filter_path.is_some() || self.is_compressed;
        // A body of unknown length is a stream, which must not be buffered.
        if !is_requested || response.body().size_hint().exact().is_none_or(|length| length == 0) {
            return Ok(response);
        }
        let (mut parts, body) = response.into_parts();
        parts.headers.remove(CONTENT_LENGTH);
        if self.is_compressed {
            parts.headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
            parts.headers.insert(VARY, HeaderValue::from_name(ACCEPT_ENCODING));
        }
        let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(write_error)?;
        let is_cheap = bytes.len() < SMALL_BYTES && self.filter_path.is_none();
        let bytes = if is_cheap {
            self.rewrite(bytes)?
        } else {
            run_blocking(move || self.rewrite(bytes)).await?
        };
        Ok(Response::from_parts(parts, Body::from(bytes)))
    }

    fn rewrite(&self, mut bytes: Bytes) -> Result<Bytes> {
        if let Some(paths) = &self.filter_path {
            bytes = filter_path::filtered(bytes, paths);
        }
        if self.pretty.is_some() {
            bytes = pretty::indented(&bytes).into();
        }
        if self.is_compressed {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            bytes = encoder
                .write_all(&bytes)
                .and_then(|()| encoder.finish())
                .map_err(write_error)?
                .into();
        }
        Ok(bytes)
    }
}

fn write_error(error: impl std::fmt::Display) -> ApiError {
    ApiError::internal(format!(
        "cannot write the reply ({error}); the request itself was carried out"
    ))
}
