//! `xerj read`.

use std::process::ExitCode;

use anyhow::Result;
use xerj_api::ReadRequest;
use xerj_render::Reader;

use super::{CodeArgs, answer, located};

const EXAMPLES: &str = "Examples:
  xerj read shop/cart.py:7          the definition around line 7
  xerj read shop/cart.py:1-40
  xerj read shop/cart.py --symbol Cart.due
  xerj read shop/cart.py --outline
  xerj read manual.pdf --page 12";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file, also with :LINE or :START-END
    path: String,
    /// The first line
    #[arg(long, value_name = "N")]
    start_line: Option<u32>,
    /// The last line [default: 200 lines are read]
    #[arg(long, value_name = "N")]
    end_line: Option<u32>,
    /// A definition or a heading in the file
    #[arg(long, value_name = "NAME", conflicts_with_all = ["start_line", "end_line"])]
    symbol: Option<String>,
    /// A document's page, slide or cell, or a workbook's sheet by its position
    #[arg(long, value_name = "N", conflicts_with_all = ["start_line", "end_line", "symbol", "outline"])]
    page: Option<u32>,
    /// List the file's definitions or headings
    #[arg(long, conflicts_with_all = ["start_line", "end_line", "symbol"])]
    outline: bool,
    #[command(flatten)]
    code: CodeArgs,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let target = args.code.target.open()?;
    let request = ReadRequest {
        path: located(&target, &args.path),
        start_line: args.start_line,
        end_line: args.end_line,
        symbol: args.symbol.clone(),
        page: args.page,
        outline: args.outline,
    };
    answer(&target, &request, Reader::TERMINAL, args.code.form)
}
