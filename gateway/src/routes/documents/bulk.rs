//! The `_bulk` API, which applies many writes in one request and reports on each separately.

use std::time::Instant;

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use xerj_elastic::bulk::{Action, parse_bulk};
use xerj_proto::WriteKind;

use super::single::{items, require_body};
use super::write_items::{self, ItemError, WriteReply, WrittenItem};
use crate::error::Result;
use crate::hints::ReplyExtras;
use crate::request::ApiCall;
use crate::tasks::run_blocking;

#[derive(Serialize)]
struct BulkReply<'a> {
    took: u128,
    errors: bool,
    items: Vec<Action<ItemReply<'a>>>,
    #[serde(skip_serializing_if = "ReplyExtras::is_empty")]
    _xerj: ReplyExtras,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ItemReply<'a> {
    Applied(WriteReply<'a>),
    Refused { _index: &'a str, _id: &'a str, status: u16, error: ItemError<'a> },
}

pub(super) async fn bulk(mut call: ApiCall) -> Result<Response> {
    let started_at = Instant::now();
    require_body(&call)?;
    let refresh = call.take_param("refresh")?.unwrap_or_default();
    let source_filter = call.source_filter()?;
    let items = items(&mut call, source_filter)?;
    call.reject_unused_params()?;
    let ApiCall { node, scope, body, .. } = call;
    let items = run_blocking(move || Ok(parse_bulk(&body, items)?)).await?;
    let (written, extras) = write_items::write(&node, &scope, items, refresh).await?;
    run_blocking(move || {
        let errors = written.iter().any(|item| item.cause().is_some());
        let items = written.iter().map(reply).collect();
        let took = started_at.elapsed().as_millis();
        Ok(Json(BulkReply { took, errors, items, _xerj: extras }).into_response())
    })
    .await
}

fn reply(item: &WrittenItem) -> Action<ItemReply<'_>> {
    let subject = &item.subject;
    let status = item.status().as_u16();
    let reply = match item.cause() {
        Some(error) => {
            ItemReply::Refused { _index: &subject.index, _id: &subject.id, status, error }
        }
        None => ItemReply::Applied(item.reply().with_status(status)),
    };
    match subject.kind {
        WriteKind::Index => Action::Index(reply),
        WriteKind::Create => Action::Create(reply),
        WriteKind::Update => Action::Update(reply),
        WriteKind::Delete => Action::Delete(reply),
    }
}
