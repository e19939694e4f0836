//! `xerj find`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use xerj_api::FindRequest;
use xerj_render::Reader;

use super::{CodeArgs, NarrowingArgs, answer, limit_parser, located_if_given};
use crate::usage::UsageError;

const EXAMPLES: &str = "Examples:
  xerj find \"how is the cookie signed\"       in the enclosing repository
  xerj find parse_header --folder ~/src/shop
  xerj find \"retry policy\" --index shop-docs --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A question, names, or a pasted error
    #[arg(required = true)]
    words: Vec<String>,
    #[command(flatten)]
    narrowing: NarrowingArgs,
    /// How many passages [default: 5]
    #[arg(long, value_name = "N", value_parser = limit_parser())]
    limit: Option<usize>,
    /// How long the reply may be, at four bytes a token
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
    /// Say how each score came about
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    code: CodeArgs,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let query = args.words.join(" ");
    if query.trim().is_empty() {
        bail!(UsageError("the query is empty; give some words, as in `xerj find \"open a file\"`"));
    }
    let target = args.code.target.open()?;
    let request = FindRequest {
        query,
        path: located_if_given(&target, args.narrowing.path.as_ref()),
        exclude: located_if_given(&target, args.narrowing.exclude.as_ref()),
        language: args.narrowing.language.clone(),
        limit: args.limit,
        // The node would drop whole hits, where the text can shorten each.
        max_tokens: args.max_tokens.filter(|_| args.code.form.json),
        explain: args.explain,
    };
    answer(&target, &request, Reader::TERMINAL.with_max_tokens(args.max_tokens), args.code.form)
}
