//! Implements `xerj autoindex`, which indexes a folder, and its subcommands.
//!
//! `index` starts an indexing run and waits for it. If the node cannot read the folder, `push`
//! reads it on this machine instead. `report` and `findings` describe how the run ended.

mod findings;
mod index;
mod map;
mod push;
mod remove;
mod report;
mod status;

use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::commands::connection::NodeArgs;
use crate::commands::usage::UsageError;

const EXAMPLES: &str = "Examples:
  xerj autoindex ~/src/shop --watch
  xerj autoindex . --prefix shop --exclude 'fixtures/' --dry-run
  xerj autoindex status

Exit codes: 0 done; 3 done, but a file could not be read; 2 usage; 1 anything else.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, subcommand_negates_reqs = true, disable_help_subcommand = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    subcommand: Option<Subcommand>,
    #[command(flatten)]
    index: index::IndexArgs,
    #[command(flatten)]
    node: NodeArgs,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Show what is indexed
    Status(status::StatusArgs),
    /// Show what is in an indexed folder
    Map(map::MapArgs),
    /// Delete a prefix and its indices; the folder is not touched
    Remove(remove::RemoveArgs),
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    match &args.subcommand {
        None => Ok(index::run(&args.index, &args.node)),
        Some(_) if args.index != index::IndexArgs::default() => bail!(UsageError(
            "`status`, `map` and `remove` take their arguments after their name; to index a \
             folder of such a name, write ./ before it"
        )),
        Some(Subcommand::Status(status)) => status::run(status, &args.node),
        Some(Subcommand::Map(map)) => map::run(map, &args.node),
        Some(Subcommand::Remove(remove)) => remove::run(remove, &args.node),
    }
}
