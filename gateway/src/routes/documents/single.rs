//! `_doc`, `_create` and `_update`: one write a request.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{AppendHeaders, IntoResponse, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use xerj_elastic::bulk::{Defaults, Items, Metadata, OpType};
use xerj_elastic::dsl::SourceFilter;
use xerj_proto::WriteKind;
use xerj_proto::fault::{Fault, Kind};

use super::writing;
use crate::error::{ApiError, Result};
use crate::request::Call;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub(super) async fn index(mut call: Call) -> Result<Response> {
    require_body(&call)?;
    let metadata = Metadata { op_type: call.take("op_type")?, ..metadata(&mut call)? };
    write(call, WriteKind::Index, metadata).await
}

pub(super) async fn create(mut call: Call) -> Result<Response> {
    require_body(&call)?;
    if call.take("op_type")? == Some(OpType::Index) {
        return Err(ApiError::illegal_argument("_create cannot have [op_type=index]; use _doc"));
    }
    let metadata = metadata(&mut call)?;
    write(call, WriteKind::Create, metadata).await
}

pub(super) async fn update(mut call: Call) -> Result<Response> {
    let retry_on_conflict = call.take("retry_on_conflict")?;
    let metadata = Metadata { retry_on_conflict, ..metadata(&mut call)? };
    write(call, WriteKind::Update, metadata).await
}

pub(super) async fn delete(mut call: Call) -> Result<Response> {
    let metadata = metadata(&mut call)?;
    write(call, WriteKind::Delete, metadata).await
}

pub(super) fn require_body(call: &Call) -> Result<()> {
    if call.body.is_empty() {
        return Err(Fault::new(Kind::PARSE, "this request needs a body; send it as JSON").into());
    }
    Ok(())
}

/// What makes a request's items, with what its URL says for all of them.
pub(super) fn items(call: &mut Call, source_filter: Option<SourceFilter>) -> Result<Items> {
    call.accept(&["routing", "wait_for_active_shards"]);
    call.duration("timeout")?;
    Ok(Items::new(Defaults {
        index: Some(call.segment("index").to_owned()).filter(|index| !index.is_empty()),
        require_alias: call.flag("require_alias")?.unwrap_or_default(),
        pipeline: call.take("pipeline")?,
        source_filter: source_filter.map(Into::into),
    }))
}

fn metadata(call: &mut Call) -> Result<Metadata> {
    Ok(Metadata {
        id: Some(call.segment("id").to_owned()).filter(|id| !id.is_empty()),
        version: call.take("version")?,
        version_type: call.take("version_type")?,
        if_seq_no: call.take("if_seq_no")?,
        if_primary_term: call.take("if_primary_term")?,
        ..Metadata::default()
    })
}

async fn write(mut call: Call, kind: WriteKind, metadata: Metadata) -> Result<Response> {
    let refresh = call.take("refresh")?.unwrap_or_default();
    let source_filter = if kind == WriteKind::Update { call.source_filter()? } else { None };
    let mut items = items(&mut call, source_filter)?;
    match kind {
        WriteKind::Delete => call.finish()?,
        _ => call.finish_url()?,
    }
    let item = items.make(kind, metadata, &call.body)?;
    let (mut written, extras) =
        writing::write(&call.node, &call.scope, vec![item], refresh).await?;
    let mut written = written.remove(0);
    if let Some(refusal) = written.outcome.refusal.take() {
        return Err(ApiError::from(refusal).about_index(&written.subject.index));
    }
    let location = (written.status() == StatusCode::CREATED).then(|| {
        let [index, id] =
            [&written.subject.index, &written.subject.id].map(|s| utf8_percent_encode(s, ESCAPED));
        (LOCATION, format!("/{index}/_doc/{id}"))
    });
    let reply = written.reply().with_extras(extras);
    Ok((written.status(), AppendHeaders(location), Json(reply)).into_response())
}
