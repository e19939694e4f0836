//! Implements `xerj autoindex remove`, which deletes a folder's indices.

use std::process::ExitCode;

use anyhow::{Context, Result};
use xerj_client::retry_transient;

use crate::commands::connection::NodeArgs;
use crate::commands::output;

#[derive(clap::Args)]
pub(super) struct RemoveArgs {
    /// A prefix that `xerj autoindex status` lists
    #[arg(value_name = "PREFIX", required_unless_present = "prefix")]
    named: Option<String>,
    /// The same as the PREFIX argument
    #[arg(long, value_name = "P", conflicts_with = "named")]
    prefix: Option<String>,
    /// Has no effect, since xerj never prompts; accepted for scripts
    #[arg(long, short)]
    yes: bool,
}

pub(super) fn run(args: &RemoveArgs, node: &NodeArgs) -> Result<ExitCode> {
    let prefix = args.named.as_ref().or(args.prefix.as_ref()).filter(|prefix| !prefix.is_empty());
    let prefix = prefix.context("name a prefix that `xerj autoindex status` lists")?;
    let client = node.client_or_personal()?;
    let mut attempts = 0;
    let removed = retry_transient(|| {
        attempts += 1;
        client.remove_folder(prefix)
    });
    match removed {
        // An earlier attempt succeeded, and only its reply was lost.
        Err(error) if error.is_not_found() && attempts > 1 => {}
        removed => removed?,
    }
    output::print(&[format!("removed {prefix} from {}; the folder is not touched", client.url())])?;
    Ok(ExitCode::SUCCESS)
}
