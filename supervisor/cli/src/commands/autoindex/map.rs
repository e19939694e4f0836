//! Implements `xerj autoindex map`, which describes the content of an indexed folder.

use std::process::ExitCode;

use anyhow::Result;
use xerj_client::docs_index;
use xerj_code::render::Audience;
use xerj_code::tools::map::MapRequest;

use crate::commands::code;
use crate::commands::connection::NodeArgs;
use crate::commands::target::open_index;

#[derive(clap::Args)]
pub(super) struct MapArgs {
    /// The prefix to describe [default: all of them]
    #[arg(value_name = "PREFIX")]
    named: Option<String>,
    /// The same as the PREFIX argument
    #[arg(long, value_name = "P", conflicts_with = "named")]
    prefix: Option<String>,
    #[command(flatten)]
    output_args: code::OutputArgs,
}

pub(super) fn run(args: &MapArgs, node: &NodeArgs) -> Result<ExitCode> {
    let prefix = args.named.as_deref().or(args.prefix.as_deref()).unwrap_or("*");
    let target = open_index(node.client_or_personal()?, docs_index(prefix))?;
    code::answer(&target, &MapRequest::default(), Audience::TERMINAL, args.output_args)
}
