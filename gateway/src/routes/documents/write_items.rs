//! Authorizes and applies a request's write items, refreshes if asked to, and builds their replies.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;

use axum::http::StatusCode;
use serde::Serialize;
use serde_json::value::RawValue;
use xerj_elastic::bulk::{WriteItem, WriteTarget};
use xerj_proto::{PRIMARY_TERM, Refusal, WriteOutcome, WriteResult};

use crate::access::AccessScope;
use crate::error::Result;
use crate::hints::ReplyExtras;
use crate::node::Node;

/// The value of the `refresh` URL parameter.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum RefreshPolicy {
    #[default]
    No,
    Forced,
    /// This also commits immediately. Concurrent requests share one commit, and none has to wait
    /// for the periodic refresh.
    WaitFor,
}

/// A write item that has been applied or rejected.
pub(super) struct WrittenItem {
    /// The document that was written. If the request named an alias, this has the actual index.
    pub(super) subject: WriteTarget,
    pub(super) outcome: WriteOutcome,
    refresh: RefreshPolicy,
    /// Whether the refresh failed, in which case the write is durable but not yet searchable.
    has_refresh_failed: bool,
}

/// The JSON reply for one successful write.
#[derive(Serialize)]
pub(super) struct WriteReply<'a> {
    _index: &'a str,
    _id: &'a str,
    _version: u64,
    result: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    forced_refresh: bool,
    _shards: WriteShards,
    _seq_no: u64,
    _primary_term: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    get: Option<UpdatedDocument>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(skip_serializing_if = "ReplyExtras::is_empty")]
    _xerj: ReplyExtras,
}

#[derive(Serialize)]
struct WriteShards {
    total: u8,
    successful: u8,
    failed: u8,
}

/// The document after an update, which is returned if the request asked for `_source`.
#[derive(Serialize)]
struct UpdatedDocument {
    _seq_no: u64,
    _primary_term: u64,
    found: bool,
    _source: Box<RawValue>,
}

/// The error of a rejected item, as it appears in a reply.
#[derive(Serialize)]
pub(super) struct ItemError<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    reason: &'a str,
    index: &'a str,
}

/// Applies the items that `scope` allows. Returns one result for each item, and any hints from the
/// refresh.
pub(super) async fn write(
    node: &Arc<Node>,
    scope: &AccessScope,
    items: Vec<WriteItem>,
    refresh: RefreshPolicy,
) -> Result<(Vec<WrittenItem>, ReplyExtras)> {
    let mut operations = Vec::with_capacity(items.len());
    let mut written = Vec::with_capacity(items.len());
    let view = node.catalogue.view();
    for WriteItem { target: subject, operation } in items {
        let allowed = operation.and_then(|operation| {
            view.authorize_name(&scope.for_write(&operation), &operation.index).map(|()| operation)
        });
        let refusal = match allowed {
            Ok(operation) => {
                operations.push(operation);
                None
            }
            Err(fault) => Some(Refusal::from(fault)),
        };
        let outcome = WriteOutcome { refusal, ..WriteOutcome::default() };
        written.push(WrittenItem { subject, outcome, refresh, has_refresh_failed: false });
    }
    let sent = written.iter_mut().filter(|item| item.outcome.refusal.is_none());
    for (item, mut outcome) in sent.zip(node.write(operations).await?) {
        if !outcome.index.is_empty() {
            item.subject.index = std::mem::take(&mut outcome.index);
        }
        item.outcome = outcome;
    }
    let mut extras = ReplyExtras::default();
    if refresh != RefreshPolicy::No {
        let applied = written.iter().filter(|item| item.outcome.refusal.is_none());
        let indices: BTreeSet<_> = applied.map(|item| &item.subject.index).collect();
        let names: Vec<_> = indices.into_iter().cloned().collect();
        if !names.is_empty() {
            match node.refresh(names).await {
                Ok(refresh_extras) => extras = refresh_extras,
                Err(_) => written.iter_mut().for_each(|item| item.has_refresh_failed = true),
            }
        }
    }
    Ok((written, extras))
}

impl WrittenItem {
    pub(super) fn status(&self) -> StatusCode {
        match (&self.outcome.refusal, self.outcome.result()) {
            (Some(refusal), _) => StatusCode::from_u16(refusal.status as u16).unwrap_or_default(),
            (None, WriteResult::Created) => StatusCode::CREATED,
            (None, WriteResult::NotFound) => StatusCode::NOT_FOUND,
            (None, _) => StatusCode::OK,
        }
    }

    /// Returns the error if the item was rejected.
    pub(super) fn cause(&self) -> Option<ItemError<'_>> {
        let Refusal { kind, reason, .. } = self.outcome.refusal.as_ref()?;
        Some(ItemError { kind, reason, index: &self.subject.index })
    }

    /// Builds the reply for an item that succeeded, that is, one without a [`Self::cause`].
    pub(super) fn reply(&self) -> WriteReply<'_> {
        let Self { subject, outcome, .. } = self;
        let has_changed = outcome.result() != WriteResult::Noop;
        let failed = u8::from(has_changed && self.has_refresh_failed);
        let source = subject.source_filter.as_ref().zip(outcome.source.as_ref());
        let source =
            source.and_then(|(filter, json)| RawValue::from_string(filter.apply(json)).ok());
        let _seq_no = outcome.seq_no;
        let _primary_term = PRIMARY_TERM;
        WriteReply {
            _index: &subject.index,
            _id: &subject.id,
            _version: outcome.version,
            result: match outcome.result() {
                WriteResult::Created => "created",
                WriteResult::Updated => "updated",
                WriteResult::Deleted => "deleted",
                WriteResult::NotFound => "not_found",
                WriteResult::Noop => "noop",
            },
            forced_refresh: has_changed && failed == 0 && self.refresh == RefreshPolicy::Forced,
            _shards: WriteShards {
                total: has_changed.into(),
                successful: has_changed.into(),
                failed,
            },
            _seq_no,
            _primary_term,
            get: source.map(|_source| UpdatedDocument {
                _seq_no,
                _primary_term,
                found: true,
                _source,
            }),
            status: None,
            _xerj: ReplyExtras::default(),
        }
    }
}

impl WriteReply<'_> {
    /// Adds hints, for a reply that forms the whole response body.
    pub(super) fn with_extras(self, _xerj: ReplyExtras) -> Self {
        Self { _xerj, ..self }
    }

    /// Adds the HTTP status, for a reply that is an item of a bulk response.
    pub(super) fn with_status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }
}

impl FromStr for RefreshPolicy {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        match text {
            "" | "true" => Ok(Self::Forced),
            "false" => Ok(Self::No),
            "wait_for" => Ok(Self::WaitFor),
            _ => Err("use true, false or wait_for"),
        }
    }
}
