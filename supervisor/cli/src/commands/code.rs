//! Generates a subcommand for each code tool, from the arguments that the tool declares.

use std::cell::LazyCell;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{ArgMatches, Args, FromArgMatches};
use regex::Regex;
use xerj_api::{Cites, CodeRequest, IndexState, Reply, ReplyTo, RunState};
use xerj_client::{Error, retry_transient};
use xerj_code::render::Audience;
use xerj_code::{Tool, tools};

use crate::commands::output::reply_printer::{ColorMode, ReplyPrinter};
use crate::commands::target::{SearchTarget, TargetArgs};
use crate::commands::usage::UsageError;
use crate::commands::{local_path, output};

/// The argument names that the node's error messages may suggest. They are rewritten as flags
/// before a message is printed.
const FLAGS_IN_MESSAGES: [&str; 5] = ["literal", "multiline", "context", "symbol", "outline"];

/// The command of one code tool, with its arguments.
pub(crate) struct CodeCommand {
    definition: CommandDefinition,
    arguments: ArgMatches,
}

/// A tool's subcommand, with the type of its request erased.
#[derive(Clone, Copy)]
struct CommandDefinition {
    name: &'static str,
    /// Whether the command behaves like grep, with only matches on stdout and exit code 1 if
    /// nothing matches.
    is_filter: bool,
    build_command: fn() -> clap::Command,
    run: fn(ArgMatches) -> Result<ExitCode>,
}

/// The flags that every code command takes.
#[derive(Args)]
struct SharedArgs {
    #[command(flatten)]
    output_args: OutputArgs,
    #[command(flatten)]
    target: TargetArgs,
}

/// The flags that control how a reply is printed.
#[derive(clap::Args, Clone, Copy)]
pub(crate) struct OutputArgs {
    /// Print the node's reply as JSON
    #[arg(long)]
    json: bool,
    /// When to colour; auto means on a terminal, unless NO_COLOR is set
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorMode,
}

impl CodeCommand {
    /// Returns the exit code for an error. It is 2 for a command like grep, where 1 means that
    /// nothing matched.
    pub(crate) fn failure_code(&self) -> u8 {
        if self.definition.is_filter { 2 } else { 1 }
    }

    pub(crate) fn run(self) -> Result<ExitCode> {
        (self.definition.run)(self.arguments)
    }
}

impl clap::Subcommand for CodeCommand {
    fn augment_subcommands(parent: clap::Command) -> clap::Command {
        parent.subcommands(definitions().iter().map(|definition| (definition.build_command)()))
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

/// Returns the definition of every code tool's subcommand.
fn definitions() -> Vec<CommandDefinition> {
    struct DefinitionCollector(Vec<CommandDefinition>);
    impl tools::Visitor for DefinitionCollector {
        fn visit<T: Tool>(&mut self) {
            self.0.push(CommandDefinition {
                name: T::COMMAND,
                is_filter: T::IS_FILTER,
                build_command: build_command::<T>,
                run: run::<T>,
            });
        }
    }
    let mut definitions = DefinitionCollector(Vec::new());
    tools::visit_all(&mut definitions);
    definitions.0
}

fn build_command<T: Tool>() -> clap::Command {
    let command = T::augment_args(clap::Command::new(T::COMMAND));
    let command = SharedArgs::augment_args(T::Shorthands::augment_args(command));
    let alias = Some(T::NAME).filter(|name| *name != T::COMMAND);
    command.about(T::SUMMARY).long_about(None).after_help(T::EXAMPLES).aliases(alias)
}

fn run<T: Tool>(mut arguments: ArgMatches) -> Result<ExitCode> {
    let shared = SharedArgs::from_arg_matches(&arguments)?;
    let mut max_tokens = None;
    if !T::NODE_APPLIES_MAX_TOKENS && !shared.output_args.json {
        // The lookup fails if the tool has no such argument, which leaves the limit unset.
        max_tokens = arguments.try_remove_one("max_tokens").unwrap_or_default();
    }
    let mut request = T::from_arg_matches(&arguments)?;

    // The target is opened lazily. Opening it may index a folder, and a mistake in the arguments
    // should be reported before that.
    let target = LazyCell::new(|| shared.target.open(&arguments));
    let locate = |path: &str| match (&*target, std::env::current_dir()) {
        (Ok(target), Ok(working_dir)) => local_path::resolve(path, &working_dir, &target.roots),
        _ => path.to_owned(),
    };
    request.complete(T::Shorthands::from_arg_matches(&arguments)?, &locate).map_err(UsageError)?;
    match &*target {
        Ok(target) => answer(
            target,
            &request,
            Audience::TERMINAL.with_max_tokens(max_tokens),
            shared.output_args,
        ),
        Err(error) => match error.downcast_ref() {
            Some(UsageError(message)) => bail!(UsageError(message)),
            None => bail!("{error:#}"),
        },
    }
}

/// Sends a request, and prints the reply.
pub(crate) fn answer<T: Tool>(
    target: &SearchTarget,
    request: &T,
    reader: Audience,
    output_args: OutputArgs,
) -> Result<ExitCode> {
    let mut reply = complete_reply(target, request)?;
    target.choose_path_style(&mut reply.indices);
    if output_args.json {
        output::print_json(&reply)?;
    } else {
        let mut page = request.render(&reply, reader);
        if request.lists_files() && !io::stdout().is_terminal() {
            // Each line is `path:count`, and a pipe gets only the path.
            for line in &mut page.body {
                line.truncate(line.rfind(':').unwrap_or(line.len()));
            }
        }
        let mut printer = printer(&reply, output_args.color);
        printer.highlight = request.highlight().and_then(|pattern| Regex::new(&pattern).ok());
        if T::IS_FILTER {
            printer.print(&page.body, &[])?;
            page.notes.iter().for_each(|line| output::note(line));
        } else {
            printer.print(&page.body, &page.notes)?;
        }
    }
    let found_nothing = T::IS_FILTER && reply.hits.is_empty();
    Ok(if found_nothing { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Returns a reply that covers every file. It waits for the indexing only if the node cannot give
/// one sooner.
fn complete_reply<T: Tool>(target: &SearchTarget, request: &T) -> Result<ReplyTo<T>> {
    let is_complete =
        |index: &IndexState| index.state == RunState::Completed || index.searched_on_disk.is_some();
    if T::SEARCHES_PENDING_FILES
        && target.is_indexing()
        && let Ok(reply) = send_request(target, request)
        && reply.indices.iter().all(is_complete)
    {
        return Ok(reply);
    }
    target.wait_for_runs()?;
    send_request(target, request)
}

fn send_request<R: CodeRequest>(target: &SearchTarget, request: &R) -> Result<ReplyTo<R>> {
    match retry_transient(|| target.client.call_tool(&target.index, request)) {
        Err(Error::Refused { status: 400, reason, .. }) => {
            let rewrite_as_flag = |reason: String, flag: &&str| {
                reason.replace(&format!("`{flag}`"), &format!("--{flag}"))
            };
            bail!(FLAGS_IN_MESSAGES.iter().fold(reason, rewrite_as_flag))
        }
        reply => Ok(reply?),
    }
}

fn printer<H: Cites, S>(reply: &Reply<H, S>, when: ColorMode) -> ReplyPrinter {
    // When a reply covers several folders, its paths are absolute and need no root.
    let root = match &reply.indices[..] {
        [first, others @ ..] if others.iter().all(|other| other.folder == first.folder) => {
            &*first.folder
        }
        _ => "",
    };
    ReplyPrinter::new(
        when,
        root.into(),
        reply.hits.iter().map(|hit| hit.file().1.to_owned()).collect(),
    )
}
