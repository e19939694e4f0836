//! Implements `xerj autoindex status`, which lists the indexed folders.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use xerj_api::{FolderList, FolderStatus};
use xerj_client::retry_transient;

use super::findings;
use crate::commands::connection::NodeArgs;
use crate::commands::output::{self, table, units};

#[derive(clap::Args)]
pub(super) struct StatusArgs {
    /// Show only this prefix, along with the files that it leaves out
    #[arg(value_name = "PREFIX")]
    named: Option<String>,
    /// The same as the PREFIX argument
    #[arg(long, value_name = "P", conflicts_with = "named")]
    prefix: Option<String>,
    /// Print the status as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &StatusArgs, node: &NodeArgs) -> Result<ExitCode> {
    let client = node.client_or_personal()?;
    let now_ms = xerj_proto::epoch_millis();
    if let Some(prefix) =
        args.named.as_ref().or(args.prefix.as_ref()).filter(|prefix| !prefix.is_empty())
    {
        let mut status = retry_transient(|| client.folder_status(prefix, Duration::ZERO))?;
        if args.json {
            output::print_json(&status)?;
        } else {
            let files = findings::problem_files(&client, &mut status);
            output::print(&render(std::slice::from_ref(&status), now_ms))?;
            output::print(&findings::lines(&status, &files))?;
        }
    } else {
        let folders = retry_transient(|| client.folders())?;
        if args.json {
            output::print_json(&FolderList { folders })?;
        } else {
            output::print(&render(&folders, now_ms))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn render(folders: &[FolderStatus], now_ms: u64) -> Vec<String> {
    if folders.is_empty() {
        return vec!["nothing is indexed; `xerj autoindex DIR` adds a folder".to_owned()];
    }
    let header = ["PREFIX", "STATE", "FILES", "JUNK", "VECTORS", "WATCHED", "INDEXED", "FOLDER"];
    let mut lines =
        table::lines(header, folders.iter().map(|status| row(status, now_ms)).collect());
    for FolderStatus { prefix, error, vectors, .. } in folders {
        lines.extend(error.iter().map(|error| format!("problem: {prefix}: {error}")));
        let failure = vectors.as_ref().and_then(|vectors| vectors.error.as_ref());
        lines.extend(
            failure.map(|error| format!("problem: {prefix}: cannot make vectors: {error}")),
        );
        let refused = vectors.as_ref().and_then(findings::refused_texts);
        lines.extend(refused.map(|refused| format!("problem: {prefix}: {refused}")));
    }
    lines
}

fn row(status: &FolderStatus, now_ms: u64) -> [String; 8] {
    let files = match &status.progress {
        Some(progress) => {
            let total = progress.items_total.map_or("?".to_owned(), |total| total.to_string());
            format!("{}/{total}", progress.items_done)
        }
        None => status.files.to_string(),
    };
    let vectors = match &status.vectors {
        Some(vectors) if vectors.on_demand => "on demand".to_owned(),
        Some(vectors) if vectors.complete && vectors.refused == 0 => vectors.total.to_string(),
        Some(vectors) => format!("{}/{}", vectors.done, vectors.total),
        None => "off".to_owned(),
    };
    let age = match status.indexed_at {
        Some(indexed_ms) => format!("{} ago", units::duration(now_ms.saturating_sub(indexed_ms))),
        None => "not yet".to_owned(),
    };
    [
        status.prefix.clone(),
        status.state.to_string(),
        files,
        status.junk_files.to_string(),
        vectors,
        if status.watch { "yes" } else { "no" }.to_owned(),
        age,
        status.folder.clone(),
    ]
}

#[cfg(test)]
mod tests {
    use xerj_api::RunState;

    use super::*;

    #[test]
    fn a_folder_is_one_row_and_its_error_a_line() {
        let status = FolderStatus {
            prefix: "ax-shop".to_owned(),
            folder: "/src/shop".to_owned(),
            state: RunState::Failed,
            files: 12,
            indexed_at: Some(1_000),
            error: Some("disk full".to_owned()),
            ..FolderStatus::default()
        };
        let expected = [
            "PREFIX   STATE   FILES  JUNK  VECTORS  WATCHED  INDEXED  FOLDER",
            "ax-shop  failed  12     0     off      no       5 s ago  /src/shop",
            "problem: ax-shop: disk full",
        ];
        assert_eq!(render(&[status], 6_000), expected);
    }
}
