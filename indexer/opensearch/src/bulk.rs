//! Sends writes through the `_bulk` API, and reports a separate outcome for each item.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Cluster, Error, FetchedDocument, Request, Result};

/// `require_alias` keeps a write from recreating an index that another node has just deleted.
const BULK_PATH: &str = "/_bulk?require_alias=true";

/// One item of a bulk request, serialised as newline-delimited JSON.
pub(crate) struct BulkAction(String);

/// Whether a request may be sent again after its response was lost.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RetryPolicy {
    /// The request is retried, so its items must be idempotent.
    Always,
    /// The request is not retried, and its items fail with [`Error::Unanswered`].
    Never,
}

/// The cluster's response to one bulk item.
#[derive(Deserialize)]
pub(crate) struct BulkOutcome {
    /// The result that the cluster reports, such as `created` or `noop`.
    #[serde(default)]
    pub(crate) result: String,
    /// The document's `_version`.
    #[serde(default, rename = "_version")]
    pub(crate) version: u64,
    /// The updated document, if an update asked for it.
    pub(crate) get: Option<FetchedDocument>,
    #[serde(default)]
    _seq_no: u64,
    #[serde(default)]
    _primary_term: u64,
    status: u16,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct BulkResponse {
    items: Vec<BTreeMap<String, BulkOutcome>>,
}

impl BulkAction {
    /// Creates an item from its action line and its JSON source. Line breaks in the source are
    /// replaced by spaces, which is safe because JSON only allows them as white space.
    pub(crate) fn new(action_line: &Value, source: Option<&str>) -> Self {
        let mut lines = format!("{action_line}\n");
        if let Some(source) = source {
            lines.push_str(&source.replace(['\n', '\r'], " "));
            lines.push('\n');
        }
        Self(lines)
    }

    /// Creates an item that indexes a document under an id.
    pub(crate) fn index(alias: &str, id: &str, source: &str) -> Self {
        Self::new(&json!({"index": {"_index": alias, "_id": id}}), Some(source))
    }

    /// Creates an item that deletes a document. A missing document is not an error.
    pub(crate) fn delete(alias: &str, id: &str) -> Self {
        Self::new(&json!({"delete": {"_index": alias, "_id": id}}), None)
    }
}

impl BulkOutcome {
    /// Returns the sequence number and primary term, combined by [`crate::fold_seq_no`].
    pub(crate) fn seq_no(&self) -> u64 {
        crate::fold_seq_no(self._seq_no, self._primary_term)
    }
}

impl Cluster {
    /// Sends the actions and returns one outcome for each. The actions are split into requests of
    /// limited size, and those that fail temporarily are retried.
    pub(crate) fn bulk(
        &self,
        actions: &[BulkAction],
        retry_policy: RetryPolicy,
    ) -> Vec<Result<BulkOutcome>> {
        let mut outcomes: Vec<_> = actions.iter().map(|_| None).collect();
        let mut pending: VecDeque<_> = (0..actions.len()).collect();
        // A proxy may reject a large request by closing the connection, so each failure halves the
        // size limit.
        let mut limit = usize::MAX;
        let retry_result = self.with_retries(|| {
            while !pending.is_empty() {
                limit = limit.min(self.shared.max_bulk_bytes.load(Ordering::Relaxed));
                let mut sent = Vec::new();
                let mut body = String::new();
                while let Some(position) = pending.pop_front_if(|position| {
                    body.is_empty() || body.len() + actions[*position].0.len() <= limit
                }) {
                    body.push_str(&actions[position].0);
                    sent.push(position);
                }
                let half_size = body.len() / 2;
                let results = match self.send_items(body, sent.len(), retry_policy) {
                    Err(Error::Refused { status: 413, .. }) if sent.len() > 1 => {
                        self.shared.max_bulk_bytes.fetch_min(half_size, Ordering::Relaxed);
                        sent.into_iter().rev().for_each(|position| pending.push_front(position));
                        continue;
                    }
                    Err(error) => sent.iter().map(|_| Err(error.clone())).collect(),
                    Ok(results) => results,
                };
                let mut temporary_error = None;
                for (position, result) in sent.into_iter().zip(results).rev() {
                    match result {
                        Err(error @ Error::Unavailable(_)) => {
                            temporary_error = Some(error);
                            pending.push_front(position);
                        }
                        result => outcomes[position] = Some(result),
                    }
                }
                if let Some(temporary_error) = temporary_error {
                    limit = half_size.max(64 << 10);
                    return Err(temporary_error);
                }
            }
            Ok(())
        });
        let unsent_error =
            retry_result.err().unwrap_or_else(|| Error::unreadable("an item has no outcome"));
        outcomes
            .into_iter()
            .map(|outcome| outcome.unwrap_or_else(|| Err(unsent_error.clone())))
            .collect()
    }

    fn send_items(
        &self,
        body: String,
        count: usize,
        retry_policy: RetryPolicy,
    ) -> Result<Vec<Result<BulkOutcome>>> {
        let request = Request::ndjson(BULK_PATH, body);
        let request =
            if retry_policy == RetryPolicy::Never { request.without_retries() } else { request };
        let BulkResponse { items } = self.send_once(&request)?;
        let outcome = |item: BulkOutcome| match &item.error {
            Some(error) => Err(Error::from_response(item.status, error)),
            None => Ok(item),
        };
        let outcomes: Vec<_> =
            items.into_iter().flat_map(BTreeMap::into_values).map(outcome).collect();
        if outcomes.len() != count {
            return Err(Error::unreadable(format!(
                "{} outcomes for {count} items",
                outcomes.len()
            )));
        }
        Ok(outcomes)
    }
}
