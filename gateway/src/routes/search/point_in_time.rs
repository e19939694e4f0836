//! Opens, searches and closes points in time, under both Elasticsearch's and OpenSearch's routes.

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use xerj_elastic::dsl::values::OneOrMany;
use xerj_elastic::search::SearchRequest;
use xerj_proto::fault::{Fault, FaultKind};

use super::check_statistics;
use super::parameters::IGNORED_PARAMETERS;
use super::scroll::keep_alive;
use crate::error::{ApiError, Result};
use crate::request::ApiCall;
use crate::search::{PointInTime, ReplyFormat, SearchReply, SearchTargets, ShardSummary, now};
use crate::tasks::run_blocking;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Empty {}

pub(super) async fn open(call: ApiCall) -> Result<Json<Value>> {
    let (id, shards) = create(call, true).await?;
    Ok(Json(json!({"id": id, "_shards": shards})))
}

pub(super) async fn open_as_opensearch(call: ApiCall) -> Result<Json<Value>> {
    let (id, shards) = create(call, false).await?;
    Ok(Json(json!({"pit_id": id, "_shards": shards, "creation_time": now()})))
}

/// Opens a point in time on the request's indices, and returns its id.
async fn create(mut call: ApiCall, shows_tie_breaker: bool) -> Result<(String, ShardSummary)> {
    let keep_alive = call.take_duration("keep_alive")?.ok_or_else(|| {
        Fault::new(
            FaultKind::VALIDATION,
            "a point in time needs [keep_alive], such as ?keep_alive=1m",
        )
    })?;
    let indices = call.indices()?;
    call.ignore_params(&IGNORED_PARAMETERS);
    let Empty {} = call.json_body()?;
    run_blocking(move || {
        let point = PointInTime {
            targets: SearchTargets::open_for(&call.node, &indices, Some(keep_alive))?,
            shows_tie_breaker,
        };
        Ok((
            call.node.points_in_time.insert(&call.scope, point, keep_alive)?,
            ShardSummary::all(indices.len()),
        ))
    })
    .await
}

pub(super) async fn close(mut call: ApiCall) -> Result<(StatusCode, Json<Value>)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        id: String,
    }
    let Body { id } = call.json_body()?;
    let was_open = call.node.points_in_time.close(&call.scope, &id)?;
    let status = if was_open { StatusCode::OK } else { StatusCode::NOT_FOUND };
    Ok((status, Json(json!({"succeeded": true, "num_freed": u8::from(was_open)}))))
}

pub(super) async fn close_as_opensearch(mut call: ApiCall) -> Result<Json<Value>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        pit_id: OneOrMany<String>,
    }
    let Body { pit_id } = call.json_body()?;
    let close = |id: String| {
        call.node
            .points_in_time
            .close(&call.scope, &id)
            .map(|_| json!({"successful": true, "pit_id": id}))
    };
    Ok(Json(json!({"pits": pit_id.0.into_iter().map(close).collect::<Result<Vec<_>>>()?})))
}

/// Runs a search on an open point in time, and renews its keep-alive time. This call blocks.
pub(super) fn search(
    call: &ApiCall,
    mut request: SearchRequest,
    requested: xerj_elastic::search::PointInTime,
    reply_format: ReplyFormat,
    shares_statistics: bool,
) -> Result<SearchReply> {
    let point = call.node.points_in_time.renew(
        &call.scope,
        &requested.id,
        keep_alive(requested.keep_alive.as_deref())?,
    )?;
    check_statistics(shares_statistics, &point.targets)?;
    if point.shows_tie_breaker {
        request.show_tie_breaker();
    }
    let mut reply = point.targets.search(&request, reply_format)?;
    reply.pit_id = Some(requested.id);
    Ok(reply)
}

/// Returns the error for a search that names both indices and a point in time.
pub(super) fn refuse_indices() -> ApiError {
    let reason = "a point in time already determines the indices; send the search to /_search";
    Fault::new(FaultKind::VALIDATION, reason).into()
}
