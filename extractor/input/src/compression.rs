//! Decompresses gzip, zstd and deflate, and guards against decompression bombs.

use std::io::{self, Read};

use crate::{Result, Unreadable};

/// The maximum compression ratio. Logs and tables reach about 20, and only padding exceeds this.
const MAX_RATIO: u64 = 200;

/// Any file may decompress to this size, whatever its compression ratio.
const MIN_BUDGET_BYTES: u64 = 32 << 20;

/// Returns the number of bytes that an archive of `compressed_bytes` may decompress to.
pub fn decompression_budget(compressed_bytes: u64) -> u64 {
    compressed_bytes.saturating_mul(MAX_RATIO).max(MIN_BUDGET_BYTES)
}

/// Subtracts `bytes` from a [`decompression_budget`], and fails if the budget is exceeded.
pub fn charge(budget: &mut u64, bytes: u64) -> Result<()> {
    *budget = budget.checked_sub(bytes).ok_or_else(|| {
        Unreadable::TooLarge(format!(
            "it unpacks to over {} MB and over {MAX_RATIO} times its size",
            MIN_BUDGET_BYTES >> 20
        ))
    })?;
    Ok(())
}

/// Decompresses deflate data, with or without a zlib header. The caller limits how much it reads.
pub fn inflate(compressed: &[u8]) -> impl Read {
    let has_header = matches!(compressed, [method, flags, ..]
        if method & 0x0F == 8 && u16::from_be_bytes([*method, *flags]).is_multiple_of(31));
    flate2::bufread::DeflateDecoder::new(if has_header { &compressed[2..] } else { compressed })
}

#[derive(Clone, Copy)]
pub(crate) enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    pub(crate) fn detect(head: &[u8]) -> Option<Self> {
        match head {
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    pub(crate) fn decompress<'a>(
        self,
        compressed: impl Read + 'a,
        compressed_bytes: u64,
    ) -> io::Result<impl Read + 'a> {
        let decompressed: Box<dyn Read> = match self {
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(compressed)),
            Self::Zstd => Box::new(zstd::Decoder::new(compressed)?),
        };
        Ok(BudgetedReader { decompressed, budget: decompression_budget(compressed_bytes) })
    }
}

/// A reader that fails when it exceeds its budget. [`Read::take`] would truncate silently instead.
struct BudgetedReader<R> {
    decompressed: R,
    budget: u64,
}

impl<R: Read> Read for BudgetedReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.decompressed.read(buffer)?;
        charge(&mut self.budget, read as u64)?;
        Ok(read)
    }
}
