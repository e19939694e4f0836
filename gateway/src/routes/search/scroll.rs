//! The scroll API, which pages through all hits of a search.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use xerj_elastic::dsl::values::{OneOrMany, parse_parameters};
use xerj_elastic::search::SearchRequest;
use xerj_mapping::dates::duration_millis;
use xerj_proto::fault::{Fault, FaultKind};

use crate::error::Result;
use crate::request::ApiCall;
use crate::search::{OpenScroll, ReplyFormat, SearchReply, SearchTargets};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ScrollBody {
    scroll_id: OneOrMany<String>,
    scroll: Option<String>,
}

/// Opens a scroll, and returns its first page with the scroll's id. This call blocks.
pub(super) fn start(
    call: &ApiCall,
    targets: SearchTargets,
    request: SearchRequest,
    reply_format: ReplyFormat,
    keep_alive: Duration,
) -> Result<SearchReply> {
    let (open, mut reply) = OpenScroll::start(targets, request, reply_format, keep_alive)?;
    reply.scroll_id = Some(call.node.scrolls.insert(&call.scope, open, keep_alive)?);
    Ok(reply)
}

pub(super) async fn next(mut call: ApiCall) -> Result<Json<SearchReply>> {
    let total_as_number = call.take_flag("rest_total_hits_as_int")?.unwrap_or_default();
    let (ids, keep_alive) = ids_and_keep_alive(&mut call)?;
    let Ok([id]) = <[_; 1]>::try_from(ids) else {
        return Err(Fault::new(
            FaultKind::VALIDATION,
            "send one [scroll_id], as the search gave it",
        )
        .into());
    };
    let open = call.node.scrolls.renew(&call.scope, &id, keep_alive)?;
    let node = Arc::clone(&call.node);
    node.search_limiter
        .run(move || {
            let mut reply =
                open.next(ReplyFormat { total_as_number, ..ReplyFormat::default() }, keep_alive)?;
            reply.scroll_id = Some(id);
            Ok(Json(reply))
        })
        .await
}

pub(super) async fn close(mut call: ApiCall) -> Result<(StatusCode, Json<Value>)> {
    let (ids, _) = ids_and_keep_alive(&mut call)?;
    let scrolls = &call.node.scrolls;
    let closed = match &ids[..] {
        [] => return Err(Fault::new(FaultKind::VALIDATION, "send a [scroll_id], or [_all]").into()),
        [all] if all == "_all" => scrolls.close_all(&call.scope),
        ids => ids
            .iter()
            .map(|id| scrolls.close(&call.scope, id).map(usize::from))
            .sum::<Result<_>>()?,
    };
    let status =
        if closed == 0 && ids != ["_all"] { StatusCode::NOT_FOUND } else { StatusCode::OK };
    Ok((status, Json(json!({"succeeded": true, "num_freed": closed}))))
}

/// Reads the scroll ids and the keep-alive time from the body, or else from the URL.
fn ids_and_keep_alive(call: &mut ApiCall) -> Result<(Vec<String>, Option<Duration>)> {
    let in_url =
        call.take_param("scroll_id")?.unwrap_or_else(|| call.path_param("scroll_id").to_owned());
    let time_in_url = call.take_duration("scroll")?;
    call.reject_unused_params()?;
    let ScrollBody { scroll_id: OneOrMany(mut ids), scroll } =
        parse_parameters(call.json_object()?.into())
            .map_err(|fault| fault.within("scroll").with_kind(FaultKind::ILLEGAL_ARGUMENT))?;
    if ids.is_empty() {
        ids.extend(in_url.split(',').filter(|id| !id.is_empty()).map(String::from));
    }
    Ok((ids, keep_alive(scroll.as_deref())?.or(time_in_url)))
}

/// Parses a keep-alive time such as `1m`. A negative time gives `None`.
pub(super) fn keep_alive(text: Option<&str>) -> Result<Option<Duration>> {
    let millis = text
        .map(duration_millis)
        .transpose()
        .map_err(|fault| fault.with_kind(FaultKind::ILLEGAL_ARGUMENT))?;
    Ok(millis.and_then(|millis| millis.try_into().ok()).map(Duration::from_millis))
}
