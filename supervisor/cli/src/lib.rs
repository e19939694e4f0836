//! The `xerj` binary, which is a search node for coding agents and its command line.
//!
//! One executable serves as the supervisor, as each stage of a node, and as their client. This is
//! the only crate that links every stage. [`main`] parses the command line and takes one of these
//! roles:
//!
//! - Without a subcommand, the process is the supervisor of a node (`xerj_supervisor`).
//! - With the hidden subcommand that the supervisor passes, it is one `stage` of that node.
//! - With a subcommand such as `find`, `autoindex` or `mcp`, it is an HTTP client of a node. These
//!   subcommands are in `commands`.
//! - `check` verifies a data folder, and `manuals` prints man pages and shell completions. Neither
//!   needs a running node.
//!
//! Two more modules support the commands. `hosts` edits the configuration files of agent hosts,
//! such as Claude Code or Cursor, for `xerj init` and `xerj doctor`. `relay` supports `xerj
//! autoindex --push`, which indexes a folder that the node cannot read. That command starts a
//! temporary local node, in which the relay replaces the indexer and forwards its calls to the real
//! node.

mod arguments;
mod check;
mod commands;
mod hosts;
mod log;
mod manuals;
mod relay;
mod stage;

use std::process::ExitCode;

use xerj_supervisor::{NodeConfig, NodeFlags};

use crate::arguments::{Arguments, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the role that the command line selects, and returns the exit code of the process.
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

/// Validates the configuration, and runs the supervisor until the node stops.
fn run_node(flags: NodeFlags) -> anyhow::Result<()> {
    log::start("supervisor");
    let config = NodeConfig::resolve(flags)?;
    xerj_indexer::check_data_folder(&config.data_dir, config.backend.as_ref())?;
    config.backend.as_ref().map(xerj_opensearch::Cluster::new).transpose()?;
    config.tls.as_ref().map(xerj_gateway::check_tls).transpose()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(xerj_supervisor::run(config))
}
