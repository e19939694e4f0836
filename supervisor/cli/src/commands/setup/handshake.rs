//! Starts `xerj mcp` as a host would, and asks it to list its tools.

use std::env;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::hosts::{Host, ServerEntry, environment};

const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

/// Starts the server that `entry` describes, and returns the number of tools that it lists.
pub(super) fn count_tools(host: &Host, entry: &ServerEntry, project: &Path) -> Result<usize> {
    let mut command = Command::new(&entry.command);
    command.args(&entry.args).current_dir(project);
    // The entry's own `env` is left out. A project's file may come from an untrusted source, and a
    // variable such as LD_PRELOAD would run its code.
    command.env_clear().envs(environment::inherited(host, entry));
    // The caller has checked that the host's server finds this node.
    command.envs(env::var_os("XDG_DATA_HOME").map(|folder| ("XDG_DATA_HOME", folder)));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context("it cannot be started")?;
    let tools = ask_for_tools(&mut child);
    let _ = child.kill();
    let _ = child.wait();
    if let Some(tools) = tools {
        return Ok(tools);
    }
    let mut error_output = String::new();
    let _ = child.stderr.map(|mut stderr| stderr.read_to_string(&mut error_output));
    match error_output.lines().next() {
        Some(line) => bail!("it ends with `{line}`"),
        None => bail!("it gives no answer in {REPLY_TIMEOUT:?}"),
    }
}

fn ask_for_tools(child: &mut Child) -> Option<usize> {
    let client = json!({"name": "xerj-doctor", "version": env!("CARGO_PKG_VERSION")});
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ] {
        // A write error is ignored. If the server has exited, its stderr explains more than a
        // broken pipe does.
        let _ = writeln!(child.stdin.as_mut()?, "{message}");
    }
    let stdout = child.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    // The first line answers `initialize`, and the second one answers `tools/list`.
    thread::spawn(move || sender.send(BufReader::new(stdout).lines().nth(1)));
    let line = receiver.recv_timeout(REPLY_TIMEOUT).ok()??.ok()?;
    let listing: Value = serde_json::from_str(&line).ok()?;
    Some(listing["result"]["tools"].as_array()?.len())
}
