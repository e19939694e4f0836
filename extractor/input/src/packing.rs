//! gzip and zstd.

use std::io::{
    Read, {self},
};

use crate::{Result, Unreadable};

/// Logs and tables shrink to a twentieth or so. Only padding shrinks to less than this.
const MAX_RATIO: u64 = 200;

/// What anything may unpack to, whatever its own size.
const FREE_BYTES: u64 = 32 << 20;

/// The most that `packed_bytes` of any archive may unpack to.
pub(crate) fn most_unpacked(packed_bytes: u64) -> u64 {
    packed_bytes.saturating_mul(MAX_RATIO).max(FREE_BYTES)
}

/// Takes unpacked bytes off what is left of [`most_unpacked`].
pub(crate) fn spend(room: &mut u64, bytes: u64) -> Result<()> {
    *room = room.checked_sub(bytes).ok_or_else(|| {
        Unreadable::TooLarge(format!(
            "it unpacks to over {} MB and over {MAX_RATIO} times its size",
            FREE_BYTES >> 20
        ))
    })?;
    Ok(())
}

/// Unpacks deflate, with or without the header of zlib. The caller limits how much it reads.
pub fn inflate(packed: &[u8]) -> impl Read {
    let has_header = matches!(packed, [method, flags, ..]
        if method & 0x0F == 8 && u16::from_be_bytes([*method, *flags]).is_multiple_of(31));
    flate2::bufread::DeflateDecoder::new(if has_header { &packed[2..] } else { packed })
}

#[derive(Clone, Copy)]
pub(crate) enum Packing {
    Gzip,
    Zstd,
}

impl Packing {
    pub(crate) fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    pub(crate) fn unpack<'a>(
        self,
        packed: impl Read + 'a,
        packed_bytes: u64,
    ) -> io::Result<impl Read + 'a> {
        let unpacked: Box<dyn Read> = match self {
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(packed)),
            Self::Zstd => Box::new(zstd::Decoder::new(packed)?),
        };
        Ok(Bounded { unpacked, room: most_unpacked(packed_bytes) })
    }
}

/// Fails where [`Read::take`] would end in silence.
struct Bounded<R> {
    unpacked: R,
    room: u64,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.unpacked.read(buffer)?;
        spend(&mut self.room, read as u64)?;
        Ok(read)
    }
}
