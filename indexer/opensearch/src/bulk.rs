//! `_bulk`: each item gets an outcome of its own, whatever the status of the reply.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Cluster, Error, Got, Request, Result};

/// Below the 10 MB to which hosted clusters are often limited.
pub(crate) const FIRST_LIMIT_BYTES: usize = 8 << 20;
/// So that a write does not make an index that another node has just deleted.
const PATH: &str = "/_bulk?require_alias=true";

/// The lines of one item.
pub struct Action(String);

/// What becomes of a request whose answer is lost.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeat {
    /// It is sent again, which its items must bear.
    Freely,
    /// Its items fail as [`Error::Unanswered`].
    Never,
}

/// An item that was carried out.
#[derive(Deserialize)]
pub struct Done {
    /// `created`, `noop` and so on.
    #[serde(default)]
    pub result: String,
    /// `_version`.
    #[serde(default, rename = "_version")]
    pub version: u64,
    /// Of an update that asked for it.
    pub get: Option<Got>,
    #[serde(default)]
    _seq_no: u64,
    #[serde(default)]
    _primary_term: u64,
    status: u16,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Reply {
    items: Vec<BTreeMap<String, Done>>,
}

impl Action {
    /// `source` is JSON, in which a line end can only be white space.
    pub fn new(head: &Value, source: Option<&str>) -> Self {
        let mut lines = format!("{head}\n");
        if let Some(source) = source {
            lines.push_str(&source.replace(['\n', '\r'], " "));
            lines.push('\n');
        }
        Self(lines)
    }

    /// Puts a document under an id.
    pub fn index(alias: &str, id: &str, source: &str) -> Self {
        Self::new(&json!({"index": {"_index": alias, "_id": id}}), Some(source))
    }

    /// One that is not there is no failure.
    pub fn delete(alias: &str, id: &str) -> Self {
        Self::new(&json!({"delete": {"_index": alias, "_id": id}}), None)
    }
}

impl Done {
    /// As [`fold_seq_no`](crate::fold_seq_no) gives it.
    pub fn seq_no(&self) -> u64 {
        crate::fold_seq_no(self._seq_no, self._primary_term)
    }
}

impl Cluster {
    /// Sends the actions in as many requests as their size needs, and those again that the cluster
    /// has no room for now. Gives an outcome for each.
    pub fn bulk(&self, actions: &[Action], repeat: Repeat) -> Vec<Result<Done>> {
        let mut outcomes: Vec<_> = actions.iter().map(|_| None).collect();
        let mut pending: VecDeque<_> = (0..actions.len()).collect();
        // A proxy may answer a large request by closing the connection, so each failure halves it.
        let mut limit = usize::MAX;
        let ended = self.persist(|| {
            while !pending.is_empty() {
                limit = limit.min(self.shared.bulk_bytes.load(Ordering::Relaxed));
                let (mut sent, mut body) = (Vec::new(), String::new());
                while let Some(at) = pending.pop_front_if(|at| {
                    body.is_empty() || body.len() + actions[*at].0.len() <= limit
                }) {
                    body.push_str(&actions[at].0);
                    sent.push(at);
                }
                let half = body.len() / 2;
                let results = match self.send_items(body, sent.len(), repeat) {
                    Err(Error::Refused { status: 413, .. }) if sent.len() > 1 => {
                        self.shared.bulk_bytes.fetch_min(half, Ordering::Relaxed);
                        sent.into_iter().rev().for_each(|at| pending.push_front(at));
                        continue;
                    }
                    Err(error) => sent.iter().map(|_| Err(error.clone())).collect(),
                    Ok(results) => results,
                };
                let mut obstacle = None;
                for (at, result) in sent.into_iter().zip(results).rev() {
                    match result {
                        Err(error @ Error::Away(_)) => {
                            obstacle = Some(error);
                            pending.push_front(at);
                        }
                        result => outcomes[at] = Some(result),
                    }
                }
                if let Some(obstacle) = obstacle {
                    limit = half.max(64 << 10);
                    return Err(obstacle);
                }
            }
            Ok(())
        });
        let unsent = ended.err().unwrap_or_else(|| Error::unreadable("an item has no outcome"));
        outcomes.into_iter().map(|outcome| outcome.unwrap_or_else(|| Err(unsent.clone()))).collect()
    }

    fn send_items(&self, body: String, count: usize, repeat: Repeat) -> Result<Vec<Result<Done>>> {
        let request = Request::lines(PATH, body);
        let request = if repeat == Repeat::Never { request.sent_once() } else { request };
        let Reply { items } = self.ask_once(&request)?;
        let outcome = |done: Done| match &done.error {
            Some(error) => Err(Error::of(done.status, error)),
            None => Ok(done),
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
