//! For a node that cannot see the folder: a short-lived node here, which walks and extracts it under
//! the usual supervision, and has a relay to that node in place of an indexer.

use std::fs::{
    File, {self},
};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;
use xerj_client::{Backoff, Client, Credentials};

use crate::commands::connection::NodeArgs;

const START_PATIENCE: Duration = Duration::from_secs(30);

/// It ends when this is dropped, or this process dies.
pub(super) struct Pusher {
    process: Child,
    folder: TempDir,
}

impl Pusher {
    pub(super) fn start(node: &NodeArgs, url: &str) -> Result<(Self, Client)> {
        let folder = tempfile::Builder::new().prefix("xerj-push-").tempdir();
        let folder = folder
            .context("cannot make a temporary folder; set TMPDIR to one that can be written")?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["--relay", "--port", "0", "--backend", url, "--data-dir"]).arg(folder.path());
        // They are a cluster's, and not for this node.
        for (name, _) in std::env::vars_os()
            .filter(|(name, _)| name.to_string_lossy().starts_with("XERJ_BACKEND_"))
        {
            command.env_remove(name);
        }
        command.envs(node.credentials().map(|it| ("XERJ_BACKEND_AUTH", it.into_header())));
        command.envs(node.certificates().map(|it| ("XERJ_BACKEND_CA_CERT", it)));
        let log = File::create(folder.path().join("log"))?;
        // Ctrl-C is for this command, which then cancels the run.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log);
        let mut pusher =
            Self { process: command.spawn().context("cannot start xerj's own binary")?, folder };

        let mut backoff = Backoff::new(START_PATIENCE);
        loop {
            let read =
                |name| fs::read_to_string(pusher.folder.path().join(name)).unwrap_or_default();
            let announced: serde_json::Value =
                serde_json::from_str(&read("node.json")).unwrap_or_default();
            if let Some(url) = announced["url"].as_str() {
                // The marker keeps the walk out of this folder, should it lie within the tree.
                fs::write(pusher.folder.path().join(xerj_proto::DATA_FOLDER_MARKER), "")?;
                let client = Client::new(url, Some(Credentials::api_key(&read("admin.key"))))?;
                return Ok((pusher, client));
            }
            if pusher.process.try_wait()?.is_some() || !backoff.pause() {
                let log = read("log");
                bail!(
                    "cannot start the processes that read the folder: {}",
                    log.lines().last().unwrap_or("no reason given")
                );
            }
        }
    }
}

impl Drop for Pusher {
    /// Waiting closes its standard input.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
