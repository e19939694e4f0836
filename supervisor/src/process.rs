//! One slot's life: start a process, wait for its end, start another.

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

use crate::roster::Slot;

/// The hidden subcommand with which the binary starts itself, followed by a stage's name.
pub const STAGE_SUBCOMMAND: &str = "__stage";

const FIRST_BACKOFF: Duration = Duration::from_millis(10);
const MAX_BACKOFF: Duration = Duration::from_secs(5);

/// Workers die of bad files, and a tree with dozens of those should not take minutes.
const MAX_WORKER_BACKOFF: Duration = Duration::from_secs(1);

/// How long a stage may take over its last checkpoint.
const STOP_PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Launcher {
    binary: PathBuf,
    /// Held here, so that clients queue up and are not refused while the gateway restarts.
    listener: TcpListener,
}

impl Launcher {
    pub(crate) fn new(listener: TcpListener) -> anyhow::Result<Self> {
        let binary = env::current_exe().context("cannot find xerj's own binary")?;
        Ok(Self { binary, listener })
    }

    fn launch(&self, kind: StageKind) -> io::Result<Child> {
        // As under inetd, the listening socket arrives as standard input.
        let stdin = match kind {
            StageKind::Gateway => OwnedFd::from(self.listener.try_clone()?).into(),
            _ => Stdio::null(),
        };
        let mut command = Command::new(self.running_binary());
        for secret in crate::backend::VARIABLES {
            command.env_remove(secret);
        }
        command
            .arg0(&self.binary)
            .args([STAGE_SUBCOMMAND, kind.name()])
            // One live object would pin a huge page, and a node at rest hundreds of megabytes.
            .env("MIMALLOC_ALLOW_THP", "0")
            .stdin(stdin)
            .stdout(Stdio::null())
            // Ctrl-C then reaches the supervisor alone, which stops the stages in good order.
            .process_group(0)
            .kill_on_drop(true)
            .spawn()
    }

    /// After an upgrade the path names another binary, or none; Linux still has the old one.
    fn running_binary(&self) -> &Path {
        let own = Path::new("/proc/self/exe");
        let inode = |path| fs::metadata(path).map(|metadata| metadata.ino()).ok();
        match inode(own) {
            Some(running) if Some(running) != inode(&self.binary) => own,
            _ => &self.binary,
        }
    }
}

/// Keeps a process in `slot` until the node stops, and returns when it is gone.
pub(crate) async fn keep_alive(
    slot: Arc<Slot>,
    launcher: Arc<Launcher>,
    mut stopping: watch::Receiver<bool>,
) {
    loop {
        let exit = match launcher.launch(slot.kind) {
            Err(error) => format!("could not be started: {error}"),
            Ok(mut child) => {
                slot.state().begin(child.id().unwrap_or_default());
                tokio::select! {
                    exit = wait_for_death(&slot, &mut child) => exit,
                    _ = stopping.changed() => return stop(child).await,
                }
            }
        };
        let early_deaths = slot.state().end(exit.clone());
        let backoff = FIRST_BACKOFF.saturating_mul(3_u32.saturating_pow(early_deaths - 1));
        let backoff = backoff.min(if slot.is_worker() { MAX_WORKER_BACKOFF } else { MAX_BACKOFF });
        let restart_in_ms = backoff.as_millis() as u64;
        tracing::warn!(of = slot.kind.name(), exit, restart_in_ms, "a process ended");
        tokio::select! {
            () = tokio::time::sleep(backoff) => {}
            _ = stopping.changed() => return,
        }
    }
}

async fn wait_for_death(slot: &Slot, child: &mut Child) -> String {
    let status = loop {
        tokio::select! {
            status = child.wait() => break status,
            () = slot.kill.notified() => {
                // Without a cause, the order was for a predecessor that died first.
                if slot.state().cause_of_death.is_some() {
                    let _ = child.start_kill();
                }
            }
        }
    };
    let known_cause = slot.state().cause_of_death.take();
    known_cause
        .unwrap_or_else(|| status.map_or_else(|e| e.to_string(), |status| status.to_string()))
}

async fn stop(mut child: Child) {
    if let Some(pid) = child.id().and_then(|pid| Pid::from_raw(pid.cast_signed())) {
        let _ = kill_process(pid, Signal::TERM);
        let _ = kill_process(pid, Signal::CONT);
    }
    if tokio::time::timeout(STOP_PATIENCE, child.wait()).await.is_err() {
        let _ = child.kill().await;
    }
}
