//! Reads the little-endian numbers and the tables of positions that make up a DOC file.

use std::ops::Range;

pub(super) fn u16_at(bytes: &[u8], offset: usize) -> Option<u16> {
    bytes.get(offset..)?.first_chunk().copied().map(u16::from_le_bytes)
}

/// Reads a 32-bit offset or count.
pub(super) fn usize_at(bytes: &[u8], offset: usize) -> Option<usize> {
    bytes.get(offset..)?.first_chunk().map(|number| u32::from_le_bytes(*number) as usize)
}

/// Takes the bytes that a 16-bit length precedes from the start of `bytes`.
pub(super) fn take_counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u16_at(bytes.split_off(..2)?, 0)?;
    bytes.split_off(..usize::from(length))
}

pub(super) fn utf16_units(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes)
}

/// Iterates over a PLC, which holds n + 1 positions and then the data of the n ranges between them.
pub(super) fn ranges(plc: &[u8], data_bytes: usize) -> impl Iterator<Item = (Range<usize>, &[u8])> {
    let count = plc.len().saturating_sub(4) / (4 + data_bytes);
    (0..count).filter_map(move |index| {
        let range = usize_at(plc, 4 * index)?..usize_at(plc, 4 * index + 4)?;
        Some((range, plc.get(4 * count + 4 + index * data_bytes..)?.get(..data_bytes)?))
    })
}
