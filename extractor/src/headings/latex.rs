//! Finds the headings and the title of a LaTeX file. Macros are not expanded.

use xerj_documents::Heading;

/// The commands that start a section, from the outermost.
const SECTIONS: &[&str] = &[
    "part",
    "chapter",
    "section",
    "subsection",
    "subsubsection",
    "frametitle",
    "paragraph",
    "subparagraph",
];

/// The environments whose content is not LaTeX.
const VERBATIM: &[&str] = &["verbatim", "verbatim*", "Verbatim", "lstlisting", "minted", "comment"];

/// The commands whose argument is not part of the title that contains them.
const ASIDES: &[&str] = &["label", "thanks", "footnote", "index", "vspace", "hspace"];

/// A longer argument is assumed to have lost its closing brace.
const MAX_ARGUMENT_BYTES: usize = 1000;

/// Returns the headings. The outermost kind of section in the text has level 1.
pub(super) fn headings(text: &str, first_line: u32) -> Vec<Heading> {
    let code = without_comments(text);
    let mut headings = Vec::new();
    let mut open_environment = None;
    let mut offset = 0;
    for (number, line) in (first_line..).zip(code.split_inclusive('\n')) {
        let rest = code[offset + line.len() - line.trim_start().len()..].strip_prefix('\\');
        offset += line.len();
        if let Some(name) = open_environment {
            open_environment =
                open_environment.filter(|_| !line.contains(&format!("\\end{{{name}}}")));
            continue;
        }
        let Some(rest) = rest.filter(|_| !line.trim().is_empty()) else { continue };
        let (command, rest) = split_command(rest);
        if command == "begin" {
            let name = argument(rest).map(|(name, _)| name);
            open_environment =
                name.filter(|name| VERBATIM.contains(name) && !line.contains("\\end{"));
        } else if let Some((level, _)) = (1..).zip(SECTIONS).find(|(_, name)| **name == command)
            && let Some((title, _)) = argument(rest)
        {
            headings.push(Heading { line: number, level, text: words(title) });
        }
    }
    headings.retain(|heading| !heading.text.is_empty() && !heading.text.starts_with("#1"));
    let outermost = headings.iter().map(|heading| heading.level).min().unwrap_or(1);
    headings.iter_mut().for_each(|heading| heading.level -= outermost - 1);
    headings
}

pub(super) fn title(text: &str) -> Option<String> {
    let code = without_comments(text);
    let mut uses = code.match_indices("\\title").map(|(offset, name)| &code[offset + name.len()..]);
    uses.find_map(argument).map(|(title, _)| words(title))
}

/// Removes each comment, and keeps the number of lines.
fn without_comments(text: &str) -> String {
    let lines = text
        .lines()
        .map(|line| &line[..find_unescaped(line, |sign| sign == '%').unwrap_or(line.len())]);
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// Returns the offset of the first character that is wanted and does not follow a backslash.
fn find_unescaped(text: &str, mut is_wanted: impl FnMut(char) -> bool) -> Option<usize> {
    let mut is_escaped = false;
    text.find(|character| {
        let was_escaped = is_escaped;
        is_escaped = !was_escaped && character == '\\';
        !was_escaped && is_wanted(character)
    })
}

/// Splits the text after a backslash into the name of the command and the rest.
fn split_command(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(text.len()))
}

/// Returns the argument in braces that follows a command's name, and the text after it. A star and
/// a short title in brackets may come first.
fn argument(text: &str) -> Option<(&str, &str)> {
    let window = &text[..text.floor_char_boundary(MAX_ARGUMENT_BYTES)];
    let mut rest = window.trim_start_matches('*').trim_start();
    if rest.starts_with('[') {
        rest = rest.split_once(']')?.1.trim_start();
    }
    let inside = rest.strip_prefix('{')?;
    let mut depth = 1;
    let length = find_unescaped(inside, |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    })?;
    Some((&inside[..length], &text[window.len() - inside.len() + length + 1..]))
}

/// Returns the words of a title, without the commands that format them.
fn words(title: &str) -> String {
    let mut text = String::new();
    let mut rest = title;
    while let Some((before, after)) = rest.split_once('\\') {
        text.push_str(&before.replace('~', " "));
        let (command, after) = split_command(after);
        rest = after;
        if command.is_empty() {
            // This is an escaped sign, a line break or an accent.
            let mut characters = after.chars();
            match characters.next() {
                Some(sign @ ('&' | '%' | '$' | '#' | '_')) => text.push(sign),
                Some('\\' | ' ' | ',') => text.push(' '),
                _ => {}
            }
            rest = characters.as_str();
        } else if ASIDES.contains(&command) {
            rest = argument(after).map_or(after, |(_, rest)| rest);
        } else if !is_formatting(command, after) {
            // The name of a command such as `\LaTeX` or `\alpha` is the best text for it.
            text.push_str(command);
        }
    }
    text.push_str(&rest.replace('~', " "));
    text.replace(['{', '}'], "").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_formatting(command: &str, after: &str) -> bool {
    const SWITCHES: &[&str] =
        &["bf", "it", "em", "tt", "sc", "bfseries", "small", "large", "huge", "protect"];
    SWITCHES.contains(&command.to_ascii_lowercase().as_str())
        || (after.starts_with('{') && !after.starts_with("{}"))
}
