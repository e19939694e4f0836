//! How much an index holds.

use crate::backend::Size;
use crate::catalogue::Resolved;
use crate::error::Result;

impl Size {
    /// Blocks.
    pub(in crate::routes) fn of(index: &Resolved) -> Result<Self> {
        let size = index.backend().size(index)?;
        let vectors = index.kind.vectors().cloned().unwrap_or_default();
        Ok(Self {
            texts_to_embed: vectors.total,
            texts_embedded: vectors.done,
            texts_refused: vectors.refused,
            ..size
        })
    }
}

/// Such as `208b` and `4.5kb`.
pub(in crate::routes) fn readable_bytes(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(5);
    let tenths = u128::from(bytes) * 10 / (1 << (10 * power));
    let unit = ["b", "kb", "mb", "gb", "tb", "pb"][power as usize];
    match tenths % 10 {
        0 => format!("{}{unit}", tenths / 10),
        tenth => format!("{}.{tenth}{unit}", tenths / 10),
    }
}
