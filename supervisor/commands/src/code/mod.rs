//! The code tools as commands. Each module turns its arguments into a request.

pub(crate) mod def;
pub(crate) mod find;
pub(crate) mod grep;
pub(crate) mod map;
pub(crate) mod read;
pub(crate) mod refs;

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::builder::RangedU64ValueParser;
use xerj_api::{Cites, CodeRequest, MAX_LIMIT, Reply, ReplyTo};
use xerj_client::{Error, through_restarts};
use xerj_render::{Reader, Render};

use crate::output::paint::{Painter, When};
use crate::target::{Target, TargetArgs};
use crate::{local_path, output};

/// Arguments that the node's messages name as cures, and that are flags here.
const FLAGS_IN_MESSAGES: [&str; 4] = ["literal", "context", "symbol", "outline"];

/// What every code command takes.
#[derive(clap::Args)]
struct CodeArgs {
    #[command(flatten)]
    form: Form,
    #[command(flatten)]
    target: TargetArgs,
}

/// How a reply is printed.
#[derive(clap::Args, Clone, Copy)]
pub(crate) struct Form {
    /// Print the node's reply as JSON
    #[arg(long)]
    json: bool,
    /// When to colour; auto means on a terminal, unless NO_COLOR is set
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: When,
}

/// Which files to look in.
#[derive(clap::Args)]
struct NarrowingArgs {
    /// Only this file, folder or glob
    #[arg(long)]
    path: Option<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    exclude: Option<String>,
    /// Only files in this language
    #[arg(long, short = 't', value_name = "NAME")]
    language: Option<String>,
}

fn limit_parser() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_LIMIT as u64)
}

/// A path as the node must be told it.
fn located(target: &Target, given: &str) -> String {
    match std::env::current_dir() {
        Ok(here) => local_path::resolve(given, &here, &target.roots),
        Err(_) => given.to_owned(),
    }
}

fn located_if_given(target: &Target, given: Option<&String>) -> Option<String> {
    given.map(|given| located(target, given))
}

fn ask<R: CodeRequest>(target: &Target, request: &R) -> Result<ReplyTo<R>> {
    match through_restarts(|| target.client.ask(&target.index, request)) {
        Err(Error::Refused { status: 400, reason, .. }) => {
            let respell = |reason: String, flag: &&str| {
                reason.replace(&format!("`{flag}`"), &format!("--{flag}"))
            };
            bail!(FLAGS_IN_MESSAGES.iter().fold(reason, respell))
        }
        reply => Ok(reply?),
    }
}

fn painter<H: Cites, S>(reply: &Reply<H, S>, when: When) -> Painter {
    // Among several folders, paths are whole.
    let root = match &reply.indices[..] {
        [first, others @ ..] if others.iter().all(|it| it.folder == first.folder) => &*first.folder,
        _ => "",
    };
    Painter::new(when, root.into(), reply.hits.iter().map(|hit| hit.file().1.to_owned()).collect())
}

/// Asks, and prints the reply.
pub(crate) fn answer<R: Render>(
    target: &Target,
    request: &R,
    reader: Reader,
    form: Form,
) -> Result<ExitCode> {
    let reply = ask(target, request)?;
    if form.json {
        output::print_json(&reply)?;
    } else {
        let page = request.render(&reply, reader);
        painter(&reply, form.color).print(&page.body, &page.notes)?;
    }
    Ok(ExitCode::SUCCESS)
}
