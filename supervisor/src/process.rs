//! Keeps one slot's process running: it starts the process, waits for its exit, and restarts it.

use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use anyhow::Context;
use rustix::process::{Pid, Signal, kill_process};
use tokio::process::{Child, Command};
use tokio::sync::watch;
use xerj_proto::StageKind;

use crate::process_table::ProcessSlot;

/// The hidden subcommand with which the binary starts a stage. The stage's name follows it.
pub const STAGE_SUBCOMMAND: &str = "__stage";

const FIRST_BACKOFF: Duration = Duration::from_millis(10);
const MAX_BACKOFF: Duration = Duration::from_secs(5);

/// Extractors get a shorter limit. They crash on bad files, and a tree with dozens of those should
/// not take minutes to index.
const MAX_WORKER_BACKOFF: Duration = Duration::from_secs(1);

/// The time that a stage gets for its last checkpoint before it is killed.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);

/// Starts stage processes from the supervisor's own binary.
pub(crate) struct Launcher {
    binary: PathBuf,
    /// The supervisor owns the listening socket, so that connections queue up instead of being
    /// refused while the gateway restarts.
    listener: TcpListener,
}

impl Launcher {
    pub(crate) fn new(listener: TcpListener) -> anyhow::Result<Self> {
        let binary = env::current_exe().context("cannot find xerj's own binary")?;
        Ok(Self { binary, listener })
    }

    fn launch(&self, kind: StageKind) -> io::Result<Child> {
        // The gateway receives the listening socket as its standard input, as under inetd.
        let stdin = match kind {
            StageKind::Gateway => OwnedFd::from(self.listener.try_clone()?).into(),
            _ => Stdio::null(),
        };
        let mut command = Command::new(self.running_binary());
        for secret in crate::backend::BACKEND_VARIABLES {
            command.env_remove(secret);
        }
        command
            .arg0(&self.binary)
            .args([STAGE_SUBCOMMAND, kind.name()])
            // Transparent huge pages are turned off. One live object would pin a whole huge page,
            // and an idle node would hold hundreds of megabytes.
            .env("MIMALLOC_ALLOW_THP", "0")
            .stdin(stdin)
            .stdout(Stdio::null())
            // With its own process group, a stage does not receive Ctrl-C. The supervisor does, and
            // stops the stages cleanly.
            .process_group(0)
            .kill_on_drop(true)
            .spawn()
    }

    /// Returns a path to the binary that this process runs. After an upgrade the original path
    /// names another binary or none, but Linux keeps the old one at `/proc/self/exe`.
    fn running_binary(&self) -> &Path {
        let proc_self_exe = Path::new("/proc/self/exe");
        let inode = |path| fs::metadata(path).map(|metadata| metadata.ino()).ok();
        match inode(proc_self_exe) {
            Some(running) if Some(running) != inode(&self.binary) => proc_self_exe,
            _ => &self.binary,
        }
    }
}

/// Keeps a process running in `slot` until the node stops, and returns when that process has
/// exited.
pub(crate) async fn keep_alive(
    slot: Arc<ProcessSlot>,
    launcher: Arc<Launcher>,
    mut stopping: watch::Receiver<bool>,
) {
    loop {
        let exit = match launcher.launch(slot.kind) {
            Err(error) => format!("could not be started: {error}"),
            Ok(mut child) => {
                slot.state().record_start(child.id().unwrap_or_default());
                tokio::select! {
                    exit = wait_for_exit(&slot, &mut child) => exit,
                    _ = stopping.changed() => return stop(child).await,
                }
            }
        };
        let early_exits = slot.state().record_exit(exit.clone());
        let backoff = FIRST_BACKOFF.saturating_mul(3_u32.saturating_pow(early_exits - 1));
        let backoff = backoff.min(if slot.is_worker() { MAX_WORKER_BACKOFF } else { MAX_BACKOFF });
        let restart_in_ms = backoff.as_millis() as u64;
        tracing::warn!(of = slot.kind.name(), exit, restart_in_ms, "a process ended");
        tokio::select! {
            () = tokio::time::sleep(backoff) => {}
            _ = stopping.changed() => return,
        }
    }
}

/// Waits until the process exits, and returns the reason. It kills the process if the watchdog
/// asks.
async fn wait_for_exit(slot: &ProcessSlot, child: &mut Child) -> String {
    let status = loop {
        tokio::select! {
            status = child.wait() => break status,
            () = slot.kill.notified() => {
                // If no reason is recorded, the request was meant for an earlier process that has
                // already exited.
                if slot.state().exit_reason.is_some() {
                    let _ = child.start_kill();
                }
            }
        }
    };
    let known_reason = slot.state().exit_reason.take();
    known_reason.unwrap_or_else(|| {
        status.map_or_else(|error| error.to_string(), |status| status.to_string())
    })
}

/// Sends SIGTERM, with SIGCONT in case the process is suspended, and kills it after a timeout.
async fn stop(mut child: Child) {
    if let Some(pid) = child.id().and_then(|pid| Pid::from_raw(pid.cast_signed())) {
        let _ = kill_process(pid, Signal::TERM);
        let _ = kill_process(pid, Signal::CONT);
    }
    if tokio::time::timeout(STOP_TIMEOUT, child.wait()).await.is_err() {
        let _ = child.kill().await;
    }
}
