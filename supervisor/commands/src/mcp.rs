//! `xerj mcp`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use xerj_client::{Folder, PersonalNode};
use xerj_mcp::{Server, Source, Toolset};

use crate::connection::NodeArgs;

const EXAMPLES: &str = "Examples:
  xerj mcp --folder ~/src/shop          needs no set-up
  xerj mcp --url http://127.0.0.1:9500  for a node that is running";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Index and watch DIR on the personal node, and answer about it alone
    #[arg(long, value_name = "DIR", conflicts_with_all = ["url", "api_key", "auth", "ca_cert"])]
    folder: Option<PathBuf>,
    /// Which tools to list
    #[arg(long, value_name = "SET", default_value = "all")]
    tools: Tools,
    #[command(flatten)]
    node: NodeArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tools {
    All,
    Code,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let source = match &args.folder {
        Some(folder) => Source::Folder(PersonalNode::of_user()?, Folder::resolve(folder)?),
        None => Source::Node(args.node.client()?),
    };
    let toolset = match args.tools {
        Tools::All => Toolset::All,
        Tools::Code => Toolset::Code,
    };
    xerj_mcp::serve_stdio(Server::new(source, toolset)).context("the MCP session failed")?;
    Ok(ExitCode::SUCCESS)
}
