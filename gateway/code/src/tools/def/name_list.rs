//! Splits the `name` argument of `def` into the names that it lists.

/// Splits `text` at line ends, and at the commas that are not part of a name. A comma is part of
/// one inside brackets or double quotes, as in `Map<K, V>`, and in C++'s `operator,`.
pub(crate) fn split_names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    let mut is_quoted = false;
    for (offset, character) in text.char_indices() {
        let before = &text[start..offset];
        let after = &text[offset + character.len_utf8()..];
        // A bracket that is never closed is an operator, such as Ruby's `<<`.
        let is_closed_by = |closing: char| after.contains(closing);
        match character {
            '"' => is_quoted = !is_quoted && is_closed_by('"'),
            _ if is_quoted => {}
            '<' | '>' if is_operator(before.trim_end_matches(['<', '=', '-'])) => {}
            '>' if before.ends_with('-') => {}
            '<' => depth += usize::from(is_closed_by('>')),
            '(' => depth += usize::from(is_closed_by(')')),
            '[' => depth += usize::from(is_closed_by(']')),
            '{' => depth += usize::from(is_closed_by('}')),
            '>' | ')' | ']' | '}' => depth = depth.saturating_sub(1),
            // In `operator, open` the word is an ordinary name.
            ',' if is_operator(before)
                && (after.trim().is_empty() || after.trim_start().starts_with([',', '('])) => {}
            ',' | '\n' if depth == 0 => {
                names.push(before.trim());
                start = offset + 1;
            }
            _ => {}
        }
    }
    names.push(text[start..].trim());
    names.retain(|name| !name.is_empty());
    names
}

/// Returns whether `text` ends with the keyword `operator`.
fn is_operator(text: &str) -> bool {
    let is_in_word = |character: char| character == '_' || character.is_alphanumeric();
    text.trim_end().strip_suffix("operator").is_some_and(|before| !before.ends_with(is_in_word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commas_between_names_separate() {
        for (text, expected) in [
            ("a, B.c,d,", &["a", "B.c", "d"][..]),
            ("Map<K, V>, add(int, int)", &["Map<K, V>", "add(int, int)"]),
            ("V::operator,", &["V::operator,"]),
            ("operator,, operator,(A, B), a", &["operator,", "operator,(A, B)", "a"]),
            ("operator<, operator>>, operator, a", &["operator<", "operator>>", "operator", "a"]),
            (r#"a."b,c", A->b, A#<<, d"#, &[r#"a."b,c""#, "A->b", "A#<<", "d"]),
        ] {
            assert_eq!(split_names(text), expected);
        }
    }
}
