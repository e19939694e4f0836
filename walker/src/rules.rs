//! What a walk leaves out, and by which rule.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use xerj_proto::{DATA_FOLDER_MARKER, Options};

const GIT: &str = ".git";
const GITIGNORE: &str = ".gitignore";
const XERJIGNORE: &str = ".xerjignore";
const DEPENDENCY_FOLDERS: [&str; 2] = ["node_modules", "__pycache__"];
const CACHE_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// Whether a file of this name changes what is left out of its folder.
pub(crate) fn is_rule_file(name: &str) -> bool {
    [GIT, GITIGNORE, XERJIGNORE, DATA_FOLDER_MARKER].contains(&name)
        || CACHE_MARKERS.contains(&name)
}

/// The rules in force in the folder that a walk has reached.
pub(crate) struct Rules {
    root: PathBuf,
    options: Options,
    exclude: Gitignore,
    /// One for each folder from the outermost down.
    levels: Vec<Level>,
}

struct Level {
    xerjignore: Option<Gitignore>,
    gitignore: Option<Gitignore>,
    info_exclude: Option<Gitignore>,
    /// Git's rules from further out do not reach into a repository.
    is_repository: bool,
}

impl Rules {
    /// The rules above `root`: those of the repository that it is part of.
    pub(crate) fn new(root: &Path, options: &Options) -> Result<Self, String> {
        let mut exclude = GitignoreBuilder::new(root);
        for glob in &options.exclude {
            exclude.add_line(None, glob).map_err(|error| format!("--exclude: {error}"))?;
        }
        let mut rules = Self {
            root: root.to_owned(),
            options: options.clone(),
            exclude: exclude.build().map_err(|error| format!("--exclude: {error}"))?,
            levels: Vec::new(),
        };
        for outer in outer_folders(root).into_iter().rev() {
            rules.enter(outer, |name| outer.join(name).exists()).map_err(|e| e.to_string())?;
        }
        Ok(rules)
    }

    /// The rule that leaves a folder out for what it holds.
    pub(crate) fn marks_out(&self, folder: &Path, holds: impl Fn(&str) -> bool) -> Option<String> {
        if holds(DATA_FOLDER_MARKER) {
            return Some("a node's data folder".into());
        }
        // Whoever names a cache or an environment as the root wants it indexed.
        let applies = !self.options.no_ignore && folder != self.root;
        if applies && holds(GIT) && self.is_other_worktree(folder) {
            return Some("other worktrees of this repository (--no-ignore takes them in)".into());
        }
        let marker = CACHE_MARKERS.into_iter().find(|marker| applies && holds(marker))?;
        Some(format!("folders with {marker} (--no-ignore takes them in)"))
    }

    /// It holds the same files on another branch, which would answer for this one.
    fn is_other_worktree(&self, folder: &Path) -> bool {
        let top = self.root.ancestors().find(|outer| outer.join(GIT).exists());
        // The worktrees that lie beside a bare repository are all that there is to index.
        let checked_out = top.filter(|top| git_folder(top).join("index").exists());
        checked_out.is_some_and(|top| shared_git_folder(top) == shared_git_folder(folder))
    }

    /// Adds a folder's own rules, until [`Self::leave`]. One that cannot be read is an error,
    /// since it may be what keeps a secret out.
    pub(crate) fn enter(&mut self, folder: &Path, holds: impl Fn(&str) -> bool) -> io::Result<()> {
        let honoured = |name| !self.options.no_ignore && holds(name);
        let read = |name| honoured(name).then(|| read_rules(folder, &folder.join(name)));
        let is_repository = honoured(GIT);
        let info_exclude = is_repository.then(|| read_rules(folder, &info_exclude_file(folder)));
        let level = Level {
            xerjignore: read(XERJIGNORE).transpose()?,
            gitignore: read(GITIGNORE).transpose()?,
            info_exclude: info_exclude.transpose()?,
            is_repository,
        };
        self.levels.push(level);
        Ok(())
    }

    pub(crate) fn leave(&mut self) {
        self.levels.pop();
    }

    /// The rule that leaves an entry of the current folder out by its name.
    pub(crate) fn leaves_out(&self, path: &Path, name: &str, is_folder: bool) -> Option<String> {
        if name == GIT {
            return Some(GIT.into());
        }
        if name.starts_with(".env") {
            return Some(".env* (may hold secrets)".into());
        }
        if let Match::Ignore(glob) = self.exclude.matched(path, is_folder) {
            return Some(format!("--exclude {}", glob.original()));
        }
        let decides = |rules: &Option<Gitignore>| {
            let matched = rules.as_ref()?.matched(path, is_folder);
            let glob = matched.inner()?;
            let file = glob.from().map(|file| file.strip_prefix(&self.root).unwrap_or(file))?;
            Some(matched.is_ignore().then(|| format!("{}: {}", file.display(), glob.original())))
        };
        // A `!` line in `.xerjignore` is the way to take in what the defaults leave out.
        if let Some(verdict) = self.levels.iter().rev().find_map(|level| decides(&level.xerjignore))
        {
            return verdict;
        }
        if name.starts_with('.') && !self.options.hidden {
            return Some("hidden files (--hidden takes them in)".into());
        }
        if is_folder && !self.options.no_ignore && DEPENDENCY_FOLDERS.contains(&name) {
            return Some(format!("{name} (--no-ignore takes it in)"));
        }
        let top = self.levels.iter().rposition(|level| level.is_repository).unwrap_or(0);
        let mut levels = self.levels[top..].iter().rev();
        levels
            .find_map(|level| decides(&level.gitignore).or_else(|| decides(&level.info_exclude)))?
    }
}

/// The files above `root` with rules for it.
pub(crate) fn outer_rule_files(root: &Path) -> Vec<PathBuf> {
    let outer = outer_folders(root);
    let ignore_files =
        outer.iter().flat_map(|folder| [GITIGNORE, XERJIGNORE].map(|f| folder.join(f)));
    ignore_files.chain(outer.last().map(|top| info_exclude_file(top))).collect()
}

/// The files elsewhere that hold a folder's rules, each with the entry that leads to it.
pub(crate) fn rules_kept_elsewhere(
    folder: &Path,
    holds: impl Fn(&str) -> bool,
) -> Vec<(&'static str, PathBuf)> {
    let links = [GITIGNORE, XERJIGNORE]
        .into_iter()
        .filter(|name| holds(name) && folder.join(name).is_symlink());
    let targets = links.filter_map(|name| Some((name, folder.join(name).canonicalize().ok()?)));
    targets.chain(holds(GIT).then(|| (GIT, info_exclude_file(folder)))).collect()
}

/// From the parent of `root` up to the top of its repository; none outside a repository.
fn outer_folders(root: &Path) -> Vec<&Path> {
    let depth = root.ancestors().position(|folder| folder.join(GIT).exists()).unwrap_or(0);
    root.ancestors().skip(1).take(depth).collect()
}

fn info_exclude_file(repository: &Path) -> PathBuf {
    shared_git_folder(repository).join("info/exclude")
}

/// In a worktree or a submodule, `.git` is a file that points to the real folder.
fn git_folder(repository: &Path) -> PathBuf {
    let pointer = read_pointer(&repository.join(GIT));
    let target = pointer.as_deref().and_then(|text| text.strip_prefix("gitdir:"));
    repository.join(target.map_or(GIT, str::trim))
}

/// The one that all worktrees of a repository have in common.
fn shared_git_folder(repository: &Path) -> PathBuf {
    let mut git = git_folder(repository);
    if let Some(shared) = read_pointer(&git.join("commondir")) {
        git = git.join(shared.trim());
    }
    git.canonicalize().unwrap_or(git)
}

fn read_pointer(file: &Path) -> Option<String> {
    file.is_file().then(|| fs::read_to_string(file).ok()).flatten()
}

fn read_rules(folder: &Path, file: &Path) -> io::Result<Gitignore> {
    // Reading a pipe would never end.
    if !file.is_file() {
        return Ok(Gitignore::empty());
    }
    let bytes = fs::read(file)
        .map_err(|error| io::Error::other(format!("cannot read {}: {error}", file.display())))?;
    let mut builder = GitignoreBuilder::new(folder);
    for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
        // As in git, a line that is no valid pattern matches nothing.
        let _ = builder.add_line(Some(file.to_owned()), line);
    }
    builder.build().map_err(io::Error::other)
}
