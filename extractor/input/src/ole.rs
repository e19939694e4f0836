//! The directory of an OLE compound file, in which Office saved before 2007 and still encrypts.
//!
//! The `cfb` crate reads and checks the whole allocation table first, and refuses a damaged file,
//! whose kind must still be told.

use std::io::{
    SeekFrom, {self},
};

use crate::{Input, Result, Seekable};

pub(crate) const SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

const ENTRY_BYTES: usize = 128;

/// Chains of sectors may loop, so no more of one is followed.
const MAX_SECTORS: usize = 2048;

/// Numbers from here on stand for no sector.
const NO_SECTOR: u32 = 0xFFFF_FFFA;

/// How many sectors of the allocation table the header lists.
const LISTED_IN_HEADER: u64 = 109;

/// The names at the top of the file. Those below are of things embedded in it.
pub(crate) fn top_names(input: &Input<'_>) -> Result<Vec<String>> {
    let sector_bytes = if input.head().get(30) == Some(&12) { 4096 } else { 512 };
    let directory = Sectors { bytes: input.seekable()?, sector_bytes }.directory()?;
    let (entries, _) = directory.as_chunks::<ENTRY_BYTES>();
    let link = |entry: &[u8; ENTRY_BYTES], at: usize| {
        u32::from_le_bytes([entry[at], entry[at + 1], entry[at + 2], entry[at + 3]]) as usize
    };
    let (left, right, child) = (68, 72, 76);
    let mut unseen: Vec<_> = entries.iter().map(Some).collect();
    let mut pending = Vec::from_iter(entries.first().map(|root| link(root, child)));
    let mut names = Vec::new();
    while let Some(index) = pending.pop() {
        if let Some(entry) = unseen.get_mut(index).and_then(Option::take) {
            let units = entry[..64].as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit));
            let name: Vec<_> = units.take_while(|unit| *unit != 0).collect();
            names.push(String::from_utf16_lossy(&name));
            pending.extend([link(entry, left), link(entry, right)]);
        }
    }
    Ok(names)
}

struct Sectors<'a> {
    bytes: Box<dyn Seekable + 'a>,
    sector_bytes: u64,
}

impl Sectors<'_> {
    fn directory(&mut self) -> io::Result<Vec<u8>> {
        let mut directory = Vec::new();
        let mut sector = self.number_at(48)?;
        for _ in 0..MAX_SECTORS {
            if sector >= NO_SECTOR {
                break;
            }
            self.bytes.seek(SeekFrom::Start(self.start(sector)))?;
            io::copy(&mut io::Read::take(&mut self.bytes, self.sector_bytes), &mut directory)?;
            sector = self.after(sector)?;
        }
        Ok(directory)
    }

    /// The next of a chain, by the allocation table.
    fn after(&mut self, sector: u32) -> io::Result<u32> {
        let per_sector = self.sector_bytes / 4;
        let (nth, slot) = (u64::from(sector) / per_sector, u64::from(sector) % per_sector);
        let table = match nth.checked_sub(LISTED_IN_HEADER) {
            None => self.number_at(76 + nth * 4)?,
            Some(nth) => {
                // Each sector of the list ends with the number of the next.
                let listed = per_sector - 1;
                let mut list = self.number_at(68)?;
                for _ in 0..(nth / listed).min(MAX_SECTORS as u64) {
                    list = self.number_at(self.start(list) + listed * 4)?;
                }
                self.number_at(self.start(list) + nth % listed * 4)?
            }
        };
        self.number_at(self.start(table) + slot * 4)
    }

    fn start(&self, sector: u32) -> u64 {
        (u64::from(sector) + 1) * self.sector_bytes
    }

    fn number_at(&mut self, position: u64) -> io::Result<u32> {
        let mut number = [0; 4];
        self.bytes.seek(SeekFrom::Start(position))?;
        self.bytes.read_exact(&mut number)?;
        Ok(u32::from_le_bytes(number))
    }
}
