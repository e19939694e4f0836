//! Determines what a code command searches: a folder on the personal node, or indices on another
//! node.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xerj_api::{FolderStatus, RunState};
use xerj_client::{
    Client, Error, LocalFolder, PersonalNode, WatchedFolder, docs_index, pattern_matches,
    retry_transient,
};

use crate::commands::connection::NodeArgs;
use crate::commands::output;
use crate::commands::progress::ProgressDisplay;
use crate::commands::repository::{enclosing_repository, home};
use crate::commands::run_monitor::RunMonitor;
use crate::commands::usage::UsageError;

#[derive(clap::Args)]
pub(crate) struct TargetArgs {
    /// Index and watch DIR on the personal node [default: the enclosing repository]
    #[arg(long, value_name = "DIR")]
    #[arg(conflicts_with_all = ["index", "url", "api_key", "auth", "ca_cert"])]
    folder: Option<PathBuf>,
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
    /// The folder, if it is on the personal node and this command asked for its run.
    own_folder: Option<LocalFolder>,
}

impl SearchTarget {
    /// Returns whether a run must end before the indices hold every file.
    pub(crate) fn is_indexing(&self) -> bool {
        !self.unfinished.is_empty()
    }

    /// Waits until the indices hold every file, and shows the progress on a terminal.
    pub(crate) fn wait_for_runs(&self) -> Result<()> {
        let request = self.own_folder.as_ref().map(LocalFolder::watch_request);
        for status in &self.unfinished {
            let mut display = ProgressDisplay::on_terminal_only();
            let status = RunMonitor::new(&self.client, &mut display)
                .follow(status.clone(), request.as_ref())?;
            drop(display);
            match require_completed(&status) {
                Err(error) if self.own_folder.is_none() => {
                    output::note(&format!("warning: answers may be missing: {error}"));
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

impl TargetArgs {
    /// Starts the personal node and the indexing if necessary.
    pub(crate) fn open(&self) -> Result<SearchTarget> {
        if let Some(folder) = &self.folder {
            return open_folder(folder);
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
        open_folder(repository)
    }
}

/// Indexes and watches a folder on the personal node.
fn open_folder(path: &Path) -> Result<SearchTarget> {
    let folder = LocalFolder::resolve(path)?;
    let WatchedFolder { client, status } = PersonalNode::for_current_user()?.watch(&folder)?;
    Ok(SearchTarget {
        client,
        index: docs_index(&status.prefix),
        roots: vec![PathBuf::from(&status.folder)],
        unfinished: Vec::from_iter((status.state != RunState::Completed).then_some(status)),
        own_folder: Some(folder),
    })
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
    Ok(SearchTarget { client, index, roots, unfinished: folders, own_folder: None })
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
