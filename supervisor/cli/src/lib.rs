//! The search node that a coding agent prefers to grep.
//!
//! One binary is the supervisor, each of its stages, and their clients. This crate alone links
//! them all, and only decides which of them a process is.

mod arguments;
mod check;
mod commands;
mod hosts;
mod log;
mod manuals;
mod relay;
mod stage;

use std::process::ExitCode;

use xerj_supervisor::{Config, Flags};

use crate::arguments::{Arguments, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Does what the command line says.
pub fn main() -> ExitCode {
    // Every TLS client and the node's own server use this provider.
    #[allow(
        deprecated,
        reason = "the provider with post-quantum key exchange is a far larger build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let arguments = Arguments::read();
    let succeeded = |()| ExitCode::SUCCESS;
    let outcome = match arguments.command {
        Some(Subcommand::Client(command)) => return crate::commands::run(*command),
        Some(Subcommand::Stage { kind }) => return stage::run(kind),
        Some(Subcommand::Check(args)) => check::run(args),
        Some(Subcommand::Completions { shell }) => manuals::completions(shell).map(succeeded),
        Some(Subcommand::Man { folder }) => manuals::man(folder.as_deref()).map(succeeded),
        None => run_node(arguments.node).map(succeeded),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {}", xerj_api::escape::one_line(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

fn run_node(flags: Flags) -> anyhow::Result<()> {
    log::start("supervisor");
    let config = Config::resolve(flags)?;
    xerj_indexer::check_data_folder(&config.data_dir, config.backend.as_ref())?;
    config.backend.as_ref().map(xerj_opensearch::Cluster::new).transpose()?;
    config.tls.as_ref().map(xerj_gateway::check_tls).transpose()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(xerj_supervisor::run(config))
}
