//! Ids for documents that come without one.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use xerj_proto::fault::{Fault, Kind, Result};

/// The ids of one request: 96 random bits and a count. No one can know the next request's, so they
/// need no lookup, and those of a bulk share a start, which an index stores once.
#[derive(Default)]
pub(super) struct NewIds {
    bytes: [u8; 15],
    count: u32,
}

impl NewIds {
    pub(super) fn next(&mut self) -> Result<String> {
        let (random, counted) = self.bytes.split_at_mut(12);
        if self.count.is_multiple_of(1 << 24) {
            getrandom::fill(random).map_err(|error| {
                Fault::new(Kind::INTERNAL, format!("cannot make up an id ({error}); give one"))
            })?;
        }
        counted.copy_from_slice(&self.count.to_be_bytes()[1..]);
        self.count = self.count.wrapping_add(1);
        Ok(BASE64_URL_SAFE_NO_PAD.encode(self.bytes))
    }
}
