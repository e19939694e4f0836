//! `xerj def`.

use std::process::ExitCode;

use anyhow::Result;
use xerj_api::DefRequest;
use xerj_render::Reader;

use super::{CodeArgs, NarrowingArgs, answer, limit_parser, located_if_given};

const EXAMPLES: &str = "Examples:
  xerj def Session.open
  xerj def Reader --kind struct --path src";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Bare, or qualified as in Cart.due or sync::Mutex
    name: String,
    /// Only definitions of this kind, such as function or struct
    #[arg(long)]
    kind: Option<String>,
    #[command(flatten)]
    narrowing: NarrowingArgs,
    /// How many definitions [default: 10]
    #[arg(long, value_name = "N", value_parser = limit_parser())]
    limit: Option<usize>,
    #[command(flatten)]
    code: CodeArgs,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let target = args.code.target.open()?;
    let request = DefRequest {
        name: args.name.clone(),
        kind: args.kind.clone(),
        path: located_if_given(&target, args.narrowing.path.as_ref()),
        exclude: located_if_given(&target, args.narrowing.exclude.as_ref()),
        language: args.narrowing.language.clone(),
        limit: args.limit,
    };
    answer(&target, &request, Reader::TERMINAL, args.code.form)
}
