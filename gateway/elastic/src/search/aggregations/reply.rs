//! Writes the JSON of the aggregations as they are computed, and enforces the limits on its size.

use serde::Serialize;
use serde_json::value::RawValue;
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::limits::{MAX_BUCKETS, MAX_REPLY_BYTES, too_large, too_many_buckets};
use super::values::ValueFormat;

/// A streaming JSON writer for the `aggregations` of a reply.
pub(super) struct ReplyWriter {
    json: Vec<u8>,
    /// The number of buckets that have been reserved so far.
    buckets: usize,
    typed_keys: bool,
}

impl ReplyWriter {
    pub(super) fn new(typed_keys: bool) -> Self {
        Self { json: Vec::new(), buckets: 0, typed_keys }
    }

    pub(super) fn finish(self) -> Result<Box<RawValue>> {
        let json = String::from_utf8(self.json).map_err(write_error)?;
        RawValue::from_string(json).map_err(write_error)
    }

    /// Counts buckets towards the limit. It is called before their documents are split.
    pub(super) fn reserve_buckets(&mut self, count: usize) -> Result<()> {
        self.buckets += count;
        if self.buckets > MAX_BUCKETS { Err(too_many_buckets()) } else { Ok(()) }
    }

    /// Writes a comma, unless the next value is the first in its container or follows a key.
    fn separate(&mut self) {
        if !matches!(self.json.last(), None | Some(b'{' | b'[' | b':')) {
            self.json.push(b',');
        }
    }

    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.separate();
        let before = self.json.len();
        serde_json::to_writer(&mut self.json, value).map_err(write_error)?;
        xerj_proto::fault::count_reply_bytes(self.json.len() - before)?;
        if self.json.len() > MAX_REPLY_BYTES {
            return Err(too_large("reply", MAX_REPLY_BYTES));
        }
        Ok(())
    }

    fn enclose(
        &mut self,
        [open, close]: [u8; 2],
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.separate();
        self.json.push(open);
        write(self)?;
        self.json.push(close);
        Ok(())
    }

    /// Writes the key of an entry. The next thing that is written becomes its value.
    pub(super) fn key(&mut self, name: &str) -> Result<&mut Self> {
        self.value(name)?;
        self.json.push(b':');
        Ok(self)
    }

    pub(super) fn object(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.enclose(*b"{}", write)
    }

    /// Writes an entry whose value is an object if `keyed` is set, and an array otherwise.
    pub(super) fn collection(
        &mut self,
        name: &str,
        keyed: bool,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.key(name)?.enclose(if keyed { *b"{}" } else { *b"[]" }, write)
    }

    /// Writes the object of one aggregation, under its name and any `typed_keys` prefix.
    pub(super) fn aggregation(
        &mut self,
        kind: &str,
        name: &str,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.typed_keys {
            self.key(&format!("{kind}#{name}"))?;
        } else {
            self.key(name)?;
        }
        self.object(write)
    }

    pub(super) fn entry(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.key(name)?.value(value)
    }

    /// Writes a number. As in Elasticsearch, infinities and NaN become strings, because JSON lacks
    /// them.
    pub(super) fn number(&mut self, name: &str, number: Option<f64>) -> Result<()> {
        match number {
            Some(number) if !number.is_finite() => {
                self.entry(name, &ValueFormat::Raw.format_value(number))
            }
            number => self.entry(name, &number),
        }
    }

    /// Writes a number, followed by `NAME_as_string` if the field or the request has a format.
    pub(super) fn formatted(
        &mut self,
        name: &str,
        number: Option<f64>,
        format: &ValueFormat,
    ) -> Result<()> {
        self.number(name, number)?;
        let Some(number) = number.filter(|_| !format.is_raw()) else { return Ok(()) };
        let key = format!("{name}_as_string");
        // Despite their names, the entries other than `value_as_string` keep these two JSON types.
        match format {
            ValueFormat::Boolean if name != "value" => self.entry(&key, &(number != 0.0)),
            ValueFormat::Unsigned if name != "value" => self.number(&key, Some(number)),
            _ => self.entry(&key, &format.format_value(number)),
        }
    }
}

fn write_error(cause: impl std::fmt::Display) -> Fault {
    Fault::new(FaultKind::INTERNAL, format!("cannot write the aggregations: {cause}"))
}
