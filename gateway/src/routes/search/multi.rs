//! The `_msearch` API, which runs several searches. A search that fails does not affect the others.

use std::sync::Arc;
use std::time::Instant;

use axum::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xerj_elastic::dsl::json_object;
use xerj_elastic::dsl::values::{OneOrMany, Scalar, parse_parameters};
use xerj_proto::fault::{Fault, FaultKind};

use super::{ParsedSearch, parameters};
use crate::catalogue::IndicesOptions;
use crate::error::Result;
use crate::request::ApiCall;
use crate::search::SearchReply;

/// The maximum number of searches in one request. All replies stay in memory until the last is
/// done.
const MAX_SEARCHES: usize = 10_000;

#[derive(Serialize)]
pub(super) struct MultiSearchReply {
    took: u64,
    responses: Vec<ItemReply>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ItemReply {
    Found(Box<SearchReply>),
    Failed(Value),
}

/// The line before each search, which selects its indices.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SearchHeader {
    #[serde(alias = "indices")]
    index: OneOrMany<String>,
    ignore_unavailable: Option<Scalar<bool>>,
    allow_no_indices: Option<Scalar<bool>>,
    expand_wildcards: OneOrMany<String>,
    search_type: Option<String>,
}

pub(super) async fn search(mut call: ApiCall) -> Result<Json<MultiSearchReply>> {
    let reply_format = parameters::reply_format(&mut call)?;
    let default_options = call.indices_options(IndicesOptions::default())?;
    let default_search_type: Option<String> = call.take_param("search_type")?;
    call.ignore_params(&parameters::IGNORED_PARAMETERS);
    call.ignore_params(&["max_concurrent_searches"]);
    call.reject_unused_params()?;
    let node = Arc::clone(&call.node);
    node.search_limiter
        .run(move || {
            let started = Instant::now();
            let read = |[header, body]: [&[u8]; 2]| -> Result<ParsedSearch> {
                let mut header = json_object(header)?;
                header.retain(|name, _| !parameters::IGNORED_PARAMETERS.contains(&name.as_str()));
                let header: SearchHeader = parse_parameters(header.into()).map_err(|fault| {
                    fault.within("header").with_kind(FaultKind::ILLEGAL_ARGUMENT)
                })?;
                let body = json_object(body)?;
                let named = (!header.index.0.is_empty()).then(|| header.index.0.join(","));
                let request = parameters::request(&body, reply_format)?;
                request.validate(false)?;
                Ok(ParsedSearch {
                    expression: named.or_else(|| call.named_expression()),
                    options: header.options(default_options)?,
                    body,
                    request,
                    reply_format,
                    shares_statistics: parameters::shares_statistics(
                        header.search_type.or_else(|| default_search_type.clone()),
                    )?,
                    scroll: None,
                })
            };
            let searches = pairs(&call.body)?.into_iter().map(read).collect::<Result<Vec<_>>>()?;
            let run = |search: ParsedSearch| match search.run(&call) {
                Ok(mut reply) => {
                    reply.status = Some(200);
                    ItemReply::Found(reply.into())
                }
                Err(error) => ItemReply::Failed(error.to_json()),
            };
            let until_cancelled =
                searches.into_iter().take_while(|_| xerj_proto::fault::check_cancelled().is_ok());
            let responses = until_cancelled.map(run).collect();
            Ok(Json(MultiSearchReply { took: started.elapsed().as_millis() as u64, responses }))
        })
        .await
}

impl SearchHeader {
    /// Overrides the request's default options with those that this header gives.
    fn options(&self, mut options: IndicesOptions) -> Result<IndicesOptions> {
        options.ignore_unavailable =
            self.ignore_unavailable.map_or(options.ignore_unavailable, |Scalar(flag)| flag);
        options.allow_no_indices =
            self.allow_no_indices.map_or(options.allow_no_indices, |Scalar(flag)| flag);
        if !self.expand_wildcards.0.is_empty() {
            options.expand_wildcards(&self.expand_wildcards.0.join(","))?;
        }
        Ok(options)
    }
}

/// Splits the body into pairs of a header line and a search line. An empty line is an empty header.
fn pairs(body: &[u8]) -> xerj_proto::fault::Result<Vec<[&[u8]; 2]>> {
    let remedy =
        "send a line with a header and a line with a search for each, and end both with a newline";
    if body.trim_ascii().is_empty() {
        return Err(Fault::new(FaultKind::PARSE, format!("there are no searches; {remedy}")));
    }
    if memchr::memchr_iter(b'\n', body.trim_ascii_end()).count() >= 2 * MAX_SEARCHES {
        let reason = format!("[_msearch] takes at most {MAX_SEARCHES} searches; split it up");
        return Err(Fault::illegal_argument(reason));
    }
    let lines: Vec<_> = body.trim_ascii_end().split(|byte| *byte == b'\n').collect();
    match lines.as_chunks() {
        (pairs, []) if body.ends_with(b"\n") => Ok(pairs.to_vec()),
        _ => Err(Fault::illegal_argument(format!("the last search is not whole; {remedy}"))),
    }
}
