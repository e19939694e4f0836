//! `xerj check`. Unlike the client commands, it opens the data folder itself.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use xerj_api::escape::one_line;
use xerj_client::PersonalNode;
use xerj_indexer::check::{
    Mode, {self},
};
use xerj_proto::DATA_FOLDER_MARKER;

/// Where a node keeps its data unless it is told otherwise.
const DEFAULT_DATA_DIR: &str = "data";

const EXAMPLES: &str = "\
Examples:
  xerj check --data-dir /var/lib/xerj   Verify a node's data, also while it runs
  xerj check --personal --repair        Repair the personal node's, after `xerj stop`";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The data folder [default: ./data if a node has used it, or else the personal node's]
    #[arg(short, long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Check the personal node's data folder
    #[arg(long, conflicts_with = "data_dir")]
    personal: bool,
    /// Rebuild what can be rebuilt without loss. The node must be stopped
    #[arg(long)]
    repair: bool,
    /// Also give up the documents and changes that are damaged, to get the rest back
    #[arg(long, requires = "repair")]
    accept_data_loss: bool,
}

/// Exits with 1 if any damage is left.
pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let has_default =
        !args.personal && Path::new(DEFAULT_DATA_DIR).join(DATA_FOLDER_MARKER).exists();
    let data_dir = match args.data_dir {
        Some(data_dir) => data_dir,
        None if has_default => DEFAULT_DATA_DIR.into(),
        None => PersonalNode::of_user()?.data_dir().to_owned(),
    };
    let mode = match (args.repair, args.accept_data_loss) {
        (false, _) => Mode::Verify,
        (true, false) => Mode::Repair,
        (true, true) => Mode::AcceptLoss,
    };
    // A repair makes files, which must be as private as the node's own.
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
    let report = check::run(&data_dir, mode)?;
    for finding in &report.findings {
        let state = if finding.is_repaired { "repaired" } else { "damaged" };
        println!("{state}: {}\n  {}", one_line(&finding.problem), one_line(&finding.remedy));
    }
    let repaired = report.findings.iter().filter(|finding| finding.is_repaired).count();
    let damaged = report.findings.len() - repaired;
    println!(
        "checked {}: indices={} bytes={} damaged={damaged} repaired={repaired}",
        one_line(&data_dir.to_string_lossy()),
        report.indices,
        report.bytes
    );
    Ok(if damaged == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
