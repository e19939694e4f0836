//! Who reads a reply: how much they want, and how they would ask for more.

use std::fmt::Display;

use crate::render::size;

/// Just inside the 24,000 bytes at which the MCP server cuts any reply.
const AGENT_CEILING: usize = 23_500;

const BYTES_PER_TOKEN: usize = 4;

/// Kept free for the line of totals, which is written after the hits are cut.
const TOTALS_BYTES: usize = 160;

/// An agent over MCP, or someone at a command line.
#[derive(Clone, Copy, Debug)]
pub struct Reader {
    is_agent: bool,
    max_tokens: Option<usize>,
}

impl Reader {
    /// Pays for each byte, and writes `limit=10`.
    pub const AGENT: Self = Self { is_agent: true, max_tokens: None };

    /// Can scroll and pipe, and writes `--limit 10`.
    pub const TERMINAL: Self = Self { is_agent: false, max_tokens: None };

    /// A size that was asked for replaces the tool's own budget.
    pub fn with_max_tokens(self, max_tokens: Option<usize>) -> Self {
        Self { max_tokens, ..self }
    }

    pub(crate) fn ceiling(self) -> usize {
        if self.is_agent { AGENT_CEILING } else { usize::MAX }
    }

    /// The bytes for a reply that shows a choice of lines. A terminal gets twice the `usual`.
    pub(crate) fn budget_for_excerpts(self, usual: usize) -> usize {
        self.budget(if self.is_agent { usual } else { usual.saturating_mul(2) })
    }

    /// The bytes for a reply that is only right when whole. A terminal gets all of it.
    pub(crate) fn budget_for_whole(self, usual: usize) -> usize {
        self.budget(if self.is_agent { usual } else { usize::MAX })
    }

    fn budget(self, usual: usize) -> usize {
        let asked = self.max_tokens.map(|tokens| tokens.saturating_mul(BYTES_PER_TOKEN));
        asked.unwrap_or(usual).min(self.ceiling())
    }

    /// The characters of a line that is quoted beside its location.
    pub(crate) fn line_width(self) -> usize {
        if self.is_agent { 160 } else { 300 }
    }

    /// The argument that gets more than `budget`, if any does.
    pub(crate) fn more_tokens(self, budget: usize) -> Option<String> {
        let tokens = budget.saturating_mul(2).min(self.ceiling()) / BYTES_PER_TOKEN;
        let rounded = tokens.max(1).next_multiple_of(500);
        (budget < self.ceiling()).then(|| self.argument("max_tokens", rounded))
    }

    /// `path` or `--path`.
    pub(crate) fn name(self, name: &str) -> String {
        if self.is_agent { name.to_owned() } else { format!("--{}", name.replace('_', "-")) }
    }

    /// `limit=10` or `--limit 10`.
    pub(crate) fn argument(self, name: &str, value: impl Display) -> String {
        let joint = if self.is_agent { '=' } else { ' ' };
        format!("{}{joint}{}", self.name(name), self.quoted(&value.to_string()))
    }

    /// `literal=true` or `--literal`.
    pub(crate) fn flag(self, name: &str) -> String {
        if self.is_agent { format!("{name}=true") } else { self.name(name) }
    }

    /// `xerj_grep` or `xerj grep`.
    pub(crate) fn tool(self, tool: &str) -> String {
        format!("xerj{}{tool}", if self.is_agent { '_' } else { ' ' })
    }

    /// `xerj_read path=a.py:3-9` or `xerj read a.py:3-9`.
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

/// What `budget` leaves for hits beside `notes` and the totals.
pub(crate) fn room(budget: usize, notes: &[String]) -> usize {
    budget.saturating_sub(size(notes) + TOTALS_BYTES)
}

/// A value as a shell must be given it.
pub(crate) fn shell_word(value: &str) -> String {
    if value.chars().all(|c| c.is_alphanumeric() || "_-./:,@+".contains(c)) {
        value.to_owned()
    } else {
        format!("'{}'", value.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reader_has_a_spelling() {
        let spelt = |reader: Reader| {
            [
                reader.argument("max_tokens", 9),
                reader.flag("literal"),
                reader.read_call("a b", 1, 2),
            ]
        };
        assert_eq!(
            spelt(Reader::AGENT),
            ["max_tokens=9", "literal=true", "xerj_read path=\"a b:1-2\""]
        );
        assert_eq!(spelt(Reader::TERMINAL), ["--max-tokens 9", "--literal", "xerj read 'a b:1-2'"]);
    }

    #[test]
    fn an_agent_cannot_ask_past_the_ceiling() {
        let greedy = Reader::AGENT.with_max_tokens(Some(usize::MAX));
        assert_eq!(greedy.budget_for_excerpts(1), AGENT_CEILING);
        assert_eq!(greedy.more_tokens(AGENT_CEILING), None);
    }
}
