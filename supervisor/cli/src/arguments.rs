//! Declares and parses the top level of the command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use xerj_api::escape::one_line;
use xerj_proto::StageKind;
use xerj_supervisor::{NodeFlags, STAGE_SUBCOMMAND};

const EXAMPLES: &str = "\
Examples:
  xerj init                                          Give this project's agents the tools
  xerj find \"how are retries scheduled\" --folder .   Search a folder, with no set-up
  xerj --insecure --data-dir ./data                  Run a node
  xerj autoindex ~/src/project --watch               Have that node index a folder and follow it
  xerj mcp                                           Serve that node to an agent";

const COMPLETION_EXAMPLES: &str = "\
Examples:
  xerj completions bash > ~/.local/share/bash-completion/completions/xerj
  xerj completions fish > ~/.config/fish/completions/xerj.fish";

const MAN_EXAMPLES: &str = "\
Examples:
  xerj man | man -l -
  xerj man ~/.local/share/man/man1";

/// The search node that a coding agent prefers to grep. Without a command, runs a node.
#[derive(Parser)]
#[command(name = "xerj", version, after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Option<Subcommand>,
    #[command(flatten)]
    pub(crate) node: NodeFlags,
    /// Has no effect; xerj neither asks for feedback nor sends any
    #[arg(long, global = true, hide = true)]
    disable_feedback: bool,
}

#[derive(clap::Subcommand)]
pub(crate) enum Subcommand {
    #[command(flatten)]
    Client(Box<crate::commands::Command>),
    /// Verify every checksum in a node's data folder, and repair what can be rebuilt
    Check(crate::check::CheckArgs),
    /// Print the completion script for a shell
    #[command(after_help = COMPLETION_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = MAN_EXAMPLES)]
    Man {
        /// Write the page to DIR instead, along with a page for each command
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
    },
    #[command(name = STAGE_SUBCOMMAND, hide = true)]
    Stage {
        #[arg(value_parser = |name: &str| StageKind::from_name(name).ok_or("no such stage"))]
        kind: StageKind,
    },
}

impl Arguments {
    /// Parses the command line. It exits with a usage error if an argument is invalid or would have
    /// no effect.
    pub(crate) fn read() -> Self {
        let arguments = Self::try_parse().unwrap_or_else(|error| {
            // The error quotes an argument, which may be a file name that the shell expanded. The
            // arguments are parsed again with control characters escaped, so that the error is safe
            // to print.
            let escape = |word: OsString| OsString::from(&*one_line(&word.to_string_lossy()));
            Self::try_parse_from(std::env::args_os().map(escape)).err().unwrap_or(error).exit()
        });
        if arguments.command.is_some() && arguments.node != NodeFlags::default() {
            let message = "the options before the command are for running a node; leave them \
                           out, and name a running node with --url after the command";
            <Self as clap::CommandFactory>::command()
                .error(clap::error::ErrorKind::ArgumentConflict, message)
                .exit();
        }
        arguments
    }
}
