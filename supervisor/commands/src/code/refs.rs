//! `xerj refs`.

use std::process::ExitCode;

use anyhow::Result;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use xerj_api::{ReferencesRequest, Relation};
use xerj_render::Reader;

use super::{CodeArgs, answer, limit_parser, located, located_if_given};

const EXAMPLES: &str = "Examples:
  xerj refs total --relation callers --path shop/tax.py
  xerj refs shop/tax.py --relation importers";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A definition, bare or qualified; for importers and imports, a file
    name: String,
    /// uses, callers, callees, implementations, importers or imports
    #[arg(long, short, default_value = "uses", value_parser = relation)]
    relation: Relation,
    /// The file of the definition that is meant [default: every definition of the name]
    #[arg(long)]
    path: Option<String>,
    /// Leave out uses in this file, folder or glob
    #[arg(long, value_name = "PATH")]
    exclude: Option<String>,
    /// How many steps to follow [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=3))]
    depth: Option<u32>,
    /// How many hits [default: 50]
    #[arg(long, value_name = "N", value_parser = limit_parser())]
    limit: Option<usize>,
    #[command(flatten)]
    code: CodeArgs,
}

fn relation(name: &str) -> Result<Relation, Error> {
    Relation::deserialize(StrDeserializer::new(name))
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let target = args.code.target.open()?;
    let request = ReferencesRequest {
        name: match args.relation {
            Relation::Importers | Relation::Imports => located(&target, &args.name),
            _ => args.name.clone(),
        },
        path: located_if_given(&target, args.path.as_ref()),
        exclude: located_if_given(&target, args.exclude.as_ref()),
        relation: args.relation,
        depth: args.depth,
        limit: args.limit,
    };
    answer(&target, &request, Reader::TERMINAL, args.code.form)
}
