//! Recognises the lines that hold nothing but a comment.

/// Returns the lines of `language` that are not comments. In doubt, a line counts as code.
pub(super) fn code_lines<'a>(
    lines: impl Iterator<Item = &'a str>,
    language: &str,
) -> impl Iterator<Item = &'a str> {
    let has_hash_comments =
        matches!(language, "bash" | "cmake" | "elixir" | "perl" | "python" | "ruby");
    // These comments are instructions to a compiler.
    let is_directive = |text: &str| text.starts_with("//go:") || text.starts_with("#!");
    let mut is_in_block = false;
    lines.filter(move |line| {
        let text = line.trim();
        if has_hash_comments {
            return !text.starts_with('#') || is_directive(text);
        }
        if !is_in_block && !text.starts_with("/*") {
            return !text.starts_with("//") || is_directive(text);
        }
        let after_block = text.split_once("*/").map(|(_, rest)| rest);
        is_in_block = after_block.is_none();
        after_block.is_some_and(|rest| !rest.is_empty())
    })
}
