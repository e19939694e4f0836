//! Handles `GET` and `HEAD` on `_doc` and `_source`, which return one document.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use xerj_elastic::bulk::{VersionType, validation_error};
use xerj_elastic::dsl::SourceFilter;

use super::lookup::{
    DocumentLookup, FetchedDocument, GetOptions, GetReply, single_index, source_filter,
};
use crate::error::{ApiError, Result};
use crate::request::ApiCall;

pub(super) async fn document(mut call: ApiCall) -> Result<Response> {
    let stored_fields = call.take_param::<String>("stored_fields")?;
    let stored_fields = stored_fields.as_ref().map(|names| names.split(','));
    let source_filter = source_filter(call.source_filter()?.map(Arc::new), stored_fields);
    let (lookup, found) = fetch(call, source_filter).await?;
    let status = if found.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
    Ok((status, Json(GetReply::new(lookup, found)?)).into_response())
}

pub(super) async fn source(mut call: ApiCall) -> Result<Response> {
    let source_filter = call.source_filter()?.unwrap_or_default();
    if source_filter.is_off {
        return Err(validation_error(
            "[_source=false] leaves this route nothing to return; use _doc",
        )
        .into());
    }
    let (DocumentLookup { index, id, .. }, found) = fetch(call, Arc::new(source_filter)).await?;
    let source = found.and_then(|found| found.source).ok_or_else(|| {
        ApiError::not_found(format!("the index [{}] has no document [{id}]", index.name))
    })?;
    Ok(([(CONTENT_TYPE, "application/json")], source).into_response())
}

async fn fetch(
    mut call: ApiCall,
    source_filter: Arc<SourceFilter>,
) -> Result<(DocumentLookup, Option<FetchedDocument>)> {
    let options = GetOptions::new(&mut call)?;
    let version = call.take_param("version")?;
    // `version_type` is validated and then ignored, since a get treats all version types alike.
    call.take_param::<VersionType>("version_type")?;
    call.reject_unused_input()?;
    let view = call.view();
    let name = call.path_param("index");
    view.check_visible(name)?;
    if !view.names().any(|known| known == name) {
        return Err(call.index_not_found(&view, name));
    }
    let index = single_index(&view, name)?;
    let id = call.path_param("id").to_owned();
    let lookup = DocumentLookup { index, id, source_filter, version };
    let (lookup, found) = options.fetch(&call.node, vec![lookup]).await?.remove(0);
    Ok((lookup, found?))
}
