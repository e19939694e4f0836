//! Decides which files a walk includes, and names the rule for each path that it excludes.
//!
//! A walk keeps one [`Rules`] value, and pushes each directory's ignore files onto it as it
//! descends. The first of these steps that applies to a path decides:
//!
//! 1. `.git` and files that store secrets are excluded.
//! 2. `--exclude` and `.xerjignore` exclude a path. A `!` line in `.xerjignore` includes it.
//! 3. A file that Git tracks is included.
//! 4. Any other path is excluded if it is a dependency or a cache, is ignored, or is hidden.
//!
//! A directory that step 4 would exclude is still entered if it contains tracked files.
//!
//! In an installed package, the rules of `package` take the place of steps 2 to 4.

mod checkout;
mod exclusion;
mod git_cache;
mod ignore_file;
mod package;
mod sources;

use std::io;
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use xerj_git::{DOT_GIT, Worktree};
use xerj_proto::path::escape;
use xerj_proto::{DATA_FOLDER_MARKER, Options};
use xerj_secrets::secret_store_kind;

use self::checkout::Checkout;
pub(crate) use self::exclusion::Exclusion;
pub(crate) use self::git_cache::GitCache;
use self::ignore_file::{IgnoreFile, IgnoreSyntax};
pub(crate) use self::package::package_scopes;
use self::sources::{CACHE_MARKERS, DOT_IGNORE, GITIGNORE, RGIGNORE, XERJIGNORE, outer_folders};
pub(crate) use self::sources::{GIT_INDEX, ancestor_rule_files, external_sources, is_rule_file};

/// The version of these rules. Raise it when the rules exclude more than before, so that the next
/// start removes the newly excluded files from existing indices.
pub(crate) const RULES_REVISION: u32 = 1;

const DEPENDENCY_FOLDERS: [&str; 2] = ["node_modules", "__pycache__"];

/// The rules that apply in the directory that a walk has reached.
pub(crate) struct Rules<'a> {
    root: PathBuf,
    options: &'a Options,
    git: &'a GitCache,
    exclude: Gitignore,
    /// The rules of each enclosing directory, from the outermost to the innermost.
    levels: Vec<DirectoryRules<'a>>,
}

/// The rules that one directory adds.
struct DirectoryRules<'a> {
    xerjignore: Option<IgnoreFile>,
    rgignore: Option<IgnoreFile>,
    dot_ignore: Option<IgnoreFile>,
    gitignore: Option<IgnoreFile>,
    /// The checkout whose top directory this is, if any. Git's rules from outer directories do not
    /// apply inside it.
    checkout: Option<Checkout<'a>>,
    policy: UntrackedPolicy,
}

/// Determines how the untracked files in a directory are treated.
#[derive(Clone, Default)]
pub(crate) struct UntrackedPolicy {
    /// The rule that excludes the untracked files. If it is set, the directory is entered only for
    /// its tracked files.
    exclusion: Option<Exclusion>,
    /// Whether hidden files are included, as they are inside a hidden directory that contains
    /// tracked files.
    includes_hidden_files: bool,
}

/// The decision about a path: `Ok` includes it and `Err` excludes it. The policy matters only for a
/// directory.
pub(crate) type RuleDecision = Result<UntrackedPolicy, Exclusion>;

impl<'a> Rules<'a> {
    /// Loads the rules of the directories above `root`, up to the top of the enclosing checkout.
    pub(crate) fn new(root: &Path, options: &'a Options, git: &'a GitCache) -> io::Result<Self> {
        let exclude = Gitignore::empty();
        let mut rules = Self { root: root.to_owned(), options, git, exclude, levels: Vec::new() };
        // The user has named the root, so it is entered even if these rules would exclude it.
        for folder in outer_folders(root).into_iter().rev() {
            rules.enter(folder, UntrackedPolicy::default(), |name| folder.join(name).exists())?;
        }
        Ok(rules)
    }

    /// Decides from its name whether an entry of the current directory is included.
    pub(crate) fn check_entry(&self, path: &Path, name: &str, is_folder: bool) -> RuleDecision {
        self.check_name(path, name, is_folder, self.options.hidden)
    }

    /// Works like [`Self::check_entry`] for an entry that Git tracked in some commit. Being hidden
    /// did not exclude it then, but an ignore rule that was added since may be meant to.
    pub(crate) fn check_past_entry(
        &self,
        path: &Path,
        name: &str,
        is_folder: bool,
    ) -> RuleDecision {
        self.check_name(path, name, is_folder, true)
    }

    fn check_name(
        &self,
        path: &Path,
        name: &str,
        is_folder: bool,
        includes_hidden: bool,
    ) -> RuleDecision {
        if name == DOT_GIT {
            return Err(Exclusion::built_in(DOT_GIT));
        }
        if !is_folder {
            check_not_secret_store(path)?;
        }
        if let Some(package) = &self.options.package {
            let relative = escape(path.strip_prefix(&self.root).unwrap_or(path).as_os_str());
            package::check_entry(package, &relative, is_folder)?;
            return Ok(UntrackedPolicy::default());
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
            && !includes_hidden
            && (is_folder || !policy.includes_hidden_files)
        {
            let hidden = Exclusion::built_in("hidden files (--hidden includes them)");
            self.require_tracked(path, is_folder, &hidden)?;
            policy.includes_hidden_files = true;
        }
        Ok(policy)
    }

    /// Decides from its entries whether a directory that [`Self::check_entry`] accepted is
    /// included. `contains` tells whether the directory has an entry with a given name.
    pub(crate) fn check_contents(
        &self,
        folder: &Path,
        mut policy: UntrackedPolicy,
        contains: impl Fn(&str) -> bool,
    ) -> RuleDecision {
        if contains(DATA_FOLDER_MARKER) {
            return Err(Exclusion::built_in("a node's data folder"));
        }
        // A user who names a cache or a virtual environment as the root wants it indexed.
        if self.options.no_ignore || self.options.package.is_some() || folder == self.root {
            return Ok(policy);
        }
        if contains(DOT_GIT) && self.is_other_worktree(folder) {
            let label = "other worktrees of this repository (--no-ignore includes them)";
            return Err(Exclusion::built_in(label));
        }
        if let Some(marker) = CACHE_MARKERS.into_iter().find(|marker| contains(marker)) {
            let label = format!("folders with {marker} (--no-ignore includes them)");
            let exclusion = policy.exclusion.get_or_insert(Exclusion::built_in(label));
            self.require_tracked(folder, true, exclusion)?;
        }
        Ok(policy)
    }

    /// Adds a directory's own rules, which apply until the matching call to [`Self::leave`].
    pub(crate) fn enter(
        &mut self,
        folder: &Path,
        policy: UntrackedPolicy,
        contains: impl Fn(&str) -> bool,
    ) -> io::Result<()> {
        if self.options.package.is_some() {
            return Ok(());
        }
        let reads_ignore_files = !self.options.no_ignore;
        let worktree = contains(DOT_GIT).then(|| Worktree::at(folder)).flatten();
        let checkout = worktree
            .map(|worktree| Checkout::open(worktree, self.git, reads_ignore_files))
            .transpose()?;
        let ignores_case =
            checkout.as_ref().or(self.checkout()).is_some_and(Checkout::ignores_case);
        if folder == self.root {
            self.exclude = exclude_globs(folder, &self.options.exclude, ignores_case)
                .map_err(|error| io::Error::other(format!("--exclude: {error}")))?;
        }
        let read = |name: &str, syntax: IgnoreSyntax| {
            if reads_ignore_files && contains(name) {
                IgnoreFile::read(&folder.join(name), folder, syntax, ignores_case)
            } else {
                Ok(None)
            }
        };
        self.levels.push(DirectoryRules {
            xerjignore: read(XERJIGNORE, IgnoreSyntax::Ripgrep)?,
            rgignore: read(RGIGNORE, IgnoreSyntax::Ripgrep)?,
            dot_ignore: read(DOT_IGNORE, IgnoreSyntax::Ripgrep)?,
            gitignore: read(GITIGNORE, IgnoreSyntax::Git)?,
            policy: if checkout.is_some() { UntrackedPolicy::default() } else { policy },
            checkout,
        });
        Ok(())
    }

    pub(crate) fn leave(&mut self) {
        self.levels.pop();
    }

    /// Returns the rule that excludes a path unless Git tracks it. The precedence is ripgrep's.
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

    /// Returns the decision of the first of `files` that has a pattern for the path.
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

    /// Fails with `exclusion` unless Git tracks the file, or a file in the directory.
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

    /// Returns the innermost checkout that contains the current directory.
    fn checkout(&self) -> Option<&Checkout<'a>> {
        self.levels.iter().rev().find_map(|level| level.checkout.as_ref())
    }

    /// Returns whether `folder` is another worktree of the root's repository. Such a worktree holds
    /// the same files from another branch, which would be mistaken for the root's own in search
    /// results.
    fn is_other_worktree(&self, folder: &Path) -> bool {
        // A bare repository has no files of its own, so the worktrees next to it are indexed.
        let own = Worktree::containing(&self.root).filter(|own| own.index_file().exists());
        own.zip(Worktree::at(folder)).is_some_and(|(own, other)| own.shares_repository_with(&other))
    }
}

/// Fails if a file with this absolute path conventionally stores secrets.
pub(crate) fn check_not_secret_store(path: &Path) -> Result<(), Exclusion> {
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
