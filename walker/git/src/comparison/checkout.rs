//! Compares the files of one checkout with a commit, without entering its submodules.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Flags, Mode, Stat, stat};
use gix::index::extension::Tree as CachedTree;
use gix::index::fs::Metadata;
use gix::index::{Entry, State};
use gix::objs::tree::EntryMode;
use gix::{ObjectId, Repository};

use super::{BaseVersion, ChangedFile};
use crate::tracked_files::read_index;
use crate::{CommitId, DOT_GIT, GitConfig, TrackedFiles, Worktree};

/// The size of the cache of decoded objects, which the search for a merge base needs.
const OBJECT_CACHE_BYTES: usize = 4 << 20;

/// One checkout with its index.
pub(super) struct Checkout {
    pub(super) repository: Repository,
    top: PathBuf,
    index: State,
    tracked: TrackedFiles,
}

/// The result of comparing one checkout.
#[derive(Default)]
pub(super) struct Differences {
    pub(super) files: Vec<ChangedFile>,
    /// The absolute paths of the files that the base has, but the index does not.
    pub(super) no_longer_tracked: Vec<PathBuf>,
    /// The absolute path of each submodule, with the commit that the base records for it.
    pub(super) submodules: Vec<(PathBuf, Option<CommitId>)>,
}

/// The files of the base commit.
struct BaseFiles {
    /// For each entry of the index, whether it is in a directory that is the same in the base.
    is_as_in_index: Vec<bool>,
    /// The files of all other directories.
    others: BTreeMap<BString, (EntryMode, ObjectId)>,
}

impl Checkout {
    pub(super) fn open(worktree: &Worktree) -> io::Result<Self> {
        let mut repository =
            gix::open_opts(worktree.top(), gix::open::Options::isolated()).map_err(to_io_error)?;
        repository.object_cache_size(OBJECT_CACHE_BYTES);
        let config = GitConfig::read(worktree)?;
        let index = read_index(worktree, &config)?;
        let tracked = TrackedFiles::of(&index, &config);
        Ok(Self { repository, top: worktree.top().to_owned(), index, tracked })
    }

    /// Returns whether a file is untracked, or `None` if it is outside this checkout. The files of
    /// a nested repository are not untracked, since they belong to that repository.
    pub(super) fn is_untracked(&self, path: &Path) -> Option<bool> {
        let relative = path.strip_prefix(&self.top).ok()?;
        let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != self.top);
        let is_nested_repository = |folder: &Path| folder.join(DOT_GIT).exists();
        Some(!self.tracked.contains(relative) && !folders.any(is_nested_repository))
    }

    /// Compares the files under `within` with a commit. `position` identifies this checkout in the
    /// versions that are returned.
    pub(super) fn compare(
        &self,
        commit: Option<CommitId>,
        within: &Path,
        position: usize,
    ) -> io::Result<Differences> {
        let mut base = self.base_files(commit)?;
        let mut differences = Differences::default();
        let mut compare_file = |path: PathBuf, blob: Option<ObjectId>, entry: Option<&Entry>| {
            let metadata = Metadata::from_path_no_follow(&path).ok().filter(Metadata::is_file);
            let is_changed = match (&metadata, blob) {
                (Some(metadata), Some(blob)) => !self.has_content(&path, metadata, entry, blob),
                (None, None) => false,
                _ => true,
            };
            if is_changed {
                let base_version = blob.map(|blob| BaseVersion { checkout: position, blob });
                let exists = metadata.is_some();
                differences.files.push(ChangedFile { path, base_version, exists });
            }
        };
        let mut previous = None;
        for (entry, is_as_in_index) in self.index.entries().iter().zip(base.is_as_in_index) {
            let relative = entry.path(&self.index);
            // A file with a merge conflict has one entry for each side.
            if previous.replace(relative) == Some(relative) {
                continue;
            }
            let in_base = if is_as_in_index {
                entry.mode.to_tree_entry_mode().map(|mode| (mode, entry.id))
            } else {
                base.others.remove(relative)
            };
            let Some(path) = self.absolute(relative, within) else { continue };
            let id_if = |has_kind: fn(&EntryMode) -> bool| {
                in_base.filter(|(mode, _)| has_kind(mode)).map(|(_, id)| id)
            };
            // A sparse checkout leaves out files without removing them.
            let is_left_out = entry.flags.contains(Flags::SKIP_WORKTREE) && !path.exists();
            if entry.mode == Mode::COMMIT {
                differences.submodules.push((path, id_if(EntryMode::is_commit)));
            } else if !is_left_out {
                compare_file(path, id_if(EntryMode::is_blob), Some(entry));
            }
        }
        for (relative, (mode, id)) in base.others {
            if let Some(path) = self.absolute(relative.as_ref(), within).filter(|_| mode.is_blob())
            {
                differences.no_longer_tracked.push(path.clone());
                compare_file(path, Some(id), None);
            }
        }
        Ok(differences)
    }

    /// Returns the absolute path of a file, if it is under `within`.
    fn absolute(&self, relative: &BStr, within: &Path) -> Option<PathBuf> {
        // Git refuses to write such a path, so the repository was made to point outside itself.
        let leads_out = relative.split_str("/").any(|name| name == b"..");
        let path = self.top.join(OsStr::from_bytes(relative));
        (!leads_out && path.starts_with(within) && path.starts_with(&self.top)).then_some(path)
    }

    /// Lists the files of a commit. The index remembers the tree id of each directory in which
    /// nothing is staged, so most trees need not be read.
    fn base_files(&self, commit: Option<CommitId>) -> io::Result<BaseFiles> {
        let is_as_in_index = vec![false; self.index.entries().len()];
        let mut files = BaseFiles { is_as_in_index, others: BTreeMap::new() };
        let Some(commit) = commit else { return Ok(files) };
        let commit = self.repository.find_commit(commit).map_err(to_io_error)?;
        let root = commit.tree_id().map_err(to_io_error)?.detach();
        let mut remaining = vec![(BString::default(), root, self.index.tree())];
        while let Some((prefix, id, cached)) = remaining.pop() {
            if cached.is_some_and(|cached| cached.num_entries.is_some() && cached.id == id) {
                let entries = self.index.prefixed_entries_range(prefix.as_ref());
                files.is_as_in_index[entries.unwrap_or_default()].fill(true);
                continue;
            }
            // In a sparse index, one entry stands for a directory that is not checked out.
            if self.index.entry_by_path(prefix.as_ref()).is_some() {
                continue;
            }
            let tree = self.repository.find_tree(id).map_err(to_io_error)?;
            for entry in tree.decode().map_err(to_io_error)?.entries {
                let mut path = prefix.clone();
                path.extend_from_slice(entry.filename);
                if entry.mode.is_tree() {
                    path.push(b'/');
                    let mut children = cached.iter().flat_map(|cached| &cached.children);
                    let is_named = |child: &&CachedTree| *child.name == **entry.filename;
                    remaining.push((path, entry.oid.to_owned(), children.find(is_named)));
                } else {
                    files.others.insert(path, (entry.mode, entry.oid.to_owned()));
                }
            }
        }
        Ok(files)
    }

    /// Returns whether a file has the content `blob`. Like Git, it hashes the file only if the
    /// metadata in its index entry is out of date.
    fn has_content(
        &self,
        path: &Path,
        metadata: &Metadata,
        entry: Option<&Entry>,
        blob: ObjectId,
    ) -> bool {
        let options = stat::Options { use_nsec: true, ..stat::Options::default() };
        let is_up_to_date = |entry: &&Entry| {
            Stat::from_fs(metadata).is_ok_and(|current| entry.stat.matches(&current, options))
                && !entry.stat.is_racy(self.index.timestamp(), options)
        };
        if let Some(entry) = entry.filter(is_up_to_date) {
            return entry.id == blob;
        }
        let hash = |mut file: File| {
            let kind = gix::objs::Kind::Blob;
            let progress = &mut gix::progress::Discard;
            let is_interrupted = AtomicBool::new(false);
            let size = metadata.len();
            gix::objs::compute_stream_hash(
                blob.kind(),
                kind,
                &mut file,
                size,
                progress,
                &is_interrupted,
            )
            .ok()
        };
        let header = self.repository.find_header(blob);
        let may_be_same = header.ok().is_none_or(|header| header.size() == metadata.len());
        may_be_same && File::open(path).ok().and_then(hash) == Some(blob)
    }
}

fn to_io_error(error: impl ToString) -> io::Error {
    io::Error::other(error.to_string())
}
