//! A code tool's reply for a person: in colour, with paths that lead to their files from here.

use std::io::{
    IsTerminal, {self},
};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use regex::{Captures, Regex};
use xerj_api::escape::one_line;

const PATH: Style = AnsiColor::Magenta.on_default();
const NUMBER: Style = AnsiColor::Green.on_default();
const MATCH: Style = AnsiColor::Red.on_default().bold();
const ASIDE: Style = Style::new().dimmed();

/// When to colour.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum When {
    Auto,
    Always,
    Never,
}

pub(crate) struct Painter {
    has_colour: bool,
    /// Where a terminal or an editor looks for a path. A pipe gets paths as the index has them.
    here: Option<PathBuf>,
    /// The folder that the paths start at.
    root: PathBuf,
    /// Those of the hits, which need not be on this machine.
    cited: Vec<String>,
    /// What to pick out in the text.
    pub(crate) sought: Option<Regex>,
}

impl Painter {
    pub(crate) fn new(when: When, root: PathBuf, cited: Vec<String>) -> Self {
        let has_colour = match when {
            When::Auto => AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            When::Always => true,
            When::Never => false,
        };
        let here = std::env::current_dir().ok().filter(|_| io::stdout().is_terminal());
        Self { has_colour, here, root, cited, sought: None }
    }

    pub(crate) fn print(&self, body: &[String], notes: &[String]) -> Result<()> {
        let body = body.iter().map(|line| self.line(line));
        let lines = body.chain(notes.iter().map(|note| self.styled(ASIDE, note)));
        super::write_stdout(&lines.map(|line| line + "\n").collect::<String>())
    }

    fn line(&self, line: &str) -> String {
        if !self.has_colour && self.here.is_none() {
            return one_line(line).into();
        }
        let (indentation, rest) = line.split_at(line.len() - line.trim_start_matches(' ').len());
        let (path, rest) = rest.split_at(self.path_length(rest));
        let number = rest.strip_prefix(':').filter(|_| !path.is_empty()).unwrap_or(rest);
        let colon = &rest[..rest.len() - number.len()];
        let after = number
            .trim_start_matches(|c: char| c.is_ascii_digit() || (c == '-' && !colon.is_empty()));
        let is_column = after.is_empty() || after.starts_with("  ") || after.starts_with('>');
        let (number, text) =
            number.split_at(if is_column { number.len() - after.len() } else { 0 });
        let aside = text.strip_prefix("  in ").filter(|_| !path.is_empty());
        let (aside, text) =
            text.split_at(aside.map_or(0, |it| "  in ".len() + it.find("  ").unwrap_or(it.len())));
        let (path, number) =
            (self.styled(PATH, &self.as_seen_here(path)), self.styled(NUMBER, number));
        format!(
            "{indentation}{path}{colon}{number}{}{}",
            self.styled(ASIDE, aside),
            self.marked(text)
        )
    }

    /// Of the path that a line starts with, if it does.
    fn path_length(&self, line: &str) -> usize {
        let is_file =
            |path: &str| self.cited.iter().any(|it| it == path) || self.root.join(path).is_file();
        let is_end = |at: &usize| line[*at..].starts_with(':') || line[*at..].starts_with("  ");
        let ends = line.char_indices().map(|(at, _)| at).filter(is_end).chain([line.len()]);
        ends.take(4).find(|end| is_file(&line[..*end])).unwrap_or(0)
    }

    fn as_seen_here(&self, path: &str) -> String {
        let file = self.root.join(path);
        let Some(here) = self.here.as_ref().filter(|_| !path.is_empty() && file.is_file()) else {
            return path.to_owned();
        };
        let shown = match here.starts_with(&self.root) && self.root.is_absolute() {
            true => relative(&file, here),
            false => file.strip_prefix(here).unwrap_or(&file).to_owned(),
        };
        shown.to_string_lossy().into_owned()
    }

    fn marked(&self, text: &str) -> String {
        let text = one_line(text);
        let Some(sought) = self.sought.as_ref().filter(|_| self.has_colour) else {
            return text.into();
        };
        let (margin, rest) = text.split_at(text.len() - text.trim_start_matches([' ', '>']).len());
        format!(
            "{margin}{}",
            sought.replace_all(rest, |found: &Captures<'_>| self.styled(MATCH, &found[0]))
        )
    }

    fn styled(&self, style: Style, text: &str) -> String {
        let style = if self.has_colour && !text.is_empty() { style } else { Style::new() };
        format!("{style}{}{style:#}", one_line(text))
    }
}

fn relative(file: &Path, here: &Path) -> PathBuf {
    let mut ways = here.ancestors().enumerate().filter_map(|(steps, above)| {
        Some(Path::new(&"../".repeat(steps)).join(file.strip_prefix(above).ok()?))
    });
    ways.next().unwrap_or_else(|| file.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_lead_as_seen_here_and_only_the_text_is_searched_for_matches() {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join("tax one.py"), "").unwrap();
        let painter = Painter {
            has_colour: true,
            here: Some(root.path().join("src")),
            root: root.path().to_owned(),
            cited: Vec::new(),
            sought: Regex::new("tax").ok(),
        };
        let painted = |line| painter.line(line).replace("\x1b[", "<");
        assert_eq!(
            painted("tax one.py:7-9  in tax  return tax(\x07)"),
            "<35m../tax one.py<0m:<32m7-9<0m<2m  in tax<0m  return <1m<31mtax<0m(\\u{7})"
        );
        assert_eq!(painted(" 8  other.py:1"), " <32m8<0m  other.py:1");
        assert_eq!(painted("5 files"), "5 files");
    }
}
