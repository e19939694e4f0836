//! Has items written and refreshed, and says how each went.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;

use axum::http::StatusCode;
use serde::Serialize;
use serde_json::value::RawValue;
use xerj_elastic::bulk::{Item, Subject};
use xerj_proto::{PRIMARY_TERM, Refusal, WriteOutcome, WriteResult};

use crate::access::Scope;
use crate::error::Result;
use crate::hints::Extras;
use crate::node::Node;

/// `?refresh`.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Refresh {
    #[default]
    No,
    Forced,
    /// It too commits at once: those who wait together share the commit, and none waits a second.
    WaitFor,
}

/// An item that is over. Its subject names the index that an alias stood for.
pub(super) struct Written {
    pub(super) subject: Subject,
    pub(super) outcome: WriteOutcome,
    refresh: Refresh,
    /// The write stands, but is not searchable yet.
    has_refresh_failed: bool,
}

#[derive(Serialize)]
pub(super) struct Reply<'a> {
    _index: &'a str,
    _id: &'a str,
    _version: u64,
    result: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    forced_refresh: bool,
    _shards: Shards,
    _seq_no: u64,
    _primary_term: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    get: Option<Updated>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(skip_serializing_if = "Extras::is_empty")]
    _xerj: Extras,
}

#[derive(Serialize)]
struct Shards {
    total: u8,
    successful: u8,
    failed: u8,
}

#[derive(Serialize)]
struct Updated {
    _seq_no: u64,
    _primary_term: u64,
    found: bool,
    _source: Box<RawValue>,
}

/// A refusal, as an item of a reply shows it.
#[derive(Serialize)]
pub(super) struct Cause<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    reason: &'a str,
    index: &'a str,
}

/// Also gives the hints of the refresh.
pub(super) async fn write(
    node: &Arc<Node>,
    scope: &Scope,
    items: Vec<Item>,
    refresh: Refresh,
) -> Result<(Vec<Written>, Extras)> {
    let mut operations = Vec::with_capacity(items.len());
    let mut written = Vec::with_capacity(items.len());
    let view = node.catalogue.view();
    for Item { subject, operation } in items {
        let allowed = operation.and_then(|operation| {
            view.admit(&scope.for_write(&operation), &operation.index).map(|()| operation)
        });
        let refusal = allowed.map(|operation| operations.push(operation)).err().map(Refusal::from);
        let outcome = WriteOutcome { refusal, ..WriteOutcome::default() };
        written.push(Written { subject, outcome, refresh, has_refresh_failed: false });
    }
    let sent = written.iter_mut().filter(|item| item.outcome.refusal.is_none());
    for (item, mut outcome) in sent.zip(node.write(operations).await?) {
        if !outcome.index.is_empty() {
            item.subject.index = std::mem::take(&mut outcome.index);
        }
        item.outcome = outcome;
    }
    let mut extras = Extras::default();
    if refresh != Refresh::No {
        let made = written.iter().filter(|item| item.outcome.refusal.is_none());
        let indices: BTreeSet<_> = made.map(|item| &item.subject.index).collect();
        let names: Vec<_> = indices.into_iter().cloned().collect();
        if !names.is_empty() {
            match node.refresh(names).await {
                Ok(of_refresh) => extras = of_refresh,
                Err(_) => written.iter_mut().for_each(|item| item.has_refresh_failed = true),
            }
        }
    }
    Ok((written, extras))
}

impl Written {
    pub(super) fn status(&self) -> StatusCode {
        match (&self.outcome.refusal, self.outcome.result()) {
            (Some(refusal), _) => StatusCode::from_u16(refusal.status as u16).unwrap_or_default(),
            (None, WriteResult::Created) => StatusCode::CREATED,
            (None, WriteResult::NotFound) => StatusCode::NOT_FOUND,
            (None, _) => StatusCode::OK,
        }
    }

    pub(super) fn cause(&self) -> Option<Cause<'_>> {
        let Refusal { kind, reason, .. } = self.outcome.refusal.as_ref()?;
        Some(Cause { kind, reason, index: &self.subject.index })
    }

    /// For one without a [`Self::cause`].
    pub(super) fn reply(&self) -> Reply<'_> {
        let Self { subject, outcome, .. } = self;
        let has_changed = outcome.result() != WriteResult::Noop;
        let failed = u8::from(has_changed && self.has_refresh_failed);
        let source = subject.source_filter.as_ref().zip(outcome.source.as_ref());
        let source =
            source.and_then(|(filter, json)| RawValue::from_string(filter.apply(json)).ok());
        let (_seq_no, _primary_term) = (outcome.seq_no, PRIMARY_TERM);
        Reply {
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
            forced_refresh: has_changed && failed == 0 && self.refresh == Refresh::Forced,
            _shards: Shards { total: has_changed.into(), successful: has_changed.into(), failed },
            _seq_no,
            _primary_term,
            get: source.map(|_source| Updated { _seq_no, _primary_term, found: true, _source }),
            status: None,
            _xerj: Extras::default(),
        }
    }
}

impl Reply<'_> {
    /// As a reply of its own.
    pub(super) fn with_extras(self, _xerj: Extras) -> Self {
        Self { _xerj, ..self }
    }

    /// As an item of a bulk.
    pub(super) fn with_status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }
}

impl FromStr for Refresh {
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
