//! Streams the values of a JSON document from serde_json to a callback, without building a tree.
//!
//! Scalars are read as [`RawValue`]s, which keep a number as it was written. A keyword field
//! indexes that spelling, and a `long` field needs more digits than an `f64` holds. Objects and
//! arrays are never read as `RawValue`s, because each level of nesting would then be parsed again.
//!
//! This module also rejects duplicate keys, which serde_json accepts, and limits the nesting depth.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::{self, Display};

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use xerj_proto::fault::{Fault, FaultKind, Result};

use crate::excerpt;

/// This limit is below serde_json's own, so that an indexed document can be parsed again when it
/// is nested inside a reply.
const MAX_NESTING: usize = 100;
/// The first keys of an object are compared one by one, which is faster than hashing them.
const MAX_UNHASHED_KEYS: usize = 32;

/// A value that the parser has reached. The callback must iterate over an object or an array, or
/// call [`Self::skip`].
pub(super) enum JsonValue<'a> {
    Scalar(Scalar<'a>),
    Object(&'a mut dyn JsonObject),
    Array(&'a mut dyn JsonArray),
}

/// A value that is neither an object nor an array.
pub(super) enum Scalar<'a> {
    Null,
    Boolean(bool),
    /// A number, spelt as it is in the document.
    Number(&'a str),
    String(Cow<'a, str>),
}

/// A callback that receives a value.
pub(super) type VisitValue<'f> = dyn FnMut(JsonValue<'_>) -> Result<()> + 'f;
/// A callback that receives the key and the value of an object's member.
pub(super) type VisitMember<'f> = dyn FnMut(&str, JsonValue<'_>) -> Result<()> + 'f;

/// An object whose members have not been parsed yet.
pub(super) trait JsonObject {
    /// Parses the members in document order, and stops at the first error.
    fn for_each_member(&mut self, visit: &mut VisitMember<'_>) -> Result<()>;
}

/// An array whose items have not been parsed yet.
pub(super) trait JsonArray {
    /// Parses the items in document order, and stops at the first error.
    fn for_each_item(&mut self, visit: &mut VisitValue<'_>) -> Result<()>;
}

impl JsonValue<'_> {
    /// Validates the value and discards it.
    pub(super) fn skip(self) -> Result<()> {
        match self {
            Self::Scalar(_) => Ok(()),
            Self::Object(object) => object.for_each_member(&mut |_, value| value.skip()),
            Self::Array(array) => array.for_each_item(&mut |item| item.skip()),
        }
    }
}

/// Parses `source` and passes its root value to `visit`.
pub(super) fn parse(source: &str, visit: &mut VisitValue<'_>) -> Result<()> {
    let mut state =
        ParserState { source, offset: 0, depth: 0, open_keys: Vec::with_capacity(16), fault: None };
    let mut deserializer = serde_json::Deserializer::from_str(source);
    ValueSeed { state: &mut state, visit }
        .deserialize(&mut deserializer)
        .and_then(|()| deserializer.end())
        .map_err(|error| state.take_fault(error))
}

/// The state that all levels of one document share.
struct ParserState<'de> {
    source: &'de str,
    /// The end of the last key, scalar or opening bracket that was parsed. serde_json cannot say
    /// what kind of value comes next, so [`Self::peek`] looks at the source from here.
    offset: usize,
    depth: usize,
    /// The first [`MAX_UNHASHED_KEYS`] keys of each object that is open, outermost object first.
    open_keys: Vec<Cow<'de, str>>,
    /// The fault that stopped parsing. It is kept here because serde's errors carry only a message.
    fault: Option<Fault>,
}

impl<'de> ParserState<'de> {
    /// Advances to the next key or value and returns its first byte. serde_json has already
    /// validated the punctuation in between, or fails as soon as it parses the value.
    fn peek(&mut self) -> Option<u8> {
        let bytes = self.source.as_bytes();
        while let Some(b' ' | b'\t' | b'\n' | b'\r' | b',' | b':' | b']' | b'}') =
            bytes.get(self.offset)
        {
            self.offset += 1;
        }
        bytes.get(self.offset).copied()
    }

    /// Decodes the scalar or key at the current offset, and advances past it.
    ///
    /// A `RawValue` may hold an unpaired surrogate or a number that overflows an `f64`. Both are
    /// rejected here, because serde_json could not parse the stored source later.
    fn decode_scalar(&mut self, raw: &'de RawValue) -> Result<Scalar<'de>> {
        let scalar = match raw.get() {
            "null" => Scalar::Null,
            "true" => Scalar::Boolean(true),
            "false" => Scalar::Boolean(false),
            quoted if quoted.starts_with('"') => {
                return self.decode_string(raw).map(Scalar::String);
            }
            number if overflows_f64(number) => {
                return Err(self.expected("a number within the range of a double"));
            }
            number => Scalar::Number(number),
        };
        self.offset += raw.get().len();
        Ok(scalar)
    }

    fn decode_string(&mut self, raw: &'de RawValue) -> Result<Cow<'de, str>> {
        let quoted = raw.get();
        let text = if quoted.contains('\\') {
            let unescaped = serde_json::from_str(quoted);
            Cow::Owned(unescaped.map_err(|_| self.expected("a string with valid escapes"))?)
        } else {
            Cow::Borrowed(&quoted[1..quoted.len() - 1])
        };
        self.offset += quoted.len();
        Ok(text)
    }

    fn expected(&self, what: &str) -> Fault {
        invalid_json(format_args!("expected {what} at byte {}", self.offset))
    }

    /// Stores a fault, and returns a placeholder error that makes serde_json stop.
    fn store_fault<E: de::Error>(&mut self, fault: Fault) -> E {
        self.fault = Some(fault);
        E::custom("")
    }

    /// Returns the stored fault, or else the syntax error that serde_json found.
    fn take_fault(&mut self, error: impl Display) -> Fault {
        self.fault.take().unwrap_or_else(|| invalid_json(error))
    }
}

fn invalid_json(cause: impl Display) -> Fault {
    Fault::new(FaultKind::MAPPER_PARSING, format!("cannot read the document as JSON: {cause}"))
}

fn overflows_f64(number: &str) -> bool {
    let has_exponent = number.bytes().any(|byte| matches!(byte, b'e' | b'E'));
    let may_overflow = has_exponent || number.len() > f64::MAX_10_EXP as usize;
    may_overflow && !number.parse().is_ok_and(f64::is_finite)
}

/// Parses one value and passes it to a callback.
struct ValueSeed<'a, 'de> {
    state: &'a mut ParserState<'de>,
    visit: &'a mut VisitValue<'a>,
}

impl<'de> DeserializeSeed<'de> for ValueSeed<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> std::result::Result<(), D::Error> {
        let Self { state, visit } = self;
        if !matches!(state.peek(), Some(b'{' | b'[')) {
            let raw = <&RawValue>::deserialize(deserializer)?;
            let scalar = state.decode_scalar(raw);
            let visited = scalar.and_then(|scalar| visit(JsonValue::Scalar(scalar)));
            return visited.map_err(|fault| state.store_fault(fault));
        }
        if state.depth == MAX_NESTING {
            let fault = state.expected(&format!("no more than {MAX_NESTING} levels of nesting"));
            return Err(state.store_fault(fault));
        }
        state.offset += 1;
        state.depth += 1;
        deserializer.deserialize_any(ValueSeed { state, visit })?;
        state.depth -= 1;
        Ok(())
    }
}

impl<'de> Visitor<'de> for ValueSeed<'_, 'de> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(self, access: A) -> std::result::Result<(), A::Error> {
        let mut object = Container { state: self.state, access };
        (self.visit)(JsonValue::Object(&mut object)).map_err(|fault| self.state.store_fault(fault))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> std::result::Result<(), A::Error> {
        let mut array = Container { state: self.state, access };
        (self.visit)(JsonValue::Array(&mut array)).map_err(|fault| self.state.store_fault(fault))
    }
}

/// An object or an array that serde_json has opened.
struct Container<'a, 'de, A> {
    state: &'a mut ParserState<'de>,
    access: A,
}

impl<'de, A: MapAccess<'de>> JsonObject for Container<'_, 'de, A> {
    fn for_each_member(&mut self, visit: &mut VisitMember<'_>) -> Result<()> {
        let Self { state, access } = self;
        let first_key = state.open_keys.len();
        let mut hashed_keys: Option<HashSet<Cow<'de, str>>> = None;
        while let Some(raw_key) = access.next_key().map_err(|error| state.take_fault(error))? {
            state.peek();
            let key = state.decode_string(raw_key)?;

            let unhashed_keys = &state.open_keys[first_key..];
            let mut is_duplicate = unhashed_keys.contains(&key);
            if unhashed_keys.len() < MAX_UNHASHED_KEYS {
                state.open_keys.push(key.clone());
            } else {
                is_duplicate |= !hashed_keys.get_or_insert_default().insert(key.clone());
            }
            if is_duplicate {
                let reason = format!("an object has the key [{}] twice; keep one", excerpt(&key));
                return Err(Fault::new(FaultKind::MAPPER_PARSING, reason));
            }

            let seed = ValueSeed { state, visit: &mut |value| visit(&key, value) };
            access.next_value_seed(seed).map_err(|error| state.take_fault(error))?;
        }
        state.open_keys.truncate(first_key);
        Ok(())
    }
}

impl<'de, A: SeqAccess<'de>> JsonArray for Container<'_, 'de, A> {
    fn for_each_item(&mut self, visit: &mut VisitValue<'_>) -> Result<()> {
        let Self { state, access } = self;
        loop {
            match access.next_element_seed(ValueSeed { state, visit }) {
                Ok(Some(())) => {}
                Ok(None) => return Ok(()),
                Err(error) => return Err(state.take_fault(error)),
            }
        }
    }
}
