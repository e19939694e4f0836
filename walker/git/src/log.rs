//! Lists the commits that changed a directory, a file or some lines, newest first.
//!
//! The walk hands its target from each commit to the parents, under the name and with the line
//! numbers that it has there. If a merge took the target unchanged from one parent, only that
//! parent is followed, so changes that the merge discarded are not listed. A merge itself is listed
//! only if it has a line that none of its parents has, as after a conflict.

use std::path::PathBuf;
use std::rc::Rc;

use gix::ObjectId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ancestry::CommitQueue;
use crate::origin::Origin;
use crate::read_ahead::ReadAhead;
use crate::{CommitId, History, IsCancelled, LineSet, Target};

/// The number of trees that a walk compares before it counts as long enough for a second thread.
const READ_AHEAD_THRESHOLD: usize = 200;

/// An iterator over the commits that changed a [`Target`]. It reads no further than it is advanced.
pub struct Log<'a> {
    history: &'a History,
    is_cancelled: IsCancelled<'a>,
    queue: CommitQueue<'a>,
    /// What is followed in each commit that the walk has reached. It is kept after the visit,
    /// because a wrong clock can make a child come after its parent.
    targets: FxHashMap<CommitId, Vec<ReachedTarget>>,
    listed: FxHashSet<CommitId>,
    read_ahead: Option<ReadAhead>,
    has_gaps: bool,
    is_cut_short: bool,
}

struct ReachedTarget {
    target: Rc<Target>,
    is_visited: bool,
}

/// A commit that changed the target.
#[derive(Clone, Debug)]
pub struct LogEntry {
    /// The id of the commit.
    pub id: CommitId,
    /// The time of the commit, in seconds since 1970.
    pub time: i64,
    /// The path that the target has in this commit.
    pub path: PathBuf,
    /// The lines that the target has in this commit, if lines are followed.
    pub lines: Option<LineSet>,
    /// The path that it had before, if the commit renamed it or moved its lines.
    pub renamed_from: Option<PathBuf>,
}

impl<'a> Log<'a> {
    /// Starts a walk at the commit `start`, in whose terms `target` is given.
    pub fn new(
        history: &'a History,
        start: CommitId,
        target: Target,
        is_cancelled: IsCancelled<'a>,
    ) -> Self {
        let mut log = Self {
            history,
            is_cancelled,
            queue: CommitQueue::new(history),
            targets: FxHashMap::default(),
            listed: FxHashSet::default(),
            read_ahead: None,
            has_gaps: false,
            is_cut_short: false,
        };
        if !target.lines.as_ref().is_some_and(LineSet::is_empty) {
            log.hand_to(start, Rc::new(target));
        }
        log
    }

    /// Returns whether no older commit can have changed the target.
    pub fn is_finished(&self) -> bool {
        self.queue.is_empty()
    }

    /// Returns whether the walk could not follow the target somewhere, because an object is missing
    /// or cannot be read.
    pub fn has_gaps(&self) -> bool {
        self.has_gaps
    }

    /// Returns whether the walk has followed the target to the end of a shallow clone.
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// Adds to what is followed in a commit, and queues the commit unless that is nothing new.
    fn hand_to(&mut self, id: CommitId, target: Rc<Target>) {
        let reached = self.targets.entry(id).or_insert_with(|| Vec::with_capacity(1));
        let is_queued = reached.iter().any(|known| !known.is_visited);
        match reached.iter_mut().find(|known| known.target.path == target.path) {
            None => reached.push(ReachedTarget { target, is_visited: false }),
            Some(known) => {
                let both = known.target.lines.as_ref().zip(target.lines.as_ref());
                let lines = both.map(|(known_lines, lines)| known_lines.union(lines));
                if lines == known.target.lines {
                    return;
                }
                let target = Rc::new(Target { path: target.path.clone(), lines });
                *known = ReachedTarget { target, is_visited: false };
            }
        }
        if !is_queued {
            self.has_gaps |= !self.queue.push(id);
        }
    }

    /// Hands `target` on to the parents of a commit, and returns an entry if the commit changed it.
    fn visit(&mut self, id: CommitId, target: Rc<Target>) -> Result<Option<LogEntry>, Missing> {
        let history = self.history;
        let node = history.node(id).ok_or(Missing)?;
        let parents = history.parents(id, &node);
        let entry = |renamed_from| {
            let Target { path, lines } = Target::clone(&target);
            Some(LogEntry { id, time: node.time, path, lines, renamed_from })
        };
        if parents.is_empty() {
            let change = history.compare_at(None, node.tree, &target.path).ok_or(Missing)?;
            let may_be_older = change.exists_now() || self.listed.is_empty();
            self.is_cut_short |= may_be_older && history.is_shallow_end(id);
            return Ok(entry(None).filter(|_| change.exists_now()));
        }

        let mut changes = Vec::new();
        for &parent in parents {
            let tree = history.node(parent).ok_or(Missing)?.tree;
            let change = history.compare_at(Some(tree), node.tree, &target.path).ok_or(Missing)?;
            if !change.is_change() {
                self.hand_to(parent, target);
                return Ok(None);
            }
            changes.push((tree, change));
        }

        let mut origins = Vec::new();
        for (&parent, &(tree, change)) in parents.iter().zip(&changes) {
            let origin = history.origin(tree, node.tree, &target, change, self.is_cancelled);
            match origin.ok_or(Missing)? {
                Origin { is_changed: false, target: Some(unchanged), .. } => {
                    self.hand_to(parent, Rc::new(unchanged));
                    return Ok(None);
                }
                origin => origins.push(origin),
            }
        }

        let is_listed = if parents.len() == 1 {
            true
        } else if target.lines.is_some() {
            have_added_line_in_common(&origins)
        } else {
            let parent_trees: Vec<_> = changes.iter().map(|(tree, _)| *tree).collect();
            self.merge_adds_lines(&parent_trees, node.tree, &target).unwrap_or(true)
        };
        let old_path = origins[0].target.as_ref().map(|old| &old.path);
        let renamed_from = old_path.filter(|path| **path != target.path).cloned();
        for (&parent, origin) in parents.iter().zip(origins) {
            self.has_gaps |= origin.may_be_renamed;
            if let Some(old) = origin.target {
                self.hand_to(parent, Rc::new(old));
            }
        }
        Ok(entry(renamed_from).filter(|_| is_listed))
    }

    /// Returns whether a merge has a line, in any file of `target`, that none of its parents has. A
    /// file that only the merge deleted counts too.
    fn merge_adds_lines(
        &self,
        parent_trees: &[ObjectId],
        tree: ObjectId,
        target: &Target,
    ) -> Option<bool> {
        let history = self.history;
        let first_parent = parent_trees.first().copied();
        for file in history.compare_files(first_parent, tree, &target.path, self.is_cancelled)? {
            let compare = |old: &ObjectId| history.compare_at(Some(*old), tree, &file.path);
            let changes: Vec<_> = parent_trees.iter().map(compare).collect::<Option<_>>()?;
            if !changes.iter().all(|change| change.is_change()) {
                continue;
            }
            let whole_file = Target { path: file.path, lines: Some(LineSet::all()) };
            let origins = parent_trees.iter().zip(changes).map(|(old, change)| {
                history.origin(*old, tree, &whole_file, change, self.is_cancelled)
            });
            if (self.is_cancelled)()
                || have_added_line_in_common(&origins.collect::<Option<Vec<_>>>()?)
            {
                return Some(true);
            }
        }
        Some(false)
    }
}

/// The error for an object that the repository does not have, or cannot read.
struct Missing;

fn have_added_line_in_common(origins: &[Origin]) -> bool {
    let added = origins.iter().map(|origin| &origin.added);
    !added.fold(LineSet::all(), |common, lines| common.intersection(lines)).is_empty()
}

impl Iterator for Log<'_> {
    type Item = LogEntry;

    fn next(&mut self) -> Option<LogEntry> {
        while !(self.is_cancelled)() {
            let id = self.queue.pop()?;
            let mut targets = Vec::new();
            for reached in self.targets.get_mut(&id)? {
                if !std::mem::replace(&mut reached.is_visited, true) {
                    targets.push(Rc::clone(&reached.target));
                }
            }
            if self.history.compared_trees.get() > READ_AHEAD_THRESHOLD
                && let Some((target, node)) = targets.first().zip(self.history.node(id))
            {
                let start = || ReadAhead::start(self.history, id, target.path.clone());
                self.read_ahead.get_or_insert_with(start).walk_has_reached(node.time);
            }
            let mut first_entry = None;
            for target in targets {
                match self.visit(id, target) {
                    Ok(entry) => first_entry = first_entry.or(entry),
                    Err(Missing) => self.has_gaps = true,
                }
            }
            if first_entry.is_some() && self.listed.insert(id) {
                return first_entry;
            }
        }
        None
    }
}
