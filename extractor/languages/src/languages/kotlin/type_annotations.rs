//! Hides the annotation of a function type, as in `@Composable () -> Unit`.
//!
//! The grammar takes the type's parameters for the annotation's arguments, and the resulting error
//! can swallow the rest of the file.

/// Returns the text without such annotations, or `None` if it has none.
pub(super) fn hide(text: &str) -> Option<String> {
    let mut parser_input: Option<String> = None;
    for (start, _) in text.match_indices('@') {
        // In `return@forEach (1)`, the `@` belongs to a label.
        if text[..start].ends_with(is_name_character) {
            continue;
        }
        let after_name = text[start + 1..].trim_start_matches(is_path_character);
        let rest = after_name.strip_prefix("()").filter(|rest| precedes_function_type(rest));
        let rest = rest.unwrap_or(after_name);
        let end = text.len() - rest.len();
        if end > start + 1 && precedes_function_type(rest) {
            let parser_input = parser_input.get_or_insert_with(|| text.to_owned());
            parser_input.replace_range(start..end, &" ".repeat(end - start));
        }
    }
    parser_input
}

/// Returns whether `text` starts with a space and a function type. The arguments of an annotation
/// would follow its name directly.
fn precedes_function_type(text: &str) -> bool {
    let function_type = text.trim_start();
    let function_type = function_type.strip_prefix("suspend ").unwrap_or(function_type);
    let parameters = function_type
        .trim_start_matches(|character| is_path_character(character) || "*<>?".contains(character));
    let receiver = &function_type[..function_type.len() - parameters.len()];
    text.starts_with(char::is_whitespace)
        && parameters.starts_with('(')
        && (receiver.is_empty() || receiver.ends_with('.'))
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_path_character(character: char) -> bool {
    is_name_character(character) || character == '.'
}
