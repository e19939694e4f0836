//! Splits RTF into braces, control words and the bytes of text.

#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    Open,
    Close,
    /// A control word or a control symbol, with its parameter.
    Control(&'a str, Option<i32>),
    /// A byte of text in the current code page.
    Byte(u8),
}

/// An iterator over the tokens in the bytes that it holds.
pub(super) struct Lexer<'a>(pub(super) &'a [u8]);

impl<'a> Lexer<'a> {
    fn take_while(&mut self, is_wanted: fn(&u8) -> bool) -> &'a str {
        let length = self.0.iter().take_while(|byte| is_wanted(byte)).count();
        self.take(length)
    }

    /// Takes up to `length` bytes, and returns them if they are text.
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.0.split_at(length.min(self.0.len()));
        self.0 = rest;
        str::from_utf8(taken).unwrap_or_default()
    }

    fn skip(&mut self, byte: u8) -> bool {
        self.0.strip_prefix(&[byte]).map(|rest| self.0 = rest).is_some()
    }

    /// Reads what follows a backslash.
    fn control(&mut self) -> Token<'a> {
        let word = self.take_while(u8::is_ascii_alphabetic);
        if word.is_empty() {
            return match self.take(1) {
                "'" => Token::Byte(u8::from_str_radix(self.take(2), 16).unwrap_or(b'?')),
                escaped @ ("\\" | "{" | "}") => Token::Byte(escaped.as_bytes()[0]),
                "\r" | "\n" => Token::Control("par", None),
                symbol => Token::Control(symbol, None),
            };
        }
        let is_negative = self.0.get(1).is_some_and(u8::is_ascii_digit) && self.skip(b'-');
        let magnitude = self.take_while(u8::is_ascii_digit).parse::<i32>().ok();
        self.skip(b' ');
        if word == "bin" {
            self.take(magnitude.unwrap_or(0) as usize);
        }
        Token::Control(word, magnitude.map(|number| if is_negative { -number } else { number }))
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            return Some(match *self.0.split_off_first()? {
                b'\r' | b'\n' => continue,
                b'{' => Token::Open,
                b'}' => Token::Close,
                b'\\' => self.control(),
                byte => Token::Byte(byte),
            });
        }
    }
}
