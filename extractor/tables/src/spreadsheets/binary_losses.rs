//! Detects what calamine leaves out of XLS and XLSB files, so that the user can be told.

use std::io::{Cursor, Read};

use xerj_input::Package;

const MAX_STYLES_BYTES: u64 = 16 << 20;

/// The value with which both formats mark a font as superscript.
const SUPERSCRIPT: [u8; 2] = [1, 0];

/// The features of a workbook that calamine does not read.
#[derive(Clone, Copy, Default)]
pub(super) struct Losses {
    pub(super) has_comments: bool,
    /// Whether a font is superscript. calamine joins raised digits to the number before them.
    pub(super) has_raised_font: bool,
}

impl Losses {
    /// Examines the records of an XLS file. Damage is left for calamine to report.
    pub(super) fn of_xls(file: &[u8]) -> Self {
        const NOTE: u16 = 0x1C;
        const FONT: u16 = 0x31;
        let stream = workbook_stream(file).unwrap_or_default();
        let mut rest = stream.as_slice();
        let mut losses = Self::default();
        while let [kind_low, kind_high, size_low, size_high, after @ ..] = rest
            && let size = usize::from(u16::from_le_bytes([*size_low, *size_high]))
            && let Some((data, next)) = after.split_at_checked(size)
        {
            let kind = u16::from_le_bytes([*kind_low, *kind_high]);
            losses.has_comments |= kind == NOTE;
            losses.has_raised_font |= kind == FONT && data.get(8..10) == Some(&SUPERSCRIPT);
            rest = next;
        }
        losses
    }

    /// Examines the parts of an XLSB file.
    pub(super) fn of_xlsb(package: &mut Package<'_>) -> Self {
        const FONT: usize = 43;
        let styles = package.read_part("xl/styles.bin", MAX_STYLES_BYTES).unwrap_or_default();
        let mut rest = styles.as_slice();
        let mut losses = Self { has_comments: package.has("xl/comments1.bin"), ..Self::default() };
        while let Some(kind) = take_varint(&mut rest)
            && let Some(size) = take_varint(&mut rest)
            && let Some(data) = rest.split_off(..size)
        {
            losses.has_raised_font |= kind == FONT && data.get(6..8) == Some(&SUPERSCRIPT);
        }
        losses
    }
}

fn workbook_stream(file: &[u8]) -> Option<Vec<u8>> {
    let mut container = cfb::CompoundFile::open(Cursor::new(file)).ok()?;
    let stream =
        container.open_stream("Workbook").or_else(|_| container.open_stream("Book")).ok()?;
    let mut bytes = Vec::new();
    stream.take(file.len() as u64).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Consumes a number of up to four bytes, each of which holds seven of its bits.
fn take_varint(bytes: &mut &[u8]) -> Option<usize> {
    let length = bytes.iter().take(4).position(|byte| *byte < 0x80)? + 1;
    let encoded = bytes.split_off(..length)?;
    Some(encoded.iter().rfold(0, |number, byte| (number << 7) | usize::from(byte & 0x7F)))
}
