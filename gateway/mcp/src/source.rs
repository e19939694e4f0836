//! The node that answers, and the indices that a call may reach.

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{
    RecvTimeoutError, {self},
};
use std::thread;
use std::time::Duration;

use xerj_api::{FolderStatus, IndexState, RunState};
use xerj_client::{
    Client, Folder, PersonalNode, WatchedFolder, docs_index, pattern_matches, through_restarts,
};
use xerj_git::Worktree;

use crate::failure::Failure;

/// Well inside the 30 minutes after which a personal node without clients exits.
const KEEP_ALIVE_PERIOD: Duration = Duration::from_secs(5 * 60);

/// Enough for a small folder's whole run. A large one answers from what is indexed so far.
const RUN_PATIENCE: Duration = Duration::from_secs(2);

/// Where the tools get their answers.
#[derive(Clone)]
pub enum Source {
    /// A node that someone else runs.
    Node(Client),
    /// One folder, on the personal node, which is started whenever it is not running.
    Folder(PersonalNode, Folder),
}

/// What one call works with.
pub(crate) struct Scope {
    pub(crate) client: Client,
    folder: Option<FolderStatus>,
    /// The directory that the host started the server in.
    working_dir: Option<PathBuf>,
}

/// Keeps the personal node running until it is dropped.
pub(crate) struct KeepAlive {
    _hang_up: mpsc::Sender<()>,
}

impl Source {
    pub(crate) fn has_folder(&self) -> bool {
        matches!(self, Self::Folder(..))
    }

    /// Looks the personal node up for each call, since it has a new port after each start.
    pub(crate) fn connect(&self, working_dir: Option<PathBuf>) -> Result<Scope, Failure> {
        let WatchedFolder { client, mut status } = match self {
            Self::Node(client) => {
                return Ok(Scope { client: client.clone(), folder: None, working_dir });
            }
            Self::Folder(node, folder) => node.watch(folder)?,
        };
        if status.state == RunState::Running {
            status = through_restarts(|| client.folder_status(&status.prefix, RUN_PATIENCE))?;
        }
        match status.error {
            Some(error) if status.state == RunState::Failed => {
                Err(Failure(format!("cannot index {}: {error}", status.folder)))
            }
            _ => Ok(Scope { client, folder: Some(status), working_dir }),
        }
    }

    /// Starts the personal node and its run in the background, so that no handshake waits for it.
    pub(crate) fn keep_alive(&self) -> Option<KeepAlive> {
        let Self::Folder(node, folder) = self.clone() else { return None };
        let (hang_up, hung_up) = mpsc::channel();
        thread::spawn(move || {
            loop {
                if let Err(error) = node.watch(&folder) {
                    let _ = writeln!(std::io::stderr(), "warning: {:?}", error.to_string());
                }
                if hung_up.recv_timeout(KEEP_ALIVE_PERIOD) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        });
        Some(KeepAlive { _hang_up: hang_up })
    }
}

impl Scope {
    /// Whether the folder's run is under way, so that a file may be missing from its index.
    pub(crate) fn is_indexing(&self) -> bool {
        self.folder.as_ref().is_some_and(|folder| folder.state == RunState::Running)
    }

    /// A warning if the host works in a worktree that the node lacks, and another one has answered.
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

    /// The index expression to send, given the one that the call named.
    pub(crate) fn index(&self, named: Option<String>) -> Result<String, Failure> {
        let Some(FolderStatus { prefix, folder, dataset_indices, .. }) = &self.folder else {
            return Ok(named.unwrap_or_else(|| docs_index("*")));
        };
        // The personal node holds other folders too, and they must not answer for this one.
        let own = docs_index(prefix);
        let Some(named) = named else { return Ok(own) };
        let all = [own.as_str()].into_iter().chain(dataset_indices.iter().map(|it| &*it.index));
        let matching: Vec<_> = all.clone().filter(|index| pattern_matches(&named, index)).collect();
        if matching.is_empty() {
            return Err(Failure(format!(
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
    fn a_folder_answers_for_itself_alone() {
        let folder = FolderStatus { prefix: "ax-shop".to_owned(), ..FolderStatus::default() };
        let client = Client::new(xerj_client::DEFAULT_URL, None).unwrap();
        let scope = Scope { client, folder: Some(folder), working_dir: None };
        assert_eq!(scope.index(None).unwrap(), "ax-shop-docs");
        assert_eq!(scope.index(Some("ax-*".to_owned())).unwrap(), "ax-shop-docs");
        let Failure(text) = scope.index(Some("ax-shop-old-docs".to_owned())).unwrap_err();
        assert!(text.ends_with("pass `ax-shop-docs`"));
    }
}
