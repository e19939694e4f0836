//! Implements the subcommands that are clients of a node.
//!
//! The top-level parser flattens [`Command`] into its own subcommands and passes the result to
//! [`run`]. Each command has its own module, except that `code` generates one command for each code
//! tool, such as `find` and `grep`. The commands share these modules:
//!
//! - `connection` chooses the node and the credentials.
//! - `target` and `repository` choose the folder or the indices to search.
//! - `local_path` resolves the paths that the user types.
//! - `run_monitor`, `progress` and `interrupt` wait for an indexing run.
//! - `output` prints text safely.

mod autoindex;
mod code;
mod connection;
mod interrupt;
mod key;
mod local_path;
mod mcp;
mod output;
mod progress;
mod repository;
mod run_monitor;
mod setup;
mod status;
mod stop;
mod target;
mod tools;
mod transfer;
mod usage;

use std::process::ExitCode;

use crate::commands::usage::UsageError;

/// A subcommand that uses a node, or sets up agent hosts to use one.
#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Add xerj to the agent hosts on this machine, for one project
    Init(setup::init::Args),
    /// Check the set-up, and explain how to fix what is broken
    Doctor(setup::doctor::Args),
    /// Index a folder on a node, and show the progress
    Autoindex(autoindex::Args),
    /// Serve the tools to an agent host, using MCP over stdio
    Mcp(mcp::Args),
    #[command(flatten)]
    Code(code::CodeCommand),
    /// Print the schemas of the tools, for MCP or a model's own API
    Tools(tools::Args),
    /// Export memories and links, or any indices, as NDJSON
    Export(transfer::export::Args),
    /// Import an export file into a node
    Import(transfer::import::Args),
    /// Create, list and revoke API keys
    Key(key::Args),
    /// Show the health and the stages of a node
    Status(status::Args),
    /// Stop the personal node, which --folder starts
    #[command(after_help = "Examples:\n  xerj stop")]
    Stop,
}

/// Runs a command and prints its error, if any. This must be called outside any tokio runtime.
pub(crate) fn run(command: Command) -> ExitCode {
    let failure_code = if let Command::Code(code) = &command { code.failure_code() } else { 1 };
    let outcome = match command {
        Command::Init(args) => setup::init::run(&args),
        Command::Doctor(args) => setup::doctor::run(&args),
        Command::Tools(args) => tools::run(&args),
        Command::Autoindex(args) => autoindex::run(args),
        Command::Mcp(args) => mcp::run(&args),
        Command::Code(command) => command.run(),
        Command::Export(args) => transfer::export::run(&args),
        Command::Import(args) => transfer::import::run(&args),
        Command::Key(args) => key::run(&args),
        Command::Status(args) => status::run(&args),
        Command::Stop => stop::run(),
    };
    outcome.unwrap_or_else(|error| {
        output::note(&format!("error: {error:#}"));
        ExitCode::from(if error.is::<UsageError>() { 2 } else { failure_code })
    })
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    #[derive(Parser)]
    struct Binary {
        #[arg(long, global = true)]
        disable_feedback: bool,
        #[command(subcommand)]
        command: super::Command,
    }

    fn parses(line: &str) -> bool {
        Binary::try_parse_from(line.split(' ')).is_ok()
    }

    #[test]
    fn the_parser_is_consistent() {
        Binary::command().debug_assert();
    }

    #[test]
    fn valid_command_lines_parse_and_invalid_ones_do_not() {
        for line in [
            "xerj autoindex . --url u --prefix p --state-dir d --progress plain --disable-feedback",
            "xerj autoindex . --watch --fresh --exclude a --exclude b --no-wait --yes --brain b",
            "xerj autoindex --url u status",
            "xerj autoindex status p --json --url u",
            "xerj autoindex remove --prefix p --api-key k",
            "xerj find two words --folder . --limit 3",
            "xerj grep -Fil -C2 -g *.py -g !tests a src",
            "xerj grep -rn -e -> src",
            "xerj refs total --relation callers --depth 2",
            "xerj autoindex map p --json",
            "xerj mcp --auth a --tools code",
        ] {
            assert!(parses(line), "{line}");
        }
        for line in [
            "xerj autoindex",
            "xerj autoindex remove",
            "xerj autoindex . --progress loud",
            "xerj find a --folder . --url u",
            "xerj find a --limit 0",
            "xerj grep",
            "xerj refs a --relation friends",
            "xerj read a --outline --page 2",
            "xerj mcp --api-key k --auth a",
            "xerj export --personal --ca-cert c",
        ] {
            assert!(!parses(line), "{line}");
        }
    }
}
