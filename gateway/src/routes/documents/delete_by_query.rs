//! `_delete_by_query`: finds documents in the last commit, and deletes each that is unchanged since.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use xerj_elastic::bulk::{Item, Subject, invalid, lenient};
use xerj_elastic::dsl::parse_query;
use xerj_elastic::dsl::values::parameters_of;
use xerj_elastic::search::{Found, SearchRequest};
use xerj_proto::fault::Kind;
use xerj_proto::write_operation::Condition;
use xerj_proto::{PRIMARY_TERM, SeqNo, WriteKind, WriteOperation};

use super::writing::{
    Refresh, {self},
};
use crate::access::Scope;
use crate::catalogue::Resolved;
use crate::error::{ApiError, Result};
use crate::hints::Extras;
use crate::node::{Node, blocking, to_the_end};
use crate::request::Call;
use crate::search::{OpenScroll, Spelling, Targets};

const DEFAULT_BATCH_SIZE: usize = 1000;
const MAX_BATCH_SIZE: usize = 10_000;
/// How long the deletion of one batch may take.
const KEEP_ALIVE: Duration = Duration::from_secs(300);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Body {
    query: Option<Value>,
    #[serde(deserialize_with = "lenient")]
    max_docs: Option<NonZeroUsize>,
    conflicts: Option<String>,
}

struct Deletion {
    max_docs: usize,
    batch_size: usize,
    proceeds_on_conflict: bool,
    refreshes: bool,
}

/// The documents of all indices that match.
struct Matching {
    names: Vec<String>,
    count: usize,
    first: Vec<Item>,
    rest: Arc<OpenScroll>,
}

pub(super) async fn delete_by_query(mut call: Call) -> Result<Response> {
    let started_at = Instant::now();
    let (query, deletion) = read_request(&mut call)?;
    let indices = call.indices()?;
    call.finish_url()?;
    if let Some(index) = indices.iter().find(|index| index.kind.mapped().is_none()) {
        let reason = format!(
            "the index [{}] mirrors a folder, so this API cannot change it; delete the files, or \
             leave it out of the request",
            index.name
        );
        return Err(ApiError::illegal_argument(reason).about_index(&index.name));
    }
    let (node, batch_size) = (Arc::clone(&call.node), deletion.batch_size);
    let matching =
        call.node.searches.run(move || Matching::find(&node, &indices, query, batch_size)).await?;
    to_the_end(deletion.run(call.node, call.scope, matching, started_at)).await
}

fn read_request(call: &mut Call) -> Result<(Value, Deletion)> {
    call.accept(&["routing", "preference", "request_cache", "search_type", "slices"]);
    call.accept(&["wait_for_active_shards", "timeout", "scroll"]);
    if call.flag("wait_for_completion")? == Some(false) {
        let reason =
            "[wait_for_completion=false] is not supported, as there are no tasks; leave it out";
        return Err(ApiError::illegal_argument(reason));
    }
    if call.take::<f64>("requests_per_second")?.is_some_and(|rate| rate != -1.0) {
        let reason = "[requests_per_second] is not supported; leave it out, or use [max_docs]";
        return Err(ApiError::illegal_argument(reason));
    }
    let body: Body = parameters_of(Value::Object(call.object()?))?;
    let query = call.query_parameter()?.or(body.query);
    let query =
        query.ok_or_else(|| invalid("[query] is missing; to delete all, use [match_all]"))?;
    let max_docs = match (call.take("max_docs")?, body.max_docs) {
        (Some(one), Some(other)) if one != other => {
            return Err(ApiError::illegal_argument("[max_docs] has two values; give one"));
        }
        (in_url, in_body) => in_url.or(in_body),
    };
    let proceeds_on_conflict = match call.take("conflicts")?.or(body.conflicts).as_deref() {
        None | Some("abort") => false,
        Some("proceed") => true,
        Some(other) => {
            let reason = format!("[conflicts] cannot be [{other}]; use abort or proceed");
            return Err(ApiError::illegal_argument(reason));
        }
    };
    let batch_size = call.take("scroll_size")?.map_or(DEFAULT_BATCH_SIZE, NonZeroUsize::get);
    let deletion = Deletion {
        max_docs: max_docs.map_or(usize::MAX, NonZeroUsize::get),
        batch_size: batch_size.min(MAX_BATCH_SIZE),
        proceeds_on_conflict,
        refreshes: call.flag("refresh")?.unwrap_or_default(),
    };
    parse_query(query.clone())?;
    Ok((query, deletion))
}

impl Deletion {
    async fn run(
        self,
        node: Arc<Node>,
        scope: Scope,
        Matching { names, count, first: mut waiting, rest }: Matching,
        started_at: Instant,
    ) -> Result<Response> {
        let (mut next, mut deleted, mut batches, mut conflicts) = (0, 0, 0, 0);
        let (mut failures, mut status) = (Vec::new(), StatusCode::OK);
        while next < count && deleted < self.max_docs && failures.is_empty() {
            if waiting.is_empty() {
                let rest = Arc::clone(&rest);
                waiting =
                    blocking(move || Ok(deletions(&rest.next(Spelling::default(), None)?.found)))
                        .await?;
            }
            let items: Vec<_> =
                waiting.drain(..waiting.len().min(self.max_docs - deleted)).collect();
            (next, batches) = (next + items.len().max(1), batches + 1);
            let (written, _) = writing::write(&node, &scope, items, Refresh::No).await?;
            for item in written {
                let Some(cause) = item.cause() else {
                    deleted += 1;
                    continue;
                };
                let is_conflict = item.status() == Kind::VERSION_CONFLICT.status;
                conflicts += usize::from(is_conflict);
                if !(is_conflict && self.proceeds_on_conflict) {
                    status = status.max(item.status());
                    let (Subject { index, id, .. }, code) = (&item.subject, item.status().as_u16());
                    failures
                        .push(json!({"index": index, "id": id, "cause": cause, "status": code}));
                }
            }
        }
        let mut extras = Extras::default();
        if self.refreshes && deleted > 0 {
            extras = node.refresh(names).await?;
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

impl Matching {
    /// The oldest writes of an index come first, which is what `max_docs` then takes.
    fn find(node: &Node, indices: &[Resolved], query: Value, batch_size: usize) -> Result<Self> {
        let targets = Targets::open(node, indices)?;
        let size = batch_size.min(targets.window);
        let body = json!({"query": query, "size": size, "sort": ["_doc"], "_source": false, "seq_no_primary_term": true});
        let request = SearchRequest::parse(parameters_of(body)?)?;
        let (rest, first) = OpenScroll::start(targets, request, Spelling::default(), KEEP_ALIVE)?;
        let names = indices.iter().map(|index| index.name.clone()).collect();
        let count = first.found.total().unwrap_or_default() as usize;
        Ok(Self { names, count, first: deletions(&first.found), rest: rest.into() })
    }
}

fn deletions(found: &Found) -> Vec<Item> {
    let deletion = |(index, id, seq_no): (&str, &str, u64)| {
        let (kind, index, id) = (WriteKind::Delete, index.to_owned(), id.to_owned());
        let operation = WriteOperation {
            kind: kind.into(),
            index: index.clone(),
            id: id.clone(),
            condition: Some(Condition::IfSeqNo(SeqNo { seq_no, primary_term: PRIMARY_TERM })),
            ..WriteOperation::default()
        };
        Item { subject: Subject { kind, index, id, source_filter: None }, operation: Ok(operation) }
    };
    found.documents().map(deletion).collect()
}
