//! Gives a reply the form that its request asked for: filtered, indented, compressed.
//!
//! JSON is reshaped token by token, so that keys keep their order and numbers their spelling. The
//! body of a reply to a request that asks for none of this is not touched.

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

use crate::error::{ApiError, Failed, Result};
use crate::node::blocking;

/// Official clients talk to no server that lacks this header.
const PRODUCT: HeaderName = HeaderName::from_static("x-elastic-product");
const COMPATIBLE_JSON: &str = "application/vnd.elasticsearch+json;compatible-with=8";

/// Less than this is reshaped sooner than it could be handed to another thread.
const SMALL_BYTES: usize = 8 << 10;

#[derive(Default, Deserialize)]
struct Form {
    pretty: Option<String>,
    filter_path: Option<String>,
    #[serde(skip)]
    is_compressed: bool,
}

pub(crate) async fn shape(request: Request, next: Next) -> Response {
    let is_compatible = header(&request, ACCEPT).contains("vnd.elasticsearch+json");
    let mut form = Form::of(&request);
    let response = next.run(request).await;
    let is_json =
        response.headers().get(CONTENT_TYPE).is_some_and(|value| value == "application/json");
    form.pretty.take_if(|value| !is_json || !["", "true"].contains(&value.as_str()));
    form.filter_path.take_if(|_| !is_json || response.extensions().get::<Failed>().is_some());
    let mut response = form.reshape(response).await.unwrap_or_else(IntoResponse::into_response);
    let headers = response.headers_mut();
    headers.insert(PRODUCT, HeaderValue::from_static("Elasticsearch"));
    if is_json && is_compatible {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(COMPATIBLE_JSON));
    }
    response
}

fn header(request: &Request, name: HeaderName) -> &str {
    request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// One item of `Accept-Encoding`, such as `gzip;q=0.5`.
fn admits_gzip(item: &str) -> bool {
    let (name, weight) = item.split_once(';').unwrap_or((item, ""));
    let is_refused =
        weight.trim().strip_prefix("q=").is_some_and(|weight| weight.parse() == Ok(0.0_f32));
    name.trim().eq_ignore_ascii_case("gzip") && !is_refused
}

impl Form {
    fn of(request: &Request) -> Self {
        let mut form = Self::default();
        if request.method() == Method::HEAD {
            return form;
        }
        let query = request.uri().query().unwrap_or_default();
        if query.contains("pretty") || query.contains("filter_path") {
            form = Query::try_from_uri(request.uri()).map(|Query(form)| form).unwrap_or_default();
        }
        form.is_compressed = header(request, ACCEPT_ENCODING).split(',').any(admits_gzip);
        form
    }

    async fn reshape(self, response: Response) -> Result<Response> {
        let is_asked = self.pretty.is_some() || self.filter_path.is_some() || self.is_compressed;
        // A body of unknown length is a stream, which must not be held back.
        if !is_asked || response.body().size_hint().exact().is_none_or(|length| length == 0) {
            return Ok(response);
        }
        let (mut parts, body) = response.into_parts();
        parts.headers.remove(CONTENT_LENGTH);
        if self.is_compressed {
            parts.headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
            parts.headers.insert(VARY, HeaderValue::from_name(ACCEPT_ENCODING));
        }
        let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(unwritable)?;
        let bytes = match bytes.len() < SMALL_BYTES && self.filter_path.is_none() {
            true => self.rewrite(bytes)?,
            false => blocking(move || self.rewrite(bytes)).await?,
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
                .map_err(unwritable)?
                .into();
        }
        Ok(bytes)
    }
}

fn unwritable(error: impl std::fmt::Display) -> ApiError {
    ApiError::internal(format!(
        "cannot write the reply ({error}); the request itself was carried out"
    ))
}
