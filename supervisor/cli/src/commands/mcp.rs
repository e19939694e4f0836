//! Implements `xerj mcp`, which serves the tools to an agent host over stdio.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args as _, FromArgMatches};
use xerj_client::{LocalFolder, PersonalNode, ServedFolders};
use xerj_git::Worktree;
use xerj_mcp::{McpServer, NodeSource};

use crate::commands::connection::NodeArgs;
use crate::commands::setup::project_copied_from;
use crate::commands::tools::ToolsArg;
use crate::hosts::subfolders;

const EXAMPLES: &str = "Examples:
  xerj mcp --folder ~/src/shop                   needs no set-up
  xerj mcp --folder ~/src/shop --folder ~/notes  answers from both
  xerj mcp --url http://127.0.0.1:9500           for a node that is running";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Index and watch DIR on the personal node, and search only there; may be repeated
    #[arg(long, value_name = "DIR", conflicts_with_all = ["url", "api_key", "auth", "ca_cert"])]
    folder: Vec<PathBuf>,
    /// In a subfolder of DIR, run the server of DIR's Gemini CLI settings; `xerj init` writes this
    #[arg(long, value_name = "DIR")]
    #[arg(conflicts_with_all = ["folder", "tools", "url", "api_key", "auth", "ca_cert"])]
    gemini_project: Vec<PathBuf>,
    #[command(flatten)]
    tools: ToolsArg,
    #[command(flatten)]
    node: NodeArgs,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let working_dir = env::current_dir().ok();
    if args.gemini_project.is_empty() {
        return serve(args, working_dir);
    }
    let working_dir = working_dir.context("cannot tell the current folder")?;
    let Some((project, entry)) = subfolders::project_server(&args.gemini_project, &working_dir)?
    else {
        xerj_mcp::serve_idle_stdio().context("the MCP session failed")?;
        return Ok(ExitCode::SUCCESS);
    };
    let parser = Args::augment_args(clap::Command::new("mcp"));
    let mut args = Args::from_arg_matches(&parser.try_get_matches_from(&entry.args)?)?;
    for folder in &mut args.folder {
        // Gemini CLI would have started this server at the top of the project.
        let is_variable = folder.to_string_lossy().contains("${");
        *folder = if is_variable { project.clone() } else { project.join(&folder) };
    }
    serve(&args, Some(working_dir))
}

fn serve(args: &Args, working_dir: Option<PathBuf>) -> Result<ExitCode> {
    let source = if args.folder.is_empty() {
        NodeSource::Node(args.node.client()?)
    } else {
        let folders: Result<Vec<_>> = args.folder.iter().map(|folder| resolve(folder)).collect();
        NodeSource::Folders(PersonalNode::for_current_user()?, ServedFolders::new(folders?))
    };
    let server = McpServer::new(source, args.tools.toolset()).with_working_dir(working_dir);
    xerj_mcp::serve_stdio(server).context("the MCP session failed")?;
    Ok(ExitCode::SUCCESS)
}

/// Returns the folder that a value of `--folder` stands for.
fn resolve(folder: &Path) -> Result<LocalFolder> {
    // The server follows its host between worktrees by itself, and must outlast the removal of one.
    let is_other_worktree = |copy: &LocalFolder| {
        folder.exists() && Worktree::counterpart(folder, copy.path()).is_some()
    };
    match project_copied_from(folder).filter(|copy| !is_other_worktree(copy)) {
        Some(copy) => Ok(copy),
        None => Ok(LocalFolder::resolve(folder)?),
    }
}
