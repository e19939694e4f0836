//! Compares trees, either along one path or in full.
//!
//! Both are built on the comparison of one directory level, which is cached. After the first walk
//! through a history, other paths in the same directories therefore need no object to be read.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::ObjectId;
use gix::hash::Kind as HashKind;
use gix::objs::tree::{EntryMode, EntryRef};
use gix::objs::{FindExt, TreeRefIter};

use crate::cache::ObjectCache;
use crate::line_diff::shared_start_length;
use crate::{CommitId, History, IsCancelled};

/// The number of files at which a comparison stops. Trees can share subtrees, so a few objects can
/// describe more files than fit in memory.
const MAX_FILES: usize = 500_000;

/// The old and the new tree of a directory. `None` stands for a directory that does not exist.
type TreePair = (Option<ObjectId>, Option<ObjectId>);

static LEVELS: ObjectCache<TreePair, [NamedChange]> =
    ObjectCache::new(64 << 20, |changes| changes.iter().map(|change| change.name.len()).sum());

/// A file, a directory or a submodule in a tree.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) struct Entry {
    pub(crate) id: ObjectId,
    mode: EntryMode,
}

/// What two trees have at one path.
#[derive(Clone, Copy, Default)]
pub(crate) struct EntryChange {
    old: Option<Entry>,
    new: Option<Entry>,
}

struct NamedChange {
    name: Box<[u8]>,
    change: EntryChange,
}

/// A file or a submodule that differs between two trees.
pub struct FileChange {
    /// The path, relative to the top of the checkout.
    pub path: PathBuf,
    /// The id of the old content, unless the file was added.
    pub old: Option<ObjectId>,
    /// The id of the new content, unless the file was deleted.
    pub new: Option<ObjectId>,
    /// Whether the path is a submodule, whose ids are those of commits.
    pub is_submodule: bool,
}

impl EntryChange {
    /// Returns whether the trees differ at the path. If they do not, the entries are unknown.
    pub(crate) fn is_change(self) -> bool {
        self.old != self.new
    }

    pub(crate) fn exists_now(self) -> bool {
        self.new.is_some()
    }

    pub(crate) fn old_blob(self) -> Option<ObjectId> {
        id_if(self.old, EntryMode::is_blob_or_symlink)
    }

    pub(crate) fn new_blob(self) -> Option<ObjectId> {
        id_if(self.new, EntryMode::is_blob_or_symlink)
    }

    fn trees(self) -> TreePair {
        (id_if(self.old, EntryMode::is_tree), id_if(self.new, EntryMode::is_tree))
    }
}

fn id_if(entry: Option<Entry>, is_of_kind: fn(&EntryMode) -> bool) -> Option<ObjectId> {
    entry.filter(|entry| is_of_kind(&entry.mode)).map(|entry| entry.id)
}

impl History {
    /// Returns the files at or under `path` that a commit added, changed or deleted, compared with
    /// its first parent. Returns `None` if an object that this takes is missing.
    pub fn files_changed_by(
        &self,
        id: CommitId,
        path: &Path,
        is_cancelled: IsCancelled<'_>,
    ) -> Option<Vec<FileChange>> {
        let node = self.node(id).filter(|_| !self.is_shallow_end(id))?;
        let parent_tree = match self.parents(id, &node).first() {
            Some(parent) => Some(self.node(*parent)?.tree),
            None => None,
        };
        self.compare_files(parent_tree, node.tree, path, is_cancelled)
    }

    /// Returns whether a commit has a file or a directory at `path`.
    pub fn has_path(&self, id: CommitId, path: &Path) -> bool {
        let entry = self.node(id).and_then(|node| self.compare_at(None, node.tree, path));
        entry.is_some_and(EntryChange::exists_now)
    }

    /// Reads the content of a file. Returns `None` if it is missing, or larger than `max_bytes`.
    pub fn blob(&self, id: ObjectId, max_bytes: u64) -> Option<Vec<u8>> {
        self.blob_size(id).filter(|size| *size <= max_bytes)?;
        Some(self.repository.find_blob(id).ok()?.take_data())
    }

    pub(crate) fn blob_size(&self, id: ObjectId) -> Option<u64> {
        Some(self.repository.find_header(id).ok()?.size())
    }

    /// Compares two root trees at `path`, and stops at the first directory that they share.
    pub(crate) fn compare_at(
        &self,
        old_root: Option<ObjectId>,
        new_root: ObjectId,
        path: &Path,
    ) -> Option<EntryChange> {
        let tree = |id| Entry { id, mode: gix::objs::tree::EntryKind::Tree.into() };
        let mut change = EntryChange { old: old_root.map(tree), new: Some(tree(new_root)) };
        for name in path {
            let (old_tree, new_tree) = change.trees();
            if old_tree == new_tree {
                return Some(EntryChange::default());
            }
            let level = self.compare_level((old_tree, new_tree))?;
            let position = level.binary_search_by(|named| (*named.name).cmp(name.as_bytes()));
            change = position.map(|position| level[position].change).unwrap_or_default();
        }
        Some(change)
    }

    /// Lists the files at or under `path` that differ between two root trees, sorted by path.
    pub(crate) fn compare_files(
        &self,
        old_root: Option<ObjectId>,
        new_root: ObjectId,
        path: &Path,
        is_cancelled: IsCancelled<'_>,
    ) -> Option<Vec<FileChange>> {
        let mut files = Vec::new();
        let mut stack = vec![(path.to_owned(), self.compare_at(old_root, new_root, path)?)];
        while let Some((path, change)) = stack.pop().filter(|_| files.len() < MAX_FILES) {
            let (old_tree, new_tree) = change.trees();
            if old_tree != new_tree {
                if is_cancelled() {
                    return None;
                }
                for named in self.compare_level((old_tree, new_tree))?.iter().rev() {
                    stack.push((path.join(OsStr::from_bytes(&named.name)), named.change));
                }
            }
            let old = id_if(change.old, EntryMode::is_no_tree);
            let new = id_if(change.new, EntryMode::is_no_tree);
            if change.is_change() && old.or(new).is_some() {
                let is_submodule = change.old_blob().or(change.new_blob()).is_none();
                files.push(FileChange { path, old, new, is_submodule });
            }
        }
        Some(files)
    }

    /// Returns the entries that differ between two trees, sorted by name.
    fn compare_level(&self, trees: TreePair) -> Option<Arc<[NamedChange]>> {
        LEVELS.get_or_read(trees, || {
            self.compared_trees.update(|count| count + 1);
            let mut old_buffer = Vec::new();
            let mut new_buffer = Vec::new();
            let old = self.tree_bytes(trees.0, &mut old_buffer)?;
            let new = self.tree_bytes(trees.1, &mut new_buffer)?;
            differing_entries(old, new, self.repository.object_hash())
        })
    }

    fn tree_bytes<'a>(&self, tree: Option<ObjectId>, buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        // Git knows the empty tree without storing it.
        let Some(tree) = tree.filter(|tree| !tree.is_empty_tree()) else { return Some(&[]) };
        Some(self.repository.objects.find_tree_iter(&tree, buffer).ok()?.remaining_bytes())
    }
}

/// Merges the entries of two trees, which are in Git's order. A name that is a file in one and a
/// directory in the other has two positions in that order, and one in the result.
fn differing_entries(mut old: &[u8], mut new: &[u8], hash: HashKind) -> Option<Arc<[NamedChange]>> {
    let to_entry = |entry: EntryRef<'_>| Entry { id: entry.oid.to_owned(), mode: entry.mode };
    let mut changes = BTreeMap::<&[u8], EntryChange>::new();
    loop {
        let shared_bytes = shared_entry_bytes(old, new, hash);
        old = &old[shared_bytes..];
        new = &new[shared_bytes..];
        let mut old_entries = TreeRefIter::from_bytes(old, hash);
        let mut new_entries = TreeRefIter::from_bytes(new, hash);
        let old_entry = old_entries.next().transpose().ok()?;
        let new_entry = new_entries.next().transpose().ok()?;
        let order = match (&old_entry, &new_entry) {
            (None, None) => break,
            (Some(old_entry), Some(new_entry)) => old_entry.cmp(new_entry),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
        };
        if let Some(entry) = old_entry.filter(|_| order.is_le()) {
            changes.entry(entry.filename).or_default().old = Some(to_entry(entry));
            old = old_entries.remaining_bytes();
        }
        if let Some(entry) = new_entry.filter(|_| order.is_ge()) {
            changes.entry(entry.filename).or_default().new = Some(to_entry(entry));
            new = new_entries.remaining_bytes();
        }
    }
    // Git never checks out these names, and a path with one could lead out of its directory.
    changes.retain(|name, _| !matches!(*name, b"" | b"." | b"..") && !name.contains(&b'/'));
    let named = changes.into_iter().map(|(name, change)| NamedChange { name: name.into(), change });
    Some(named.collect())
}

/// Returns the length of the whole entries that two trees start with alike. A commit changes few
/// entries, so the others are skipped without being parsed.
fn shared_entry_bytes(old: &[u8], new: &[u8], hash: HashKind) -> usize {
    let shared = shared_start_length(old, new);
    if shared == old.len() && shared == new.len() {
        return shared;
    }
    let mut length = 0;
    // An entry is a mode and a name, then NUL, and then an id.
    while let Some(name_end) = memchr::memchr(0, &old[length..shared]) {
        let entry_end = length + name_end + 1 + hash.len_in_bytes();
        if entry_end > shared {
            break;
        }
        length = entry_end;
    }
    length
}
