//! Writes the reply as it is computed, and keeps it within its limits.

use serde::Serialize;
use serde_json::value::RawValue;
use xerj_proto::fault::{Fault, Kind, Result};

use super::plan::too_large;
use super::values::Format;

pub(super) const MAX_BUCKETS: usize = 65_535;
const MAX_REPLY_BYTES: usize = 128 << 20;

pub(super) fn too_many_buckets() -> Fault {
    let cure = "use a smaller [size] or a larger interval, or page with [composite]";
    let reason = format!("the aggregations make more than {MAX_BUCKETS} buckets; {cure}");
    Fault::new(Kind::new("too_many_buckets_exception", 400), reason)
}

pub(super) struct Reply {
    json: Vec<u8>,
    buckets: usize,
    typed_keys: bool,
}

impl Reply {
    pub(super) fn new(typed_keys: bool) -> Self {
        Self { json: Vec::new(), buckets: 0, typed_keys }
    }

    pub(super) fn finish(self) -> Result<Box<RawValue>> {
        let json = String::from_utf8(self.json).map_err(unwritable)?;
        RawValue::from_string(json).map_err(unwritable)
    }

    /// Accounts for buckets, before their documents are split.
    pub(super) fn reserve_buckets(&mut self, count: usize) -> Result<()> {
        self.buckets += count;
        if self.buckets > MAX_BUCKETS { Err(too_many_buckets()) } else { Ok(()) }
    }

    fn separate(&mut self) {
        if !matches!(self.json.last(), None | Some(b'{' | b'[' | b':')) {
            self.json.push(b',');
        }
    }

    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.separate();
        let before = self.json.len();
        serde_json::to_writer(&mut self.json, value).map_err(unwritable)?;
        xerj_proto::fault::add_to_reply(self.json.len() - before)?;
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

    /// Starts an entry, whose value is what is written next.
    pub(super) fn key(&mut self, name: &str) -> Result<&mut Self> {
        self.value(name)?;
        self.json.push(b':');
        Ok(self)
    }

    pub(super) fn object(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.enclose(*b"{}", write)
    }

    /// An object if `keyed`, and otherwise an array.
    pub(super) fn collection(
        &mut self,
        name: &str,
        keyed: bool,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.key(name)?.enclose(if keyed { *b"{}" } else { *b"[]" }, write)
    }

    pub(super) fn aggregation(
        &mut self,
        kind: &str,
        name: &str,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.typed_keys { self.key(&format!("{kind}#{name}")) } else { self.key(name) }?
            .object(write)
    }

    pub(super) fn entry(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.key(name)?.value(value)
    }

    /// JSON has no infinities and no NaN, so Elasticsearch writes them as strings.
    pub(super) fn number(&mut self, name: &str, number: Option<f64>) -> Result<()> {
        match number {
            Some(number) if !number.is_finite() => self.entry(name, &Format::Raw.show(number)),
            number => self.entry(name, &number),
        }
    }

    /// A number, and `NAME_as_string` if the field or the request has a format.
    pub(super) fn formatted(
        &mut self,
        name: &str,
        number: Option<f64>,
        format: &Format,
    ) -> Result<()> {
        self.number(name, number)?;
        let Some(number) = number.filter(|_| !format.is_raw()) else { return Ok(()) };
        let key = format!("{name}_as_string");
        // Despite their names, all but `value_as_string` keep these two types.
        match format {
            Format::Boolean if name != "value" => self.entry(&key, &(number != 0.0)),
            Format::Unsigned if name != "value" => self.number(&key, Some(number)),
            _ => self.entry(&key, &format.show(number)),
        }
    }
}

fn unwritable(cause: impl std::fmt::Display) -> Fault {
    Fault::new(Kind::INTERNAL, format!("cannot write the aggregations: {cause}"))
}
