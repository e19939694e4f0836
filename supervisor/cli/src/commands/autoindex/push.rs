//! Starts a temporary local node, to index a folder that the real node cannot read.
//!
//! The temporary node walks and extracts the folder under the usual supervision. Its indexer is
//! replaced by `crate::relay`, which sends the results to the real node.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;
use xerj_client::{Backoff, Client, Credentials};

use crate::commands::connection::NodeArgs;

const START_TIMEOUT: Duration = Duration::from_secs(30);

/// The temporary node. It exits when this value is dropped or this process dies.
pub(super) struct RelayNode {
    process: Child,
    folder: TempDir,
}

impl RelayNode {
    /// Starts a temporary node that relays to `url`, and returns it with a client for it.
    pub(super) fn start(node: &NodeArgs, url: &str) -> Result<(Self, Client)> {
        let folder = tempfile::Builder::new().prefix("xerj-push-").tempdir();
        let folder = folder
            .context("cannot make a temporary folder; set TMPDIR to one that can be written")?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["--relay", "--port", "0", "--backend", url, "--data-dir"]).arg(folder.path());
        // These variables hold a cluster's credentials, which must not be sent to the node at
        // `url`.
        for (name, _) in std::env::vars_os()
            .filter(|(name, _)| name.to_string_lossy().starts_with("XERJ_BACKEND_"))
        {
            command.env_remove(name);
        }
        command.envs(node.credentials().map(|key| ("XERJ_BACKEND_AUTH", key.into_header())));
        command.envs(node.certificates().map(|path| ("XERJ_BACKEND_CA_CERT", path)));
        let log = File::create(folder.path().join("log"))?;
        // The node gets its own process group, so that Ctrl-C reaches only this command, which then
        // cancels the run.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log);
        let mut relay_node =
            Self { process: command.spawn().context("cannot start xerj's own binary")?, folder };

        let mut backoff = Backoff::new(START_TIMEOUT);
        loop {
            let read =
                |name| fs::read_to_string(relay_node.folder.path().join(name)).unwrap_or_default();
            let node_info: serde_json::Value =
                serde_json::from_str(&read("node.json")).unwrap_or_default();
            if let Some(url) = node_info["url"].as_str() {
                // The marker keeps the walker out of the temporary folder, in case that lies inside
                // the indexed one.
                fs::write(relay_node.folder.path().join(xerj_proto::DATA_FOLDER_MARKER), "")?;
                let client = Client::new(url, Some(Credentials::api_key(&read("admin.key"))))?;
                return Ok((relay_node, client));
            }
            if relay_node.process.try_wait()?.is_some() || !backoff.pause() {
                let log = read("log");
                bail!(
                    "cannot start the processes that read the folder: {}",
                    log.lines().last().unwrap_or("no reason given")
                );
            }
        }
    }
}

impl Drop for RelayNode {
    /// Waiting closes the node's standard input, which tells it to exit.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
