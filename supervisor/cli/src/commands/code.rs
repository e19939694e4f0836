//! Gives each code tool a command, whose flags come from the tool's own declaration.

use std::cell::LazyCell;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{ArgMatches, Args, FromArgMatches};
use regex::Regex;
use xerj_api::{Cites, CodeRequest, Reply, ReplyTo};
use xerj_client::{Error, through_restarts};
use xerj_code::render::Reader;
use xerj_code::{Tool, tools};

use crate::commands::output::paint::{Painter, When};
use crate::commands::target::{Target, TargetArgs};
use crate::commands::usage::UsageError;
use crate::commands::{local_path, output};

/// Arguments that the node's messages suggest, and that are flags here.
const FLAGS_IN_MESSAGES: [&str; 4] = ["literal", "context", "symbol", "outline"];

/// The command of one code tool, with its arguments.
pub(crate) struct CodeCommand {
    definition: Definition,
    arguments: ArgMatches,
}

/// A tool's command, without the type of its request.
#[derive(Clone, Copy)]
struct Definition {
    name: &'static str,
    is_filter: bool,
    describe: fn() -> clap::Command,
    run: fn(ArgMatches) -> Result<ExitCode>,
}

/// The flags that every code command takes.
#[derive(Args)]
struct SharedArgs {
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

impl CodeCommand {
    /// The exit code for an error. For a command like grep, 1 means that nothing matched.
    pub(crate) fn failure_code(&self) -> u8 {
        if self.definition.is_filter { 2 } else { 1 }
    }

    pub(crate) fn run(self) -> Result<ExitCode> {
        (self.definition.run)(self.arguments)
    }
}

impl clap::Subcommand for CodeCommand {
    fn augment_subcommands(parent: clap::Command) -> clap::Command {
        parent.subcommands(definitions().iter().map(|definition| (definition.describe)()))
    }

    fn augment_subcommands_for_update(parent: clap::Command) -> clap::Command {
        Self::augment_subcommands(parent)
    }

    fn has_subcommand(name: &str) -> bool {
        definitions().iter().any(|definition| definition.name == name)
    }
}

impl FromArgMatches for CodeCommand {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let command = matches.subcommand().and_then(|(name, arguments)| {
            let definition =
                definitions().into_iter().find(|definition| definition.name == name)?;
            Some(Self { definition, arguments: arguments.clone() })
        });
        command.ok_or_else(|| clap::Error::new(clap::error::ErrorKind::InvalidSubcommand))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn definitions() -> Vec<Definition> {
    struct Definitions(Vec<Definition>);
    impl tools::Visitor for Definitions {
        fn visit<T: Tool>(&mut self) {
            self.0.push(Definition {
                name: T::COMMAND,
                is_filter: T::IS_FILTER,
                describe: describe::<T>,
                run: run::<T>,
            });
        }
    }
    let mut definitions = Definitions(Vec::new());
    tools::visit_all(&mut definitions);
    definitions.0
}

fn describe<T: Tool>() -> clap::Command {
    let command = T::augment_args(clap::Command::new(T::COMMAND));
    let command = SharedArgs::augment_args(T::Shorthands::augment_args(command));
    let alias = Some(T::NAME).filter(|name| *name != T::COMMAND);
    command.about(T::SUMMARY).long_about(None).after_help(T::EXAMPLES).aliases(alias)
}

fn run<T: Tool>(mut arguments: ArgMatches) -> Result<ExitCode> {
    let shared = SharedArgs::from_arg_matches(&arguments)?;
    let mut max_tokens = None;
    if !T::NODE_APPLIES_MAX_TOKENS && !shared.form.json {
        // This fails for a tool that has no such argument.
        max_tokens = arguments.try_remove_one("max_tokens").unwrap_or_default();
    }
    let mut request = T::from_arg_matches(&arguments)?;

    // Opening the target may index a folder, which a mistake in the arguments should not wait for.
    let target = LazyCell::new(|| shared.target.open());
    let locate = |path: &str| match (&*target, std::env::current_dir()) {
        (Ok(target), Ok(working_dir)) => local_path::resolve(path, &working_dir, &target.roots),
        _ => path.to_owned(),
    };
    request.complete(T::Shorthands::from_arg_matches(&arguments)?, &locate).map_err(UsageError)?;
    match &*target {
        Ok(target) => {
            answer(target, &request, Reader::TERMINAL.with_max_tokens(max_tokens), shared.form)
        }
        Err(error) => match error.downcast_ref() {
            Some(UsageError(message)) => bail!(UsageError(message)),
            None => bail!("{error:#}"),
        },
    }
}

/// Sends a request, and prints the reply.
pub(crate) fn answer<T: Tool>(
    target: &Target,
    request: &T,
    reader: Reader,
    form: Form,
) -> Result<ExitCode> {
    let reply = ask(target, request)?;
    if form.json {
        output::print_json(&reply)?;
    } else {
        let mut page = request.render(&reply, reader);
        if request.lists_files() && !io::stdout().is_terminal() {
            // Each line is `path:count`.
            for line in &mut page.body {
                line.truncate(line.rfind(':').unwrap_or(line.len()));
            }
        }
        let mut painter = painter(&reply, form.color);
        painter.sought = request.highlight().and_then(|pattern| Regex::new(&pattern).ok());
        if T::IS_FILTER {
            painter.print(&page.body, &[])?;
            page.notes.iter().for_each(|line| output::note(line));
        } else {
            painter.print(&page.body, &page.notes)?;
        }
    }
    Ok(ExitCode::from(u8::from(T::IS_FILTER && reply.hits.is_empty())))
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
