//! Decides whether a reply may name a file of an old commit.
//!
//! The index cannot tell, because such a file may have been deleted or renamed since. The walker
//! cannot either, because it decides only about what is on disk. So the folder's present rules are
//! applied here to the path, as if the file were still there. In doubt, a file is not named.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;
use xerj_git::{FileChange, IgnorePatterns, TrackedFiles, Worktree};
use xerj_proto::{DATA_FOLDER_MARKER, FileNoteKind};
use xerj_secrets::{SecretFile, secret_store_kind};

use super::checkout::Checkout;
use crate::{Corpus, Result};

/// The size of the largest old file that is read to see whether it is a store of secrets.
const MAX_INSPECTED_BYTES: u64 = 4 << 20;

/// The rules of one folder, for the files of one checkout.
pub(super) struct FileRules<'a> {
    checkout: &'a Checkout<'a>,
    reads_ignore_files: bool,
    /// The folder's `--exclude` globs, or `None` if one is invalid.
    exclude: Option<Gitignore>,
    /// The outermost directory whose ignore files apply.
    outermost: PathBuf,
    /// The rules of each directory that was looked at, or `None` if nothing in it may be named.
    directories: FxHashMap<PathBuf, Option<Rc<DirectoryRules>>>,
    tracked: OnceCell<TrackedFiles>,
}

/// The ignore files of one directory, each list with the one that takes precedence first.
struct DirectoryRules {
    xerjignore: Gitignore,
    ripgrep: [Gitignore; 2],
    git: Vec<IgnorePatterns>,
}

/// What the rules say about a path.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Verdict {
    Included,
    /// The path is left out unless Git tracks it.
    Ignored,
    Excluded,
}

impl<'a> FileRules<'a> {
    pub(super) fn new(checkout: &'a Checkout<'a>) -> Self {
        let root = checkout.root();
        let options = checkout.corpus.folder.options.clone().unwrap_or_default();
        let mut exclude = GitignoreBuilder::new(root);
        let is_valid = exclude.case_insensitive(checkout.config.ignores_case).is_ok()
            && options.exclude.iter().all(|glob| exclude.add_line(None, glob).is_ok());
        let enclosing = Worktree::containing(root);
        Self {
            checkout,
            reads_ignore_files: !options.no_ignore,
            exclude: exclude.build().ok().filter(|_| is_valid),
            outermost: enclosing.as_ref().map_or(root, Worktree::top).to_owned(),
            directories: FxHashMap::default(),
            tracked: OnceCell::new(),
        }
    }

    /// Returns the folder's name for a path of the repository, unless the rules leave it out.
    pub(super) fn allowed_name(&mut self, path: &Path, is_directory: bool) -> Option<String> {
        let name = self.checkout.folder_path(path)?;
        let location = self.checkout.worktree.top().join(path);
        if !is_directory && secret_store_kind(&location.to_string_lossy()).is_some() {
            return None;
        }
        match self.verdict(&location, is_directory)? {
            Verdict::Included => Some(name),
            Verdict::Ignored => self.is_tracked(path).then_some(name),
            Verdict::Excluded => None,
        }
    }

    /// Works like [`Self::allowed_name`], and also considers what the file holds.
    pub(super) fn inspected_name(&mut self, file: &FileChange) -> Result<Option<String>> {
        let Some(name) = self.allowed_name(&file.path, file.is_submodule) else { return Ok(None) };
        let Checkout { corpus, history, worktree, .. } = self.checkout;
        if is_known_secret(corpus, &name)? {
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

    /// Applies the rules to each directory on the way to `location`, and then to itself.
    fn verdict(&mut self, location: &Path, is_directory: bool) -> Option<Verdict> {
        let root = self.checkout.root();
        let mut current = self.outermost.clone();
        let mut enclosing = Vec::new();
        let mut verdict = Verdict::Included;
        for name in location.strip_prefix(&self.outermost).ok()? {
            enclosing.insert(0, self.rules_of(&current)?);
            // The user has named the root, so the rules apply only below it.
            let is_below_root = current.starts_with(root);
            current.push(name);
            if !is_below_root {
                continue;
            }
            let is_directory = is_directory || current != location;
            let xerjignores = enclosing.iter().map(|rules| &rules.xerjignore);
            let by_xerjignore = is_ignored_by(xerjignores, &current, is_directory);
            let by_option = self.exclude.as_ref()?.matched(&current, is_directory).is_ignore();
            if by_option || by_xerjignore == Some(true) {
                return Some(Verdict::Excluded);
            } else if by_xerjignore == Some(false) {
                verdict = Verdict::Included;
            } else if is_ignored(&enclosing, &current, is_directory) {
                verdict = Verdict::Ignored;
            }
        }
        Some(verdict)
    }

    fn rules_of(&mut self, directory: &Path) -> Option<Rc<DirectoryRules>> {
        if let Some(known) = self.directories.get(directory) {
            return known.clone();
        }
        let is_data_folder = directory.join(DATA_FOLDER_MARKER).exists();
        let rules = self.read_rules(directory).filter(|_| !is_data_folder).map(Rc::new);
        self.directories.insert(directory.to_owned(), rules.clone());
        rules
    }

    /// Returns `None` if an ignore file cannot be read, because it may exclude a secret.
    fn read_rules(&self, directory: &Path) -> Option<DirectoryRules> {
        let Checkout { worktree, config, .. } = self.checkout;
        let read = |file: &Path| {
            let is_read = self.reads_ignore_files && file.is_file();
            if is_read { std::fs::read(file).ok() } else { Some(Vec::new()) }
        };
        let ripgrep_file = |name: &str| {
            let content = read(&directory.join(name))?;
            let mut builder = GitignoreBuilder::new(directory);
            builder.case_insensitive(config.ignores_case).ok()?;
            for line in String::from_utf8_lossy(&content).trim_start_matches('\u{feff}').lines() {
                // As in Git, a line that is not a valid pattern matches nothing.
                let _ = builder.add_line(None, line);
            }
            builder.build().ok()
        };
        let mut git_files = Vec::new();
        if directory.starts_with(worktree.top()) {
            git_files.push(directory.join(".gitignore"));
        }
        if directory == worktree.top() {
            git_files.push(worktree.info_exclude_file());
            git_files.extend(config.excludes_file.clone());
        }
        let git_file = |file: &PathBuf| {
            Some(IgnorePatterns::parse(&read(file)?, directory, config.ignores_case))
        };
        Some(DirectoryRules {
            xerjignore: ripgrep_file(".xerjignore")?,
            ripgrep: [ripgrep_file(".rgignore")?, ripgrep_file(".ignore")?],
            git: git_files.iter().map(git_file).collect::<Option<_>>()?,
        })
    }
}

/// Returns whether an extractor has left a file out because it holds secrets. The index still has a
/// stamp for such a file.
pub(super) fn is_known_secret(corpus: &Corpus, path: &str) -> Result<bool> {
    let note = corpus.index.note(path)?.map(|note| note.kind());
    Ok(matches!(note, Some(FileNoteKind::PrivateKey | FileNoteKind::SecretStore)))
}

/// Returns whether an untracked path is ignored. `enclosing` starts with the innermost directory.
fn is_ignored(enclosing: &[Rc<DirectoryRules>], path: &Path, is_directory: bool) -> bool {
    let ripgrep_files = enclosing.iter().flat_map(|rules| &rules.ripgrep);
    is_ignored_by(ripgrep_files, path, is_directory).unwrap_or_else(|| {
        let mut git_files = enclosing.iter().flat_map(|rules| &rules.git);
        let pattern = git_files.find_map(|file| file.matching(path, is_directory));
        pattern.is_some_and(|pattern| !pattern.is_negated)
    })
}

/// Returns the decision of the first of `files` that has a pattern for the path.
fn is_ignored_by<'a>(
    files: impl Iterator<Item = &'a Gitignore>,
    path: &Path,
    is_directory: bool,
) -> Option<bool> {
    let mut matches = files.map(|file| file.matched(path, is_directory));
    matches.find(|matched| !matched.is_none()).map(|matched| matched.is_ignore())
}
