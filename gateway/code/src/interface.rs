//! Defines how a code tool presents itself over HTTP, over MCP and on the command line.
//!
//! A tool's request struct is the only declaration of its arguments. serde reads it from the body
//! of an HTTP request, clap derives the command's flags from it, and the MCP server builds its
//! schema from those flags. The doc comment of each field is therefore both the command's help and
//! the MCP parameter description.

use clap::builder::RangedU64ValueParser;
use xerj_api::{CodeRequest, MAX_LIMIT};

/// A function that converts a path typed in a terminal into the path by which the node knows the
/// file.
pub type Locate<'a> = &'a dyn Fn(&str) -> String;

/// Describes a tool to its users. The tool's request struct implements it.
pub trait Interface: CodeRequest + clap::Args {
    /// The MCP tool description, which an agent reads when it chooses a tool.
    const DESCRIPTION: &str;
    /// The one-line description of the command in `xerj --help`.
    const SUMMARY: &str;
    /// The examples that are printed at the end of the command's own help.
    const EXAMPLES: &str;
    /// The name of the command. If it differs from the tool's name, the tool's name is accepted as
    /// an alias.
    const COMMAND: &str = Self::NAME;
    /// The arguments that are left out of the MCP schema. A call may still give them.
    const HIDDEN_FROM_AGENTS: &[&str] = &[];
    /// Whether `max_tokens` must be sent to the node even when the reply is rendered as text. By
    /// default the renderer applies the limit, because it can shorten each hit whereas the node
    /// would drop whole hits.
    const NODE_APPLIES_MAX_TOKENS: bool = false;
    /// Whether the command behaves like grep in a pipe. If so, only hits go to standard output, and
    /// the exit code is 1 for no match and 2 for an error.
    const IS_FILTER: bool = false;

    /// Extra arguments that only the command line accepts, such as ripgrep's flags.
    type Shorthands: clap::Args;

    /// Completes a request that was typed in a terminal, by applying the shorthands and converting
    /// its paths with `locate`. The error is a usage message.
    fn complete(
        &mut self,
        shorthands: Self::Shorthands,
        locate: Locate<'_>,
    ) -> Result<(), &'static str>;

    /// Returns a regular expression for the text to highlight in a terminal.
    fn highlight(&self) -> Option<String> {
        None
    }

    /// Returns whether the reply is a list of files, in which case only the paths are written to a
    /// pipe.
    fn lists_files(&self) -> bool {
        false
    }
}

/// The [`Interface::Shorthands`] of a command that has no extra arguments.
#[derive(clap::Args)]
pub struct NoShorthands {}

/// Returns the clap parser for a `--limit` flag.
pub(crate) fn limit_parser() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_LIMIT as u64)
}

/// Converts each item of each list of paths with `locate`.
pub(crate) fn locate_lists<const N: usize>(lists: [&mut Vec<String>; N], locate: Locate<'_>) {
    for path in lists.into_iter().flatten() {
        *path = locate(path);
    }
}
