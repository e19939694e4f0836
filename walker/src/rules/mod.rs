//! Decides which files a walk takes in, and names the rule for each that it leaves out.
//!
//! The first of these steps that applies to a path decides:
//!
//! 1. `.git` and stores of secrets are left out.
//! 2. `--exclude` and `.xerjignore` leave a path out. A `!` line in `.xerjignore` takes it in.
//! 3. A file that Git tracks is taken in.
//! 4. Any other path is left out if it is a dependency or a cache, is ignored, or is hidden.
//!
//! A folder that step 4 would leave out is still entered if it holds tracked files.

mod checkout;
mod exclusion;
mod git_cache;
mod ignore_file;
mod sources;

use std::io;
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use xerj_git::{DOT_GIT, Worktree};
use xerj_proto::{DATA_FOLDER_MARKER, Options};
use xerj_secrets::secret_store_kind;

use self::checkout::Checkout;
pub(crate) use self::exclusion::Exclusion;
pub(crate) use self::git_cache::GitCache;
use self::ignore_file::{IgnoreFile, Syntax};
pub(crate) use self::sources::{GIT_INDEX, is_rule_file, sources_above, sources_elsewhere};

/// Raise this when the rules leave out more than they did. Indices that were made under a lower
/// revision then lose those files at the next start.
pub(crate) const RULES_REVISION: u32 = 1;

const XERJIGNORE: &str = ".xerjignore";
const RGIGNORE: &str = ".rgignore";
const DOT_IGNORE: &str = ".ignore";
const GITIGNORE: &str = ".gitignore";
const IGNORE_FILES: [&str; 4] = [XERJIGNORE, RGIGNORE, DOT_IGNORE, GITIGNORE];

const DEPENDENCY_FOLDERS: [&str; 2] = ["node_modules", "__pycache__"];
const CACHE_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// The rules in force in the folder that a walk has reached.
pub(crate) struct Rules<'a> {
    root: PathBuf,
    options: &'a Options,
    git: &'a GitCache,
    exclude: Gitignore,
    /// There is one level for each folder, from the outermost down.
    levels: Vec<Level<'a>>,
}

/// The rules that one folder adds.
struct Level<'a> {
    xerjignore: Option<IgnoreFile>,
    rgignore: Option<IgnoreFile>,
    dot_ignore: Option<IgnoreFile>,
    gitignore: Option<IgnoreFile>,
    /// This is present if the folder is the top of a checkout, which Git's outer rules do not reach.
    checkout: Option<Checkout<'a>>,
    policy: UntrackedPolicy,
}

/// What happens to the untracked files in a folder that is entered.
#[derive(Clone, Default)]
pub(crate) struct UntrackedPolicy {
    /// If this is set, the folder is entered for its tracked files alone.
    exclusion: Option<Exclusion>,
    /// Hidden files are taken in, because they lie in a hidden folder that holds tracked files.
    admits_hidden_files: bool,
}

/// Says whether a path is taken in. The policy matters only if the path is a folder.
pub(crate) type Verdict = Result<UntrackedPolicy, Exclusion>;

impl<'a> Rules<'a> {
    /// Starts with the rules above `root`, which are those of the checkout that it is part of.
    pub(crate) fn new(root: &Path, options: &'a Options, git: &'a GitCache) -> io::Result<Self> {
        let exclude = Gitignore::empty();
        let mut rules = Self { root: root.to_owned(), options, git, exclude, levels: Vec::new() };
        // The user has named the root, so it is entered whatever these rules say of it.
        for folder in outer_folders(root).into_iter().rev() {
            rules.enter(folder, UntrackedPolicy::default(), |name| folder.join(name).exists())?;
        }
        Ok(rules)
    }

    /// Judges an entry of the current folder by its name.
    pub(crate) fn judge(&self, path: &Path, name: &str, is_folder: bool) -> Verdict {
        if name == DOT_GIT {
            return Err(Exclusion::built_in(DOT_GIT));
        }
        if !is_folder {
            refuse_secret_store(path)?;
        }
        if let Match::Ignore(glob) = self.exclude.matched(path, is_folder) {
            return Err(Exclusion::by_option(glob.original()));
        }

        let mut policy = self.levels.last().map(|level| level.policy.clone()).unwrap_or_default();
        let xerjignores = self.levels.iter().rev().filter_map(|level| level.xerjignore.as_ref());
        if let Some(decision) = self.first_match(xerjignores, path, is_folder) {
            return decision.map(|()| UntrackedPolicy { exclusion: None, ..policy });
        }

        if policy.exclusion.is_none() {
            policy.exclusion = self.ignore_rule(path, name, is_folder);
        }
        if let Some(exclusion) = &policy.exclusion {
            self.require_tracked(path, is_folder, exclusion)?;
        } else if name.starts_with('.')
            && !self.options.hidden
            && (is_folder || !policy.admits_hidden_files)
        {
            let hidden = Exclusion::built_in("hidden files (--hidden takes them in)");
            self.require_tracked(path, is_folder, &hidden)?;
            policy.admits_hidden_files = true;
        }
        Ok(policy)
    }

    /// Judges a folder that [`Self::judge`] has admitted by what it holds.
    pub(crate) fn judge_contents(
        &self,
        folder: &Path,
        mut policy: UntrackedPolicy,
        holds: impl Fn(&str) -> bool,
    ) -> Verdict {
        if holds(DATA_FOLDER_MARKER) {
            return Err(Exclusion::built_in("a node's data folder"));
        }
        // Whoever names a cache or an environment as the root wants it indexed.
        if self.options.no_ignore || folder == self.root {
            return Ok(policy);
        }
        if holds(DOT_GIT) && self.is_other_worktree(folder) {
            let label = "other worktrees of this repository (--no-ignore takes them in)";
            return Err(Exclusion::built_in(label));
        }
        if let Some(marker) = CACHE_MARKERS.into_iter().find(|marker| holds(marker)) {
            let label = format!("folders with {marker} (--no-ignore takes them in)");
            let exclusion = policy.exclusion.get_or_insert(Exclusion::built_in(label));
            self.require_tracked(folder, true, exclusion)?;
        }
        Ok(policy)
    }

    /// Adds a folder's own rules, until [`Self::leave`].
    pub(crate) fn enter(
        &mut self,
        folder: &Path,
        policy: UntrackedPolicy,
        holds: impl Fn(&str) -> bool,
    ) -> io::Result<()> {
        let reads_ignore_files = !self.options.no_ignore;
        let worktree = holds(DOT_GIT).then(|| Worktree::at(folder)).flatten();
        let checkout = worktree
            .map(|worktree| Checkout::open(worktree, self.git, reads_ignore_files))
            .transpose()?;
        let ignores_case =
            checkout.as_ref().or(self.checkout()).is_some_and(Checkout::ignores_case);
        if folder == self.root {
            self.exclude = exclude_globs(folder, &self.options.exclude, ignores_case)
                .map_err(|error| io::Error::other(format!("--exclude: {error}")))?;
        }
        let read = |name: &str, syntax: Syntax| {
            if reads_ignore_files && holds(name) {
                IgnoreFile::read(&folder.join(name), folder, syntax, ignores_case)
            } else {
                Ok(None)
            }
        };
        self.levels.push(Level {
            xerjignore: read(XERJIGNORE, Syntax::Ripgrep)?,
            rgignore: read(RGIGNORE, Syntax::Ripgrep)?,
            dot_ignore: read(DOT_IGNORE, Syntax::Ripgrep)?,
            gitignore: read(GITIGNORE, Syntax::Git)?,
            policy: if checkout.is_some() { UntrackedPolicy::default() } else { policy },
            checkout,
        });
        Ok(())
    }

    pub(crate) fn leave(&mut self) {
        self.levels.pop();
    }

    /// The rule that leaves a path out unless Git tracks it. The precedence is ripgrep's.
    fn ignore_rule(&self, path: &Path, name: &str, is_folder: bool) -> Option<Exclusion> {
        if is_folder && !self.options.no_ignore && DEPENDENCY_FOLDERS.contains(&name) {
            return Some(Exclusion::built_in(format!("{name} (--no-ignore takes it in)")));
        }
        let top = self.levels.iter().rposition(|level| level.checkout.is_some()).unwrap_or(0);
        let innermost_first = self.levels.iter().rev();
        let files = (innermost_first.clone().filter_map(|level| level.rgignore.as_ref()))
            .chain(innermost_first.filter_map(|level| level.dot_ignore.as_ref()))
            .chain(self.levels[top..].iter().rev().filter_map(|level| level.gitignore.as_ref()))
            .chain(self.checkout().into_iter().flat_map(Checkout::ignore_files));
        self.first_match(files, path, is_folder)?.err()
    }

    /// The decision of the first of `files` that has a pattern for the path.
    fn first_match<'f>(
        &self,
        mut files: impl Iterator<Item = &'f IgnoreFile>,
        path: &Path,
        is_folder: bool,
    ) -> Option<Result<(), Exclusion>> {
        let (file, matched) =
            files.find_map(|file| Some((file, file.matching(path, is_folder)?)))?;
        if matched.is_negated {
            return Some(Ok(()));
        }
        Some(Err(Exclusion::by_ignore_file(&self.root, file.path(), matched.pattern)))
    }

    /// Fails with `exclusion` unless Git tracks the file, or a file in the folder.
    fn require_tracked(
        &self,
        path: &Path,
        is_folder: bool,
        exclusion: &Exclusion,
    ) -> Result<(), Exclusion> {
        match self.checkout().map(|checkout| checkout.tracks(path, is_folder)) {
            Some(Ok(true)) => Ok(()),
            Some(Ok(false)) | None => Err(exclusion.clone()),
            Some(Err(cause)) => Err(Exclusion {
                label: format!(
                    "{}, tracked or not, because Git's index cannot be read ({cause})",
                    exclusion.label
                ),
                ..exclusion.clone()
            }),
        }
    }

    /// The innermost checkout around the current folder.
    fn checkout(&self) -> Option<&Checkout<'a>> {
        self.levels.iter().rev().find_map(|level| level.checkout.as_ref())
    }

    /// Another worktree holds the same files on another branch, and would answer for this one.
    fn is_other_worktree(&self, folder: &Path) -> bool {
        // The worktrees that lie beside a bare repository are all that there is to index.
        let own = Worktree::containing(&self.root).filter(|own| own.index_file().exists());
        own.zip(Worktree::at(folder)).is_some_and(|(own, other)| own.shares_repository_with(&other))
    }
}

/// Fails if the file at this absolute path is by convention a store of secrets.
pub(crate) fn refuse_secret_store(path: &Path) -> Result<(), Exclusion> {
    match secret_store_kind(&path.to_string_lossy()) {
        Some(kind) => Err(Exclusion::built_in(format!("{kind} (may hold secrets)"))),
        None => Ok(()),
    }
}

fn exclude_globs(
    root: &Path,
    globs: &[String],
    ignores_case: bool,
) -> Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new(root);
    builder.case_insensitive(ignores_case)?;
    for glob in globs {
        builder.add_line(None, glob)?;
    }
    builder.build()
}

/// The folders from the parent of `root` up to the top of its checkout. There are none outside one.
fn outer_folders(root: &Path) -> Vec<&Path> {
    let depth = root.ancestors().position(|folder| folder.join(DOT_GIT).exists()).unwrap_or(0);
    root.ancestors().skip(1).take(depth).collect()
}
