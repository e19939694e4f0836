//! Splits valid JSON into tokens that keep their original text. The tokenizer does not recurse, so
//! deep nesting cannot overflow the stack.

/// A JSON token. Commas, colons and whitespace are skipped.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    /// An opening `{` or `[`.
    Open(u8),
    /// A closing `}` or `]`.
    Close(u8),
    /// An object key, including its quotes.
    Key(&'a [u8]),
    Scalar(&'a [u8]),
}

/// An iterator over tokens, which holds the input that remains to be read.
pub(super) struct Tokens<'a>(pub(super) &'a [u8]);

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let is_between = |byte: &u8| byte.is_ascii_whitespace() || b",:".contains(byte);
        let text = &self.0[self.0.iter().position(|byte| !is_between(byte))?..];
        let length = match text[0] {
            b'{' | b'[' | b'}' | b']' => Some(1),
            b'"' => string_length(text),
            _ => text.iter().position(|byte| is_between(byte) || b"}]".contains(byte)),
        };
        let (token, rest) = text.split_at(length.unwrap_or(text.len()));
        self.0 = rest;
        Some(match token[0] {
            bracket @ (b'{' | b'[') => Token::Open(bracket),
            bracket @ (b'}' | b']') => Token::Close(bracket),
            _ if self.0.trim_ascii_start().starts_with(b":") => Token::Key(token),
            _ => Token::Scalar(token),
        })
    }
}

impl<'a> Tokens<'a> {
    /// Skips to the end of the container that was just opened, and returns the skipped text,
    /// including the closing bracket.
    pub(super) fn rest_of_container(&mut self) -> &'a [u8] {
        let text = self.0;
        let mut depth = 1_usize;
        while depth > 0 {
            match self.next() {
                Some(Token::Open(_)) => depth += 1,
                Some(Token::Close(_)) => depth -= 1,
                Some(_) => {}
                None => break,
            }
        }
        &text[..text.len() - self.0.len()]
    }
}

/// Returns the length of the JSON string at the start of `text`, including both quotes.
fn string_length(text: &[u8]) -> Option<usize> {
    let mut position = 1;
    while *text.get(position)? != b'"' {
        position += if text[position] == b'\\' { 2 } else { 1 };
    }
    Some(position + 1)
}
