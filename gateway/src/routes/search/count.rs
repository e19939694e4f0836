//! The `_count` API, which returns the number of documents that match a query.

use std::sync::Arc;

use axum::Json;
use serde::Serialize;
use xerj_elastic::search::SearchRequest;

use super::parameters::IGNORED_PARAMETERS;
use crate::error::Result;
use crate::hints::ReplyExtras;
use crate::request::ApiCall;
use crate::search::{HintBuilder, ReplyFormat, SearchTargets, ShardSummary};

#[derive(Serialize)]
pub(super) struct CountReply {
    count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    terminated_early: Option<bool>,
    #[serde(rename = "_shards")]
    shards: ShardSummary,
    #[serde(rename = "_xerj", skip_serializing_if = "ReplyExtras::is_empty")]
    extras: ReplyExtras,
}

pub(super) async fn count(mut call: ApiCall) -> Result<Json<CountReply>> {
    let mut body = call.query_body()?;
    for name in ["min_score", "terminate_after"] {
        body.extend(call.take_param::<String>(name)?.map(|value| (name.to_owned(), value.into())));
    }
    body.extend([("size".into(), 0.into()), ("track_total_hits".into(), true.into())]);
    let request = SearchRequest::parse(body.clone())?;
    let indices = call.indices()?;
    let allows_partial = call.take_flag("allow_partial_search_results")?.unwrap_or(true);
    call.ignore_params(&IGNORED_PARAMETERS);
    call.reject_unused_params()?;
    let node = Arc::clone(&call.node);
    node.search_limiter
        .run(move || {
            let targets = SearchTargets::open_intact(&call.node, &indices)?;
            let reply = targets.search(&request, ReplyFormat::default())?;
            if !allows_partial {
                reply.shards.require_all()?;
            }
            let expression = call.expression();
            let hint_builder =
                HintBuilder { expression, body: &body, request: &request, targets: &targets };
            Ok(Json(CountReply {
                count: reply.found.total().unwrap_or_default(),
                terminated_early: reply.found.terminated_early(),
                extras: ReplyExtras { hints: hint_builder.hints(&reply.found) },
                shards: reply.shards,
            }))
        })
        .await
}
