//! Implements `xerj mcp`, which serves the tools to an agent host over stdio.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use xerj_client::{LocalFolder, PersonalNode};
use xerj_git::Worktree;
use xerj_mcp::{McpServer, NodeSource};

use crate::commands::connection::NodeArgs;
use crate::commands::setup::project_copied_from;
use crate::commands::tools::ToolsArg;

const EXAMPLES: &str = "Examples:
  xerj mcp --folder ~/src/shop          needs no set-up
  xerj mcp --url http://127.0.0.1:9500  for a node that is running";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Index and watch DIR on the personal node, and search only that folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["url", "api_key", "auth", "ca_cert"])]
    folder: Option<PathBuf>,
    #[command(flatten)]
    tools: ToolsArg,
    #[command(flatten)]
    node: NodeArgs,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let working_dir = env::current_dir().ok();
    let source = match &args.folder {
        Some(folder) => {
            let folder =
                project_copied_from(folder).map_or_else(|| LocalFolder::resolve(folder), Ok)?;
            let local = working_dir
                .as_deref()
                .and_then(|current_dir| folder_in_current_worktree(current_dir, &folder));
            NodeSource::Folder(PersonalNode::for_current_user()?, local.unwrap_or(folder))
        }
        None => NodeSource::Node(args.node.client()?),
    };
    let server = McpServer::new(source, args.tools.toolset()).with_working_dir(working_dir);
    xerj_mcp::serve_stdio(server).context("the MCP session failed")?;
    Ok(ExitCode::SUCCESS)
}

/// Returns the corresponding folder in the current worktree, if `current_dir` is in another
/// worktree of `folder`'s repository. A host that runs there edits those files, whichever checkout
/// its configuration names.
fn folder_in_current_worktree(current_dir: &Path, folder: &LocalFolder) -> Option<LocalFolder> {
    LocalFolder::resolve(&Worktree::counterpart(Path::new(folder.as_str()), current_dir)?).ok()
}
