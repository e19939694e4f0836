//! Prints the commands' output, except for exported documents and MCP messages.
//!
//! File names and text come from users' files, so this module escapes the control characters that a
//! terminal would act on.

pub(crate) mod reply_printer;
pub(crate) mod table;
pub(crate) mod units;

use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;
use xerj_api::escape::one_line;

/// Writes lines to stdout. A line break inside a line is escaped.
pub(crate) fn print(lines: &[String]) -> Result<()> {
    write_stdout(&lines.iter().map(|line| format!("{}\n", one_line(line))).collect::<String>())
}

/// Writes one line of JSON to stdout.
pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    write_stdout(&format!("{}\n", xerj_api::escape::json(&serde_json::to_string(value)?)))
}

/// Writes one line to stderr. A failure is ignored, because there is nowhere to report it.
pub(crate) fn note(line: &str) {
    let _ = io::stderr().write_all(format!("{}\n", one_line(line)).as_bytes());
}

fn write_stdout(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // A reader such as `head` closes the pipe when it has read enough, which is not an error.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write the output"),
    }
}
