//! Implements `xerj status`, which shows the health, stages and processes of a node.

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use xerj_api::{Health, HealthStatus, Pipeline, Process, Stage};
use xerj_client::retry_transient;

use crate::commands::connection::NodeArgs;
use crate::commands::output::{self, table, units};

const NOTES: &str = "Examples:
  xerj status
  xerj status --url http://127.0.0.1:9600 --json

Without --url or XERJ_URL, shows the node at the default URL, or else the personal node.";

#[derive(clap::Args)]
#[command(after_help = NOTES)]
pub(crate) struct Args {
    /// Print the status as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    node: NodeArgs,
}

#[derive(Serialize)]
struct NodeStatus<'a> {
    url: &'a str,
    health: Health,
    #[serde(flatten)]
    pipeline: Pipeline,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let client = args.node.client_or_personal()?;
    let status = NodeStatus {
        url: client.url(),
        health: retry_transient(|| client.health())?,
        pipeline: retry_transient(|| client.pipeline())?,
    };
    if args.json {
        output::print_json(&status)?;
    } else {
        output::print(&render(&status))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn render(NodeStatus { url, health, pipeline }: &NodeStatus) -> Vec<String> {
    let colour = match health.status {
        HealthStatus::Green => "green",
        HealthStatus::Yellow => "yellow",
        HealthStatus::Red => "red",
    };
    let uptime = units::duration(pipeline.uptime_ms);
    let mut lines = vec![format!("{url}  {colour}  pid {}  up {uptime}", pipeline.pid)];
    lines.extend(health.problems.iter().map(|problem| format!("problem: {problem}")));

    let stages = pipeline.stages.all();
    lines.push(String::new());
    let header = ["STAGE", "DONE", "QUEUED", "BYTES", "PER SECOND", "ERRORS"];
    lines.extend(table::lines(header, stages.map(stage_row).into()));

    let processes = stages
        .iter()
        .flat_map(|stage| stage.processes.iter().map(|process| process_row(stage, process)));
    lines.push(String::new());
    let header = ["PROCESS", "PID", "STATE", "MEMORY", "RESTARTS", "WORKING ON"];
    lines.extend(table::lines(header, processes.collect()));
    lines.extend([String::new(), format!("live, in a browser: {url}/_ui")]);
    lines
}

fn stage_row(stage: &Stage) -> [String; 6] {
    [
        stage.name.clone(),
        stage.done.to_string(),
        stage.queued.to_string(),
        units::bytes(stage.bytes),
        format!("{:.0}", stage.per_second),
        stage.errors.to_string(),
    ]
}

fn process_row(stage: &Stage, process: &Process) -> [String; 6] {
    let restarts = match &process.last_exit {
        Some(exit) => format!("{} ({exit})", process.restarts),
        None => process.restarts.to_string(),
    };
    let working_on = match process.working_on.as_slice() {
        [] => String::new(),
        [only] => only.clone(),
        [first, others @ ..] => format!("{first} and {} more", others.len()),
    };
    let memory = units::bytes(process.rss_bytes);
    [
        process.role.as_ref().unwrap_or(&stage.name).clone(),
        process.pid.to_string(),
        process.state.clone(),
        memory,
        restarts,
        working_on,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn problems_and_processes_are_shown() {
        let mut pipeline = Pipeline { pid: 7, uptime_ms: 180_000, ..Pipeline::default() };
        pipeline.stages.extractor.name = "extractor".to_owned();
        pipeline.stages.extractor.processes.push(Process {
            pid: 9,
            role: None,
            state: "busy".to_owned(),
            restarts: 1,
            last_exit: Some("signal 9".to_owned()),
            rss_bytes: 12_300_000,
            working_on: vec!["a.c".to_owned(), "b.c".to_owned()],
        });
        let health =
            Health { status: HealthStatus::Yellow, problems: vec!["disk full".to_owned()] };
        let lines = render(&NodeStatus { url: "http://node", health, pipeline });
        assert_eq!(lines[..2], ["http://node  yellow  pid 7  up 3 min", "problem: disk full"]);
        let expected = [
            "PROCESS    PID  STATE  MEMORY   RESTARTS      WORKING ON",
            "extractor  9    busy   12.3 MB  1 (signal 9)  a.c and 1 more",
        ];
        assert_eq!(lines[lines.len() - 4..][..2], expected);
    }
}
