//! Decides whether a reply may name a file of an old commit.
//!
//! The index cannot tell, because such a file may have been deleted or renamed since. The walker
//! therefore applies the folder's present rules to the path, as if the file were still there. In
//! doubt, a file is not named.

use std::cell::OnceCell;
use std::collections::hash_map::Entry;
use std::path::Path;

use rustc_hash::FxHashMap;
use xerj_git::{FileChange, TrackedFiles};
use xerj_secrets::SecretFile;

use super::checkout::Checkout;
use crate::Result;

/// The size of the largest old file that is read to see whether it is a store of secrets.
const MAX_INSPECTED_BYTES: u64 = 4 << 20;

/// The rules of one folder, for the files of one checkout.
pub(super) struct FileRules<'a> {
    checkout: &'a Checkout<'a>,
    /// Whether the rules include each path that has been looked up.
    is_admitted: FxHashMap<String, bool>,
    tracked: OnceCell<TrackedFiles>,
}

impl<'a> FileRules<'a> {
    pub(super) fn new(checkout: &'a Checkout<'a>) -> Self {
        Self { checkout, is_admitted: FxHashMap::default(), tracked: OnceCell::new() }
    }

    /// Applies the rules to some files, with at most one call to the walker. No file is named
    /// before it has been looked up.
    pub(super) fn look_up(&mut self, files: &[FileChange]) -> Result<()> {
        let corpus = self.checkout.corpus;
        let mut unknown = Vec::new();
        for file in files {
            let Some(name) = self.checkout.folder_path(&file.path) else { continue };
            if let Entry::Vacant(entry) = self.is_admitted.entry(name) {
                let name = entry.key();
                let is_indexed = corpus.index.stamp(name)?.is_some();
                let suffix = if file.is_submodule { "/" } else { "" };
                unknown.extend((!is_indexed).then(|| format!("{name}{suffix}")));
                entry.insert(is_indexed);
            }
        }
        for path in corpus.walker()?.admitted(&corpus.folder, unknown)? {
            self.is_admitted.insert(path.trim_end_matches('/').to_owned(), true);
        }
        Ok(())
    }

    /// Returns the folder's name for a path of the repository, unless the rules leave it out.
    pub(super) fn allowed_name(&self, path: &Path) -> Option<String> {
        self.checkout.folder_path(path).filter(|name| self.is_admitted.get(name) == Some(&true))
    }

    /// Works like [`Self::allowed_name`], and also considers what the file holds.
    pub(super) fn inspected_name(&self, file: &FileChange) -> Result<Option<String>> {
        let Some(name) = self.allowed_name(&file.path) else { return Ok(None) };
        let Checkout { corpus, history, worktree, .. } = self.checkout;
        if corpus.is_known_secret(&name)? {
            return Ok(None);
        }
        let is_left_out = match corpus.index.stamp(&name)? {
            // A stamp without a hash belongs to a file that no extractor has read yet.
            Some(stamp) if stamp.content != 0 => return Ok(Some(name)),
            Some(_) => false,
            None => worktree.top().join(&file.path).is_file() && !self.is_tracked(&file.path),
        };
        let content = file.new.or(file.old).and_then(|id| history.blob(id, MAX_INSPECTED_BYTES));
        let secret = content.and_then(|bytes| SecretFile::detect(&String::from_utf8_lossy(&bytes)));
        Ok((!is_left_out && secret.is_none()).then_some(name))
    }

    fn is_tracked(&self, path: &Path) -> bool {
        let Checkout { worktree, config, .. } = self.checkout;
        let read = || TrackedFiles::read(worktree, config).unwrap_or_default();
        self.tracked.get_or_init(read).contains_subtree(path)
    }
}
