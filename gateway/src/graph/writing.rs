//! Makes and retires links.
//!
//! Each change is decided on the last commit of the links index, is written on the condition that
//! its document is still as it was read, and is committed before it is acknowledged.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::{Mutex, MutexGuard};
use xerj_api::{Direction, LinkRequest, Linked, NodeKind, UnlinkRequest, Unlinked};
use xerj_proto::fault::Kind;
use xerj_proto::write_operation::Condition;
use xerj_proto::{CreateIndexRequest, PRIMARY_TERM, SeqNo, WriteKind, WriteOperation};
use xxhash_rust::xxh3::xxh3_64;

use super::brain::{Brain, Link, State};
use super::checks::{
    checked_name, start_of, {self},
};
use super::stored::{
    Held, StoredLink, edge_id, links_index, {self},
};
use crate::access::{Privileges, Scope};
use crate::error::{ApiError, Result};
use crate::node::{Node, blocking, to_the_end};
use crate::search::now;

const MAX_EVIDENCE: usize = 32;
const ATTEMPTS: u32 = 3;

/// The changes to one brain take turns, so that two callers who make the same link at once get one.
#[derive(Default)]
pub(crate) struct Turns([Mutex<()>; 16]);

impl Turns {
    async fn take(&self, brain: &str) -> MutexGuard<'_, ()> {
        self.0[xxh3_64(brain.as_bytes()) as usize % self.0.len()].lock().await
    }
}

/// A document as it should be, and as it is.
struct Draft {
    id: String,
    link: StoredLink,
    held: Option<Held>,
}

impl Draft {
    fn of(brain: &Brain, known: &Link) -> Result<Self> {
        let id = known.edge.edge_id.clone();
        let held = brain.held(&id)?;
        let link =
            held.as_ref().map_or_else(|| StoredLink::about(&known.edge), |it| it.link.clone());
        Ok(Self { id, link, held })
    }

    /// `None` if it changes nothing.
    fn operation(self, index: &str) -> Result<Option<WriteOperation>> {
        let Self { id, link, held } = self;
        let says_nothing = link.derived
            && link.evidence.is_empty()
            && (link.invalid_at, link.weight, link.confidence) == (None, None, None);
        if says_nothing || held.as_ref().is_some_and(|held| held.link == link) {
            return Ok(None);
        }
        let source = serde_json::to_string(&link)
            .map_err(|error| ApiError::internal(format!("cannot write a link: {error}")))?;
        let kind = if held.is_some() { WriteKind::Index } else { WriteKind::Create }.into();
        let condition = held.map(|Held { seq_no, .. }| {
            Condition::IfSeqNo(SeqNo { seq_no, primary_term: PRIMARY_TERM })
        });
        let index = index.to_owned();
        Ok(Some(WriteOperation { kind, index, id, source, condition, ..Default::default() }))
    }
}

pub(crate) async fn link(
    node: &Arc<Node>,
    scope: &Scope,
    brain: &str,
    request: LinkRequest,
) -> Result<Linked> {
    checks::node("src", &request.src)?;
    checks::node("dst", &request.dst)?;
    checks::link_type("type", &request.kind)?;
    checks::fraction("weight", request.weight)?;
    checks::fraction("confidence", request.confidence)?;
    request.evidence.iter().try_for_each(checks::evidence)?;
    let valid_at = checks::time("valid_at", request.valid_at.as_ref())?;
    change(node, scope, brain, move |brain| decide_link(brain, &request, valid_at)).await
}

fn decide_link(
    brain: &Brain,
    request: &LinkRequest,
    valid_at: Option<i64>,
) -> Result<(Option<Draft>, Linked)> {
    let (src, dst) = (brain.node_named(&request.src)?, brain.node_named(&request.dst)?);
    if src == dst {
        let reason = format!("[{src}] cannot link to itself; give another [dst]");
        return Err(ApiError::illegal_argument(reason));
    }
    let now = now();
    let known = brain.links(&src, Direction::Out)?.into_iter().filter(|Link { edge, .. }| {
        let is_meant = valid_at
            .map_or_else(|| State::of(edge, now) == State::Live, |given| given == edge.valid_at);
        is_meant && edge.dst == dst && edge.kind == request.kind
    });
    let known = known.max_by_key(|link| link.edge.valid_at);
    let created = known.is_none();
    let mut draft = match &known {
        Some(known) => Draft::of(brain, known)?,
        None => {
            let (kind, valid_at) = (request.kind.clone(), valid_at.unwrap_or(now));
            let id = edge_id(&src, &kind, &dst, valid_at);
            let link = StoredLink { src, dst, kind, valid_at, ..StoredLink::default() };
            Draft { id, link, held: None }
        }
    };
    add_to(&mut draft.link, request)?;
    let edge = match known.filter(|known| known.edge.derived) {
        Some(derived) => {
            let mut edge = brain.with_evidence(derived)?;
            draft.link.amend(&mut edge);
            edge
        }
        None => draft.link.clone().into_edge(draft.id.clone()),
    };

    let (mut nodes, mut unknown_nodes, mut notes) = (BTreeMap::new(), Vec::new(), Vec::new());
    for end in [&edge.src, &edge.dst] {
        let described = brain.describe(end)?;
        if described.kind == NodeKind::Unknown {
            let closest = brain.close_nodes(end, false)?.into_iter().next();
            let guess = closest.map(|name| format!("; did you mean [{name}]?")).unwrap_or_default();
            notes.push(format!(
                "the link is stored, but [{end}] is unknown: it is no memory and no file of this \
                 brain{guess}"
            ));
            unknown_nodes.push(end.clone());
        }
        nodes.insert(end.clone(), described);
    }
    if State::of(&edge, now) == State::Retired {
        notes.push("this link is retired, and stays so; give a later [valid_at], or none".into());
    }
    let linked = Linked { edge_id: draft.id.clone(), created, edge, nodes, unknown_nodes, notes };
    Ok((Some(draft), linked))
}

fn add_to(link: &mut StoredLink, request: &LinkRequest) -> Result<()> {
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

pub(crate) async fn unlink(
    node: &Arc<Node>,
    scope: &Scope,
    brain: &str,
    edge_id: &str,
    request: UnlinkRequest,
) -> Result<Unlinked> {
    let invalid_at = checks::time("invalid_at", request.invalid_at.as_ref())?;
    let edge_id = edge_id.to_owned();
    change(node, scope, brain, move |brain| decide_unlink(brain, &edge_id, invalid_at)).await
}

fn decide_unlink(
    brain: &Brain,
    edge_id: &str,
    invalid_at: Option<i64>,
) -> Result<(Option<Draft>, Unlinked)> {
    let known = brain.link(edge_id)?.ok_or_else(|| {
        ApiError::not_found(format!(
            "the brain [{}] has no link [{}]; ego gives the [edge_id] of each link of a node",
            brain.name,
            start_of(edge_id, 64)
        ))
    })?;
    let (valid_at, already_invalid_at) = (known.edge.valid_at, known.edge.invalid_at);
    let edge_id = edge_id.to_owned();
    let reply = Unlinked { edge_id, invalidated: false, invalid_at: None, already_invalid_at };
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
    let mut draft = Draft::of(brain, &known)?;
    draft.link.invalid_at = Some(invalid_at);
    Ok((Some(draft), Unlinked { invalidated: true, invalid_at: Some(invalid_at), ..reply }))
}

/// Erases the links that callers have made in a brain.
pub(crate) async fn forget(node: &Node, brain: &str) -> Result<()> {
    let index = links_index(checked_name(brain)?);
    let _turn = node.link_turns.take(brain).await;
    if node.has_mapped(&index) {
        node.delete_indices(vec![index]).await?;
    }
    Ok(())
}

/// Carries a decision out, also if the client leaves, so that the next turn sees it.
async fn change<T: Send + 'static>(
    node: &Arc<Node>,
    scope: &Scope,
    brain: &str,
    decide: impl Fn(&Brain) -> Result<(Option<Draft>, T)> + Clone + Send + Sync + 'static,
) -> Result<T> {
    let (node, brain) = (Arc::clone(node), checked_name(brain)?.to_owned());
    let scope = scope.needing(Privileges::READ);
    let in_turn = async move {
        let _turn = node.link_turns.take(&brain).await;
        let index = links_index(&brain);
        let commit = || node.commit(vec![index.clone()]);
        // A gateway that was killed may have left a write that no commit shows yet.
        commit().await?;
        let mut attempts_left = ATTEMPTS;
        loop {
            attempts_left -= 1;
            let (view, name, decide) =
                (node.catalogue.view().narrowed(&scope), brain.clone(), decide.clone());
            let (draft, reply) = blocking(move || decide(&Brain::open(view, &name)?)).await?;
            let operation = draft.map(|draft| draft.operation(&index)).transpose()?.flatten();
            let Some(operation) = operation else { return Ok(reply) };
            create_if_missing(&node, &index).await?;
            let refusal = node.write(vec![operation]).await?.pop().and_then(|it| it.refusal);
            match refusal {
                None => return commit().await.map(|()| reply),
                Some(refusal)
                    if refusal.kind == Kind::VERSION_CONFLICT.name && attempts_left > 0 =>
                {
                    commit().await?;
                }
                Some(refusal) => return Err(ApiError::from(refusal)),
            }
        }
    };
    to_the_end(in_turn).await
}

async fn create_if_missing(node: &Node, index: &str) -> Result<()> {
    let (name, mapping) = (index.to_owned(), stored::mapping());
    node.create_if_missing(&CreateIndexRequest { name, mapping, ..Default::default() }).await
}
