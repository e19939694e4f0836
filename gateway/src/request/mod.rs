//! The parts of a request, read so that every fault gets an error of the usual shape.

mod body;
mod targets;
mod weight;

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
use xerj_proto::fault::{Fault, Kind};

pub(crate) use self::body::drain;
use crate::access::{Privileges, Scope, no_rule};
use crate::catalogue::View;
use crate::error::{ApiError, Result};
use crate::node::Node;

pub(crate) const MAX_BODY_BYTES: usize = 100 << 20;

/// One request. A route takes the URL parameters that it knows, and then calls [`Self::finish`],
/// [`Self::finish_url`] or [`Self::json`].
pub(crate) struct Call {
    pub(crate) node: Arc<Node>,
    pub(crate) scope: Scope,
    pub(crate) body: Bytes,
    pub(crate) method: Method,
    pub(crate) headers: HeaderMap,
    uri: Uri,
    segments: BTreeMap<String, String>,
    parameters: BTreeMap<String, String>,
    _held: body::Held,
}

impl FromRequest<Arc<Node>> for Call {
    type Rejection = ApiError;

    async fn from_request(request: Request, node: &Arc<Node>) -> Result<Self> {
        let (mut parts, body) = request.into_parts();
        let scope = parts.extensions.remove().ok_or_else(no_rule)?;
        let malformed = |cause: String| {
            ApiError::illegal_argument(format!("{cause}; percent-encode the URL as UTF-8"))
        };
        let Path(segments) = Path::from_request_parts(&mut parts, node)
            .await
            .map_err(|e| malformed(e.body_text()))?;
        let Query(pairs) = Query::try_from_uri(&parts.uri).map_err(|e| malformed(e.body_text()))?;
        let mut parameters = each_once(pairs)?;
        let (body, mut _held) = body::read(body, &parts.headers, &mut parameters).await?;
        let route = parts.extensions.get::<MatchedPath>();
        if !route.is_some_and(|route| weight::takes_documents(route.as_str())) {
            _held.grow(weight::weigh(&body)?)?;
        }
        let Parts { method, headers, uri, .. } = parts;
        Ok(Self {
            node: Arc::clone(node),
            scope,
            body,
            method,
            headers,
            uri,
            segments,
            parameters,
            _held,
        })
    }
}

fn each_once(pairs: Vec<(String, String)>) -> Result<BTreeMap<String, String>> {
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

impl Call {
    /// The catalogue now, as far as this request may see it.
    pub(crate) fn view(&self) -> Arc<View> {
        self.node.catalogue.view().narrowed(&self.scope)
    }

    /// The stages now. A worker's files may be of any folder, so only who reads all is told of them.
    pub(crate) async fn pipeline(&self) -> Result<PipelineState> {
        let mut pipeline = self.node.pipeline().await?;
        if !self.scope.needing(Privileges::READ).is_whole() {
            for process in pipeline.stages.iter_mut().flat_map(|stage| &mut stage.processes) {
                process.working_on.clear();
                process.last_exit.iter_mut().for_each(|exit| *exit = "withheld".into());
            }
        }
        Ok(pipeline)
    }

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

    /// `true` or `false`. One without a value is true.
    pub(crate) fn flag(&mut self, name: &str) -> Result<Option<bool>> {
        if self.parameters.get(name).is_some_and(String::is_empty) {
            self.parameters.remove(name);
            return Ok(Some(true));
        }
        self.take(name)
    }

    /// A span of time such as `30s`. `-1` is none.
    pub(crate) fn duration(&mut self, name: &str) -> Result<Option<Duration>> {
        let Some(text) = self.parameters.remove(name) else { return Ok(None) };
        let millis = duration_millis(&text)
            .map_err(|fault| fault.within(name).of_kind(Kind::ILLEGAL_ARGUMENT))?;
        Ok(u64::try_from(millis).ok().map(Duration::from_millis))
    }

    /// Takes parameters that cannot change an answer of one node.
    pub(crate) fn accept(&mut self, names: &[&str]) {
        self.parameters.retain(|name, _| !names.contains(&name.as_str()));
    }

    /// For a route without a body: refuses one that says anything, and the URL parameters that the
    /// route did not take.
    pub(crate) fn finish(&mut self) -> Result<()> {
        self.finish_url()?;
        let content = self.body.iter().filter(|byte| !byte.is_ascii_whitespace());
        if content.clone().next().is_none() || content.eq(b"{}") {
            return Ok(());
        }
        let (method, path) = (&self.method, self.uri.path());
        Err(ApiError::illegal_argument(format!(
            "request [{method} {path}] takes no body; leave it out"
        )))
    }

    /// For a route that reads the body: refuses the URL parameters that it did not take.
    pub(crate) fn finish_url(&mut self) -> Result<()> {
        // Every route takes these. `crate::reply` acts on `pretty` and `filter_path`.
        for name in ["pretty", "human", "error_trace"] {
            self.flag(name)?;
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

    /// The body, for a route without URL parameters. An empty one is `{}`.
    pub(crate) fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.finish_url()?;
        let body = if self.body.trim_ascii().is_empty() { b"{}" } else { &self.body[..] };
        let refuse = |fault: &str, error: &dyn std::fmt::Display| {
            let reason = format!("the body {fault}: {error}; correct it and send it again");
            ApiError::from(Fault::parsing(reason))
        };
        self.parsing(|| {
            let json: Value =
                serde_json::from_slice(body).map_err(|e| refuse("is not valid JSON", &e))?;
            serde_path_to_error::deserialize(json)
                .map_err(|e| refuse("does not fit this route", &e))
        })
    }

    /// The body as a tree. An empty one is `{}`.
    pub(crate) fn object(&self) -> xerj_proto::fault::Result<Map<String, Value>> {
        self.parsing(|| xerj_elastic::dsl::json_object(&self.body))
    }

    /// Other connections go on while a large body is parsed.
    fn parsing<T>(&self, parse: impl FnOnce() -> T) -> T {
        if self.body.len() > body::SMALL_BYTES {
            tokio::task::block_in_place(parse)
        } else {
            parse()
        }
    }
}
