//! `--folder DIR`: a folder that the personal node indexes and watches.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use xerj_api::{FolderStatus, RunState, StartRun};

use crate::{Backoff, Client, Error, PersonalNode, Result, through_restarts};

/// How long a node that has closed its port may take to give up its lock.
const STOPPING_PATIENCE: Duration = Duration::from_secs(20);

/// A folder on this machine, named as a node names it: absolute, with links resolved.
#[derive(Clone, Debug)]
pub struct Folder(String);

/// A folder and the running node that watches it.
pub struct WatchedFolder {
    /// A client of that node.
    pub client: Client,
    /// Its first pass may still be under way.
    pub status: FolderStatus,
}

impl Folder {
    /// Fails unless `path` is a folder.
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

    /// The path.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The request that has a node index and watch this folder, under a prefix of its choice.
    pub fn watch_request(&self) -> StartRun {
        StartRun { folder: self.0.clone(), watch: true, ..StartRun::default() }
    }
}

impl PersonalNode {
    /// Has this node, started if need be, index and watch a folder. Does not wait for the index.
    pub fn watch(&self, folder: &Folder) -> Result<WatchedFolder> {
        let mut backoff = Backoff::new(STOPPING_PATIENCE);
        loop {
            let (client, was_running) = match self.running()? {
                Some(client) if !self.is_outdated()? => (client, true),
                _ => (self.start()?, false),
            };
            let status = through_restarts(|| {
                // A node that has just started has not seen what changed while it was away.
                let known = if was_running { current_status(&client, folder)? } else { None };
                known.map_or_else(|| client.start_run(&folder.watch_request()), Ok)
            });
            match status {
                // The node is on its way out; its successor will have another port.
                Err(error) if error.is_absent_node() && backoff.pause() => {}
                status => return status.map(|status| WatchedFolder { client, status }),
            }
        }
    }
}

/// The folder's status, if the node is making its index or keeping it current.
fn current_status(client: &Client, folder: &Folder) -> Result<Option<FolderStatus>> {
    let is_current = |status: &FolderStatus| {
        status.folder == folder.as_str()
            && status.watch
            && matches!(status.state, RunState::Completed | RunState::Running)
            && status.error.is_none()
    };
    // A prefix that the user named may have been given rules that leave files out.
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
        assert_eq!(Path::new(Folder::resolve(&root.join("link")).unwrap().as_str()), root);
        let problem = |name| Folder::resolve(&root.join(name)).unwrap_err().to_string();
        assert!(problem("file").contains("it is a file"));
        assert!(problem("gone").contains("does not exist"));
    }
}
