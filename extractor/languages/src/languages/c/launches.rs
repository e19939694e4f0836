//! Hides the configuration of a CUDA or HIP kernel launch, which the grammars cannot parse.

use super::head::TokenizedCode;
use super::tokens::hide;

/// The maximum number of tokens and bracketed groups in a launch configuration.
const MAX_CONFIGURATION_TOKENS: usize = 128;

/// Rewrites each `kernel<<<blocks, threads>>>(data)` as the ordinary call `kernel(data)`.
pub(super) fn hide_launch_configurations(code: &TokenizedCode, parser_input: &mut [u8]) {
    for start in memchr::memmem::find_iter(code.text.as_bytes(), b"<<<") {
        // The brackets are not a token if they are in a comment or a string.
        if let Ok(open) = code.tokens.binary_search_by_key(&start, |token| token.bytes.start)
            && let Some(arguments) = arguments_after(code, open)
        {
            hide(parser_input, start..code.tokens[arguments - 1].bytes.end);
        }
    }
}

/// Returns the index of the parenthesis that follows the closing `>>>`.
fn arguments_after(code: &TokenizedCode, mut at: usize) -> Option<usize> {
    for _ in 0..MAX_CONFIGURATION_TOKENS {
        match [0, 1, 2, 3].map(|ahead| code.token_kind(at + ahead)) {
            [b'>', b'>', b'>', b'('] => return Some(at + 3),
            [0 | b';' | b'}', ..] => break,
            _ => at = code.after(at),
        }
    }
    None
}
