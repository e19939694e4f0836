//! Hides the numbers in initialiser lists.
//!
//! A table of numbers defines and uses no name, but it is the slowest kind of text to parse,
//! because it has a token for every few bytes.

use super::head::TokenizedCode;
use super::tokens::{LITERAL, blank};

/// Blanks each element of an initialiser list that consists of numbers, together with its comma.
pub(super) fn hide_numeric_elements(code: &TokenizedCode, parser_input: &mut [u8]) {
    let mut list_end = 0;
    let mut at = 1;
    while at < code.tokens.len() {
        if at >= list_end {
            let starts_list = code.token_kind(at) == b'{' && code.token_kind(at - 1) == b'=';
            if starts_list {
                list_end = code.tokens[at].closing_index;
            }
            at += 1;
        } else if let Some(end) = end_of_numeric_element(code, at) {
            code.tokens[at..end].iter().for_each(|token| blank(parser_input, token.bytes.clone()));
            at = end;
        } else if matches!(code.token_kind(at), b'(' | b'[') {
            // The arguments of a call are not elements.
            at = code.after(at);
        } else {
            at += 1;
        }
    }
}

/// If a number, or a flat list of numbers, starts at `at` and a comma follows it, returns the index
/// after that comma.
fn end_of_numeric_element(code: &TokenizedCode, at: usize) -> Option<usize> {
    let is_number = |index: usize| {
        code.token_kind(index) == LITERAL
            && code.text.as_bytes()[code.tokens[index].bytes.start].is_ascii_digit()
    };
    let is_list_of_numbers = || {
        let mut inner = at + 1..code.tokens[at].closing_index;
        code.token_kind(at) == b'{'
            && inner.all(|index| is_number(index) || matches!(code.token_kind(index), b',' | b'-'))
    };
    let comma = code.after(at);
    let is_element =
        matches!(code.token_kind(at - 1), b'{' | b',') && code.token_kind(comma) == b',';
    (is_element && (is_number(at) || is_list_of_numbers())).then_some(comma + 1)
}

#[cfg(test)]
mod tests {
    use super::super::{Dialect, without_macros};

    #[test]
    fn only_whole_numeric_elements_are_hidden() {
        let text =
            "int a[] = {1, {2, -3}, 4 + B, f(5, 6, 7), .c = 8, {9, D}, 0};\nint e = g(1, 2, 3);";
        let hidden = without_macros(text, Dialect::C).unwrap();
        assert_eq!(hidden.replace(' ', ""), "inta[]={4+B,f(5,6,7),.c=8,{D},0};\ninte=g(1,2,3);");
    }
}
