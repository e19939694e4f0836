//! Starts `xerj mcp` as a host would, and has it list its tools.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::hosts::Entry;

const PATIENCE: Duration = Duration::from_secs(10);

/// How many tools it lists.
pub(super) fn count_tools(entry: &Entry, project: &Path) -> Result<usize> {
    let mut command = Command::new(&entry.command);
    command.args(&entry.args).current_dir(project);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context("it cannot be started")?;
    let tools = ask_for_tools(&mut child);
    let _ = (child.kill(), child.wait());
    if let Some(tools) = tools {
        return Ok(tools);
    }
    let mut said = String::new();
    let _ = child.stderr.map(|mut stderr| stderr.read_to_string(&mut said));
    match said.lines().next() {
        Some(line) => bail!("it ends with `{line}`"),
        None => bail!("it gives no answer in {PATIENCE:?}"),
    }
}

fn ask_for_tools(child: &mut Child) -> Option<usize> {
    let client = json!({"name": "xerj-doctor", "version": env!("CARGO_PKG_VERSION")});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ] {
        // If it has ended, what it said is wanted and not that the pipe broke.
        let _ = writeln!(child.stdin.as_mut()?, "{message}");
    }
    let (stdout, (sender, listing)) = (child.stdout.take()?, mpsc::channel());
    thread::spawn(move || sender.send(BufReader::new(stdout).lines().nth(1)));
    let listing: Value = serde_json::from_str(&listing.recv_timeout(PATIENCE).ok()??.ok()?).ok()?;
    Some(listing["result"]["tools"].as_array()?.len())
}
