//! Writes a code cell. Every line is indexed as text, and the lines in the kernel's language are
//! also marked as code.

use xerj_input::Result;

use crate::{CodeBlock, Document};

/// The cell magics, such as `%%time`, whose body is still in the kernel's language.
const WRAPPER_MAGICS: &[&str] = &["capture", "debug", "memit", "prun", "px", "time", "timeit"];

pub(super) fn write(source: &str, extension: &str, document: &mut Document) -> Result<()> {
    let first_line = source.trim_start().lines().next().unwrap_or_default();
    if first_line.strip_prefix("%%").is_some_and(|magic| switches_language(magic, extension)) {
        return document.push_line(source);
    }
    let mut is_magic_continued = false;
    let mut is_in_string = false;
    for line in source.lines() {
        let number = document.next_line();
        document.push_line(line)?;
        if is_magic_continued || (!is_in_string && is_magic(line.trim(), extension)) {
            is_magic_continued = line.ends_with('\\');
            continue;
        }
        let triple_quotes = line.matches("\"\"\"").count() + line.matches("'''").count();
        is_in_string ^= triple_quotes % 2 == 1;
        match document.code.last_mut() {
            Some(code) if code.lines.end == number && code.extension == extension => {
                code.lines.end += 1;
            }
            _ => {
                let code = CodeBlock { lines: number..number + 1, extension: extension.to_owned() };
                document.code.push(code);
            }
        }
    }
    Ok(())
}

/// Returns whether a cell magic, such as `%%bash`, switches the cell to another language.
fn switches_language(magic: &str, extension: &str) -> bool {
    match magic.split(char::is_whitespace).next().unwrap_or_default() {
        // In MATLAB, `%%` alone starts a section.
        "" => false,
        "writefile" | "file" => !magic.trim_end().ends_with(&format!(".{extension}")),
        "python" | "python3" => extension != "py",
        name => !WRAPPER_MAGICS.contains(&name),
    }
}

/// Returns whether a line is an IPython command rather than code in the kernel's language.
fn is_magic(line: &str, extension: &str) -> bool {
    let is_call = |text: &str| {
        text.starts_with('%') && text.trim_start_matches('%').starts_with(char::is_alphabetic)
    };
    if extension != "py" {
        return is_call(line);
    }
    let is_escape =
        |text: &str| is_call(text) || (text.starts_with('!') && !text.starts_with("!="));
    let is_name = |text: &str| {
        text.chars().all(|character| character.is_alphanumeric() || "_.,* ".contains(character))
    };
    let assigned = line.split_once('=').filter(|(names, _)| is_name(names));
    is_escape(line)
        || assigned.is_some_and(|(_, value)| is_escape(value.trim_start()))
        || ((line.starts_with('?') || line.ends_with('?')) && is_name(line.trim_matches('?')))
}
