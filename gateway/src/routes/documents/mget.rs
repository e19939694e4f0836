//! The `_mget` API, which returns many documents by id.

use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xerj_elastic::bulk::{Lenient, VersionType, lenient, validation_error};
use xerj_elastic::dsl::SourceFilter;
use xerj_elastic::dsl::values::{OneOrMany, parse_parameters};
use xerj_proto::fault::FaultKind;

use super::lookup::{DocumentLookup, GetOptions, GetReply, single_index, source_filter};
use super::single::require_body;
use crate::error::{ApiError, Result};
use crate::request::ApiCall;

/// The maximum number of documents in one request. An entry and its reply take far more memory than
/// the id in the body does.
const MAX_DOCUMENTS: usize = 100_000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MultiGetBody {
    docs: Vec<Value>,
    ids: Vec<Lenient<String>>,
}

/// One item of `docs` in the request.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MultiGetEntry {
    #[serde(rename = "_index")]
    index: Option<String>,
    #[serde(rename = "_id", deserialize_with = "lenient")]
    id: Option<String>,
    #[serde(rename = "_source")]
    source: Option<Value>,
    stored_fields: Option<OneOrMany<String>>,
    #[serde(deserialize_with = "lenient")]
    version: Option<u64>,
    #[serde(rename = "version_type", deserialize_with = "lenient")]
    _version_type: Option<VersionType>,
    #[serde(rename = "routing", deserialize_with = "lenient")]
    _routing: Option<String>,
}

#[derive(Serialize)]
struct MultiGetReply {
    docs: Vec<EntryReply>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum EntryReply {
    Fetched(GetReply),
    Refused { _index: String, _id: String, error: Value },
}

pub(super) async fn mget(mut call: ApiCall) -> Result<Response> {
    require_body(&call)?;
    let options = GetOptions::new(&mut call)?;
    let common_filter = call.source_filter()?.map(Arc::new);
    let common_fields = call.take_param::<String>("stored_fields")?;
    let entries = entries(call.json_body()?)?;

    let view = call.view();
    let common_index = Some(call.path_param("index")).filter(|name| !name.is_empty());
    let mut lookups = Vec::new();
    // This list has one item for each entry: its error, or `None` if it is in `lookups`.
    let mut refusals = Vec::new();
    for (position, entry) in entries.into_iter().enumerate() {
        let missing =
            |name| validation_error(format!("document {position} has no [{name}]; give it one"));
        let name = entry.index.as_deref().or(common_index).ok_or_else(|| missing("_index"))?;
        let id = entry.id.ok_or_else(|| missing("_id"))?;
        let filter = entry.source.map(SourceFilter::parse).transpose()?.map(Arc::new);
        let stored_fields: Option<Vec<_>> = match &entry.stored_fields {
            Some(names) => Some(names.0.iter().map(String::as_str).collect()),
            None => common_fields.as_ref().map(|names| names.split(',').collect()),
        };
        let source_filter = source_filter(filter.or(common_filter.clone()), stored_fields);
        refusals.push(match single_index(&view, name) {
            Ok(index) => {
                lookups.push(DocumentLookup { index, id, source_filter, version: entry.version });
                None
            }
            Err(error) => Some(refused(name.into(), id, &error)),
        });
    }
    let fetched = options.fetch(&call.node, lookups).await?.into_iter();
    let mut replies = fetched.map(|(lookup, found)| match found {
        Ok(found) => GetReply::new(lookup, found).map(EntryReply::Fetched),
        Err(error) => Ok(refused(lookup.index.name, lookup.id, &error)),
    });
    let docs =
        refusals.into_iter().filter_map(|refusal| refusal.map(Ok).or_else(|| replies.next()));
    Ok(Json(MultiGetReply { docs: docs.collect::<Result<_>>()? }).into_response())
}

/// Merges the body's `docs` and `ids` into one list of entries.
fn entries(MultiGetBody { docs, ids }: MultiGetBody) -> Result<Vec<MultiGetEntry>> {
    if !(1..=MAX_DOCUMENTS).contains(&(docs.len() + ids.len())) {
        return Err(validation_error(format!(
            "give 1 to {MAX_DOCUMENTS} documents in [docs] or [ids]"
        ))
        .into());
    }
    let docs = docs.into_iter().map(|entry| {
        parse_parameters(entry)
            .map_err(|fault| fault.within("docs").with_kind(FaultKind::PARSE).into())
    });
    let ids =
        ids.into_iter().map(|id| Ok(MultiGetEntry { id: Some(id.0), ..MultiGetEntry::default() }));
    docs.chain(ids).collect()
}

fn refused(_index: String, _id: String, error: &ApiError) -> EntryReply {
    EntryReply::Refused { _index, _id, error: error.to_json()["error"].take() }
}
