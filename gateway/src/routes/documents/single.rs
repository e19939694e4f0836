//! Handles the writes of a single document: `_doc`, `_create` and `_update`.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{AppendHeaders, IntoResponse, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use xerj_elastic::bulk::{Metadata, OpType, RequestDefaults, WriteItemBuilder};
use xerj_elastic::dsl::SourceFilter;
use xerj_proto::WriteKind;
use xerj_proto::fault::{Fault, FaultKind};

use super::write_items;
use crate::error::{ApiError, Result};
use crate::request::ApiCall;

/// The characters that are percent-encoded in the `Location` header.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub(super) async fn index(mut call: ApiCall) -> Result<Response> {
    require_body(&call)?;
    let metadata = Metadata { op_type: call.take_param("op_type")?, ..metadata(&mut call)? };
    write(call, WriteKind::Index, metadata).await
}

pub(super) async fn create(mut call: ApiCall) -> Result<Response> {
    require_body(&call)?;
    if call.take_param("op_type")? == Some(OpType::Index) {
        return Err(ApiError::illegal_argument("_create cannot have [op_type=index]; use _doc"));
    }
    let metadata = metadata(&mut call)?;
    write(call, WriteKind::Create, metadata).await
}

pub(super) async fn update(mut call: ApiCall) -> Result<Response> {
    let retry_on_conflict = call.take_param("retry_on_conflict")?;
    let metadata = Metadata { retry_on_conflict, ..metadata(&mut call)? };
    write(call, WriteKind::Update, metadata).await
}

pub(super) async fn delete(mut call: ApiCall) -> Result<Response> {
    let metadata = metadata(&mut call)?;
    write(call, WriteKind::Delete, metadata).await
}

pub(super) fn require_body(call: &ApiCall) -> Result<()> {
    if call.body.is_empty() {
        return Err(
            Fault::new(FaultKind::PARSE, "this request needs a body; send it as JSON").into()
        );
    }
    Ok(())
}

/// Returns the parser for a request's write items, with the defaults that the URL sets for them.
pub(super) fn items(
    call: &mut ApiCall,
    source_filter: Option<SourceFilter>,
) -> Result<WriteItemBuilder> {
    call.ignore_params(&["routing", "wait_for_active_shards"]);
    call.take_duration("timeout")?;
    Ok(WriteItemBuilder::new(RequestDefaults {
        index: Some(call.path_param("index").to_owned()).filter(|index| !index.is_empty()),
        require_alias: call.take_flag("require_alias")?.unwrap_or_default(),
        pipeline: call.take_param("pipeline")?,
        source_filter: source_filter.map(Into::into),
    }))
}

/// Reads the document id and the version conditions from the URL.
fn metadata(call: &mut ApiCall) -> Result<Metadata> {
    Ok(Metadata {
        id: Some(call.path_param("id").to_owned()).filter(|id| !id.is_empty()),
        version: call.take_param("version")?,
        version_type: call.take_param("version_type")?,
        if_seq_no: call.take_param("if_seq_no")?,
        if_primary_term: call.take_param("if_primary_term")?,
        ..Metadata::default()
    })
}

async fn write(mut call: ApiCall, kind: WriteKind, metadata: Metadata) -> Result<Response> {
    let refresh = call.take_param("refresh")?.unwrap_or_default();
    let source_filter = if kind == WriteKind::Update { call.source_filter()? } else { None };
    let mut items = items(&mut call, source_filter)?;
    match kind {
        WriteKind::Delete => call.reject_unused_input()?,
        _ => call.reject_unused_params()?,
    }
    let item = items.build(kind, metadata, &call.body)?;
    let (mut written, extras) =
        write_items::write(&call.node, &call.scope, vec![item], refresh).await?;
    let mut written = written.remove(0);
    if let Some(refusal) = written.outcome.refusal.take() {
        return Err(ApiError::from(refusal).about_index(&written.subject.index));
    }
    let location = (written.status() == StatusCode::CREATED).then(|| {
        let [index, id] = [&written.subject.index, &written.subject.id]
            .map(|part| utf8_percent_encode(part, ESCAPED));
        (LOCATION, format!("/{index}/_doc/{id}"))
    });
    let reply = written.reply().with_extras(extras);
    Ok((written.status(), AppendHeaders(location), Json(reply)).into_response())
}
