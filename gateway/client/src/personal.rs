//! Finds, starts and stops the personal node, which is the per-user node behind `--folder`.
//!
//! The node holds `node.lock` while it runs, and writes its address to `node.json` once it listens.
//! That file is therefore valid only while the lock is held. Clients hold `start.lock` while they
//! start or stop the node.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;

use crate::upgrade::{BinaryVersion, own_binary};
use crate::{Backoff, Client, Credentials, Error, Result};

const START_LOCK: &str = "start.lock";
const START_TIMEOUT: Duration = Duration::from_secs(60);
const STOP_TIMEOUT: Duration = Duration::from_secs(30);

/// A longer log is rotated when the node starts.
const MAX_LOG_BYTES: u64 = 4 << 20;

/// The node that `--folder` uses, which may or may not be running.
#[derive(Clone, Debug)]
pub struct PersonalNode {
    data_dir: PathBuf,
}

/// The content of `node.json`.
#[derive(Deserialize)]
struct NodeInfo {
    url: String,
    pid: i32,
    #[serde(flatten)]
    binary_version: BinaryVersion,
}

impl PersonalNode {
    /// Locates the current user's node, whose data folder is under `XDG_DATA_HOME` or the
    /// platform's default.
    pub fn for_current_user() -> Result<Self> {
        Self::for_environment(|name| env::var_os(name))
    }

    /// Locates the node that a process would use if `variable` described its environment.
    pub fn for_environment(variable: impl Fn(&str) -> Option<OsString>) -> Result<Self> {
        let absolute = |path: &PathBuf| path.is_absolute();
        let in_home =
            if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
        let home = variable("HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let data_home = variable("XDG_DATA_HOME")
            .map(PathBuf::from)
            .filter(absolute)
            .or_else(|| Some(home.or_else(env::home_dir).filter(absolute)?.join(in_home)))
            .ok_or(Error::NoHome)?;
        Ok(Self { data_dir: data_home.join("xerj") })
    }

    /// Returns whether the node has ever run.
    pub fn exists(&self) -> bool {
        self.data_dir.join("admin.key").exists()
    }

    /// Returns a client of the node if it is running. This starts no process and creates no file.
    pub fn running(&self) -> Result<Option<Client>> {
        let Some(node_info) = self.node_info()? else { return Ok(None) };
        let key_path = self.data_dir.join("admin.key");
        let key = fs::read_to_string(&key_path).map_err(file_error("read", &key_path))?;
        Client::new(&node_info.url, Some(Credentials::api_key(&key))).map(Some)
    }

    /// Returns the node's data folder, which also holds its key and its log.
    pub fn data_dir(&self) -> &Path {
        &self.data_dir
    }

    /// Returns whether the node is running from an older binary than this process would start.
    pub(crate) fn is_outdated(&self) -> Result<bool> {
        let is_older = |node: NodeInfo| {
            BinaryVersion::own().is_ok_and(|own| own.replaces(&node.binary_version))
        };
        Ok(self.node_info()?.is_some_and(is_older))
    }

    /// Returns a client of the node, and starts the node unless it is running or another client is
    /// starting it. A node that runs from an older binary is restarted.
    pub fn start(&self) -> Result<Client> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.data_dir);
        created.map_err(file_error("create", &self.data_dir))?;
        let _start_lock = self.take_start_lock()?;
        if self.is_outdated()? {
            self.stop_locked()?;
        }
        let mut child = None;
        let client = self.wait_until_listening(&mut child);
        if let Some(mut child) = child {
            // The child is reaped on a thread, because a client that outlives the node would
            // otherwise leave a zombie.
            thread::spawn(move || child.wait());
        }
        client
    }

    /// Stops the node and waits until it has exited. Returns its process id if it was running.
    pub fn stop(&self) -> Result<Option<i32>> {
        // A client may be starting a node that does not have its lock yet.
        if !self.is_alive()? && !self.data_dir.join(START_LOCK).exists() {
            return Ok(None);
        }
        let _start_lock = self.take_start_lock()?;
        self.stop_locked()
    }

    /// Stops the node. The caller must hold the start lock.
    fn stop_locked(&self) -> Result<Option<i32>> {
        let mut backoff = Backoff::new(STOP_TIMEOUT);
        let mut signalled = None;
        while self.is_alive()? {
            if signalled.is_none()
                && let Some(NodeInfo { pid, .. }) = self.node_info()?
            {
                self.terminate(pid)?;
                signalled = Some(pid);
            }
            if !backoff.pause() {
                let process = signalled.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
                let seconds = STOP_TIMEOUT.as_secs();
                return Err(self.process_error(format!("did not stop in {seconds} s{process}")));
            }
        }
        Ok(signalled)
    }

    fn terminate(&self, pid: i32) -> Result<()> {
        // `kill` treats zero and negative numbers as process groups, so they are rejected.
        let process = (pid > 0).then(|| Pid::from_raw(pid)).flatten();
        match process.map(|process| kill_process(process, Signal::TERM)) {
            Some(Ok(()) | Err(rustix::io::Errno::SRCH)) => Ok(()),
            Some(Err(cause)) => {
                Err(self.process_error(format!("(pid {pid}) cannot be stopped: {cause}")))
            }
            None => Err(self.process_error(format!("announces the impossible pid {pid}"))),
        }
    }

    fn wait_until_listening(&self, child: &mut Option<Child>) -> Result<Client> {
        let mut backoff = Backoff::new(START_TIMEOUT);
        loop {
            if let Some(client) = self.running()? {
                return Ok(client);
            }
            // If the lock is held, a node is starting or stopping, and the loop waits for the
            // result.
            if !self.is_alive()? {
                match child {
                    None => *child = Some(self.spawn()?),
                    Some(child) => {
                        if let Ok(Some(exit)) = child.try_wait() {
                            let last_line = self.last_log_line();
                            let problem = format!("ended as it started ({exit}): {last_line}");
                            return Err(self.process_error(problem));
                        }
                    }
                }
            }
            if !backoff.pause() {
                let seconds = START_TIMEOUT.as_secs();
                return Err(self.process_error(format!("did not start in {seconds} s")));
            }
        }
    }

    fn spawn(&self) -> Result<Child> {
        // A killed node leaves its `node.json` behind, which would look valid once the new node
        // holds the lock.
        let stale = self.node_info_path();
        ignore_missing(fs::remove_file(&stale)).map_err(file_error("remove", &stale))?;

        let log_path = self.log_path();
        if fs::metadata(&log_path).is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            let _ = fs::rename(&log_path, log_path.with_extension("log.old"));
        }
        let open_log = || {
            let log = File::options().create(true).append(true).open(&log_path);
            log.map_err(file_error("write", &log_path))
        };
        let cannot_start = |cause| self.process_error(format!("cannot be started: {cause}"));
        Command::new(own_binary().map_err(cannot_start)?)
            .args(["--personal", "--data-dir"])
            .arg(&self.data_dir)
            .args(["--port", "0"])
            // The node must not keep the user's directory busy, or receive the terminal's Ctrl-C.
            .current_dir(&self.data_dir)
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(open_log()?)
            .stderr(open_log()?)
            .spawn()
            .map_err(cannot_start)
    }

    /// Takes the start lock, so that clients that start at the same time do not each spawn a node.
    fn take_start_lock(&self) -> Result<File> {
        let path = self.data_dir.join(START_LOCK);
        let lock = File::options().create(true).append(true).open(&path);
        lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(file_error("lock", &path))
    }

    /// Returns whether a process holds the node's lock.
    fn is_alive(&self) -> Result<bool> {
        let path = self.data_dir.join("node.lock");
        let Some(lock) = ignore_missing(File::open(&path)).map_err(file_error("open", &path))?
        else {
            return Ok(false);
        };
        // The probe takes a shared lock, so that two probing clients do not mistake each other for
        // the node.
        match lock.try_lock_shared() {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(cause)) => Err(file_error("lock", &path)(cause)),
        }
    }

    /// Reads `node.json`, if the node is running and has written it.
    fn node_info(&self) -> Result<Option<NodeInfo>> {
        if !self.is_alive()? {
            return Ok(None);
        }
        let path = self.node_info_path();
        let parsed = fs::read(&path).and_then(|json| Ok(serde_json::from_slice(&json)?));
        ignore_missing(parsed).map_err(file_error("read", &path))
    }

    fn node_info_path(&self) -> PathBuf {
        self.data_dir.join("node.json")
    }

    fn log_path(&self) -> PathBuf {
        self.data_dir.join("node.log")
    }

    fn last_log_line(&self) -> String {
        let log = fs::read(self.log_path()).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        log.trim_end().lines().next_back().unwrap_or("it logged nothing").to_owned()
    }

    fn process_error(&self, problem: String) -> Error {
        Error::PersonalProcess { problem, log: self.log_path() }
    }
}

fn ignore_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn file_error(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::PersonalFile { action, path: path.to_owned(), cause }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn node_info_is_valid_only_while_the_lock_is_held() {
        let scratch = tempfile::tempdir().unwrap();
        let node = PersonalNode { data_dir: scratch.path().to_owned() };
        assert!(node.running().unwrap().is_none());

        let lock = File::create(scratch.path().join("node.lock")).unwrap();
        fs::write(scratch.path().join("admin.key"), "key\n").unwrap();
        fs::write(node.node_info_path(), r#"{"url":"http://127.0.0.1:1","pid":0}"#).unwrap();
        assert!(node.running().unwrap().is_none());
        assert_eq!(node.stop().unwrap(), None);

        lock.lock().unwrap();
        assert_eq!(node.running().unwrap().unwrap().url(), "http://127.0.0.1:1");
    }
}
