//! Pulls JSON from a text. Unlike serde's parser it keeps numbers as they are written, which a
//! keyword indexes and which a `long` needs beyond the precision of an `f64`.

use std::borrow::Cow;
use std::collections::HashSet;

use xerj_proto::fault::{Fault, Kind, Result};

use crate::excerpt;

/// Less than serde_json's limit, so that whatever is indexed can be read again within a reply.
const MOST_NESTING: usize = 100;
/// Up to this many keys of an object, comparing with each is faster than hashing.
const FEW_KEYS: usize = 32;

pub(super) enum Start<'a> {
    Object,
    Array,
    Scalar(Scalar<'a>),
}

pub(super) enum Scalar<'a> {
    Null,
    Boolean(bool),
    Number(&'a str),
    String(Cow<'a, str>),
}

pub(super) struct Scanner<'a> {
    text: &'a str,
    at: usize,
    nesting: usize,
    /// Nothing has been read since the innermost object or array began.
    is_at_first: bool,
    /// The first keys of each object that is open.
    keys: Vec<Cow<'a, str>>,
}

/// The keys that one object has had so far.
pub(super) struct Keys<'a> {
    first: usize,
    later: Option<HashSet<Cow<'a, str>>>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0, nesting: 0, is_at_first: false, keys: Vec::with_capacity(16) }
    }

    /// Reads a scalar, or the bracket that opens an object or an array.
    pub(super) fn start(&mut self) -> Result<Start<'a>> {
        let scalar = match self.peek() {
            Some(b'{') => return self.open().map(|()| Start::Object),
            Some(b'[') => return self.open().map(|()| Start::Array),
            Some(b'"') => Scalar::String(self.string()?),
            Some(b'-' | b'0'..=b'9') => Scalar::Number(self.number()?),
            _ if self.eat("true") => Scalar::Boolean(true),
            _ if self.eat("false") => Scalar::Boolean(false),
            _ if self.eat("null") => Scalar::Null,
            _ => return Err(self.expected("a value")),
        };
        Ok(Start::Scalar(scalar))
    }

    /// For the object that has just begun.
    pub(super) fn keys(&self) -> Keys<'a> {
        Keys { first: self.keys.len(), later: None }
    }

    /// Reads up to the next value of an object, or past its end.
    pub(super) fn next_key(&mut self, seen: &mut Keys<'a>) -> Result<Option<Cow<'a, str>>> {
        if !self.has_next(b'}')? {
            self.keys.truncate(seen.first);
            return Ok(None);
        }
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let key = self.string()?;
        let first_keys = &self.keys[seen.first..];
        let mut is_repeated = first_keys.contains(&key);
        if first_keys.len() < FEW_KEYS {
            self.keys.push(key.clone());
        } else {
            is_repeated |= !seen.later.get_or_insert_default().insert(key.clone());
        }
        if is_repeated {
            let why = format!("an object has the key [{}] twice; keep one", excerpt(&key));
            return Err(Fault::new(Kind::MAPPER_PARSING, why));
        }
        if self.peek() != Some(b':') {
            return Err(self.expected("a colon"));
        }
        self.at += 1;
        Ok(Some(key))
    }

    /// Reads up to the next item of an array, or past its end.
    pub(super) fn has_item(&mut self) -> Result<bool> {
        self.has_next(b']')
    }

    /// Checks the rest of a value, and passes over it.
    pub(super) fn skip(&mut self, start: &Start<'a>) -> Result<()> {
        let mut keys = self.keys();
        while match start {
            Start::Object => self.next_key(&mut keys)?.is_some(),
            Start::Array => self.has_item()?,
            Start::Scalar(_) => false,
        } {
            let inner = self.start()?;
            self.skip(&inner)?;
        }
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        self.peek().map_or(Ok(()), |_| Err(self.expected("the end of the document")))
    }

    pub(super) fn expected(&self, what: &str) -> Fault {
        let why = format!("cannot read the document as JSON: expected {what} at byte {}", self.at);
        Fault::new(Kind::MAPPER_PARSING, why)
    }

    fn open(&mut self) -> Result<()> {
        if self.nesting == MOST_NESTING {
            return Err(self.expected(&format!("no more than {MOST_NESTING} levels of nesting")));
        }
        self.at += 1;
        self.nesting += 1;
        self.is_at_first = true;
        Ok(())
    }

    fn has_next(&mut self, closing: u8) -> Result<bool> {
        let is_at_first = std::mem::take(&mut self.is_at_first);
        match self.peek() {
            Some(byte) if byte == closing => {
                self.at += 1;
                self.nesting -= 1;
                return Ok(false);
            }
            _ if is_at_first => {}
            Some(b',') => self.at += 1,
            _ => return Err(self.expected(&format!("a comma or {}", char::from(closing)))),
        }
        Ok(true)
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.rest().first() {
            self.at += 1;
        }
        self.rest().first().copied()
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.rest().starts_with(word.as_bytes());
        self.at += if is_next { word.len() } else { 0 };
        is_next
    }

    fn number(&mut self) -> Result<&'a str> {
        let start = self.at;
        self.eat("-");
        if !self.eat("0") {
            self.digits()?;
        }
        if self.eat(".") {
            self.digits()?;
        }
        let has_exponent = self.eat("e") || self.eat("E");
        if has_exponent {
            let _has_sign = self.eat("+") || self.eat("-");
            self.digits()?;
        }
        let number = &self.text[start..self.at];
        let may_overflow = has_exponent || number.len() > f64::MAX_10_EXP as usize;
        if may_overflow && !number.parse().is_ok_and(f64::is_finite) {
            return Err(self.expected("a number within the range of a double"));
        }
        Ok(number)
    }

    fn digits(&mut self) -> Result<()> {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.expected("a digit")) } else { Ok(()) }
    }

    fn string(&mut self) -> Result<Cow<'a, str>> {
        self.at += 1;
        let mut string = Cow::Borrowed(self.plain_run());
        while !self.eat("\"") {
            if !self.eat("\\") {
                return Err(self.expected("a closing quote, or an escaped control character"));
            }
            let escaped = self.escaped().ok_or_else(|| self.expected("a whole, valid escape"))?;
            let unescaped = string.to_mut();
            unescaped.push(escaped);
            unescaped.push_str(self.plain_run());
        }
        Ok(string)
    }

    /// The characters of a string up to the next that needs attention.
    fn plain_run(&mut self) -> &'a str {
        let is_special = |byte: u8| (byte == b'"') | (byte == b'\\') | (byte < b' ');
        let start = self.at;
        // No early exit within a block, so that it compiles to vector instructions.
        let is_plain = |block: &&[u8; 16]| !block.iter().fold(false, |any, b| any | is_special(*b));
        self.at += 16 * self.rest().as_chunks().0.iter().take_while(is_plain).count();
        self.at += self.rest().iter().take_while(|byte| !is_special(**byte)).count();
        &self.text[start..self.at]
    }

    fn escaped(&mut self) -> Option<char> {
        let letter = *self.rest().first()?;
        self.at += 1;
        Some(match letter {
            b'"' | b'\\' | b'/' => letter.into(),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => {
                let first = self.code_unit()?;
                let is_pair = (0xd800..0xdc00).contains(&first) && self.eat("\\u");
                let second = if is_pair { self.code_unit()? } else { 0 };
                char::decode_utf16([first, second]).next()?.ok()?
            }
            _ => return None,
        })
    }

    fn code_unit(&mut self) -> Option<u16> {
        let digits = self.text.get(self.at..self.at + 4).filter(|it| !it.starts_with('+'))?;
        self.at += 4;
        u16::from_str_radix(digits, 16).ok()
    }
}
