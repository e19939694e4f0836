//! `GET` and `HEAD` of `_doc` and `_source`.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use xerj_elastic::bulk::{VersionType, invalid};
use xerj_elastic::dsl::SourceFilter;

use super::fetching::{Fetching, Found, Reply, Wanted, one_index, source_filter};
use crate::error::{ApiError, Result};
use crate::request::Call;

pub(super) async fn document(mut call: Call) -> Result<Response> {
    let stored_fields = call.take::<String>("stored_fields")?;
    let stored_fields = stored_fields.as_ref().map(|names| names.split(','));
    let source_filter = source_filter(call.source_filter()?.map(Arc::new), stored_fields);
    let (wanted, found) = fetch(call, source_filter).await?;
    let status = if found.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
    Ok((status, Json(Reply::new(wanted, found)?)).into_response())
}

pub(super) async fn source(mut call: Call) -> Result<Response> {
    let source_filter = call.source_filter()?.unwrap_or_default();
    if source_filter.is_off {
        return Err(invalid("[_source=false] leaves this route nothing to give; use _doc").into());
    }
    let (Wanted { index, id, .. }, found) = fetch(call, Arc::new(source_filter)).await?;
    let source = found.and_then(|found| found.source).ok_or_else(|| {
        ApiError::not_found(format!("the index [{}] has no document [{id}]", index.name))
    })?;
    Ok(([(CONTENT_TYPE, "application/json")], source).into_response())
}

async fn fetch(
    mut call: Call,
    source_filter: Arc<SourceFilter>,
) -> Result<(Wanted, Option<Found>)> {
    let fetching = Fetching::new(&mut call)?;
    let version = call.take("version")?;
    // To a get, all types of version are alike.
    call.take::<VersionType>("version_type")?;
    call.finish()?;
    let (view, name) = (call.view(), call.segment("index"));
    view.check_named(name)?;
    if !view.names().any(|known| known == name) {
        return Err(call.index_not_found(&view, name));
    }
    let (index, id) = (one_index(&view, name)?, call.segment("id").to_owned());
    let wanted = Wanted { index, id, source_filter, version };
    let (wanted, found) = fetching.fetch(&call.node, vec![wanted]).await?.remove(0);
    Ok((wanted, found?))
}
