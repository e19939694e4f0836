//! `_search` and `_count`.

use axum::Json;
use serde_json::{Map, Value, json};
use xerj_dsl::{SearchRequest, SourceFilter};
use xerj_tools::Corpus;

use crate::catalogue::Listed;
use crate::error::{ApiError, Result};
use crate::node::blocking;
use crate::request::Call;
use crate::search::{Advice, SearchReply, Shards};

pub(super) async fn search(mut call: Call) -> Result<Json<SearchReply>> {
    let mut body = SearchRequest::json(&call.body)?;
    move_parameters_into(&mut body, &mut call)?;
    let mut request = SearchRequest::from_json(body.clone())?;
    narrow_source(&mut request.source, &mut call)?;
    call.finish()?;
    let folders = call.folders()?;
    blocking(move || {
        let corpora: Vec<Corpus> = folders.iter().map(Listed::open).collect::<Result<_>>()?;
        let mut reply = crate::search::search(&corpora, &request)?;
        let expression = call.expression();
        reply.extras.hints =
            Advice { expression, body: &body, request: &request, corpora: &corpora }.hints(&reply);
        if corpora.is_empty() {
            reply.extras.hints.push(call.close_indices(&call.node.catalogue.view(), expression));
        }
        Ok(Json(reply))
    })
    .await
}

pub(super) async fn count(mut call: Call) -> Result<Json<Value>> {
    call.finish()?;
    let body = SearchRequest::json(&call.body)?;
    if let Some(key) = body.keys().find(|key| *key != "query") {
        return Err(ApiError::illegal_argument(format!(
            "[count] does not support [{key}]; send only [query]"
        )));
    }
    let query = SearchRequest::from_json(body)?.query;
    let folders = call.folders()?;
    blocking(move || {
        let counts = folders.iter().map(|listed| Ok(listed.open()?.index.search(&query, 0)?.total));
        Ok(Json(
            json!({"count": counts.sum::<Result<u64>>()?, "_shards": Shards::all(folders.len())}),
        ))
    })
    .await
}

/// URL parameters win over the body.
fn move_parameters_into(body: &mut Map<String, Value>, call: &mut Call) -> Result<()> {
    for name in ["from", "size", "track_total_hits"] {
        body.extend(call.take::<String>(name)?.map(|value| (name.to_owned(), value.into())));
    }
    let list = |names: &str| names.split(',').map(Value::from).collect::<Value>();
    if let Some(source) = call.take::<String>("_source")? {
        body.insert("_source".into(), source.parse().map_or_else(|_| list(&source), Value::Bool));
    }
    Ok(())
}

fn narrow_source(filter: &mut SourceFilter, call: &mut Call) -> Result<()> {
    for (name, list) in
        [("_source_includes", &mut filter.includes), ("_source_excludes", &mut filter.excludes)]
    {
        if let Some(names) = call.take::<String>(name)? {
            *list = names.split(',').map(String::from).collect();
        }
    }
    Ok(())
}
