//! The `_explain` API, which shows how one document's score was computed, or that it does not
//! match.

use std::slice;
use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use xerj_elastic::search::SearchRequest;
use xerj_proto::PRIMARY_TERM;
use xerj_proto::fault::{Fault, FaultKind};

use crate::error::{ApiError, Result};
use crate::request::ApiCall;
use crate::search::{ReplyFormat, SearchTargets};

#[derive(Default, Serialize)]
pub(super) struct ExplainReply {
    _index: String,
    _id: String,
    matched: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    get: Option<ExplainedDocument>,
}

/// The document itself, which is returned if the request asked for `_source`.
#[derive(Serialize)]
struct ExplainedDocument {
    _seq_no: u64,
    _primary_term: u64,
    found: bool,
    _source: Box<RawValue>,
}

pub(super) async fn explain(mut call: ApiCall) -> Result<(StatusCode, Json<ExplainReply>)> {
    let query = call.query_body()?.shift_remove("query").ok_or_else(|| {
        Fault::new(
            FaultKind::VALIDATION,
            "there is nothing to explain; send a [query], or give [q]",
        )
    })?;
    let id_filter = json!({"ids": {"values": [call.path_param("id")]}});
    let body = [("query", query), ("post_filter", id_filter), ("explain", true.into())];
    let request = SearchRequest::parse(
        body.map(|(name, value)| (name.to_owned(), value)).into_iter().collect(),
    )?;
    let source = call.source_filter()?;
    let indices = call.indices()?;
    call.ignore_params(&["preference", "routing"]);
    call.reject_unused_params()?;
    let Ok([index]) = <[_; 1]>::try_from(indices) else {
        let reason = format!("[{}] is not exactly one index; name one", call.expression());
        return Err(ApiError::illegal_argument(reason));
    };
    let node = Arc::clone(&call.node);
    node.search_limiter
        .run(move || {
            let targets = SearchTargets::open(&call.node, slice::from_ref(&index))?;
            let found = targets.search(&request, ReplyFormat::default())?.found;
            let id = call.path_param("id");
            let _index = index.name.clone();
            let _id = id.to_owned();
            let Some(stored) = index.documents()?.find(id)? else {
                return Ok((
                    StatusCode::NOT_FOUND,
                    Json(ExplainReply { _index, _id, ..ExplainReply::default() }),
                ));
            };
            let explanation = found.explanation();
            let no_match = json!({"value": 0.0, "description": "no match", "details": []});
            let source = source.map(|filter| stored.source(&filter)).transpose()?.flatten();
            let source =
                source.map(RawValue::from_string).transpose().map_err(Fault::unreadable)?;
            let get = |_source| ExplainedDocument {
                _seq_no: stored.seq_no(),
                _primary_term: PRIMARY_TERM,
                found: true,
                _source,
            };
            let reply = ExplainReply {
                _index,
                _id,
                matched: explanation.is_some(),
                explanation: Some(explanation.map_or(no_match, |explanation| json!(explanation))),
                get: source.map(get),
            };
            Ok((StatusCode::OK, Json(reply)))
        })
        .await
}
