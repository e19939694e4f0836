//! Generates shell completions and man pages from the definition of the command line.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::arguments::Arguments;

pub(crate) fn completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut without_hidden(&Arguments::command()), "xerj", &mut script);
    print(&script)
}

/// Copies `command` without its hidden arguments and subcommands, which the completion generators
/// would otherwise include.
fn without_hidden(command: &Command) -> Command {
    Command::new("xerj")
        .version(env!("CARGO_PKG_VERSION"))
        .args(command.get_arguments().filter(|argument| !argument.is_hide_set()))
        .subcommands(command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()))
}

/// Prints the main man page, or writes a page for every command to `folder`.
pub(crate) fn man(folder: Option<&Path>) -> Result<()> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let Some(folder) = folder else { return print(page(&Man::new(command))?.as_bytes()) };
    let written = fs::create_dir_all(folder).and_then(|()| write_pages(&command, folder));
    written.with_context(|| format!("cannot write to {}; name another folder", folder.display()))
}

fn write_pages(command: &Command, folder: &Path) -> io::Result<()> {
    let man = Man::new(command.clone());
    fs::write(folder.join(man.get_filename()), page(&man)?)?;
    let mut shown = command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set());
    shown.try_for_each(|subcommand| write_pages(subcommand, folder))
}

/// Renders a man page. The examples keep their line breaks, which would otherwise be reflowed like
/// prose.
fn page(man: &Man) -> io::Result<String> {
    let mut page = Vec::new();
    man.render(&mut page)?;
    Ok(String::from_utf8_lossy(&page).replace(".SH EXTRA\nExamples:\n", ".SH EXAMPLES\n.nf\n"))
}

fn print(bytes: &[u8]) -> Result<()> {
    match io::stdout().write_all(bytes) {
        // A reader such as `head` closes the pipe when it has read enough, which is not an error.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write the output"),
    }
}
