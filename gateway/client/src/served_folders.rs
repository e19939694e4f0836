//! Chooses the folders that answer a request, among those given with `--folder` and their
//! counterparts in other Git worktrees.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use xerj_git::Worktree;

use crate::requested_path::RequestedPath;
use crate::{LocalFolder, Result};

/// The folders that a command or an MCP server was started for.
#[derive(Clone, Debug)]
pub struct ServedFolders {
    folders: Vec<LocalFolder>,
    /// The top of every worktree seen so far. Git forgets a worktree when it is removed, and a path
    /// in it would then pass for a location from another machine.
    seen_worktrees: Arc<Mutex<BTreeSet<PathBuf>>>,
}

/// The folders that answer one request.
#[derive(Debug, Default)]
pub struct FolderSelection {
    /// The folders to search.
    pub folders: Vec<LocalFolder>,
    /// Whether citations must be absolute, because a relative path in the caller's next request
    /// could mean a file of another folder.
    pub needs_absolute_paths: bool,
    /// Whether a path named one of the folders. Otherwise they were chosen for the caller.
    pub is_named_by_path: bool,
}

/// One served folder, as a caller sees it.
struct FolderView<'a> {
    configured: &'a LocalFolder,
    /// The checkout that the caller works in, which answers unless a path names another.
    current: LocalFolder,
    /// The tops of all worktrees of the folder's repository.
    worktrees: Vec<PathBuf>,
}

impl ServedFolders {
    /// Creates the set. A folder that is given twice counts once.
    pub fn new(given: impl IntoIterator<Item = LocalFolder>) -> Self {
        Self { folders: without_duplicates(given), seen_worktrees: Arc::default() }
    }

    /// Returns the folders as they were given.
    pub fn configured(&self) -> &[LocalFolder] {
        &self.folders
    }

    /// Returns the folders that answer a request without paths. `working_dirs` are the canonical
    /// directories that the caller works in, and the first that is in a folder's repository decides
    /// which worktree stands for that folder.
    pub fn current(&self, working_dirs: &[PathBuf]) -> Vec<LocalFolder> {
        without_duplicates(self.views(working_dirs).into_iter().map(|view| view.current))
    }

    /// Returns the folders that answer a request with these `paths`, and makes each path that names
    /// one of them absolute. A relative path starts at `base`, or else at a served folder.
    ///
    /// A path in no served folder or worktree is left for the tool, since it may be a location from
    /// another machine. It fails if a path is in a worktree that does not exist.
    pub fn select(
        &self,
        working_dirs: &[PathBuf],
        base: Option<&Path>,
        paths: &mut [String],
    ) -> Result<FolderSelection> {
        let views = self.views(working_dirs);
        let current = without_duplicates(views.iter().map(|view| view.current.clone()));
        let served = current.iter().chain(&self.folders).map(LocalFolder::path);
        let bases: Vec<&Path> = base.map_or_else(|| served.collect(), |base| vec![base]);

        let mut named = Vec::new();
        for path in paths.iter_mut() {
            named.extend(self.place(path, &bases, &views)?);
        }
        let has_unplaced_path = named.len() < paths.len();
        let mut folders = Vec::new();
        for view in &views {
            let is_named = named.iter().any(|folder| view.is_checked_out_at(folder));
            if named.is_empty() || (!is_named && has_unplaced_path) {
                folders.push(view.current.clone());
            }
        }
        let is_named_by_path = !named.is_empty();
        let folders = without_duplicates(named.into_iter().chain(folders));
        let needs_absolute_paths = folders != current || folders.len() > 1;
        Ok(FolderSelection { folders, needs_absolute_paths, is_named_by_path })
    }

    /// Returns the tops of the worktrees that have been seen, and that Git has removed since.
    pub fn removed_worktrees(&self) -> Vec<PathBuf> {
        let views = self.views(&[]);
        // A repository on a disk that is not mounted lists nothing, but has removed nothing.
        if views.iter().any(|view| !view.configured.path().exists()) {
            return Vec::new();
        }
        let is_listed = |top: &PathBuf| views.iter().any(|view| view.worktrees.contains(top));
        let seen = self.seen_worktrees.lock();
        seen.iter().filter(|top| !is_listed(top) && !top.exists()).cloned().collect()
    }

    /// Returns the checkout of a served folder that `path` names, if it names one.
    fn place(
        &self,
        path: &mut String,
        bases: &[&Path],
        views: &[FolderView<'_>],
    ) -> Result<Option<LocalFolder>> {
        let worktrees = Vec::from_iter(views.iter().flat_map(|view| view.worktrees.clone()));
        let checkout_holding = |path: &Path| {
            let holders = views.iter().filter_map(|view| view.checkout_holding(path));
            holders.max_by_key(|folder| folder.as_str().len())
        };
        let mut unknown_worktree = None;
        for requested in RequestedPath::readings(path, bases) {
            if let Err(error) = requested.check_worktree(&worktrees, &self.seen_worktrees.lock()) {
                unknown_worktree.get_or_insert(error);
                continue;
            }
            let holder = checkout_holding(requested.absolute());
            // A relative path that stays in its checkout is left as it is. It may mean any served
            // folder, and it matches at any depth.
            if holder.is_some() && holder != requested.base().and_then(checkout_holding) {
                // The node resolves a path that starts with its folder, by its own rules for links.
                let is_direct = holder.iter().any(|folder| path.starts_with(folder.as_str()));
                if !is_direct || path.contains("..") {
                    *path = requested.absolute().to_string_lossy().into_owned();
                }
                return Ok(holder);
            }
        }
        unknown_worktree.map_or(Ok(None), Err)
    }

    fn views(&self, working_dirs: &[PathBuf]) -> Vec<FolderView<'_>> {
        let view = |configured| {
            let own = Worktree::containing(LocalFolder::path(configured));
            let worktrees = own.as_ref().map(Worktree::all_tops).unwrap_or_default();
            self.seen_worktrees.lock().extend(worktrees.iter().cloned());
            let is_in_repository = |directory: &&PathBuf| {
                let mut checkouts = directory.ancestors().filter_map(Worktree::at);
                own.as_ref().is_some_and(|own| {
                    checkouts.any(|checkout| checkout.shares_repository_with(own))
                })
            };
            let counterpart = working_dirs.iter().find(is_in_repository).and_then(|directory| {
                LocalFolder::resolve(&Worktree::counterpart(configured.path(), directory)?).ok()
            });
            // Someone who serves two worktrees of one repository wants answers from both.
            let counterpart = counterpart.filter(|folder| !self.folders.contains(folder));
            let current = counterpart.unwrap_or_else(|| configured.clone());
            FolderView { configured, current, worktrees }
        };
        self.folders.iter().map(view).collect()
    }
}

impl FolderView<'_> {
    /// Returns this folder's checkout in the worktree that holds the canonical `path`.
    fn checkout_holding(&self, path: &Path) -> Option<LocalFolder> {
        // Any directory can have a `.git` file, so only the worktrees that Git lists are indexed.
        let counterpart = Worktree::counterpart(self.configured.path(), path)
            .filter(|folder| self.is_in_listed_worktree(folder))
            .and_then(|folder| LocalFolder::resolve(&folder).ok());
        let mut checkouts = counterpart.iter().chain([&self.current, self.configured]);
        checkouts.find(|folder| path.starts_with(folder.path())).cloned()
    }

    fn is_in_listed_worktree(&self, folder: &Path) -> bool {
        Worktree::containing(folder)
            .is_some_and(|checkout| self.worktrees.iter().any(|top| top == checkout.top()))
    }

    fn is_checked_out_at(&self, folder: &LocalFolder) -> bool {
        folder == self.configured
            || Worktree::counterpart(self.configured.path(), folder.path())
                .is_some_and(|counterpart| counterpart == folder.path())
    }
}

fn without_duplicates(folders: impl IntoIterator<Item = LocalFolder>) -> Vec<LocalFolder> {
    let mut unique = Vec::new();
    for folder in folders {
        if !unique.contains(&folder) {
            unique.push(folder);
        }
    }
    unique
}
