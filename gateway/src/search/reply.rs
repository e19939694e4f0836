//! The JSON reply of a search.

use serde::Serialize;
use serde_json::{Value, json};
use xerj_elastic::search::SearchResponse;
use xerj_proto::fault::Fault;

use crate::error::{Result, UNAVAILABLE};
use crate::hints::ReplyExtras;

/// A pattern may cover thousands of datasets that all lack the field by which a search sorts.
const MAX_LISTED_FAILURES: usize = 40;

/// The URL options that affect how a reply is written.
#[derive(Clone, Copy, Default)]
pub(crate) struct ReplyFormat {
    /// Whether each aggregation's name is prefixed with its type.
    pub(crate) typed_keys: bool,
    /// Whether `hits.total` is a plain number instead of an object.
    pub(crate) total_as_number: bool,
}

#[derive(Serialize)]
pub(crate) struct SearchReply {
    #[serde(rename = "_scroll_id", skip_serializing_if = "Option::is_none")]
    pub(crate) scroll_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pit_id: Option<String>,
    pub(super) took: u64,
    #[serde(rename = "_shards")]
    pub(crate) shards: ShardSummary,
    #[serde(flatten)]
    pub(crate) found: SearchResponse,
    #[serde(rename = "_xerj", skip_serializing_if = "ReplyExtras::is_empty")]
    pub(crate) extras: ReplyExtras,
    /// The HTTP status, which is set only for an item of an `_msearch` reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) status: Option<u16>,
}

/// The `_shards` object of a reply, in which each index counts as one shard.
#[derive(Serialize)]
pub(crate) struct ShardSummary {
    total: usize,
    successful: usize,
    skipped: usize,
    failed: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failures: Vec<Value>,
}

impl ShardSummary {
    /// Returns the summary for `total` indices that all succeeded.
    pub(crate) fn all(total: usize) -> Self {
        Self { total, successful: total, skipped: 0, failed: 0, failures: Vec::new() }
    }

    /// Fails if any index failed. This implements `allow_partial_search_results=false`.
    pub(crate) fn require_all(&self) -> Result<()> {
        let Some(failure) = self.failures.first() else { return Ok(()) };
        let cause = failure["reason"]["reason"].as_str().unwrap_or_default();
        let reason = format!(
            "[allow_partial_search_results] is false, and {} failed: {cause}",
            failure["index"]
        );
        Err(Fault::new(UNAVAILABLE, reason).into())
    }

    /// Adds indices that were not searched because nothing in them can match. As in Elasticsearch,
    /// they also count as successful.
    pub(crate) fn add_skipped(&mut self, count: usize) {
        self.total += count;
        self.successful += count;
        self.skipped += count;
    }

    /// Adds an index that was left out of the search because of `fault`.
    pub(super) fn add_failure(&mut self, index: &str, fault: &Fault) {
        let reason = json!({"type": fault.kind.name, "reason": fault.reason});
        if self.failures.len() < MAX_LISTED_FAILURES {
            self.failures.push(json!({"shard": 0, "index": index, "reason": reason}));
        }
        self.total += 1;
        self.failed += 1;
    }
}
