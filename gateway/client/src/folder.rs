//! Makes the personal node index and watch a local folder, which is what `--folder DIR` does.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use xerj_api::{FolderStatus, RunState, StartRun};

use crate::{Backoff, Client, Error, PersonalNode, Result, retry_transient};

/// The maximum time that a stopping node may take to release its lock after closing its port.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(20);

/// A directory on this machine. Its path is absolute and has symbolic links resolved, which is how
/// a node identifies a folder.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct LocalFolder(String);

/// A folder and the running node that watches it.
pub struct WatchedFolder {
    /// A client of the node that watches the folder.
    pub client: Client,
    /// The status of the folder, whose first indexing run may still be in progress.
    pub status: FolderStatus,
}

/// Several folders and the running node that watches them.
pub struct WatchedFolders {
    /// A client of the node that watches the folders.
    pub client: Client,
    /// The status of each folder, in the order in which they were given.
    pub statuses: Vec<FolderStatus>,
}

impl LocalFolder {
    /// Canonicalizes `path`. It fails unless `path` is a directory with a UTF-8 path.
    pub fn resolve(path: &Path) -> Result<Self> {
        let invalid = |problem: &str| Error::InvalidFolder {
            path: std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
            problem: problem.to_owned(),
        };
        let resolved = path.canonicalize().map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => invalid("it does not exist; check the path"),
            _ => invalid(&format!("{cause}; check the path and its permissions")),
        })?;
        if !resolved.is_dir() {
            return Err(invalid("it is a file; name the folder that holds it"));
        }
        let name = resolved.into_os_string().into_string();
        name.map(Self).map_err(|_| invalid("its path is not UTF-8; rename it"))
    }

    /// Returns the absolute path.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the absolute path, for use with the file system.
    pub fn path(&self) -> &Path {
        Path::new(&self.0)
    }

    /// Returns the request that makes a node index and watch this folder. The node chooses the
    /// index prefix.
    pub fn watch_request(&self) -> StartRun {
        StartRun { folder: self.0.clone(), watch: true, ..StartRun::default() }
    }
}

impl PersonalNode {
    /// Makes this node index and watch a folder, and starts the node if necessary. It does not wait
    /// for indexing to finish.
    pub fn watch(&self, folder: &LocalFolder) -> Result<WatchedFolder> {
        let (client, status) = self.with_client(|client, is_new| watch(client, folder, is_new))?;
        Ok(WatchedFolder { client, status })
    }

    /// Does what [`Self::watch`] does, for each of `folders`.
    pub fn watch_all(&self, folders: &[LocalFolder]) -> Result<WatchedFolders> {
        let (client, statuses) = self.with_client(|client, is_new| {
            folders.iter().map(|folder| watch(client, folder, is_new)).collect()
        })?;
        Ok(WatchedFolders { client, statuses })
    }

    /// Calls `request` with a client of this node, and with whether the node had to be started.
    fn with_client<T>(&self, request: impl Fn(&Client, bool) -> Result<T>) -> Result<(Client, T)> {
        let mut backoff = Backoff::new(SHUTDOWN_TIMEOUT);
        loop {
            let (client, is_new) = match self.running()? {
                Some(client) if !self.is_outdated()? => (client, false),
                _ => (self.start()?, true),
            };
            match retry_transient(|| request(&client, is_new)) {
                // The node is shutting down, and its replacement will listen on another port.
                Err(error) if error.is_node_unreachable() && backoff.pause() => {}
                outcome => return outcome.map(|reply| (client, reply)),
            }
        }
    }
}

fn watch(client: &Client, folder: &LocalFolder, is_new_node: bool) -> Result<FolderStatus> {
    // A node that has just started needs a new run, because it has not seen the changes made while
    // it was stopped.
    let known = if is_new_node { None } else { current_status(client, folder)? };
    known.map_or_else(|| client.start_run(&folder.watch_request()), Ok)
}

/// Returns the folder's status if the node is already indexing or watching it without an error.
fn current_status(client: &Client, folder: &LocalFolder) -> Result<Option<FolderStatus>> {
    let is_current = |status: &FolderStatus| {
        status.folder == folder.as_str()
            && status.watch
            && matches!(status.state, RunState::Completed | RunState::Running)
            && status.error.is_none()
    };
    // A default prefix is preferred, because one that the user named may have options that exclude
    // files.
    let is_named_by_user = |status: &FolderStatus| !status.prefix.starts_with("ax-");
    Ok(client.folders()?.into_iter().filter(is_current).min_by_key(is_named_by_user))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_resolves() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        std::fs::write(root.join("file"), "").unwrap();
        std::os::unix::fs::symlink(&root, root.join("link")).unwrap();
        assert_eq!(Path::new(LocalFolder::resolve(&root.join("link")).unwrap().as_str()), root);
        let problem = |name| LocalFolder::resolve(&root.join(name)).unwrap_err().to_string();
        assert!(problem("file").contains("it is a file"));
        assert!(problem("gone").contains("does not exist"));
    }
}
