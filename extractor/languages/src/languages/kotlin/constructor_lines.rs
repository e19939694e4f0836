//! Joins a primary constructor to the name of its class, if it is written on a later line.
//!
//! The grammar ends the class at the line break, and reads its body as a lambda.

/// The number of lines of modifiers and annotations that may precede the constructor.
const MAX_MODIFIER_LINES: usize = 8;
const MODIFIERS: &[&str] = &["actual", "internal", "private", "protected", "public"];

/// Replaces the line breaks before each such constructor with spaces, if there are any.
pub(super) fn join(text: &str) -> Option<String> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let mut parser_input = String::with_capacity(text.len());
    let mut joined_until = 0;
    for (number, line) in lines.iter().enumerate() {
        let is_bare_header = line.contains("class ") && !line.contains(['{', '(', '/']);
        if is_bare_header && let Some(distance) = lines_before_constructor(&lines[number + 1..]) {
            joined_until = number + distance + 1;
        }
        if number < joined_until && is_comment(line) {
            parser_input.push_str(&" ".repeat(line.len()));
        } else if number < joined_until {
            parser_input.push_str(&line.replace(['\r', '\n'], " "));
        } else {
            parser_input.push_str(line);
        }
    }
    (parser_input != text).then_some(parser_input)
}

/// Returns the number of lines before the keyword `constructor`, if they hold only modifiers.
fn lines_before_constructor(lines: &[&str]) -> Option<usize> {
    let is_modifier = |word: &&str| word.starts_with('@') || MODIFIERS.contains(word);
    for (distance, line) in lines.iter().take(MAX_MODIFIER_LINES).enumerate() {
        if !is_comment(line)
            && let Some(word) = line.split_whitespace().find(|word| !is_modifier(word))
        {
            return word.starts_with("constructor").then_some(distance);
        }
    }
    None
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with("//")
}
