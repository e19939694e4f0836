//! `_bulk`: lines of JSON, each an action or the body of the action before it.

use std::time::Instant;

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use xerj_fault::{Fault, Kind};
use xerj_proto::WriteKind;

use super::item::{Item, Items};
use super::metadata::{Metadata, invalid};
use super::single::require_body;
use super::writing::{self, Cause, Reply, Written};
use crate::error::{ApiError, Result};
use crate::hints::Extras;
use crate::node::blocking;
use crate::request::Call;

/// An item and its reply take far more memory than the shortest line does.
const MAX_ITEMS: usize = 500_000;

/// Both a request and its reply put each item under the name of its action.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Action<T> {
    Index(T),
    Create(T),
    Update(T),
    Delete(T),
}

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
    let items = Items::new(&mut call, source_filter)?;
    call.finish()?;
    let Call { node, scope, body, .. } = call;
    let items = blocking(move || parse(&body, items)).await?;
    let (written, _xerj) = writing::write(&node, &scope, items, refresh).await?;
    blocking(move || {
        let errors = written.iter().any(|item| item.cause().is_some());
        let items = written.iter().map(reply).collect();
        Ok(Json(BulkReply { took: started_at.elapsed().as_millis(), errors, items, _xerj })
            .into_response())
    })
    .await
}

fn parse(body: &[u8], mut maker: Items) -> Result<Vec<Item>> {
    if !body.ends_with(b"\n") {
        return Err(ApiError::illegal_argument(
            "a bulk request must end with a newline [\\n]; with curl, send it by --data-binary",
        ));
    }
    let mut start = 0;
    let mut lines = (1..).zip(memchr::memchr_iter(b'\n', body).map(|end| {
        let line = &body[std::mem::replace(&mut start, end + 1)..end];
        line.strip_suffix(b"\r").unwrap_or(line)
    }));
    let mut items = Vec::new();
    while let Some((number, line)) = lines.find(|(_, line)| !line.trim_ascii().is_empty()) {
        if items.len() == MAX_ITEMS {
            let reason = format!("a bulk request takes at most {MAX_ITEMS} actions; split it up");
            return Err(ApiError::illegal_argument(reason));
        }
        let item = parse_action(line).and_then(|(kind, metadata)| {
            let body = if kind == WriteKind::Delete { Some((0, &[][..])) } else { lines.next() };
            let (_, body) =
                body.ok_or_else(|| invalid("the action lacks its next line; add it"))?;
            maker.make(kind, metadata, body)
        });
        items.push(item.map_err(|fault| fault.within(&format!("line {number}")))?);
    }
    if items.is_empty() {
        return Err(invalid("the bulk request has no actions; add some").into());
    }
    Ok(items)
}

fn parse_action(line: &[u8]) -> xerj_fault::Result<(WriteKind, Metadata)> {
    match serde_json::from_slice(line) {
        Ok(Action::Index(metadata)) => Ok((WriteKind::Index, metadata)),
        Ok(Action::Create(metadata)) => Ok((WriteKind::Create, metadata)),
        Ok(Action::Update(metadata)) => Ok((WriteKind::Update, metadata)),
        Ok(Action::Delete(metadata)) => Ok((WriteKind::Delete, metadata)),
        Err(cause) => {
            let is_json = serde_json::from_slice::<serde::de::IgnoredAny>(line).is_ok();
            let kind = if is_json { Kind::ILLEGAL_ARGUMENT } else { Kind::X_CONTENT_PARSE };
            let cure = r#"an action is one line such as {"index": {"_id": "1"}}"#;
            Err(Fault::new(kind, format!("cannot read the action: {cause}; {cure}")))
        }
    }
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
