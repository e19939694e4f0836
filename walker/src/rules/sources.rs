//! Names and locates the files that rules are read from.
//!
//! A watch must follow all of them, including those that no walk lists, such as Git's own files and
//! the ignore files above the root.

use std::path::{Path, PathBuf};

use xerj_git::{DOT_GIT, Worktree};
use xerj_proto::DATA_FOLDER_MARKER;

pub(super) const XERJIGNORE: &str = ".xerjignore";
pub(super) const RGIGNORE: &str = ".rgignore";
pub(super) const DOT_IGNORE: &str = ".ignore";
pub(super) const GITIGNORE: &str = ".gitignore";
const IGNORE_FILES: [&str; 4] = [XERJIGNORE, RGIGNORE, DOT_IGNORE, GITIGNORE];

/// The files that mark a directory as a cache or as a Python virtual environment.
pub(super) const CACHE_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// The path under which a change to a checkout's index is reported, wherever the file really is.
pub(crate) const GIT_INDEX: &str = ".git/index";

/// A file that contains rules for a directory.
pub(crate) struct RuleSource {
    /// A change to the file is reported as a change to this entry of the directory.
    pub(crate) entry: &'static str,
    pub(crate) file: PathBuf,
}

/// Returns whether a file with this name affects what is excluded from its directory.
pub(crate) fn is_rule_file(name: &str) -> bool {
    [DOT_GIT, DATA_FOLDER_MARKER].contains(&name)
        || IGNORE_FILES.contains(&name)
        || CACHE_MARKERS.contains(&name)
}

/// Returns the files above `root` that contain rules for it.
pub(crate) fn ancestor_rule_files(root: &Path) -> Vec<RuleSource> {
    let folders = outer_folders(root);
    let mut sources: Vec<_> = folders.last().map(|top| git_sources(top)).unwrap_or_default();
    for folder in folders {
        sources.extend(IGNORE_FILES.map(|entry| RuleSource { entry, file: folder.join(entry) }));
    }
    sources
}

/// Returns the files outside a directory's listing that contain its rules: Git's own files, and the
/// targets of ignore files that are symbolic links.
pub(crate) fn external_sources(folder: &Path, contains: impl Fn(&str) -> bool) -> Vec<RuleSource> {
    let mut sources = if contains(DOT_GIT) { git_sources(folder) } else { Vec::new() };
    for entry in IGNORE_FILES.into_iter().filter(|entry| contains(entry)) {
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

/// Returns the directories from the parent of `root` up to the top of its checkout. The list is
/// empty if `root` is not in a checkout.
pub(super) fn outer_folders(root: &Path) -> Vec<&Path> {
    let depth = root.ancestors().position(|folder| folder.join(DOT_GIT).exists()).unwrap_or(0);
    root.ancestors().skip(1).take(depth).collect()
}
