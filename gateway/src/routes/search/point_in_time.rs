//! Points in time, under Elasticsearch's routes and under OpenSearch's.

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use xerj_elastic::dsl::values::OneOrMany;
use xerj_elastic::search::SearchRequest;
use xerj_proto::fault::{Fault, Kind};

use super::check_statistics;
use super::parameters::WITHOUT_EFFECT;
use super::scroll::keep_alive;
use crate::error::{ApiError, Result};
use crate::node::blocking;
use crate::request::Call;
use crate::search::{PointInTime, SearchReply, Shards, Spelling, Targets, now};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Empty {}

pub(super) async fn open(call: Call) -> Result<Json<Value>> {
    let (id, shards) = keep(call, true).await?;
    Ok(Json(json!({"id": id, "_shards": shards})))
}

pub(super) async fn open_as_opensearch(call: Call) -> Result<Json<Value>> {
    let (id, shards) = keep(call, false).await?;
    Ok(Json(json!({"pit_id": id, "_shards": shards, "creation_time": now()})))
}

async fn keep(mut call: Call, shows_tie_breaker: bool) -> Result<(String, Shards)> {
    let keep_alive = call.duration("keep_alive")?.ok_or_else(|| {
        Fault::new(Kind::VALIDATION, "a point in time needs [keep_alive], such as ?keep_alive=1m")
    })?;
    let indices = call.indices()?;
    call.accept(&WITHOUT_EFFECT);
    let Empty {} = call.json()?;
    blocking(move || {
        let point = PointInTime {
            targets: Targets::open_for(&call.node, &indices, Some(keep_alive))?,
            shows_tie_breaker,
        };
        Ok((
            call.node.points_in_time.keep(&call.scope, point, keep_alive)?,
            Shards::all(indices.len()),
        ))
    })
    .await
}

pub(super) async fn close(mut call: Call) -> Result<(StatusCode, Json<Value>)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        id: String,
    }
    let Body { id } = call.json()?;
    let was_open = call.node.points_in_time.close(&call.scope, &id)?;
    let status = if was_open { StatusCode::OK } else { StatusCode::NOT_FOUND };
    Ok((status, Json(json!({"succeeded": true, "num_freed": u8::from(was_open)}))))
}

pub(super) async fn close_as_opensearch(mut call: Call) -> Result<Json<Value>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        pit_id: OneOrMany<String>,
    }
    let Body { pit_id } = call.json()?;
    let close = |id: String| {
        call.node
            .points_in_time
            .close(&call.scope, &id)
            .map(|_| json!({"successful": true, "pit_id": id}))
    };
    Ok(Json(json!({"pits": pit_id.0.into_iter().map(close).collect::<Result<Vec<_>>>()?})))
}

/// Blocks.
pub(super) fn search(
    call: &Call,
    mut request: SearchRequest,
    asked: xerj_elastic::search::PointInTime,
    spelling: Spelling,
    shares_statistics: bool,
) -> Result<SearchReply> {
    let point = call.node.points_in_time.renew(
        &call.scope,
        &asked.id,
        keep_alive(asked.keep_alive.as_deref())?,
    )?;
    check_statistics(shares_statistics, &point.targets)?;
    if point.shows_tie_breaker {
        request.show_tie_breaker();
    }
    let mut reply = point.targets.search(&request, spelling)?;
    reply.pit_id = Some(asked.id);
    Ok(reply)
}

pub(super) fn refuse_indices() -> ApiError {
    let reason = "a point in time has its indices already; send the search to /_search";
    Fault::new(Kind::VALIDATION, reason).into()
}
