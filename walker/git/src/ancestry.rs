//! Reads the graph of commits, and orders a walk through it from the newest commit to the oldest.

use std::collections::BinaryHeap;
use std::sync::Arc;

use gix::ObjectId;
use gix::objs::FindExt;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cache::ObjectCache;
use crate::{CommitId, History};

static NODES: ObjectCache<CommitId, CommitNode> =
    ObjectCache::new(24 << 20, |node| size_of_val(&*node.parents));

/// What a walk needs to know about a commit.
pub(crate) struct CommitNode {
    pub(crate) tree: ObjectId,
    /// The time of the commit, in seconds since 1970.
    pub(crate) time: i64,
    /// The parents that the commit names. [`History::parents`] gives those that a clone has.
    parents: Box<[CommitId]>,
}

impl History {
    /// Returns `None` if the repository does not have the commit, or cannot read it.
    pub(crate) fn node(&self, id: CommitId) -> Option<Arc<CommitNode>> {
        let read = || self.node_from_graph(id).or_else(|| self.decode_node(id));
        NODES.get_or_read(id, || read().map(Arc::new))
    }

    /// Returns the parents of a commit, of which there are none at the end of a shallow clone.
    pub(crate) fn parents<'a>(&self, id: CommitId, node: &'a CommitNode) -> &'a [CommitId] {
        if self.is_shallow_end(id) { &[] } else { &node.parents }
    }

    /// Returns whether a commit has parents that a shallow clone left out. What such a commit
    /// changed is unknown.
    pub fn is_shallow_end(&self, id: CommitId) -> bool {
        self.shallow_commits.contains(&id)
            && self.node(id).is_none_or(|node| !node.parents.is_empty())
    }

    /// Lists `start` and its ancestors, newest first.
    pub fn ancestors(&self, start: CommitId) -> Ancestors<'_> {
        let mut queue = CommitQueue::new(self);
        let has_gaps = !queue.push(start);
        Ancestors { queue, seen: FxHashSet::default(), has_gaps }
    }

    fn node_from_graph(&self, id: CommitId) -> Option<CommitNode> {
        let open = || self.repository.commit_graph_if_enabled().ok().flatten();
        let graph = self.commit_graph.get_or_init(open).as_ref()?;
        let commit = graph.commit_by_id(id)?;
        let parents = commit.iter_parents().map(|position| {
            let position = position.ok().filter(|position| position.0 < graph.num_commits())?;
            Some(graph.id_at(position).to_owned())
        });
        Some(CommitNode {
            tree: commit.root_tree_id().to_owned(),
            time: i64::try_from(commit.committer_timestamp()).ok()?,
            parents: parents.collect::<Option<_>>()?,
        })
    }

    fn decode_node(&self, id: CommitId) -> Option<CommitNode> {
        let mut buffer = Vec::new();
        let commit = self.repository.objects.find_commit(&id, &mut buffer).ok()?;
        Some(CommitNode {
            tree: commit.tree(),
            time: commit.committer().map_or(0, |committer| committer.seconds()),
            parents: commit.parents().collect(),
        })
    }
}

/// The commits that a walk has yet to visit. The newest comes out first, and of several from the
/// same second, a child comes before its ancestors.
pub(crate) struct CommitQueue<'a> {
    history: &'a History,
    commits: BinaryHeap<(i64, CommitId)>,
    /// For each commit, the length of its longest chain of ancestors that are no older than it.
    heights: FxHashMap<CommitId, u32>,
}

impl<'a> CommitQueue<'a> {
    pub(crate) fn new(history: &'a History) -> Self {
        Self { history, commits: BinaryHeap::new(), heights: FxHashMap::default() }
    }

    /// Adds a commit, and returns whether it could be read.
    pub(crate) fn push(&mut self, id: CommitId) -> bool {
        let Some(node) = self.history.node(id) else { return false };
        self.commits.push((node.time, id));
        true
    }

    pub(crate) fn pop(&mut self) -> Option<CommitId> {
        let (time, mut best) = self.commits.pop()?;
        let mut others = Vec::new();
        while let Some(&(_, mut tied)) = self.commits.peek().filter(|next| next.0 == time) {
            self.commits.pop();
            if self.height(tied) > self.height(best) {
                std::mem::swap(&mut best, &mut tied);
            }
            others.push((time, tied));
        }
        self.commits.extend(others);
        Some(best)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.commits.is_empty()
    }

    /// Computes a commit's entry in `heights`. A script can make thousands of commits in one
    /// second, so this does not recurse.
    fn height(&mut self, start: CommitId) -> u32 {
        let history = self.history;
        let mut stack = vec![(start, false)];
        while let Some((id, are_parents_known)) = stack.pop() {
            if !are_parents_known && self.heights.contains_key(&id) {
                continue;
            }
            self.heights.insert(id, 0);
            let Some(node) = history.node(id) else { continue };
            let parents = history.parents(id, &node).iter().copied();
            let recent_parents = parents.filter(|parent| {
                history.node(*parent).is_some_and(|parent| parent.time >= node.time)
            });
            if are_parents_known {
                let highest = recent_parents.filter_map(|parent| self.heights.get(&parent)).max();
                self.heights.insert(id, highest.map_or(0, |height| height + 1));
            } else {
                stack.push((id, true));
                stack.extend(recent_parents.map(|parent| (parent, false)));
            }
        }
        self.heights.get(&start).copied().unwrap_or(0)
    }
}

/// An iterator over a commit and its ancestors, which [`History::ancestors`] returns.
pub struct Ancestors<'a> {
    queue: CommitQueue<'a>,
    seen: FxHashSet<CommitId>,
    has_gaps: bool,
}

/// One item of [`Ancestors`].
#[derive(Clone, Copy)]
pub struct Ancestor {
    /// The id of the commit.
    pub id: CommitId,
    /// Whether the commit has several parents.
    pub is_merge: bool,
}

impl Ancestors<'_> {
    /// Returns whether the walk has met a commit that is missing or cannot be read.
    pub fn has_gaps(&self) -> bool {
        self.has_gaps
    }
}

impl Iterator for Ancestors<'_> {
    type Item = Ancestor;

    fn next(&mut self) -> Option<Ancestor> {
        let history = self.queue.history;
        let id = self.queue.pop()?;
        let node = history.node(id)?;
        for &parent in history.parents(id, &node) {
            if self.seen.insert(parent) {
                self.has_gaps |= !self.queue.push(parent);
            }
        }
        Some(Ancestor { id, is_merge: node.parents.len() > 1 })
    }
}
