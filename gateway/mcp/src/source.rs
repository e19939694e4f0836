//! Connects a tool call to its node, and limits the indices that the call may search.

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use xerj_api::{FolderStatus, IndexState, RunState};
use xerj_client::{
    Client, LocalFolder, PersonalNode, WatchedFolder, docs_index, pattern_matches, retry_transient,
};
use xerj_git::Worktree;

use crate::error::ToolError;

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
    /// One folder on the personal node, which is started whenever it is not running.
    Folder(PersonalNode, LocalFolder),
}

/// The connection and the folder that one tool call uses.
pub(crate) struct CallContext {
    pub(crate) client: Client,
    /// The folder that the server is limited to, if it was started with `--folder`.
    folder: Option<FolderStatus>,
    /// The directory that the host started the server in.
    working_dir: Option<PathBuf>,
}

/// A guard that keeps the personal node running until it is dropped.
pub(crate) struct KeepAlive {
    _stop_sender: mpsc::Sender<()>,
}

impl NodeSource {
    pub(crate) fn has_folder(&self) -> bool {
        matches!(self, Self::Folder(..))
    }

    /// Prepares one tool call. The personal node is looked up every time, because it gets a new
    /// port at each start.
    pub(crate) fn connect(
        &self,
        working_dir: Option<PathBuf>,
        waits_for_indexing: bool,
    ) -> Result<CallContext, ToolError> {
        let WatchedFolder { client, mut status } = match self {
            Self::Node(client) => {
                return Ok(CallContext { client: client.clone(), folder: None, working_dir });
            }
            Self::Folder(node, folder) => node.watch(folder)?,
        };
        if waits_for_indexing && status.state == RunState::Running {
            status = retry_transient(|| client.folder_status(&status.prefix, INDEXING_WAIT))?;
        }
        match status.error {
            Some(error) if status.state == RunState::Failed => {
                Err(ToolError(format!("cannot index {}: {error}", status.folder)))
            }
            _ => Ok(CallContext { client, folder: Some(status), working_dir }),
        }
    }

    /// Starts the personal node and its indexing run on a background thread, so that the handshake
    /// does not wait for them.
    pub(crate) fn keep_alive(&self) -> Option<KeepAlive> {
        let Self::Folder(node, folder) = self.clone() else { return None };
        let (stop_sender, stop_receiver) = mpsc::channel();
        thread::spawn(move || {
            loop {
                if let Err(error) = node.watch(&folder) {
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
    /// Returns whether the folder is still being indexed, so that a file may be missing from its
    /// index.
    pub(crate) fn is_indexing(&self) -> bool {
        self.folder.as_ref().is_some_and(|folder| folder.state == RunState::Running)
    }

    /// Returns a warning if the host works in a worktree that the node has not indexed, and the
    /// answer came from another worktree of the same repository.
    pub(crate) fn other_worktree_note(&self, answered: &[IndexState]) -> Option<String> {
        let working_dir = self.working_dir.as_deref()?;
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
        let Some(FolderStatus { prefix, folder, dataset_indices, .. }) = &self.folder else {
            return Ok(named.unwrap_or_else(|| docs_index("*")));
        };
        // The personal node also holds other folders, which must not appear in the results.
        let own = docs_index(prefix);
        let Some(named) = named else { return Ok(own) };
        let datasets = dataset_indices.iter().map(|dataset| dataset.index.as_str());
        let all = std::iter::once(own.as_str()).chain(datasets);
        let matching: Vec<_> = all.clone().filter(|index| pattern_matches(&named, index)).collect();
        if matching.is_empty() {
            return Err(ToolError(format!(
                "this server answers for {folder} only, and `{named}` is not its index; leave \
                 `index` out, or pass `{}`",
                all.collect::<Vec<_>>().join("` or `")
            )));
        }
        Ok(matching.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_server_searches_only_its_own_indices() {
        let folder = FolderStatus { prefix: "ax-shop".to_owned(), ..FolderStatus::default() };
        let client = Client::new(xerj_client::DEFAULT_URL, None).unwrap();
        let context = CallContext { client, folder: Some(folder), working_dir: None };
        assert_eq!(context.index(None).unwrap(), "ax-shop-docs");
        assert_eq!(context.index(Some("ax-*".to_owned())).unwrap(), "ax-shop-docs");
        let ToolError(text) = context.index(Some("ax-shop-old-docs".to_owned())).unwrap_err();
        assert!(text.ends_with("pass `ax-shop-docs`"));
    }
}
