//! Generates ids for documents that are written without one.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use xerj_proto::fault::{Fault, FaultKind, Result};

/// Generates the ids of one request, each from 96 random bits and a 24-bit counter.
///
/// Nobody can predict the random bits, so a new id needs no lookup for an existing document. The
/// ids of one request share a prefix, which the index stores only once.
#[derive(Default)]
pub(super) struct IdGenerator {
    bytes: [u8; 15],
    count: u32,
}

impl IdGenerator {
    pub(super) fn next(&mut self) -> Result<String> {
        let (random, counter) = self.bytes.split_at_mut(12);
        if self.count.is_multiple_of(1 << 24) {
            getrandom::fill(random).map_err(|error| {
                Fault::new(
                    FaultKind::INTERNAL,
                    format!("cannot generate an id ({error}); give one"),
                )
            })?;
        }
        counter.copy_from_slice(&self.count.to_be_bytes()[1..]);
        self.count = self.count.wrapping_add(1);
        Ok(BASE64_URL_SAFE_NO_PAD.encode(self.bytes))
    }
}
