//! Holds the Git settings of one checkout for the duration of a walk.

use std::cell::OnceCell;
use std::io;
use std::path::Path;

use xerj_git::{GitConfig, Worktree};

use super::git_cache::{GitCache, TrackedResult};
use super::ignore_file::{IgnoreFile, IgnoreSyntax};

/// A Git checkout with its ignore files. Its tracked files are loaded on first use.
pub(super) struct Checkout<'a> {
    cache: &'a GitCache,
    worktree: Worktree,
    config: GitConfig,
    /// The repository's `info/exclude` and then the user's global ignore file, where they exist.
    ignore_files: Vec<IgnoreFile>,
    tracked: OnceCell<TrackedResult>,
}

impl<'a> Checkout<'a> {
    pub(super) fn open(
        worktree: Worktree,
        cache: &'a GitCache,
        reads_ignore_files: bool,
    ) -> io::Result<Self> {
        let config = GitConfig::read(&worktree)?;
        cache.depend_on_user_files(&config.user_files);
        let mut ignore_files = Vec::new();
        if reads_ignore_files {
            let paths = [Some(worktree.info_exclude_file()), config.excludes_file.clone()];
            for path in paths.into_iter().flatten() {
                let top = worktree.top();
                ignore_files.extend(IgnoreFile::read(
                    &path,
                    top,
                    IgnoreSyntax::Git,
                    config.ignores_case,
                )?);
            }
        }
        Ok(Self { cache, worktree, config, ignore_files, tracked: OnceCell::new() })
    }

    pub(super) fn ignores_case(&self) -> bool {
        self.config.ignores_case
    }

    /// Returns the ignore files that apply to the whole checkout, in their order of precedence.
    pub(super) fn ignore_files(&self) -> &[IgnoreFile] {
        &self.ignore_files
    }

    /// Returns whether Git tracks this file, or any file in this directory. The error says why
    /// Git's index cannot be read.
    pub(super) fn tracks(&self, path: &Path, is_folder: bool) -> Result<bool, &str> {
        let read = || self.cache.tracked_files(&self.worktree, &self.config);
        let tracked = self.tracked.get_or_init(read).as_ref().map_err(String::as_str)?;
        let Ok(relative) = path.strip_prefix(self.worktree.top()) else { return Ok(false) };
        Ok(if is_folder { tracked.contains_subtree(relative) } else { tracked.contains(relative) })
    }
}
