//! `_explain`: why one document has its score, or does not match.

use std::slice;
use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use serde_json::{Value, json};
use xerj_dsl::{json_object, parse_query};
use xerj_fault::{Fault, Kind};
use xerj_reader::Settler;
use xerj_search::DEFAULT_K;

use crate::error::{ApiError, Result};
use crate::request::Call;
use crate::search::now;

pub(super) async fn explain(mut call: Call) -> Result<(StatusCode, Json<Value>)> {
    let query = call.query_body()?.shift_remove("query").ok_or_else(|| {
        Fault::new(Kind::VALIDATION, "there is nothing to explain; send a [query], or give [q]")
    })?;
    let (mut query, source) = (parse_query(query)?, call.source_filter()?);
    let indices = call.indices()?;
    call.accept(&["preference", "routing"]);
    call.finish()?;
    let Ok([index]) = <[_; 1]>::try_from(indices) else {
        let reason = format!("[{}] is not exactly one index; name one", call.expression());
        return Err(ApiError::illegal_argument(reason));
    };
    let node = Arc::clone(&call.node);
    node.searches
        .run(move || {
            let (reader, id) = (index.reader()?, call.segment("id"));
            Settler::new(slice::from_ref(&reader), &call.node.embedder, now())
                .settle(&mut query, DEFAULT_K)?;
            let query = reader.prepare(&query, now(), true)?;
            let mut reply = json!({"_index": index.name, "_id": id, "matched": false});
            let Some((address, stored)) = reader.find(id)? else {
                return Ok((StatusCode::NOT_FOUND, Json(reply)));
            };
            reply["explanation"] = json!({"value": 0.0, "description": "no match", "details": []});
            if let Some(explanation) = query.explain(address)? {
                reply["matched"] = true.into();
                reply["explanation"] = json!(explanation);
            }
            if let Some(source) = source.map(|filter| stored.source(&filter)).transpose()?.flatten()
            {
                reply["get"] = json!({
                    "_seq_no": stored.seq_no(),
                    "_primary_term": 1,
                    "found": true,
                    "_source": json_object(source.as_bytes())?,
                });
            }
            Ok((StatusCode::OK, Json(reply)))
        })
        .await
}
