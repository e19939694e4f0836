//! Creates, updates and retires links.
//!
//! Each change is computed from the last commit of the links index. It is written on the condition
//! that its document has not changed since, and is committed before it is acknowledged.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::{Mutex, MutexGuard};
use xerj_api::{Direction, LinkReply, LinkRequest, NodeKind, UnlinkReply, UnlinkRequest};
use xerj_proto::fault::FaultKind;
use xerj_proto::write_operation::Condition;
use xerj_proto::{CreateIndexRequest, PRIMARY_TERM, SeqNo, WriteKind, WriteOperation};
use xxhash_rust::xxh3::xxh3_64;

use super::brain::Brain;
use super::checks::{self, checked_name, truncate};
use super::link::{Link, LinkState};
use super::link_store::{self, LinkDocument, StoredLink, edge_id, links_index};
use crate::access::{AccessScope, Privileges};
use crate::error::{ApiError, Result};
use crate::node::Node;
use crate::search::now;
use crate::tasks::{run_blocking, run_to_completion};

const MAX_EVIDENCE: usize = 32;
/// The number of times that a change is tried before a version conflict is reported.
const MAX_ATTEMPTS: u32 = 3;

/// Striped locks that serialize the changes to each brain, so that two callers who make the same
/// link at the same time get one link.
#[derive(Default)]
pub(crate) struct BrainLocks([Mutex<()>; 16]);

impl BrainLocks {
    async fn lock(&self, brain: &str) -> MutexGuard<'_, ()> {
        self.0[xxh3_64(brain.as_bytes()) as usize % self.0.len()].lock().await
    }
}

/// A pending change to one document of the links index.
struct LinkDraft {
    id: String,
    /// The content to write.
    link: StoredLink,
    /// The document as it is stored now, if it exists.
    current: Option<LinkDocument>,
}

impl LinkDraft {
    /// Starts a change to a link that already exists, whether stored or derived.
    fn for_existing(brain: &Brain, existing: &Link) -> Result<Self> {
        let id = existing.edge.edge_id.clone();
        let current = brain.document(&id)?;
        let link = match &current {
            Some(document) => document.link.clone(),
            None => StoredLink::amendment_for(&existing.edge),
        };
        Ok(Self { id, link, current })
    }

    /// Returns the write that applies the draft, or `None` if the draft changes nothing.
    fn into_operation(self, index: &str) -> Result<Option<WriteOperation>> {
        let Self { id, link, current } = self;
        let is_empty_amendment = link.derived
            && link.evidence.is_empty()
            && (link.invalid_at, link.weight, link.confidence) == (None, None, None);
        if is_empty_amendment || current.as_ref().is_some_and(|current| current.link == link) {
            return Ok(None);
        }
        let source = serde_json::to_string(&link)
            .map_err(|error| ApiError::internal(format!("cannot write a link: {error}")))?;
        let kind = if current.is_some() { WriteKind::Index } else { WriteKind::Create }.into();
        let condition = current.map(|LinkDocument { seq_no, .. }| {
            Condition::IfSeqNo(SeqNo { seq_no, primary_term: PRIMARY_TERM })
        });
        let index = index.to_owned();
        Ok(Some(WriteOperation { kind, index, id, source, condition, ..Default::default() }))
    }
}

/// Creates a link, or adds the request's weight, confidence and evidence to an existing one.
pub(crate) async fn link(
    node: &Arc<Node>,
    scope: &AccessScope,
    brain: &str,
    request: LinkRequest,
) -> Result<LinkReply> {
    checks::node("src", &request.src)?;
    checks::node("dst", &request.dst)?;
    checks::link_type("type", &request.kind)?;
    checks::fraction("weight", request.weight)?;
    checks::fraction("confidence", request.confidence)?;
    request.evidence.iter().try_for_each(checks::evidence)?;
    let valid_at = checks::time("valid_at", request.valid_at.as_ref())?;
    apply_change(node, scope, brain, move |brain| plan_link(brain, &request, valid_at)).await
}

/// Computes the write and the reply for a link request.
fn plan_link(
    brain: &Brain,
    request: &LinkRequest,
    valid_at: Option<i64>,
) -> Result<(Option<LinkDraft>, LinkReply)> {
    let src = brain.canonical_node_name(&request.src)?;
    let dst = brain.canonical_node_name(&request.dst)?;
    if src == dst {
        let reason = format!("[{src}] cannot link to itself; give another [dst]");
        return Err(ApiError::illegal_argument(reason));
    }
    let now = now();
    let existing =
        brain.links(&src, Direction::Out)?.into_iter().filter(|Link { edge, .. }| {
            let has_same_time = valid_at.map_or_else(
                || LinkState::at_time(edge, now) == LinkState::Live,
                |given| given == edge.valid_at,
            );
            has_same_time && edge.dst == dst && edge.kind == request.kind
        });
    let existing = existing.max_by_key(|link| link.edge.valid_at);
    let created = existing.is_none();
    let mut draft = match &existing {
        Some(existing) => LinkDraft::for_existing(brain, existing)?,
        None => {
            let kind = request.kind.clone();
            let valid_at = valid_at.unwrap_or(now);
            let id = edge_id(&src, &kind, &dst, valid_at);
            let link = StoredLink { src, dst, kind, valid_at, ..StoredLink::default() };
            LinkDraft { id, link, current: None }
        }
    };
    merge_request(&mut draft.link, request)?;
    let edge = match existing.filter(|existing| existing.edge.derived) {
        Some(derived) => {
            let mut edge = brain.with_evidence(derived)?;
            draft.link.amend(&mut edge);
            edge
        }
        None => draft.link.clone().into_edge(draft.id.clone()),
    };

    let mut nodes = BTreeMap::new();
    let mut unknown_nodes = Vec::new();
    let mut notes = Vec::new();
    for end in [&edge.src, &edge.dst] {
        let described = brain.describe(end)?;
        if described.kind == NodeKind::Unknown {
            let closest = brain.similar_nodes(end, false)?.into_iter().next();
            let guess = closest.map(|name| format!("; did you mean [{name}]?")).unwrap_or_default();
            notes.push(format!(
                "the link is stored, but [{end}] is unknown: it is no memory and no file of this \
                 brain{guess}"
            ));
            unknown_nodes.push(end.clone());
        }
        nodes.insert(end.clone(), described);
    }
    if LinkState::at_time(&edge, now) == LinkState::Retired {
        notes.push("this link stays retired; give a later [valid_at], or none".into());
    }
    let linked =
        LinkReply { edge_id: draft.id.clone(), created, edge, nodes, unknown_nodes, notes };
    Ok((Some(draft), linked))
}

/// Copies the request's weight and confidence to the link, and appends its evidence if that is new.
fn merge_request(link: &mut StoredLink, request: &LinkRequest) -> Result<()> {
    link.weight = request.weight.or(link.weight);
    link.confidence = request.confidence.or(link.confidence);
    let evidence = request.evidence.clone().filter(|new| *new != Default::default());
    let evidence = evidence.filter(|new| !link.evidence.contains(new));
    if evidence.is_some() && link.evidence.len() >= MAX_EVIDENCE {
        return Err(ApiError::illegal_argument(format!(
            "the link is stored with {MAX_EVIDENCE} pieces of evidence, and takes no more; leave \
             [evidence] out, or make another link with a new [valid_at]"
        )));
    }
    link.evidence.extend(evidence);
    Ok(())
}

/// Retires a link by setting its `invalid_at`. The link stays visible to queries about earlier
/// times.
pub(crate) async fn unlink(
    node: &Arc<Node>,
    scope: &AccessScope,
    brain: &str,
    edge_id: &str,
    request: UnlinkRequest,
) -> Result<UnlinkReply> {
    let invalid_at = checks::time("invalid_at", request.invalid_at.as_ref())?;
    let edge_id = edge_id.to_owned();
    apply_change(node, scope, brain, move |brain| plan_unlink(brain, &edge_id, invalid_at)).await
}

/// Computes the write and the reply for an unlink request.
fn plan_unlink(
    brain: &Brain,
    edge_id: &str,
    invalid_at: Option<i64>,
) -> Result<(Option<LinkDraft>, UnlinkReply)> {
    let existing = brain.link(edge_id)?.ok_or_else(|| {
        ApiError::not_found(format!(
            "the brain [{}] has no link [{}]; ego gives the [edge_id] of each link of a node",
            brain.name,
            truncate(edge_id, 64)
        ))
    })?;
    let valid_at = existing.edge.valid_at;
    let already_invalid_at = existing.edge.invalid_at;
    let edge_id = edge_id.to_owned();
    let reply = UnlinkReply { edge_id, invalidated: false, invalid_at: None, already_invalid_at };
    if already_invalid_at.is_some() {
        return Ok((None, reply));
    }
    let invalid_at = invalid_at.unwrap_or_else(|| now().max(valid_at));
    if invalid_at < valid_at {
        return Err(ApiError::illegal_argument(format!(
            "[invalid_at] is {invalid_at}, before the link's [valid_at] of {valid_at}; give that \
             or a later time"
        )));
    }
    let mut draft = LinkDraft::for_existing(brain, &existing)?;
    draft.link.invalid_at = Some(invalid_at);
    Ok((Some(draft), UnlinkReply { invalidated: true, invalid_at: Some(invalid_at), ..reply }))
}

/// Deletes a brain's links index, which holds everything that callers have stored in it.
pub(crate) async fn delete_links(node: &Node, brain: &str) -> Result<()> {
    let index = links_index(checked_name(brain)?);
    let _guard = node.brain_locks.lock(brain).await;
    if node.has_mapped_index(&index) {
        node.delete_indices(vec![index]).await?;
    }
    Ok(())
}

/// Runs `plan` under the brain's lock, then writes and commits its draft, and retries on a version
/// conflict. The change completes even if the client disconnects, so that the next holder of the
/// lock sees it.
async fn apply_change<T: Send + 'static>(
    node: &Arc<Node>,
    scope: &AccessScope,
    brain: &str,
    plan: impl Fn(&Brain) -> Result<(Option<LinkDraft>, T)> + Clone + Send + Sync + 'static,
) -> Result<T> {
    let node = Arc::clone(node);
    let brain = checked_name(brain)?.to_owned();
    let scope = scope.with_privileges(Privileges::READ);
    let locked_change = async move {
        let _guard = node.brain_locks.lock(&brain).await;
        let index = links_index(&brain);
        let commit = || node.commit(vec![index.clone()]);
        // A gateway that was killed may have left a write that has not been committed yet.
        commit().await?;
        let mut attempts_left = MAX_ATTEMPTS;
        loop {
            attempts_left -= 1;
            let view = node.catalogue.view().restricted_to(&scope);
            let name = brain.clone();
            let plan = plan.clone();
            let (draft, reply) = run_blocking(move || plan(&Brain::open(view, &name)?)).await?;
            let operation = draft.map(|draft| draft.into_operation(&index)).transpose()?.flatten();
            let Some(operation) = operation else { return Ok(reply) };
            create_if_missing(&node, &index).await?;
            let refusal =
                node.write(vec![operation]).await?.pop().and_then(|outcome| outcome.refusal);
            match refusal {
                None => return commit().await.map(|()| reply),
                Some(refusal)
                    if refusal.kind == FaultKind::VERSION_CONFLICT.name && attempts_left > 0 =>
                {
                    commit().await?;
                }
                Some(refusal) => return Err(ApiError::from(refusal)),
            }
        }
    };
    run_to_completion(locked_change).await
}

async fn create_if_missing(node: &Node, index: &str) -> Result<()> {
    let name = index.to_owned();
    let mapping = link_store::mapping();
    node.create_if_missing(&CreateIndexRequest { name, mapping, ..Default::default() }).await
}
