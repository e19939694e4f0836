//! `_explain`: why one document has its score, or does not match.

use std::slice;
use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use xerj_elastic::search::SearchRequest;
use xerj_proto::PRIMARY_TERM;
use xerj_proto::fault::{Fault, Kind};

use crate::error::{ApiError, Result};
use crate::request::Call;
use crate::search::{Spelling, Targets};

#[derive(Default, Serialize)]
pub(super) struct Reply {
    _index: String,
    _id: String,
    matched: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    get: Option<Got>,
}

#[derive(Serialize)]
struct Got {
    _seq_no: u64,
    _primary_term: u64,
    found: bool,
    _source: Box<RawValue>,
}

pub(super) async fn explain(mut call: Call) -> Result<(StatusCode, Json<Reply>)> {
    let query = call.query_body()?.shift_remove("query").ok_or_else(|| {
        Fault::new(Kind::VALIDATION, "there is nothing to explain; send a [query], or give [q]")
    })?;
    let only = json!({"ids": {"values": [call.segment("id")]}});
    let body = [("query", query), ("post_filter", only), ("explain", true.into())];
    let request = SearchRequest::parse(
        body.map(|(name, value)| (name.to_owned(), value)).into_iter().collect(),
    )?;
    let source = call.source_filter()?;
    let indices = call.indices()?;
    call.accept(&["preference", "routing"]);
    call.finish_url()?;
    let Ok([index]) = <[_; 1]>::try_from(indices) else {
        let reason = format!("[{}] is not exactly one index; name one", call.expression());
        return Err(ApiError::illegal_argument(reason));
    };
    let node = Arc::clone(&call.node);
    node.searches
        .run(move || {
            let targets = Targets::open(&call.node, slice::from_ref(&index))?;
            let (found, id) =
                (targets.search(&request, Spelling::default())?.found, call.segment("id"));
            let (_index, _id) = (index.name.clone(), id.to_owned());
            let Some(stored) = index.documents()?.find(id)? else {
                return Ok((
                    StatusCode::NOT_FOUND,
                    Json(Reply { _index, _id, ..Reply::default() }),
                ));
            };
            let explanation = found.explanation();
            let no_match = json!({"value": 0.0, "description": "no match", "details": []});
            let source = source.map(|filter| stored.source(&filter)).transpose()?.flatten();
            let source =
                source.map(RawValue::from_string).transpose().map_err(Fault::unreadable)?;
            let get = |_source| Got {
                _seq_no: stored.seq_no(),
                _primary_term: PRIMARY_TERM,
                found: true,
                _source,
            };
            let reply = Reply {
                _index,
                _id,
                matched: explanation.is_some(),
                explanation: Some(explanation.map_or(no_match, |it| json!(it))),
                get: source.map(get),
            };
            Ok((StatusCode::OK, Json(reply)))
        })
        .await
}
