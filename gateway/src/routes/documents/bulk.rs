//! `_bulk`: many writes in one request, each with a reply of its own.

use std::time::Instant;

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use xerj_elastic::bulk::{Action, parse_bulk};
use xerj_proto::WriteKind;

use super::single::{items, require_body};
use super::writing::{
    Cause, Reply, Written, {self},
};
use crate::error::Result;
use crate::hints::Extras;
use crate::node::blocking;
use crate::request::Call;

#[derive(Serialize)]
struct BulkReply<'a> {
    took: u128,
    errors: bool,
    items: Vec<Action<ItemReply<'a>>>,
    #[serde(skip_serializing_if = "Extras::is_empty")]
    _xerj: Extras,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ItemReply<'a> {
    Made(Reply<'a>),
    Refused { _index: &'a str, _id: &'a str, status: u16, error: Cause<'a> },
}

pub(super) async fn bulk(mut call: Call) -> Result<Response> {
    let started_at = Instant::now();
    require_body(&call)?;
    let refresh = call.take("refresh")?.unwrap_or_default();
    let source_filter = call.source_filter()?;
    let items = items(&mut call, source_filter)?;
    call.finish_url()?;
    let Call { node, scope, body, .. } = call;
    let items = blocking(move || Ok(parse_bulk(&body, items)?)).await?;
    let (written, _xerj) = writing::write(&node, &scope, items, refresh).await?;
    blocking(move || {
        let errors = written.iter().any(|item| item.cause().is_some());
        let items = written.iter().map(reply).collect();
        Ok(Json(BulkReply { took: started_at.elapsed().as_millis(), errors, items, _xerj })
            .into_response())
    })
    .await
}

fn reply(item: &Written) -> Action<ItemReply<'_>> {
    let (subject, status) = (&item.subject, item.status().as_u16());
    let reply = match item.cause() {
        Some(error) => {
            ItemReply::Refused { _index: &subject.index, _id: &subject.id, status, error }
        }
        None => ItemReply::Made(item.reply().with_status(status)),
    };
    match subject.kind {
        WriteKind::Index => Action::Index(reply),
        WriteKind::Create => Action::Create(reply),
        WriteKind::Update => Action::Update(reply),
        WriteKind::Delete => Action::Delete(reply),
    }
}
