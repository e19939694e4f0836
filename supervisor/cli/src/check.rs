//! Implements `xerj check`, which opens the data folder directly and not through a node.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use xerj_api::escape::one_line;
use xerj_client::PersonalNode;
use xerj_indexer::check::{self, CheckMode};
use xerj_proto::DATA_FOLDER_MARKER;

/// The default data folder of a node.
const DEFAULT_DATA_DIR: &str = "data";

const EXAMPLES: &str = "\
Examples:
  xerj check --data-dir /var/lib/xerj   Verify a node's data, also while it runs
  xerj check --personal --repair        Repair the personal node's, after `xerj stop`";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct CheckArgs {
    /// The data folder [default: ./data if a node has used it, or else the personal node's]
    #[arg(short, long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Check the personal node's data folder
    #[arg(long, conflicts_with = "data_dir")]
    personal: bool,
    /// Rebuild what can be rebuilt without loss. The node must be stopped
    #[arg(long)]
    repair: bool,
    /// Also discard damaged documents and changes, to recover the rest
    #[arg(long, requires = "repair")]
    accept_data_loss: bool,
}

/// Verifies or repairs a data folder. The exit code is 1 if any damage remains.
pub(crate) fn run(args: CheckArgs) -> anyhow::Result<ExitCode> {
    let has_default =
        !args.personal && Path::new(DEFAULT_DATA_DIR).join(DATA_FOLDER_MARKER).exists();
    let data_dir = match args.data_dir {
        Some(data_dir) => data_dir,
        None if has_default => DEFAULT_DATA_DIR.into(),
        None => PersonalNode::for_current_user()?.data_dir().to_owned(),
    };
    let mode = match (args.repair, args.accept_data_loss) {
        (false, _) => CheckMode::Verify,
        (true, false) => CheckMode::Repair,
        (true, true) => CheckMode::AcceptLoss,
    };
    // A repair creates files, which must be as private as the node's own.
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
