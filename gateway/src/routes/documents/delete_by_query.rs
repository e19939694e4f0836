//! The `_delete_by_query` API. It finds documents in the last commit, and deletes each one that has
//! not changed since.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use xerj_elastic::bulk::{WriteItem, WriteTarget, lenient, validation_error};
use xerj_elastic::dsl::parse_query;
use xerj_elastic::dsl::values::parse_parameters;
use xerj_elastic::search::{SearchRequest, SearchResponse};
use xerj_proto::fault::FaultKind;
use xerj_proto::write_operation::Condition;
use xerj_proto::{PRIMARY_TERM, SeqNo, WriteKind, WriteOperation};

use super::write_items::{self, RefreshPolicy};
use crate::access::AccessScope;
use crate::catalogue::ResolvedIndex;
use crate::error::{ApiError, Result};
use crate::hints::ReplyExtras;
use crate::node::Node;
use crate::request::ApiCall;
use crate::search::{OpenScroll, ReplyFormat, SearchTargets};
use crate::tasks::{run_blocking, run_to_completion};

const DEFAULT_BATCH_SIZE: usize = 1000;
const MAX_BATCH_SIZE: usize = 10_000;
/// How long the scroll stays open between batches, which limits the time to delete one batch.
const KEEP_ALIVE: Duration = Duration::from_secs(300);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct DeleteByQueryBody {
    query: Option<Value>,
    #[serde(deserialize_with = "lenient")]
    max_docs: Option<NonZeroUsize>,
    conflicts: Option<String>,
}

/// The options of one request.
struct DeleteOptions {
    max_docs: usize,
    batch_size: usize,
    proceeds_on_conflict: bool,
    refreshes: bool,
}

/// The documents that match the query, across all indices.
struct MatchingDocuments {
    index_names: Vec<String>,
    count: usize,
    first_batch: Vec<WriteItem>,
    /// The scroll that gives the remaining batches.
    scroll: Arc<OpenScroll>,
}

pub(super) async fn delete_by_query(mut call: ApiCall) -> Result<Response> {
    let started_at = Instant::now();
    let (query, options) = read_request(&mut call)?;
    let indices = call.indices()?;
    call.reject_unused_params()?;
    if let Some(index) = indices.iter().find(|index| index.kind.mapped().is_none()) {
        let reason = format!(
            "the index [{}] mirrors a folder, so this API cannot change it; delete the files, or \
             leave it out of the request",
            index.name
        );
        return Err(ApiError::illegal_argument(reason).about_index(&index.name));
    }
    let node = Arc::clone(&call.node);
    let batch_size = options.batch_size;
    let matching = call
        .node
        .search_limiter
        .run(move || MatchingDocuments::find(&node, &indices, query, batch_size))
        .await?;
    run_to_completion(options.run(call.node, call.scope, matching, started_at)).await
}

/// Reads the query and the options from the URL and the body.
fn read_request(call: &mut ApiCall) -> Result<(Value, DeleteOptions)> {
    call.ignore_params(&["routing", "preference", "request_cache", "search_type", "slices"]);
    call.ignore_params(&["wait_for_active_shards", "timeout", "scroll"]);
    if call.take_flag("wait_for_completion")? == Some(false) {
        let reason =
            "[wait_for_completion=false] is not supported, as there are no tasks; leave it out";
        return Err(ApiError::illegal_argument(reason));
    }
    if call.take_param::<f64>("requests_per_second")?.is_some_and(|rate| rate != -1.0) {
        let reason = "[requests_per_second] is not supported; leave it out, or use [max_docs]";
        return Err(ApiError::illegal_argument(reason));
    }
    let body: DeleteByQueryBody = parse_parameters(Value::Object(call.json_object()?))?;
    let query = call.query_parameter()?.or(body.query);
    let query = query
        .ok_or_else(|| validation_error("[query] is missing; to delete all, use [match_all]"))?;
    let max_docs = match (call.take_param("max_docs")?, body.max_docs) {
        (Some(one), Some(other)) if one != other => {
            return Err(ApiError::illegal_argument("[max_docs] has two values; give one"));
        }
        (in_url, in_body) => in_url.or(in_body),
    };
    let proceeds_on_conflict = match call.take_param("conflicts")?.or(body.conflicts).as_deref() {
        None | Some("abort") => false,
        Some("proceed") => true,
        Some(other) => {
            let reason = format!("[conflicts] cannot be [{other}]; use abort or proceed");
            return Err(ApiError::illegal_argument(reason));
        }
    };
    let batch_size = call.take_param("scroll_size")?.map_or(DEFAULT_BATCH_SIZE, NonZeroUsize::get);
    let options = DeleteOptions {
        max_docs: max_docs.map_or(usize::MAX, NonZeroUsize::get),
        batch_size: batch_size.min(MAX_BATCH_SIZE),
        proceeds_on_conflict,
        refreshes: call.take_flag("refresh")?.unwrap_or_default(),
    };
    parse_query(query.clone())?;
    Ok((query, options))
}

impl DeleteOptions {
    /// Deletes the matching documents in batches, until they or `max_docs` run out or a batch has a
    /// failure.
    async fn run(
        self,
        node: Arc<Node>,
        scope: AccessScope,
        matching: MatchingDocuments,
        started_at: Instant,
    ) -> Result<Response> {
        let MatchingDocuments { index_names, count, first_batch: mut pending, scroll } = matching;
        let mut processed = 0;
        let mut deleted = 0;
        let mut batches = 0;
        let mut conflicts = 0;
        let mut failures = Vec::new();
        let mut status = StatusCode::OK;
        while processed < count && deleted < self.max_docs && failures.is_empty() {
            if pending.is_empty() {
                let scroll = Arc::clone(&scroll);
                let next_batch =
                    move || Ok(deletions(&scroll.next(ReplyFormat::default(), None)?.found));
                pending = run_blocking(next_batch).await?;
            }
            let batch_size = pending.len().min(self.max_docs - deleted);
            let items: Vec<_> = pending.drain(..batch_size).collect();
            // An empty batch counts as one document, so that the loop always ends.
            processed += items.len().max(1);
            batches += 1;
            let (written, _) = write_items::write(&node, &scope, items, RefreshPolicy::No).await?;
            for item in written {
                let Some(cause) = item.cause() else {
                    deleted += 1;
                    continue;
                };
                let is_conflict = item.status() == FaultKind::VERSION_CONFLICT.status;
                conflicts += usize::from(is_conflict);
                if !(is_conflict && self.proceeds_on_conflict) {
                    status = status.max(item.status());
                    let WriteTarget { index, id, .. } = &item.subject;
                    let code = item.status().as_u16();
                    failures
                        .push(json!({"index": index, "id": id, "cause": cause, "status": code}));
                }
            }
        }
        let mut extras = ReplyExtras::default();
        if self.refreshes && deleted > 0 {
            extras = node.refresh(index_names).await?;
        }
        let reply = json!({
            "took": started_at.elapsed().as_millis(),
            "timed_out": false,
            "total": count.min(self.max_docs),
            "deleted": deleted,
            "batches": batches,
            "version_conflicts": conflicts,
            "noops": 0,
            "retries": {"bulk": 0, "search": 0},
            "throttled_millis": 0,
            "requests_per_second": -1.0,
            "throttled_until_millis": 0,
            "failures": failures,
        });
        Ok((status, Json(extras.added_to(reply))).into_response())
    }
}

impl MatchingDocuments {
    /// Opens a scroll over the matches. Each index gives its oldest writes first, so those are the
    /// ones that `max_docs` selects.
    fn find(
        node: &Node,
        indices: &[ResolvedIndex],
        query: Value,
        batch_size: usize,
    ) -> Result<Self> {
        let targets = SearchTargets::open(node, indices)?;
        let size = batch_size.min(targets.window);
        let body = json!({
            "query": query,
            "size": size,
            "sort": ["_doc"],
            "_source": false,
            "seq_no_primary_term": true,
        });
        let request = SearchRequest::parse(parse_parameters(body)?)?;
        let (scroll, first_page) =
            OpenScroll::start(targets, request, ReplyFormat::default(), KEEP_ALIVE)?;
        Ok(Self {
            index_names: indices.iter().map(|index| index.name.clone()).collect(),
            count: first_page.found.total().unwrap_or_default() as usize,
            first_batch: deletions(&first_page.found),
            scroll: scroll.into(),
        })
    }
}

/// Builds a delete for each hit, conditional on the sequence number that the search saw.
fn deletions(found: &SearchResponse) -> Vec<WriteItem> {
    let deletion = |(index, id, seq_no): (&str, &str, u64)| {
        let kind = WriteKind::Delete;
        let index = index.to_owned();
        let id = id.to_owned();
        let operation = WriteOperation {
            kind: kind.into(),
            index: index.clone(),
            id: id.clone(),
            condition: Some(Condition::IfSeqNo(SeqNo { seq_no, primary_term: PRIMARY_TERM })),
            ..WriteOperation::default()
        };
        WriteItem {
            target: WriteTarget { kind, index, id, source_filter: None },
            operation: Ok(operation),
        }
    };
    found.documents().map(deletion).collect()
}
