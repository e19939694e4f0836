//! `_msearch`: several searches, each of which fails alone.

use std::sync::Arc;
use std::time::Instant;

use axum::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xerj_elastic::dsl::json_object;
use xerj_elastic::dsl::values::{OneOrMany, Scalar, parameters_of};
use xerj_proto::fault::{Fault, Kind};

use super::{Search, parameters};
use crate::catalogue::IndicesOptions;
use crate::error::Result;
use crate::request::Call;
use crate::search::SearchReply;

/// Their replies are all held until the last is done.
const MAX_SEARCHES: usize = 10_000;

#[derive(Serialize)]
pub(super) struct Replies {
    took: u64,
    responses: Vec<Reply>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Reply {
    Found(Box<SearchReply>),
    Failed(Value),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Header {
    #[serde(alias = "indices")]
    index: OneOrMany<String>,
    ignore_unavailable: Option<Scalar<bool>>,
    allow_no_indices: Option<Scalar<bool>>,
    expand_wildcards: OneOrMany<String>,
    search_type: Option<String>,
}

pub(super) async fn search(mut call: Call) -> Result<Json<Replies>> {
    let spelling = parameters::spelling(&mut call)?;
    let default_options = call.indices_options(IndicesOptions::default())?;
    let default_search_type: Option<String> = call.take("search_type")?;
    call.accept(&parameters::WITHOUT_EFFECT);
    call.accept(&["max_concurrent_searches"]);
    call.finish_url()?;
    let node = Arc::clone(&call.node);
    node.searches
        .run(move || {
            let started = Instant::now();
            let read = |[header, body]: [&[u8]; 2]| -> Result<Search> {
                let mut header = json_object(header)?;
                header.retain(|name, _| !parameters::WITHOUT_EFFECT.contains(&name.as_str()));
                let header: Header = parameters_of(header.into())
                    .map_err(|fault| fault.within("header").of_kind(Kind::ILLEGAL_ARGUMENT))?;
                let body = json_object(body)?;
                let named = (!header.index.0.is_empty()).then(|| header.index.0.join(","));
                let request = parameters::request(&body, spelling)?;
                request.validate(false)?;
                Ok(Search {
                    expression: named.or_else(|| call.named_expression()),
                    options: header.options(default_options)?,
                    body,
                    request,
                    spelling,
                    shares_statistics: parameters::shares_statistics(
                        header.search_type.or_else(|| default_search_type.clone()),
                    )?,
                    scroll: None,
                })
            };
            let searches = pairs(&call.body)?.into_iter().map(read).collect::<Result<Vec<_>>>()?;
            let run = |search: Search| match search.run(&call) {
                Ok(mut reply) => {
                    reply.status = Some(200);
                    Reply::Found(reply.into())
                }
                Err(error) => Reply::Failed(error.to_json()),
            };
            let wanted =
                searches.into_iter().take_while(|_| xerj_proto::fault::check_cancelled().is_ok());
            let responses = wanted.map(run).collect();
            Ok(Json(Replies { took: started.elapsed().as_millis() as u64, responses }))
        })
        .await
}

impl Header {
    fn options(&self, mut options: IndicesOptions) -> Result<IndicesOptions> {
        options.ignore_unavailable =
            self.ignore_unavailable.map_or(options.ignore_unavailable, |it| it.0);
        options.allow_no_indices =
            self.allow_no_indices.map_or(options.allow_no_indices, |it| it.0);
        if !self.expand_wildcards.0.is_empty() {
            options.expand_wildcards(&self.expand_wildcards.0.join(","))?;
        }
        Ok(options)
    }
}

/// Each header with its search. An empty line is an empty header.
fn pairs(body: &[u8]) -> xerj_proto::fault::Result<Vec<[&[u8]; 2]>> {
    let shape =
        "send a line with a header and a line with a search for each, and end both with a newline";
    if body.trim_ascii().is_empty() {
        return Err(Fault::new(Kind::PARSE, format!("there are no searches; {shape}")));
    }
    if memchr::memchr_iter(b'\n', body.trim_ascii_end()).count() >= 2 * MAX_SEARCHES {
        let reason = format!("[_msearch] takes at most {MAX_SEARCHES} searches; split it up");
        return Err(Fault::illegal_argument(reason));
    }
    let lines: Vec<_> = body.trim_ascii_end().split(|byte| *byte == b'\n').collect();
    match lines.as_chunks() {
        (pairs, []) if body.ends_with(b"\n") => Ok(pairs.to_vec()),
        _ => Err(Fault::illegal_argument(format!("the last search is not whole; {shape}"))),
    }
}
