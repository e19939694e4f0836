//! How a code tool presents itself over HTTP, over MCP and on the command line.
//!
//! A tool's request struct is the only declaration of its arguments. serde reads it from the body of
//! an HTTP request, clap derives the command's flags from it, and the MCP server builds its schema
//! from those flags. Each field's doc comment is therefore what both agents and people read.

use clap::builder::RangedU64ValueParser;
use xerj_api::{CodeRequest, MAX_LIMIT};

/// Turns a path that was typed in a terminal into the path that the node knows.
pub type Locate<'a> = &'a dyn Fn(&str) -> String;

/// Describes a tool to its users. The tool's request struct implements it.
pub trait Interface: CodeRequest + clap::Args {
    /// What an agent reads when it chooses a tool.
    const DESCRIPTION: &str;
    /// The line about the command in `xerj --help`.
    const SUMMARY: &str;
    /// The end of the command's own help.
    const EXAMPLES: &str;
    /// The name of the command. If it differs from the tool's name, that is an alias for it.
    const COMMAND: &str = Self::NAME;
    /// The arguments that MCP does not offer.
    const HIDDEN_FROM_AGENTS: &[&str] = &[];
    /// Whether the node must be sent `max_tokens` even when the reply is rendered as text. Otherwise
    /// the renderer applies it, because it can shorten each hit where the node would drop whole ones.
    const NODE_APPLIES_MAX_TOKENS: bool = false;
    /// Whether the command behaves like grep in a pipe. Only hits then go to standard output, and
    /// the exit code is 1 for no match and 2 for an error.
    const IS_FILTER: bool = false;

    /// Further ways to give the arguments on the command line, such as ripgrep's flags.
    type Shorthands: clap::Args;

    /// Completes a request that was typed in a terminal. The error is a message about usage.
    fn complete(
        &mut self,
        shorthands: Self::Shorthands,
        locate: Locate<'_>,
    ) -> Result<(), &'static str>;

    /// A regular expression for the text to highlight in a terminal.
    fn highlight(&self) -> Option<String> {
        None
    }

    /// Whether the reply is a list of files, of which a pipe gets only the paths.
    fn lists_files(&self) -> bool {
        false
    }
}

/// For a command that has no [`Interface::Shorthands`].
#[derive(clap::Args)]
pub struct NoShorthands {}

pub(crate) fn limit_parser() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_LIMIT as u64)
}

/// Locates each of the paths that were given.
pub(crate) fn locate_all<const N: usize>(paths: [&mut Option<String>; N], locate: Locate<'_>) {
    for path in paths.into_iter().flatten() {
        *path = locate(path);
    }
}
