//! Implements `xerj tools`, which prints the schemas of the tools.

use std::process::ExitCode;

use anyhow::Result;
use xerj_mcp::Toolset;

use crate::commands::output;

const EXAMPLES: &str = "Examples:
  xerj tools --format openai > tools.json
  xerj tools --format anthropic --tools code";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The format of the schemas
    #[arg(long, default_value = "mcp")]
    format: FormatArg,
    #[command(flatten)]
    tools: ToolsArg,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatArg {
    Mcp,
    Openai,
    Anthropic,
}

#[derive(clap::Args)]
pub(crate) struct ToolsArg {
    /// Which tools to list
    #[arg(long, value_name = "SET", default_value = "all")]
    tools: ToolsetName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ToolsetName {
    All,
    Code,
}

impl ToolsArg {
    pub(crate) fn toolset(&self) -> Toolset {
        match self.tools {
            ToolsetName::All => Toolset::All,
            ToolsetName::Code => Toolset::Code,
        }
    }
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let format = match args.format {
        FormatArg::Mcp => xerj_mcp::SchemaFormat::Mcp,
        FormatArg::Openai => xerj_mcp::SchemaFormat::OpenAi,
        FormatArg::Anthropic => xerj_mcp::SchemaFormat::Anthropic,
    };
    let json = serde_json::to_string_pretty(&format.tools(args.tools.toolset()))?;
    output::print(&Vec::from_iter(json.lines().map(str::to_owned)))?;
    Ok(ExitCode::SUCCESS)
}
