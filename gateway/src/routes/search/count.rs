//! `_count`.

use std::sync::Arc;

use axum::Json;
use serde::Serialize;
use xerj_elastic::search::SearchRequest;

use super::parameters::WITHOUT_EFFECT;
use crate::error::Result;
use crate::hints::Extras;
use crate::request::Call;
use crate::search::{Advice, Shards, Spelling, Targets};

#[derive(Serialize)]
pub(super) struct Count {
    count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    terminated_early: Option<bool>,
    #[serde(rename = "_shards")]
    shards: Shards,
    #[serde(rename = "_xerj", skip_serializing_if = "Extras::is_empty")]
    extras: Extras,
}

pub(super) async fn count(mut call: Call) -> Result<Json<Count>> {
    let mut body = call.query_body()?;
    for name in ["min_score", "terminate_after"] {
        body.extend(call.take::<String>(name)?.map(|value| (name.to_owned(), value.into())));
    }
    body.extend([("size".into(), 0.into()), ("track_total_hits".into(), true.into())]);
    let request = SearchRequest::parse(body.clone())?;
    let indices = call.indices()?;
    let allows_partial = call.flag("allow_partial_search_results")?.unwrap_or(true);
    call.accept(&WITHOUT_EFFECT);
    call.finish_url()?;
    let node = Arc::clone(&call.node);
    node.searches
        .run(move || {
            let targets = Targets::open_intact(&call.node, &indices)?;
            let reply = targets.search(&request, Spelling::default())?;
            if !allows_partial {
                reply.shards.require_all()?;
            }
            let expression = call.expression();
            let advice = Advice { expression, body: &body, request: &request, targets: &targets };
            Ok(Json(Count {
                count: reply.found.total().unwrap_or_default(),
                terminated_early: reply.found.terminated_early(),
                extras: Extras { hints: advice.hints(&reply.found) },
                shards: reply.shards,
            }))
        })
        .await
}
