//! `xerj map`.

use std::process::ExitCode;

use anyhow::Result;
use xerj_api::MapRequest;
use xerj_render::Reader;

use super::{CodeArgs, answer, located_if_given};

const EXAMPLES: &str = "Examples:
  xerj map
  xerj map src/net --max-tokens 2000";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Only this folder or glob
    #[arg(value_name = "PATH")]
    place: Option<String>,
    /// The same, as a flag
    #[arg(long, conflicts_with = "place")]
    path: Option<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    exclude: Option<String>,
    /// How long the map may be, at four bytes a token [default: 600]
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
    #[command(flatten)]
    code: CodeArgs,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let target = args.code.target.open()?;
    let request = MapRequest {
        path: located_if_given(&target, args.place.as_ref().or(args.path.as_ref())),
        exclude: located_if_given(&target, args.exclude.as_ref()),
        max_tokens: args.max_tokens,
    };
    answer(&target, &request, Reader::TERMINAL, args.code.form)
}
