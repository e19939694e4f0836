//! Caches Git's index between the passes over a folder, and detects changes to Git's files.

use std::collections::HashMap;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use xerj_git::{GitConfig, TrackedFiles, Worktree};
use xerj_proto::stamp::Stamper;

/// The tracked files of a checkout, or the reason why Git's index cannot be read.
pub(super) type TrackedResult = Result<Arc<TrackedFiles>, String>;

/// The cached Git state of one folder. A checkout's index is read only when a rule needs it.
#[derive(Default)]
pub(crate) struct GitCache {
    indices: Mutex<CachedIndices>,
    /// The last known metadata hash of each system-wide and per-user Git file, or `None` for a file
    /// that does not exist.
    user_files: Mutex<HashMap<PathBuf, Option<u64>>>,
}

#[derive(Default)]
struct CachedIndices {
    /// The cached indices, keyed by the top directory of each checkout.
    by_checkout: HashMap<PathBuf, CachedIndex>,
    /// The paths that Git has started or stopped tracking since the changes were last taken.
    changed_paths: Vec<PathBuf>,
}

struct CachedIndex {
    worktree: Worktree,
    config: GitConfig,
    stamp: Option<u64>,
    tracked: TrackedResult,
}

impl GitCache {
    /// Returns the files that a checkout currently tracks.
    pub(super) fn tracked_files(&self, worktree: &Worktree, config: &GitConfig) -> TrackedResult {
        self.indices.lock().get_or_load(worktree, config)
    }

    /// Reloads each index that has changed, for example after `git add` or `git rm`.
    pub(crate) fn reload_indices(&self) {
        let mut indices = self.indices.lock();
        let cached = indices.by_checkout.values();
        let checkouts: Vec<_> =
            cached.map(|index| (index.worktree.clone(), index.config.clone())).collect();
        for (worktree, config) in checkouts {
            // An error is cached, and the walk that needs this index reports it.
            let _ = indices.get_or_load(&worktree, &config);
        }
        indices.by_checkout.retain(|top, _| top.exists());
    }

    /// Returns the absolute paths that Git has started or stopped tracking since the last call.
    pub(crate) fn take_changed_paths(&self) -> Vec<PathBuf> {
        mem::take(&mut self.indices.lock().changed_paths)
    }

    /// Records the metadata of the system-wide and per-user files that rules were read from.
    pub(super) fn depend_on_user_files(&self, files: &[PathBuf]) {
        let mut stamps = self.user_files.lock();
        for file in files {
            if !stamps.contains_key(file) {
                stamps.insert(file.clone(), stamp(file));
            }
        }
    }

    /// Returns whether a file given to [`Self::depend_on_user_files`] has changed since the last
    /// call. These files are polled and not watched, because their directories may not exist, or
    /// may be as busy as a home directory.
    pub(crate) fn have_user_files_changed(&self) -> bool {
        let mut has_changed = false;
        for (file, known_stamp) in self.user_files.lock().iter_mut() {
            let current_stamp = stamp(file);
            has_changed |= mem::replace(known_stamp, current_stamp) != current_stamp;
        }
        has_changed
    }
}

impl CachedIndices {
    /// Returns a checkout's tracked files. If its index has changed, this reloads the index and
    /// records the differences.
    fn get_or_load(&mut self, worktree: &Worktree, config: &GitConfig) -> TrackedResult {
        // The stamp is taken first, so that a change during the read is noticed next time.
        let stamp = stamp(&worktree.index_file());
        let top = worktree.top();
        let cached = self.by_checkout.get(top);
        if let Some(cached) =
            cached.filter(|cached| cached.stamp == stamp && cached.config == *config)
        {
            return cached.tracked.clone();
        }

        let tracked =
            TrackedFiles::read(worktree, config).map(Arc::new).map_err(|error| error.to_string());
        match (cached.map(|cached| &cached.tracked), &tracked) {
            (Some(Ok(before)), Ok(after)) => {
                let differences = before.differences(after);
                self.changed_paths.extend(differences.into_iter().map(|path| top.join(path)));
            }
            (None, _) | (Some(Err(_)), Err(_)) => {}
            (Some(_), _) => self.changed_paths.push(top.to_owned()),
        }
        let index = CachedIndex {
            worktree: worktree.clone(),
            config: config.clone(),
            stamp,
            tracked: tracked.clone(),
        };
        self.by_checkout.insert(top.to_owned(), index);
        tracked
    }
}

fn stamp(file: &Path) -> Option<u64> {
    file.metadata().ok().map(|metadata| Stamper::default().stat(&metadata))
}
