//! Connects a tool call to its node, and limits the indices that the call may search.

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rmcp::model::JsonObject;
use xerj_api::{FolderStatus, IndexState, RunState};
use xerj_client::{
    Client, FolderSelection, LocalFolder, PersonalNode, ServedFolders, WatchedFolders, docs_index,
    pattern_matches, retry_transient,
};
use xerj_git::Worktree;

use crate::error::ToolError;
use crate::path_arguments::PathArguments;
use crate::worktrees;

/// The number of indices that a request or an error names one by one.
const MAX_NAMED_INDICES: usize = 40;

/// The interval between keep-alive calls. It is well below the 30 idle minutes after which a
/// personal node exits.
const KEEP_ALIVE_PERIOD: Duration = Duration::from_secs(5 * 60);

/// The maximum time that a call waits for indexing. A small folder finishes within it, and a large
/// one is searched as far as it is indexed.
const INDEXING_WAIT: Duration = Duration::from_secs(2);

/// The node that answers the tool calls.
#[derive(Clone)]
pub enum NodeSource {
    /// A node that is managed elsewhere.
    Node(Client),
    /// Folders on the personal node, which is started whenever it is not running.
    Folders(PersonalNode, ServedFolders),
}

/// The connection and the folders that one tool call uses.
pub(crate) struct CallContext {
    pub(crate) client: Client,
    /// The folders that the call is limited to. There are none without `--folder`.
    folders: Vec<FolderStatus>,
    /// Whether a relative path in the answer could be taken for a file of another folder.
    needs_absolute_paths: bool,
    /// The directory that the host works in, if the node may not have indexed it.
    working_dir: Option<PathBuf>,
    /// A warning for a caller that may work in another worktree than its host.
    subagent_note: Option<String>,
}

/// A guard that keeps the personal node running until it is dropped.
pub(crate) struct KeepAlive {
    _stop_sender: mpsc::Sender<()>,
}

impl NodeSource {
    pub(crate) fn has_folder(&self) -> bool {
        matches!(self, Self::Folders(..))
    }

    /// Returns the folders that were given with `--folder`.
    pub(crate) fn configured_folders(&self) -> &[LocalFolder] {
        match self {
            Self::Node(_) => &[],
            Self::Folders(_, served) => served.configured(),
        }
    }

    /// Chooses the folders that answer a call, by the paths among its arguments and by where the
    /// host works. This indexes nothing, and may rewrite those paths.
    pub(crate) fn select(
        &self,
        working_dirs: &[PathBuf],
        given: &mut JsonObject,
    ) -> Result<FolderSelection, ToolError> {
        let Self::Folders(_, served) = self else { return Ok(FolderSelection::default()) };
        let mut arguments = PathArguments::read(given);
        // This makes every path into another worktree absolute, also one such as `../fix`.
        let mut selection = served.select(working_dirs, None, &mut arguments.paths)?;
        if selection.needs_absolute_paths
            && let [only] = &served.current(working_dirs)[..]
            && arguments.anchor_mixed_list(only)
        {
            selection = served.select(working_dirs, None, &mut arguments.paths)?;
        }
        arguments.write_back(given);
        Ok(selection)
    }

    /// Prepares one tool call, and starts to index any folder that is used for the first time. The
    /// personal node is looked up every time, because it gets a new port at each start.
    pub(crate) fn connect(
        &self,
        selection: FolderSelection,
        working_dir: Option<PathBuf>,
        waits_for_indexing: bool,
    ) -> Result<CallContext, ToolError> {
        let (node, served) = match self {
            Self::Node(client) => {
                return Ok(CallContext {
                    client: client.clone(),
                    folders: Vec::new(),
                    needs_absolute_paths: false,
                    working_dir,
                    subagent_note: None,
                });
            }
            Self::Folders(node, served) => (node, served),
        };
        let WatchedFolders { client, statuses: mut folders } =
            node.watch_all(&selection.folders)?;
        // A failure leaves only an unused index behind, and the next call tries again.
        let _ = worktrees::drop_removed(&client, served);
        let deadline = Instant::now() + INDEXING_WAIT;
        for status in &mut folders {
            if waits_for_indexing && status.state == RunState::Running {
                let wait = deadline.saturating_duration_since(Instant::now());
                *status = retry_transient(|| client.folder_status(&status.prefix, wait))?;
            }
            if let Some(error) = status.error.as_ref().filter(|_| status.state == RunState::Failed)
            {
                return Err(ToolError(format!("cannot index {}: {error}", status.folder)));
            }
        }
        let subagent_note =
            worktrees::subagent_note(&selection.folders).filter(|_| !selection.is_named_by_path);
        Ok(CallContext {
            client,
            folders,
            needs_absolute_paths: selection.needs_absolute_paths,
            working_dir: None,
            subagent_note,
        })
    }

    /// Starts the personal node and its indexing run on a background thread, so that the handshake
    /// does not wait for them.
    pub(crate) fn keep_alive(&self, working_dir: Option<PathBuf>) -> Option<KeepAlive> {
        let Self::Folders(node, served) = self.clone() else { return None };
        let (stop_sender, stop_receiver) = mpsc::channel();
        thread::spawn(move || {
            loop {
                if let Err(error) = node.watch_all(&served.current(working_dir.as_slice())) {
                    let _ = writeln!(std::io::stderr(), "warning: {:?}", error.to_string());
                }
                if stop_receiver.recv_timeout(KEEP_ALIVE_PERIOD) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        });
        Some(KeepAlive { _stop_sender: stop_sender })
    }
}

impl CallContext {
    /// Returns whether a folder is still being indexed, so that a file may be missing from its
    /// index.
    pub(crate) fn is_indexing(&self) -> bool {
        self.folders.iter().any(|folder| folder.state == RunState::Running)
    }

    /// Marks the folders of a reply whose citations must be absolute.
    pub(crate) fn choose_path_style(&self, answered: &mut [IndexState]) {
        for state in answered {
            state.needs_absolute_paths = self.needs_absolute_paths;
        }
    }

    /// Returns a warning if the host works in a worktree that the node has not indexed, and the
    /// answer came from another worktree of the same repository. With `--folder`, the server has
    /// followed the host already, and only a subagent can be elsewhere.
    pub(crate) fn other_worktree_note(&self, answered: &[IndexState]) -> Option<String> {
        let Some(working_dir) = &self.working_dir else { return self.subagent_note.clone() };
        answered.iter().find_map(|state| {
            let own = Worktree::counterpart(Path::new(&state.folder), working_dir)?;
            answered.iter().all(|other| Path::new(&other.folder) != own).then(|| {
                format!(
                    "this answer is about the checkout {}, not your worktree {}, which the node \
                     must index to answer for it",
                    state.folder,
                    own.display()
                )
            })
        })
    }

    /// Returns the index expression to send to the node, given the one that the call named.
    pub(crate) fn index(&self, named: Option<String>) -> Result<String, ToolError> {
        if self.folders.is_empty() {
            return Ok(named.unwrap_or_else(|| docs_index("*")));
        }
        // The personal node also holds other folders, which must not appear in the results.
        let own = Vec::from_iter(self.folders.iter().map(|status| docs_index(&status.prefix)));
        let Some(named) = named else { return Ok(own.join(",")) };
        let datasets = self.folders.iter().flat_map(|status| &status.dataset_indices);
        let all = own.iter().chain(datasets.map(|dataset| &dataset.index)).map(String::as_str);
        let matching: Vec<_> = all.clone().filter(|index| pattern_matches(&named, index)).collect();
        if matching.is_empty() {
            let folders = Vec::from_iter(self.folders.iter().map(|status| status.folder.as_str()));
            return Err(ToolError(format!(
                "this server answers for {} only, and `{named}` is not its index; leave `index` \
                 out, or pass `{}`",
                folders.join(" and "),
                all.take(MAX_NAMED_INDICES).collect::<Vec<_>>().join("` or `")
            )));
        }
        if matching.len() <= MAX_NAMED_INDICES {
            return Ok(matching.join(","));
        }
        Ok(self.shortest_expression(&matching))
    }

    /// Names `indices` with a pattern for each folder that has no others, because thousands of
    /// names do not fit in a URL.
    fn shortest_expression(&self, indices: &[&str]) -> String {
        // A dataset's name has no `-`, so the exclusion drops only the indices of longer prefixes.
        // Those come later, and can add theirs again.
        let mut folders = Vec::from_iter(self.folders.iter());
        folders.sort_by_key(|status| status.prefix.len());
        let mut items = Vec::new();
        for status in folders {
            let prefix = &status.prefix;
            let is_own =
                |index: &&&str| index.rsplit_once('-').is_some_and(|(start, _)| start == prefix);
            let own = Vec::from_iter(indices.iter().filter(is_own).copied());
            if own.len() > status.dataset_indices.len() {
                items.push(format!("{prefix}-*,-{prefix}-*-*"));
            } else {
                items.extend(own.into_iter().map(str::to_owned));
            }
        }
        items.join(",")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_server_searches_only_its_own_indices() {
        let folder = FolderStatus { prefix: "ax-shop".to_owned(), ..FolderStatus::default() };
        let client = Client::new(xerj_client::DEFAULT_URL, None).unwrap();
        let context = CallContext {
            client,
            folders: vec![folder],
            needs_absolute_paths: false,
            working_dir: None,
            subagent_note: None,
        };
        assert_eq!(context.index(None).unwrap(), "ax-shop-docs");
        assert_eq!(context.index(Some("ax-*".to_owned())).unwrap(), "ax-shop-docs");
        let ToolError(text) = context.index(Some("ax-shop-old-docs".to_owned())).unwrap_err();
        assert!(text.ends_with("pass `ax-shop-docs`"));
    }
}
