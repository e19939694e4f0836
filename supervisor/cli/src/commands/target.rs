//! Determines what a code command searches: folders on the personal node, or indices on another
//! node.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::ArgMatches;
use xerj_api::{FolderStatus, IndexState, RunState};
use xerj_client::{
    Client, Error, LocalFolder, PersonalNode, ServedFolders, WatchedFolders, docs_index,
    pattern_matches, retry_transient,
};
use xerj_code::tools::read::plain_locations;

use crate::commands::connection::NodeArgs;
use crate::commands::progress::ProgressDisplay;
use crate::commands::repository::{enclosing_repository, home};
use crate::commands::run_monitor::RunMonitor;
use crate::commands::usage::UsageError;
use crate::commands::{local_path, output};

#[derive(clap::Args)]
pub(crate) struct TargetArgs {
    /// Index and watch DIR on the personal node; may be repeated [default: the enclosing
    /// repository]
    #[arg(long, value_name = "DIR")]
    #[arg(conflicts_with_all = ["index", "url", "api_key", "auth", "ca_cert"])]
    folder: Vec<PathBuf>,
    /// An index or a pattern on the node at --url [default: every folder's]
    #[arg(long)]
    index: Option<String>,
    #[command(flatten)]
    node: NodeArgs,
}

/// The indices to search and their node.
pub(crate) struct SearchTarget {
    pub(crate) client: Client,
    /// The index expression to search.
    pub(crate) index: String,
    /// The folders of those indices. The list is empty if the key may not list folders.
    pub(crate) roots: Vec<PathBuf>,
    /// The folders whose indices are incomplete until their runs have ended.
    unfinished: Vec<FolderStatus>,
    /// The folders on the personal node whose runs this command asked for.
    own_folders: Vec<LocalFolder>,
    /// Whether a relative path in the answer could be taken for a file of another folder.
    needs_absolute_paths: bool,
}

impl SearchTarget {
    /// Returns whether a run must end before the indices hold every file.
    pub(crate) fn is_indexing(&self) -> bool {
        !self.unfinished.is_empty()
    }

    /// Marks the folders of a reply whose citations must be absolute.
    pub(crate) fn choose_path_style(&self, answered: &mut [IndexState]) {
        for state in answered {
            state.needs_absolute_paths = self.needs_absolute_paths;
        }
    }

    /// Waits until the indices hold every file, and shows the progress on a terminal.
    pub(crate) fn wait_for_runs(&self) -> Result<()> {
        for status in &self.unfinished {
            let own = self.own_folders.iter().find(|folder| folder.as_str() == status.folder);
            let request = own.map(LocalFolder::watch_request);
            let mut display = ProgressDisplay::on_terminal_only();
            let status = RunMonitor::new(&self.client, &mut display)
                .follow(status.clone(), request.as_ref())?;
            drop(display);
            match require_completed(&status) {
                Err(error) if own.is_none() => {
                    output::note(&format!("warning: answers may be missing: {error}"));
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

impl TargetArgs {
    /// Starts the personal node and the indexing if necessary. The paths among the command's
    /// `arguments` may name another worktree, which then answers.
    pub(crate) fn open(&self, arguments: &ArgMatches) -> Result<SearchTarget> {
        if !self.folder.is_empty() {
            return open_folders(&self.folder, arguments);
        }
        if self.index.is_some() || self.node.named_url().is_some() {
            let index = self.index.clone().unwrap_or_else(|| docs_index("*"));
            return open_index(self.node.client()?, index);
        }
        self.node.reject_credentials()?;
        let working_dir =
            env::current_dir().context("cannot tell the current folder; pass --folder DIR")?;
        let home = home();
        let repository = enclosing_repository(&working_dir, home.as_deref()).ok_or(UsageError(
            "the current folder is in no repository (a home folder or / does not count); name \
             what to search with --folder DIR, or a node with --url",
        ))?;
        open_folders(&[repository.to_owned()], arguments)
    }
}

/// Indexes and watches folders on the personal node.
fn open_folders(given: &[PathBuf], arguments: &ArgMatches) -> Result<SearchTarget> {
    let given: Result<Vec<_>, _> = given.iter().map(|path| LocalFolder::resolve(path)).collect();
    let served = ServedFolders::new(given?);
    let working_dir = env::current_dir().ok();
    let mut paths = path_arguments(arguments);
    if let Some(working_dir) = &working_dir {
        // As in any shell command, `.` is this checkout even if another path names a worktree.
        let roots = Vec::from_iter(served.configured().iter().map(|folder| folder.path().into()));
        for path in &mut paths {
            *path = local_path::resolve(path, working_dir, &roots);
        }
    }
    let selection = served.select(&[], working_dir.as_deref(), &mut paths)?;
    let WatchedFolders { client, mut statuses } =
        PersonalNode::for_current_user()?.watch_all(&selection.folders)?;
    let index = Vec::from_iter(statuses.iter().map(|status| docs_index(&status.prefix))).join(",");
    let roots = statuses.iter().map(|status| PathBuf::from(&status.folder)).collect();
    statuses.retain(|status| status.state != RunState::Completed);
    Ok(SearchTarget {
        client,
        index,
        roots,
        unfinished: statuses,
        own_folders: selection.folders,
        needs_absolute_paths: selection.needs_absolute_paths,
    })
}

/// Returns the values of the arguments that say where a code command looks.
fn path_arguments(arguments: &ArgMatches) -> Vec<String> {
    let ids = Vec::from_iter(arguments.ids().map(clap::Id::as_str));
    let is_path = |id: &str, value: &str| match id {
        "path" | "paths" | "location" | "locations" | "more_locations" | "within" => true,
        "glob" => value.starts_with('/'),
        // `refs` takes a file as its name, for the relations between files.
        "name" => value.contains('/'),
        // After `grep -e`, the first positional argument is a path.
        "pattern" => ids.contains(&"regexp") && !value.is_empty(),
        _ => false,
    };
    let mut paths = Vec::new();
    for id in &ids {
        let values = arguments.get_raw(id).into_iter().flatten().filter_map(|value| value.to_str());
        paths.extend(values.filter(|value| is_path(id, value)).flat_map(plain_locations));
    }
    paths
}

/// Looks up the folders that the expression `index` covers.
pub(crate) fn open_index(client: Client, index: String) -> Result<SearchTarget> {
    let folders = match retry_transient(|| client.folders()) {
        // A key may be allowed to search but not to list folders.
        Err(Error::Refused { status: 403, .. }) => Vec::new(),
        folders => folders?,
    };
    let is_covered = |status: &FolderStatus| {
        pattern_matches(&index, &docs_index(&status.prefix))
            || status.dataset_indices.iter().any(|dataset| pattern_matches(&index, &dataset.index))
    };
    let mut folders: Vec<_> = folders.into_iter().filter(is_covered).collect();
    let roots = folders.iter().map(|status| PathBuf::from(&status.folder)).collect();
    folders.retain(|status| status.indexed_at.is_none());
    Ok(SearchTarget {
        client,
        index,
        roots,
        unfinished: folders,
        own_folders: Vec::new(),
        needs_absolute_paths: false,
    })
}

fn require_completed(status: &FolderStatus) -> Result<()> {
    let FolderStatus { folder, state, error, .. } = status;
    match (state, error) {
        (RunState::Completed, _) => Ok(()),
        (_, Some(error)) => bail!("cannot index {folder}: {error}"),
        (_, None) => {
            bail!("the run on {folder} was stopped before its end; index it again to go on")
        }
    }
}
