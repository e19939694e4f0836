//! Prints a code tool's reply for a person, in colour and with paths relative to the working
//! directory.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use regex::{Captures, Regex};
use xerj_api::escape::one_line;

const PATH: Style = AnsiColor::Magenta.on_default();
const NUMBER: Style = AnsiColor::Green.on_default();
const MATCH: Style = AnsiColor::Red.on_default().bold();
/// The style of secondary text, such as notes and the name of the enclosing definition.
const SECONDARY: Style = Style::new().dimmed();

/// The value of `--color`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum ColorMode {
    Auto,
    Always,
    Never,
}

/// Finds the path, the line numbers and the matches in each line of a reply, and styles them.
pub(crate) struct ReplyPrinter {
    has_colour: bool,
    /// The directory that printed paths are made relative to. It is `None` for a pipe, which gets
    /// paths as the index stores them.
    working_dir: Option<PathBuf>,
    /// The folder that the reply's paths are relative to.
    root: PathBuf,
    /// The paths of the hits, which need not exist on this machine.
    cited: Vec<String>,
    /// The pattern whose matches are highlighted.
    pub(crate) highlight: Option<Regex>,
}

impl ReplyPrinter {
    pub(crate) fn new(when: ColorMode, root: PathBuf, cited: Vec<String>) -> Self {
        let has_colour = match when {
            ColorMode::Auto => AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            ColorMode::Always => true,
            ColorMode::Never => false,
        };
        let working_dir = std::env::current_dir().ok().filter(|_| io::stdout().is_terminal());
        Self { has_colour, working_dir, root, cited, highlight: None }
    }

    pub(crate) fn print(&self, body: &[String], notes: &[String]) -> Result<()> {
        let body = body.iter().map(|line| self.format_line(line));
        let lines = body.chain(notes.iter().map(|note| self.styled(SECONDARY, note)));
        super::write_stdout(&lines.map(|line| line + "\n").collect::<String>())
    }

    /// Styles one line of the form `path:7-9  in definition  text`, in which each part is optional.
    fn format_line(&self, line: &str) -> String {
        if !self.has_colour && self.working_dir.is_none() {
            return one_line(line).into();
        }
        let (indentation, rest) = line.split_at(line.len() - line.trim_start_matches(' ').len());
        let (path, rest) = rest.split_at(self.path_length(rest));
        let number = rest.strip_prefix(':').filter(|_| !path.is_empty()).unwrap_or(rest);
        let colon = &rest[..rest.len() - number.len()];
        let after = number
            .trim_start_matches(|c: char| c.is_ascii_digit() || (c == '-' && !colon.is_empty()));
        // Digits are a line number only if a separator follows them, which is not so in "5 files".
        let is_line_number = after.is_empty() || after.starts_with("  ") || after.starts_with('>');
        let (number, text) =
            number.split_at(if is_line_number { number.len() - after.len() } else { 0 });
        let enclosing = text.strip_prefix("  in ").filter(|_| !path.is_empty());
        let enclosing_length =
            enclosing.map_or(0, |name| "  in ".len() + name.find("  ").unwrap_or(name.len()));
        let (enclosing, text) = text.split_at(enclosing_length);
        let path = self.styled(PATH, &self.display_path(path));
        let number = self.styled(NUMBER, number);
        format!(
            "{indentation}{path}{colon}{number}{}{}",
            self.styled(SECONDARY, enclosing),
            self.highlight_matches(text)
        )
    }

    /// Returns the length of the path at the start of `line`, or 0 if the line does not start with
    /// one.
    fn path_length(&self, line: &str) -> usize {
        let is_file = |path: &str| {
            self.cited.iter().any(|cited| cited == path) || self.root.join(path).is_file()
        };
        let is_end =
            |offset: &usize| line[*offset..].starts_with(':') || line[*offset..].starts_with("  ");
        let ends = line.char_indices().map(|(offset, _)| offset).filter(is_end).chain([line.len()]);
        ends.take(4).find(|end| is_file(&line[..*end])).unwrap_or(0)
    }

    /// Rewrites a path of the reply so that it leads to the file from the working directory.
    fn display_path(&self, path: &str) -> String {
        let file = self.root.join(path);
        let Some(working_dir) =
            self.working_dir.as_ref().filter(|_| !path.is_empty() && file.is_file())
        else {
            return path.to_owned();
        };
        let shown = if working_dir.starts_with(&self.root) && self.root.is_absolute() {
            relative(&file, working_dir)
        } else {
            file.strip_prefix(working_dir).unwrap_or(&file).to_owned()
        };
        shown.to_string_lossy().into_owned()
    }

    /// Escapes `text`, and highlights the matches in it.
    fn highlight_matches(&self, text: &str) -> String {
        let text = one_line(text);
        let Some(highlight) = self.highlight.as_ref().filter(|_| self.has_colour) else {
            return text.into();
        };
        let (margin, rest) = text.split_at(text.len() - text.trim_start_matches([' ', '>']).len());
        format!(
            "{margin}{}",
            highlight.replace_all(rest, |found: &Captures<'_>| self.styled(MATCH, &found[0]))
        )
    }

    fn styled(&self, style: Style, text: &str) -> String {
        let style = if self.has_colour && !text.is_empty() { style } else { Style::new() };
        format!("{style}{}{style:#}", one_line(text))
    }
}

/// Returns the path of `file` relative to `working_dir`, with `..` components if necessary.
fn relative(file: &Path, working_dir: &Path) -> PathBuf {
    let mut candidates = working_dir.ancestors().enumerate().filter_map(|(steps, ancestor)| {
        Some(Path::new(&"../".repeat(steps)).join(file.strip_prefix(ancestor).ok()?))
    });
    candidates.next().unwrap_or_else(|| file.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_relative_to_the_working_directory_and_only_text_is_highlighted() {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join("tax one.py"), "").unwrap();
        let printer = ReplyPrinter {
            has_colour: true,
            working_dir: Some(root.path().join("src")),
            root: root.path().to_owned(),
            cited: Vec::new(),
            highlight: Regex::new("tax").ok(),
        };
        let formatted = |line| printer.format_line(line).replace("\x1b[", "<");
        assert_eq!(
            formatted("tax one.py:7-9  in tax  return tax(\x07)"),
            "<35m../tax one.py<0m:<32m7-9<0m<2m  in tax<0m  return <1m<31mtax<0m(\\u{7})"
        );
        assert_eq!(formatted(" 8  other.py:1"), " <32m8<0m  other.py:1");
        assert_eq!(formatted("5 files"), "5 files");
    }
}
