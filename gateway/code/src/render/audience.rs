//! Describes who reads a reply, which decides its size and the syntax of its hints.

use std::fmt::Display;

use crate::limits::BYTES_PER_TOKEN;
use crate::render::printed_size;

/// The maximum size of a reply to an agent. It is just below the 24,000 bytes at which the MCP
/// server truncates any reply.
const MAX_AGENT_BYTES: usize = 23_500;

/// The space that is reserved for the line of totals, which is written after the hits have been
/// fitted.
const TOTALS_BYTES: usize = 190;

/// The reader of a reply: an agent that uses MCP, or a person at a terminal.
#[derive(Clone, Copy, Debug)]
pub struct Audience {
    is_agent: bool,
    max_tokens: Option<usize>,
}

impl Audience {
    /// An agent, which pays for every byte and writes arguments as `limit=10`.
    pub const AGENT: Self = Self { is_agent: true, max_tokens: None };

    /// A person, who can scroll and pipe, and writes arguments as `--limit 10`.
    pub const TERMINAL: Self = Self { is_agent: false, max_tokens: None };

    /// Sets an explicit size limit, which replaces the tool's default budget.
    pub fn with_max_tokens(self, max_tokens: Option<usize>) -> Self {
        Self { max_tokens, ..self }
    }

    /// Returns whether the reader is an agent. A command's output may instead go to a pipe.
    pub(crate) fn is_agent(self) -> bool {
        self.is_agent
    }

    /// Returns the size that no reply to this audience may exceed.
    pub(crate) fn max_reply_bytes(self) -> usize {
        if self.is_agent { MAX_AGENT_BYTES } else { usize::MAX }
    }

    /// Returns the budget for a reply that shows selected lines. A terminal gets twice the default.
    pub(crate) fn budget_for_excerpts(self, default_bytes: usize) -> usize {
        self.budget(if self.is_agent { default_bytes } else { default_bytes.saturating_mul(2) })
    }

    /// Returns the budget for a reply that should be shown in full. A terminal has no limit by
    /// default.
    pub(crate) fn budget_for_full_text(self, default_bytes: usize) -> usize {
        self.budget(if self.is_agent { default_bytes } else { usize::MAX })
    }

    fn budget(self, default_bytes: usize) -> usize {
        let requested = self.max_tokens.map(|tokens| tokens.saturating_mul(BYTES_PER_TOKEN));
        requested.unwrap_or(default_bytes).min(self.max_reply_bytes())
    }

    /// Returns the maximum number of characters of a line that is quoted beside its location.
    pub(crate) fn line_width(self) -> usize {
        if self.is_agent { 160 } else { 300 }
    }

    /// Returns a `max_tokens` argument that would allow more than `budget`, or `None` if the budget
    /// is already at its maximum.
    pub(crate) fn more_tokens(self, budget: usize) -> Option<String> {
        let tokens = budget.saturating_mul(2).min(self.max_reply_bytes()) / BYTES_PER_TOKEN;
        let rounded = tokens.max(1).next_multiple_of(500);
        (budget < self.max_reply_bytes()).then(|| self.argument("max_tokens", rounded))
    }

    /// Formats the name of an argument, as `path` or `--path`.
    pub(crate) fn name(self, name: &str) -> String {
        if self.is_agent { name.to_owned() } else { format!("--{}", name.replace('_', "-")) }
    }

    /// Formats an argument with its value, as `limit=10` or `--limit 10`.
    pub(crate) fn argument(self, name: &str, value: impl Display) -> String {
        let separator = if self.is_agent { '=' } else { ' ' };
        format!("{}{separator}{}", self.name(name), self.quoted(&value.to_string()))
    }

    /// Formats a boolean argument that is switched on, as `literal=true` or `--literal`.
    pub(crate) fn flag(self, name: &str) -> String {
        if self.is_agent { format!("{name}=true") } else { self.name(name) }
    }

    /// Formats the name of a tool, as `xerj_grep` or `xerj grep`.
    pub(crate) fn tool(self, tool: &str) -> String {
        format!("xerj{}{tool}", if self.is_agent { '_' } else { ' ' })
    }

    /// Formats a call that reads a range of lines, as `xerj_read path=a.py:3-9` or
    /// `xerj read a.py:3-9`.
    pub(crate) fn read_call(self, path: &str, start: u32, end: u32) -> String {
        let location = self.quoted(&format!("{path}:{start}-{end}"));
        format!("{} {}{location}", self.tool("read"), if self.is_agent { "path=" } else { "" })
    }

    fn quoted(self, value: &str) -> String {
        if self.is_agent && value.contains(' ') {
            format!("\"{value}\"")
        } else if self.is_agent {
            value.to_owned()
        } else {
            shell_word(value)
        }
    }
}

/// Returns the part of `budget` that is left for hits after the notes and the totals.
pub(crate) fn bytes_for_hits(budget: usize, notes: &[String]) -> usize {
    budget.saturating_sub(printed_size(notes) + TOTALS_BYTES)
}

/// Quotes a value for the shell, if it needs quoting.
pub(crate) fn shell_word(value: &str) -> String {
    if value.chars().all(|character| character.is_alphanumeric() || "_-./:,@+".contains(character))
    {
        value.to_owned()
    } else {
        format!("'{}'", value.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_audience_has_its_own_syntax() {
        let hints = |audience: Audience| {
            [
                audience.argument("max_tokens", 9),
                audience.flag("literal"),
                audience.read_call("a b", 1, 2),
            ]
        };
        assert_eq!(
            hints(Audience::AGENT),
            ["max_tokens=9", "literal=true", "xerj_read path=\"a b:1-2\""]
        );
        assert_eq!(
            hints(Audience::TERMINAL),
            ["--max-tokens 9", "--literal", "xerj read 'a b:1-2'"]
        );
    }

    #[test]
    fn an_agent_cannot_exceed_the_maximum_size() {
        let greedy = Audience::AGENT.with_max_tokens(Some(usize::MAX));
        assert_eq!(greedy.budget_for_excerpts(1), MAX_AGENT_BYTES);
        assert_eq!(greedy.more_tokens(MAX_AGENT_BYTES), None);
    }
}
