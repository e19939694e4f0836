//! [`ApiCall`], the extractor through which handlers read a request.
//!
//! It reports every problem with the URL or the body in Elasticsearch's error format, and rejects
//! any input that the handler did not use. `body` receives the body, `json_size` limits the memory
//! needed to parse it, and `targets` resolves the indices that the request names.

mod body;
mod json_size;
mod targets;

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, MatchedPath, Path, Query, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, Uri};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use xerj_mapping::dates::duration_millis;
use xerj_proto::PipelineState;
use xerj_proto::fault::{Fault, FaultKind};

pub(crate) use self::body::drain;
use crate::access::{AccessScope, Privileges, no_rule};
use crate::catalogue::CatalogueView;
use crate::error::{ApiError, Result};
use crate::node::Node;

pub(crate) const MAX_BODY_BYTES: usize = 100 << 20;

/// One authorized HTTP request. A handler takes the URL parameters that it knows, and then calls
/// [`Self::reject_unused_input`], [`Self::reject_unused_params`] or [`Self::json_body`], which
/// reject the rest.
pub(crate) struct ApiCall {
    pub(crate) node: Arc<Node>,
    pub(crate) scope: AccessScope,
    pub(crate) body: Bytes,
    pub(crate) method: Method,
    pub(crate) headers: HeaderMap,
    uri: Uri,
    path_params: BTreeMap<String, String>,
    /// The URL parameters that the handler has not taken yet.
    parameters: BTreeMap<String, String>,
    _reservation: body::BodyReservation,
}

impl FromRequest<Arc<Node>> for ApiCall {
    type Rejection = ApiError;

    async fn from_request(request: Request, node: &Arc<Node>) -> Result<Self> {
        let (mut parts, body) = request.into_parts();
        let scope = parts.extensions.remove().ok_or_else(no_rule)?;
        let malformed = |cause: String| {
            ApiError::illegal_argument(format!("{cause}; percent-encode the URL as UTF-8"))
        };
        let Path(path_params) = Path::from_request_parts(&mut parts, node)
            .await
            .map_err(|rejection| malformed(rejection.body_text()))?;
        let Query(pairs) = Query::try_from_uri(&parts.uri)
            .map_err(|rejection| malformed(rejection.body_text()))?;
        let mut parameters = unique_parameters(pairs)?;
        let (body, mut reservation) = body::read(body, &parts.headers, &mut parameters).await?;
        let route = parts.extensions.get::<MatchedPath>();
        if !route.is_some_and(|route| json_size::takes_documents(route.as_str())) {
            reservation.grow(json_size::estimate_parsed_size(&body)?)?;
        }
        let Parts { method, headers, uri, .. } = parts;
        Ok(Self {
            node: Arc::clone(node),
            scope,
            body,
            method,
            headers,
            uri,
            path_params,
            parameters,
            _reservation: reservation,
        })
    }
}

/// Collects URL parameters into a map, and rejects any that is repeated.
fn unique_parameters(pairs: Vec<(String, String)>) -> Result<BTreeMap<String, String>> {
    let mut parameters = BTreeMap::new();
    for (name, value) in pairs {
        if parameters.contains_key(&name) {
            return Err(ApiError::illegal_argument(format!(
                "the parameter [{name}] is repeated; give it once, with commas between the items \
                 if it is a list"
            )));
        }
        parameters.insert(name, value);
    }
    Ok(parameters)
}

impl ApiCall {
    /// Returns the current catalogue, restricted to what this request may see.
    pub(crate) fn view(&self) -> Arc<CatalogueView> {
        self.node.catalogue.view().restricted_to(&self.scope)
    }

    /// Returns the current state of the stages. A worker may be handling a file of any folder, so
    /// file names and exit messages are withheld unless the caller can read every index.
    pub(crate) async fn pipeline(&self) -> Result<PipelineState> {
        let mut pipeline = self.node.pipeline().await?;
        if !self.scope.with_privileges(Privileges::READ).covers_all_indices() {
            for process in pipeline.stages.iter_mut().flat_map(|stage| &mut stage.processes) {
                process.working_on.clear();
                process.last_exit.iter_mut().for_each(|exit| *exit = "withheld".into());
            }
        }
        Ok(pipeline)
    }

    /// Returns a path parameter, or an empty string if the route has none with this name.
    pub(crate) fn path_param(&self, name: &str) -> &str {
        self.path_params.get(name).map_or("", String::as_str)
    }

    /// Removes a URL parameter and parses its value.
    pub(crate) fn take_param<T: FromStr<Err: std::fmt::Display>>(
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

    /// Takes a boolean URL parameter. A parameter without a value is true.
    pub(crate) fn take_flag(&mut self, name: &str) -> Result<Option<bool>> {
        if self.parameters.get(name).is_some_and(String::is_empty) {
            self.parameters.remove(name);
            return Ok(Some(true));
        }
        self.take_param(name)
    }

    /// Takes a duration such as `30s`. The value `-1` gives `None`.
    pub(crate) fn take_duration(&mut self, name: &str) -> Result<Option<Duration>> {
        let Some(text) = self.parameters.remove(name) else { return Ok(None) };
        let millis = duration_millis(&text)
            .map_err(|fault| fault.within(name).with_kind(FaultKind::ILLEGAL_ARGUMENT))?;
        Ok(u64::try_from(millis).ok().map(Duration::from_millis))
    }

    /// Accepts and discards Elasticsearch parameters that cannot affect the answer of a single
    /// node.
    pub(crate) fn ignore_params(&mut self, names: &[&str]) {
        self.parameters.retain(|name, _| !names.contains(&name.as_str()));
    }

    /// Fails if any URL parameter was not taken, or if the body is anything but empty or `{}`.
    /// Routes without a body call this.
    pub(crate) fn reject_unused_input(&mut self) -> Result<()> {
        self.reject_unused_params()?;
        let content = self.body.iter().filter(|byte| !byte.is_ascii_whitespace());
        if content.clone().next().is_none() || content.eq(b"{}") {
            return Ok(());
        }
        let method = &self.method;
        let path = self.uri.path();
        Err(ApiError::illegal_argument(format!(
            "request [{method} {path}] takes no body; leave it out"
        )))
    }

    /// Fails if any URL parameter was not taken. Routes that read the body themselves call this.
    pub(crate) fn reject_unused_params(&mut self) -> Result<()> {
        // Every route accepts these parameters. `crate::reply` implements `pretty` and
        // `filter_path`.
        for name in ["pretty", "human", "error_trace"] {
            self.take_flag(name)?;
        }
        self.parameters
            .retain(|name, value| name != "filter_path" && (name != "format" || value != "json"));
        match self.parameters.keys().next() {
            None => Ok(()),
            Some(name) => Err(ApiError::illegal_argument(format!(
                "request [{}] contains unrecognized parameter: [{name}]; leave it out",
                self.uri.path()
            ))),
        }
    }

    /// Rejects the URL parameters that were not taken, and deserializes the body. An empty body is
    /// read as `{}`.
    pub(crate) fn json_body<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.reject_unused_params()?;
        let body = if self.body.trim_ascii().is_empty() { b"{}" } else { &self.body[..] };
        let refuse = |problem: &str, error: &dyn std::fmt::Display| {
            let reason = format!("the body {problem}: {error}; correct it and send it again");
            ApiError::from(Fault::parsing(reason))
        };
        self.run_parser(|| {
            let json: Value = serde_json::from_slice(body)
                .map_err(|error| refuse("is not valid JSON", &error))?;
            serde_path_to_error::deserialize(json)
                .map_err(|error| refuse("does not fit this route", &error))
        })
    }

    /// Parses the body as a JSON object. An empty body is read as `{}`.
    pub(crate) fn json_object(&self) -> xerj_proto::fault::Result<Map<String, Value>> {
        self.run_parser(|| xerj_elastic::dsl::json_object(&self.body))
    }

    /// Runs `parse`. For a large body, the runtime first moves other tasks off this thread.
    fn run_parser<T>(&self, parse: impl FnOnce() -> T) -> T {
        if self.body.len() > body::SMALL_BYTES {
            tokio::task::block_in_place(parse)
        } else {
            parse()
        }
    }
}
