//! The parts of a request, read so that every fault gets an error of the usual shape.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::Value;
use xerj_fault::close_names;

use crate::catalogue::{Listed, View};
use crate::error::{ApiError, Result};
use crate::hints::Hint;
use crate::node::Node;

pub(crate) const MAX_BODY_BYTES: usize = 100 << 20;

/// One request. A route takes the URL parameters that it knows, and then calls [`Self::finish`].
pub(crate) struct Call {
    pub(crate) node: Arc<Node>,
    pub(crate) body: Bytes,
    path: String,
    segments: BTreeMap<String, String>,
    parameters: BTreeMap<String, String>,
}

impl FromRequest<Arc<Node>> for Call {
    type Rejection = ApiError;

    async fn from_request(request: Request, node: &Arc<Node>) -> Result<Self> {
        let (mut parts, body) = request.into_parts();
        let malformed = |cause: String| {
            ApiError::illegal_argument(format!("{cause}; percent-encode the URL as UTF-8"))
        };
        let Path(segments) = Path::from_request_parts(&mut parts, node)
            .await
            .map_err(|e| malformed(e.body_text()))?;
        let Query(parameters) =
            Query::try_from_uri(&parts.uri).map_err(|e| malformed(e.body_text()))?;
        let body = axum::body::to_bytes(body, MAX_BODY_BYTES).await.map_err(|error| {
            let reason =
                format!("cannot read the body ({error}); send at most {} MB", MAX_BODY_BYTES >> 20);
            ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "illegal_argument_exception", reason)
        })?;
        Ok(Self {
            node: Arc::clone(node),
            body,
            path: parts.uri.path().to_owned(),
            segments,
            parameters,
        })
    }
}

impl Call {
    /// A named part of the path; empty on a route that lacks it.
    pub(crate) fn segment(&self, name: &str) -> &str {
        self.segments.get(name).map_or("", String::as_str)
    }

    pub(crate) fn take<T: FromStr<Err: std::fmt::Display>>(
        &mut self,
        name: &str,
    ) -> Result<Option<T>> {
        let parse = |value: String| {
            value.parse().map_err(|cause| {
                ApiError::illegal_argument(format!(
                    "the parameter [{name}] cannot be [{value}]: {cause}"
                ))
            })
        };
        self.parameters.remove(name).map(parse).transpose()
    }

    /// Refuses the URL parameters that the route did not take.
    pub(crate) fn finish(&mut self) -> Result<()> {
        // The router itself acts on this one.
        self.parameters.remove("pretty");
        match self.parameters.keys().next() {
            None => Ok(()),
            Some(name) => Err(ApiError::illegal_argument(format!(
                "request [{}] contains unrecognized parameter: [{name}]; leave it out",
                self.path
            ))),
        }
    }

    /// The body, for a route without URL parameters. An empty one is `{}`.
    pub(crate) fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.finish()?;
        let body = if self.body.trim_ascii().is_empty() { b"{}" } else { &self.body[..] };
        let refuse = |fault: &str, error: &dyn std::fmt::Display| {
            let reason = format!("the body {fault}: {error}; correct it and send it again");
            ApiError::new(StatusCode::BAD_REQUEST, "parsing_exception", reason)
        };
        let json: Value =
            serde_json::from_slice(body).map_err(|e| refuse("is not valid JSON", &e))?;
        serde_path_to_error::deserialize(json).map_err(|e| refuse("does not fit this route", &e))
    }

    /// The index expression of the path; all indices on a route without one.
    pub(crate) fn expression(&self) -> &str {
        self.segments.get("index").map_or("*", String::as_str)
    }

    /// The folders that the path's index expression names.
    pub(crate) fn folders(&self) -> Result<Vec<Listed>> {
        let view = self.node.catalogue.view();
        view.resolve(self.expression()).map_err(|missing| self.index_not_found(&view, missing))
    }

    pub(crate) fn index_not_found(&self, view: &View, missing: &str) -> ApiError {
        let hint = self.close_indices(view, missing);
        let reason = format!("no such index [{missing}]; {}", hint.reason);
        ApiError::new(StatusCode::NOT_FOUND, "index_not_found_exception", reason).with_hint(hint)
    }

    /// Offers this request again, on the index that was most likely meant.
    pub(crate) fn close_indices(&self, view: &View, missing: &str) -> Hint {
        let names = view.index_names();
        let names = || names.iter().map(String::as_str);
        let mut candidates = close_names(missing.trim_end_matches(['*', '-']), names());
        let reason = match (candidates.first(), names().len()) {
            (Some(closest), _) => format!("did you mean [{closest}]?"),
            (None, 0) => "nothing is indexed yet: run `xerj autoindex FOLDER`".to_owned(),
            (None, _) => {
                candidates = names().take(10).collect();
                format!("there are [{}]", candidates.join(", "))
            }
        };
        let route = self.path.rsplit('/').next().unwrap_or_default();
        let body = serde_json::from_slice(&self.body)
            .unwrap_or_else(|_| Value::Object(Default::default()));
        let mut hint = match candidates.first() {
            Some(closest) => {
                Hint::new("unknown_index", reason, format!("POST /{closest}/{route}"), Some(body))
            }
            None => Hint::new("unknown_index", reason, "GET /_autoindex".into(), None),
        };
        hint.candidates = Some(candidates.into_iter().map(String::from).collect());
        hint
    }
}
