//! The user's own node: where it is, and starting and stopping it.
//!
//! The node holds `node.lock` for its life and writes `node.json` once it listens, so that file
//! is true only while the lock is taken. Clients take `start.lock` to start or stop the node.

use std::fs::{
    DirBuilder, File, TryLockError, {self},
};
use std::io::{
    ErrorKind, {self},
};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;

use crate::upgrade::{Edition, own_binary};
use crate::{Backoff, Client, Credentials, Error, Result};

const START_LOCK: &str = "start.lock";
const START_PATIENCE: Duration = Duration::from_secs(60);
const STOP_PATIENCE: Duration = Duration::from_secs(30);

/// A longer log is set aside when the node starts.
const MAX_LOG_BYTES: u64 = 4 << 20;

/// The node that `--folder` uses, which may or may not be running.
#[derive(Clone, Debug)]
pub struct PersonalNode {
    data_dir: PathBuf,
}

/// The content of `node.json`.
#[derive(Deserialize)]
struct Announcement {
    url: String,
    pid: i32,
    #[serde(flatten)]
    edition: Edition,
}

impl PersonalNode {
    /// The node in the user's data folder.
    pub fn of_user() -> Result<Self> {
        let absolute = |path: &PathBuf| path.is_absolute();
        let in_home =
            if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
        let data_home = env::var_os("XDG_DATA_HOME")
            .map(PathBuf::from)
            .filter(absolute)
            .or_else(|| Some(env::home_dir().filter(absolute)?.join(in_home)))
            .ok_or(Error::NoHome)?;
        Ok(Self { data_dir: data_home.join("xerj") })
    }

    /// A client of the node, if it is running. Starts and creates nothing.
    pub fn running(&self) -> Result<Option<Client>> {
        let Some(announcement) = self.announcement()? else { return Ok(None) };
        let key_path = self.data_dir.join("admin.key");
        let key = fs::read_to_string(&key_path).map_err(file_error("read", &key_path))?;
        Client::new(&announcement.url, Some(Credentials::api_key(&key))).map(Some)
    }

    /// Where it keeps everything, its key and its log included.
    pub fn data_dir(&self) -> &Path {
        &self.data_dir
    }

    /// Whether it runs from an older binary than this one.
    pub(crate) fn is_outdated(&self) -> Result<bool> {
        let is_older =
            |node: Announcement| Edition::own().is_ok_and(|own| own.replaces(&node.edition));
        Ok(self.announcement()?.is_some_and(is_older))
    }

    /// A client of the node, which is started unless it runs or another client is starting it. One
    /// that runs from an older binary is replaced.
    pub fn start(&self) -> Result<Client> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.data_dir);
        created.map_err(file_error("create", &self.data_dir))?;
        let _turn = self.take_turn()?;
        if self.is_outdated()? {
            self.stop_in_turn()?;
        }
        let mut child = None;
        let client = self.wait_until_listening(&mut child);
        if let Some(mut child) = child {
            // A client that outlives the node would otherwise keep it as a zombie.
            thread::spawn(move || child.wait());
        }
        client
    }

    /// Stops the node and waits until it has gone. Returns its process id, if it was running.
    pub fn stop(&self) -> Result<Option<i32>> {
        // A client may be starting a node that does not have its lock yet.
        if !self.is_alive()? && !self.data_dir.join(START_LOCK).exists() {
            return Ok(None);
        }
        let _turn = self.take_turn()?;
        self.stop_in_turn()
    }

    fn stop_in_turn(&self) -> Result<Option<i32>> {
        let mut backoff = Backoff::new(STOP_PATIENCE);
        let mut signalled = None;
        while self.is_alive()? {
            if signalled.is_none()
                && let Some(Announcement { pid, .. }) = self.announcement()?
            {
                self.terminate(pid)?;
                signalled = Some(pid);
            }
            if !backoff.pause() {
                let process = signalled.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
                let seconds = STOP_PATIENCE.as_secs();
                return Err(self.process_error(format!("did not stop in {seconds} s{process}")));
            }
        }
        Ok(signalled)
    }

    fn terminate(&self, pid: i32) -> Result<()> {
        // To `kill`, zero and negative numbers mean whole groups of processes.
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
        let mut backoff = Backoff::new(START_PATIENCE);
        loop {
            if let Some(client) = self.running()? {
                return Ok(client);
            }
            // While the lock is taken, some node is starting or stopping: wait to see which.
            if !self.is_alive()? {
                match child {
                    None => *child = Some(self.spawn()?),
                    Some(child) => {
                        if let Ok(Some(exit)) = child.try_wait() {
                            let last_words = self.last_log_line();
                            let problem = format!("ended as it started ({exit}): {last_words}");
                            return Err(self.process_error(problem));
                        }
                    }
                }
            }
            if !backoff.pause() {
                let seconds = START_PATIENCE.as_secs();
                return Err(self.process_error(format!("did not start in {seconds} s")));
            }
        }
    }

    fn spawn(&self) -> Result<Child> {
        // Once the new node has the lock, a killed node's announcement would pass for its own.
        let stale = self.announcement_path();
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
            // The node must not keep the user's folder busy, nor get the terminal's Ctrl-C.
            .current_dir(&self.data_dir)
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(open_log()?)
            .stderr(open_log()?)
            .spawn()
            .map_err(cannot_start)
    }

    /// Keeps clients that start together from spawning a node each.
    fn take_turn(&self) -> Result<File> {
        let path = self.data_dir.join(START_LOCK);
        let lock = File::options().create(true).append(true).open(&path);
        lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(file_error("lock", &path))
    }

    fn is_alive(&self) -> Result<bool> {
        let path = self.data_dir.join("node.lock");
        let Some(lock) = ignore_missing(File::open(&path)).map_err(file_error("open", &path))?
        else {
            return Ok(false);
        };
        // Shared, so that two clients that probe together do not take each other for the node.
        match lock.try_lock_shared() {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(cause)) => Err(file_error("lock", &path)(cause)),
        }
    }

    fn announcement(&self) -> Result<Option<Announcement>> {
        if !self.is_alive()? {
            return Ok(None);
        }
        let path = self.announcement_path();
        let parsed = fs::read(&path).and_then(|json| Ok(serde_json::from_slice(&json)?));
        ignore_missing(parsed).map_err(file_error("read", &path))
    }

    fn announcement_path(&self) -> PathBuf {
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
    fn an_announcement_counts_only_while_the_lock_is_taken() {
        let scratch = tempfile::tempdir().unwrap();
        let node = PersonalNode { data_dir: scratch.path().to_owned() };
        assert!(node.running().unwrap().is_none());

        let lock = File::create(scratch.path().join("node.lock")).unwrap();
        fs::write(scratch.path().join("admin.key"), "key\n").unwrap();
        fs::write(node.announcement_path(), r#"{"url":"http://127.0.0.1:1","pid":0}"#).unwrap();
        assert!(node.running().unwrap().is_none());
        assert_eq!(node.stop().unwrap(), None);

        lock.lock().unwrap();
        assert_eq!(node.running().unwrap().unwrap().url(), "http://127.0.0.1:1");
    }
}
