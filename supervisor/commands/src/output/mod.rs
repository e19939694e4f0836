//! All that the commands print.
//!
//! File names and text come from users' files. Every write goes through this module, which spells
//! out the characters that a terminal would obey.

pub(crate) mod table;
pub(crate) mod units;

use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

/// Writes lines to stdout; each stays one line.
pub(crate) fn print(lines: &[String]) -> Result<()> {
    write_stdout(&lines.iter().map(|line| one_line(line) + "\n").collect::<String>())
}

/// Writes one line of JSON to stdout.
pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    write_stdout(&(json_line(value)? + "\n"))
}

/// Writes one line to stderr, where a failure has nobody to be reported to.
pub(crate) fn note(line: &str) {
    let _ = io::stderr().write_all((one_line(line) + "\n").as_bytes());
}

fn write_stdout(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write the output"),
    }
}

fn one_line(text: &str) -> String {
    escape(text, |c| c.escape_default().to_string())
}

/// JSON escapes only the first 32 control characters by itself.
fn json_line(value: &impl Serialize) -> Result<String> {
    Ok(escape(&serde_json::to_string(value)?, |c| format!("\\u{:04x}", u32::from(c))))
}

fn escape(text: &str, spell: fn(char) -> String) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if (c.is_control() && c != '\t') || reorders_text {
            escaped.push_str(&spell(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(
            one_line("a\x1b[2J\n\r\u{9b}\u{202e}\té"),
            "a\\u{1b}[2J\\n\\r\\u{9b}\\u{202e}\té"
        );
    }

    #[test]
    fn json_keeps_its_meaning() {
        let text = "\x1b\x7f\u{9b}\u{202e}é";
        let line = json_line(&text).unwrap();
        assert_eq!(line, "\"\\u001b\\u007f\\u009b\\u202eé\"");
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), text);
    }
}
