//! A code cell. All of it is text, and the lines in the kernel's language are also code.

use xerj_input::Result;

use crate::{Code, Document};

/// The cell magics under which the kernel's own language goes on.
const WRAPPERS: &[&str] = &["capture", "debug", "memit", "prun", "px", "time", "timeit"];

pub(super) fn write(source: &str, extension: &str, document: &mut Document) -> Result<()> {
    let first_line = source.trim_start().lines().next().unwrap_or_default();
    if first_line.strip_prefix("%%").is_some_and(|magic| is_foreign(magic, extension)) {
        return document.line(source);
    }
    let (mut is_continued, mut is_in_string) = (false, false);
    for line in source.lines() {
        let number = document.next_line();
        document.line(line)?;
        if is_continued || (!is_in_string && is_magic(line.trim(), extension)) {
            is_continued = line.ends_with('\\');
            continue;
        }
        is_in_string ^= (line.matches("\"\"\"").count() + line.matches("'''").count()) % 2 == 1;
        match document.code.last_mut() {
            Some(code) if code.lines.end == number && code.extension == extension => {
                code.lines.end += 1;
            }
            _ => {
                let code = Code { lines: number..number + 1, extension: extension.to_owned() };
                document.code.push(code);
            }
        }
    }
    Ok(())
}

fn is_foreign(magic: &str, extension: &str) -> bool {
    match magic.split(char::is_whitespace).next().unwrap_or_default() {
        // MATLAB starts sections so.
        "" => false,
        "writefile" | "file" => !magic.trim_end().ends_with(&format!(".{extension}")),
        "python" | "python3" => extension != "py",
        name => !WRAPPERS.contains(&name),
    }
}

/// Whether IPython, and not the language, takes this line.
fn is_magic(line: &str, extension: &str) -> bool {
    let is_call = |text: &str| {
        text.starts_with('%') && text.trim_start_matches('%').starts_with(char::is_alphabetic)
    };
    if extension != "py" {
        return is_call(line);
    }
    let is_escape =
        |text: &str| is_call(text) || (text.starts_with('!') && !text.starts_with("!="));
    let is_name = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_.,* ".contains(c));
    let assigned = line.split_once('=').filter(|(names, _)| is_name(names));
    is_escape(line)
        || assigned.is_some_and(|(_, value)| is_escape(value.trim_start()))
        || ((line.starts_with('?') || line.ends_with('?')) && is_name(line.trim_matches('?')))
}
