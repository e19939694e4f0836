//! The search node that a coding agent prefers to grep.
//!
//! One binary is the supervisor, each of its stages, and their clients. This crate alone links
//! them all, and only decides which of them a process is.

mod arguments;
mod log;
mod manuals;
mod stage;

use std::process::ExitCode;

use xerj_supervisor::{Config, Flags};

use crate::arguments::{Arguments, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Does what the command line says.
pub fn main() -> ExitCode {
    let arguments = Arguments::read();
    let outcome = match arguments.command {
        Some(Subcommand::Client(command)) => return xerj_commands::run(*command),
        Some(Subcommand::Stage { kind }) => return stage::run(kind),
        Some(Subcommand::Completions { shell }) => manuals::completions(shell),
        Some(Subcommand::Man { folder }) => manuals::man(folder.as_deref()),
        None => run_node(arguments.node),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {}", xerj_plain::one_line(&format!("{error:#}")));
    ExitCode::FAILURE
}

fn run_node(flags: Flags) -> anyhow::Result<()> {
    log::start("supervisor");
    let config = Config::resolve(flags)?;
    xerj_indexer::check_data_folder(&config.data_dir, config.backend.as_ref())?;
    config.tls.as_ref().map(xerj_gateway::check_tls).transpose()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(xerj_supervisor::run(config))
}
