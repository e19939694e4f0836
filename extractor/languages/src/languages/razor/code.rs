//! Finds where a bracketed piece of C# ends, and where markup interrupts it.

use super::{MAX_DEPTH, Rewriter};

impl Rewriter<'_, '_> {
    /// Keeps the code from the opening bracket at the current position to its partner.
    pub(super) fn read_bracketed(&mut self) {
        let mut open_brackets = 0_usize;
        // Markup can only begin where a statement can. Elsewhere `<` is an operator.
        let mut starts_statement = false;
        loop {
            let allows_markup = self.depth < MAX_DEPTH;
            match *self.rest() {
                [] => return,
                [b'/', b'/', ..] => self.keep(self.end_of(b"\n") - self.at),
                [b'/', b'*', ..] => self.keep(self.end_of(b"*/") - self.at),
                [b'<', b'!', b'-', b'-', ..] => self.at = self.end_of(b"-->"),
                [b'@', b'*', ..] => self.at = self.end_of(b"*@"),
                [b'"', ..] | [b'\'', ..] | [b'@', b'"', ..] | [b'@', b'$', b'"', ..] => {
                    self.keep(literal_length(self.rest()));
                    starts_statement = false;
                }
                [b'@', b'<', ..] if allows_markup => self.read_markup_value(),
                [b'<', b'A'..=b'Z' | b'a'..=b'z', ..] if starts_statement && allows_markup => {
                    self.depth += 1;
                    self.read_element();
                    self.depth -= 1;
                }
                [b'@', ..] if starts_statement && !is_escaped_name(self.rest()) => {
                    self.read_transition();
                }
                [byte, ..] => {
                    self.keep(1);
                    match byte {
                        b'(' | b'[' | b'{' => open_brackets += 1,
                        b')' | b']' | b'}' => open_brackets -= 1,
                        _ => {}
                    }
                    if open_brackets == 0 {
                        return;
                    }
                    if !byte.is_ascii_whitespace() {
                        starts_statement = b":;{}".contains(&byte);
                    }
                }
            }
        }
    }

    /// Rewrites markup that is used as a value, `@<p>…</p>`, as the lambda `_=>{…}`.
    fn read_markup_value(&mut self) {
        let start = self.at;
        self.at += 1;
        self.depth += 1;
        self.read_element();
        self.depth -= 1;
        self.template.overwrite(start, b"_=>{");
        self.template.overwrite(self.at - 1, b"}");
    }
}

/// Returns whether `code` starts with a name that is being assigned, as in `new { @class = "a" }`.
fn is_escaped_name(code: &[u8]) -> bool {
    let length = code[1..].iter().take_while(|byte| byte.is_ascii_lowercase()).count();
    length > 0 && code[1 + length..].trim_ascii_start().starts_with(b"=")
}

/// Returns the length of the string or character that `code` starts with. An ordinary string that
/// is not closed ends with its line.
fn literal_length(code: &[u8]) -> usize {
    const RAW_QUOTES: &[u8] = b"\"\"\"";
    if let Some(content) = code.strip_prefix(RAW_QUOTES) {
        let content_length = memchr::memmem::find(content, RAW_QUOTES);
        return content_length.map_or(code.len(), |length| length + 2 * RAW_QUOTES.len());
    }
    let is_verbatim = code.starts_with(b"@");
    let opening = code.iter().take_while(|byte| b"$@".contains(byte)).count();
    let quote = code[opening];
    let mut at = opening + 1;
    loop {
        match *code.get(at..).unwrap_or_default() {
            [] => return code.len(),
            [b'"', b'"', ..] if is_verbatim => at += 2,
            [b'\\', ..] if !is_verbatim => at += 2,
            [byte, ..] if byte == quote || (byte == b'\n' && !is_verbatim) => return at + 1,
            _ => at += 1,
        }
    }
}
