//! What a code command asks about: a folder on the personal node, or indices on another node.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xerj_api::{FolderStatus, RunState};
use xerj_client::{
    Client, Error, Folder, PersonalNode, WatchedFolder, docs_index, pattern_matches,
    through_restarts,
};

use crate::commands::connection::NodeArgs;
use crate::commands::follow::Follower;
use crate::commands::output;
use crate::commands::progress::ProgressDisplay;
use crate::commands::repository::{enclosing_repository, home};
use crate::commands::usage::UsageError;

#[derive(clap::Args)]
pub(crate) struct TargetArgs {
    /// Index and watch DIR on the personal node [default: the enclosing repository]
    #[arg(long, value_name = "DIR", conflicts_with_all = ["index", "url", "api_key", "auth", "ca_cert"])]
    folder: Option<PathBuf>,
    /// An index or a pattern on the node at --url [default: every folder's]
    #[arg(long)]
    index: Option<String>,
    #[command(flatten)]
    node: NodeArgs,
}

/// Indices whose first pass has ended, and their node.
pub(crate) struct Target {
    pub(crate) client: Client,
    pub(crate) index: String,
    /// The folders of those indices, as far as the node tells.
    pub(crate) roots: Vec<PathBuf>,
}

impl TargetArgs {
    /// Starts what needs starting, and waits for the first pass.
    pub(crate) fn open(&self) -> Result<Target> {
        if let Some(folder) = &self.folder {
            return open_folder(folder);
        }
        if self.index.is_some() || self.node.named_url().is_some() {
            let index = self.index.clone().unwrap_or_else(|| docs_index("*"));
            return open_index(self.node.client()?, index);
        }
        self.node.refuse_if_given()?;
        let here =
            env::current_dir().context("cannot tell the current folder; pass --folder DIR")?;
        let home = home();
        let repository = enclosing_repository(&here, home.as_deref()).ok_or(UsageError(
            "the current folder is in no repository (a home folder or / does not count); name what \
             to search with --folder DIR, or a node with --url",
        ))?;
        open_folder(repository)
    }
}

fn open_folder(path: &Path) -> Result<Target> {
    let folder = Folder::resolve(path)?;
    let WatchedFolder { client, status } = PersonalNode::of_user()?.watch(&folder)?;
    let mut display = ProgressDisplay::on_terminal_only();
    let status =
        Follower::new(&client, &mut display).follow(status, Some(&folder.watch_request()))?;
    drop(display);
    require_completed(&status)?;
    Ok(Target { client, index: docs_index(&status.prefix), roots: vec![status.folder.into()] })
}

pub(crate) fn open_index(client: Client, index: String) -> Result<Target> {
    let folders = match through_restarts(|| client.folders()) {
        // A key may be good for searching and not for watching runs.
        Err(Error::Refused { status: 403, .. }) => Vec::new(),
        folders => folders?,
    };
    let is_asked = |status: &FolderStatus| {
        pattern_matches(&index, &docs_index(&status.prefix))
            || status.dataset_indices.iter().any(|dataset| pattern_matches(&index, &dataset.index))
    };
    let mut roots = Vec::new();
    for status in folders.into_iter().filter(is_asked) {
        roots.push(PathBuf::from(&status.folder));
        if status.indexed_at.is_none() {
            let mut display = ProgressDisplay::on_terminal_only();
            let status = Follower::new(&client, &mut display).follow(status, None)?;
            drop(display);
            if let Err(error) = require_completed(&status) {
                output::note(&format!("warning: answers may be missing: {error}"));
            }
        }
    }
    Ok(Target { client, index, roots })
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
