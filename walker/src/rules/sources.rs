//! The files that rules come from, which a watch must follow although no walk lists them all.

use std::path::{Path, PathBuf};

use xerj_git::{DOT_GIT, Worktree};
use xerj_proto::DATA_FOLDER_MARKER;

use super::{CACHE_MARKERS, IGNORE_FILES, outer_folders};

/// Stands for a checkout's index among changed paths, wherever the file really is.
pub(crate) const GIT_INDEX: &str = ".git/index";

/// A file that holds rules for a folder.
pub(crate) struct RuleSource {
    /// A change to the file counts as a change to this entry of the folder.
    pub(crate) entry: &'static str,
    pub(crate) file: PathBuf,
}

/// Whether a file of this name changes what is left out of its folder.
pub(crate) fn is_rule_file(name: &str) -> bool {
    [DOT_GIT, DATA_FOLDER_MARKER].contains(&name)
        || IGNORE_FILES.contains(&name)
        || CACHE_MARKERS.contains(&name)
}

/// The files above `root` that hold rules for it.
pub(crate) fn sources_above(root: &Path) -> Vec<RuleSource> {
    let folders = outer_folders(root);
    let mut sources: Vec<_> = folders.last().map(|top| git_sources(top)).unwrap_or_default();
    for folder in folders {
        sources.extend(IGNORE_FILES.map(|entry| RuleSource { entry, file: folder.join(entry) }));
    }
    sources
}

/// The files elsewhere that hold a folder's own rules: Git's, and the targets of linked ignore files.
pub(crate) fn sources_elsewhere(folder: &Path, holds: impl Fn(&str) -> bool) -> Vec<RuleSource> {
    let mut sources = if holds(DOT_GIT) { git_sources(folder) } else { Vec::new() };
    for entry in IGNORE_FILES.into_iter().filter(|entry| holds(entry)) {
        let link = folder.join(entry);
        if link.is_symlink() {
            sources.extend(link.canonicalize().map(|file| RuleSource { entry, file }));
        }
    }
    sources
}

fn git_sources(top: &Path) -> Vec<RuleSource> {
    let Some(worktree) = Worktree::at(top) else { return Vec::new() };
    vec![
        RuleSource { entry: GIT_INDEX, file: worktree.index_file() },
        RuleSource { entry: DOT_GIT, file: worktree.info_exclude_file() },
        RuleSource { entry: DOT_GIT, file: worktree.config_file() },
    ]
}
