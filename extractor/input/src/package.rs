//! A ZIP file whose entries are the parts of one document.

use std::collections::HashMap;
use std::io::{
    Read, SeekFrom, {self},
};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::packing::{most_unpacked, spend};
use crate::{Input, Result, Seekable, Unreadable, Xml};

/// A presentation of a thousand slides has some five thousand.
const MAX_ENTRIES: u64 = 50_000;

/// Holds the records that end a ZIP file, and its comment.
const TAIL_BYTES: u64 = 66 << 10;

/// What opening a part counts as, so that opening a small one over and over has an end too.
const OPENING_BYTES: u64 = 256;

/// The parts of a ZIP file. All that is read from them counts towards one limit.
pub struct Package<'a> {
    archive: ZipArchive<Box<dyn Seekable + 'a>>,
    entries: HashMap<String, usize>,
    room: u64,
}

impl<'a> Package<'a> {
    /// Reads the list of parts.
    pub fn open(input: &'a Input<'_>) -> Result<Self> {
        let mut bytes = input.seekable()?;
        // The library would hold the whole list before it could be counted.
        check_entries(declared_entries(&mut bytes)?.unwrap_or(0))?;
        let archive = ZipArchive::new(bytes).map_err(|error| match error {
            ZipError::InvalidArchive(_) => Unreadable::damaged("it is not a whole ZIP file"),
            error => reason(error),
        })?;
        check_entries(archive.len() as u64)?;
        let names = archive.file_names_raw().map(|name| key(&String::from_utf8_lossy(name)));
        let entries = names.zip(0..).collect();
        Ok(Self { archive, entries, room: most_unpacked(input.stored_bytes()) })
    }

    /// Names are matched in any case.
    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(&key(name))
    }

    /// The bytes of a part. The package is damaged if it lacks the part.
    pub fn part(&mut self, name: &str) -> Result<impl Read + use<'_, 'a>> {
        let Some(index) = self.entries.get(&key(name)) else {
            return Err(Unreadable::damaged(format_args!("its part {name:.120} is missing")));
        };
        spend(&mut self.room, OPENING_BYTES)?;
        Ok(Part { bytes: self.archive.by_index(*index).map_err(reason)?, room: &mut self.room })
    }

    /// All the bytes of a part, unless they are more than `most`.
    pub fn whole(&mut self, name: &str, most: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.part(name)?.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
            let limit = format!("its part {name:.120} has over {} MB", most >> 20);
            return Err(Unreadable::TooLarge(limit));
        }
        Ok(bytes)
    }

    /// A part that is XML.
    pub fn xml(&mut self, name: &str) -> Result<Xml<'_>> {
        Xml::new(self.part(name)?)
    }

    /// For a library that unpacks the file itself, and holds some parts whole. The sizes are those
    /// declared, past which the ZIP library unpacks nothing.
    pub fn check_sizes(&mut self, is_held: impl Fn(&str) -> bool, most_held: u64) -> Result<()> {
        let mut held = 0;
        for index in 0..self.archive.len() {
            let entry = self.archive.by_index_data(index).map_err(reason)?;
            spend(&mut self.room, entry.size())?;
            if is_held(&key(&String::from_utf8_lossy(entry.name_raw()))) {
                held += entry.size();
            }
        }
        if held > most_held {
            let limit = format!("it has over {} MB of shared text and styles", most_held >> 20);
            return Err(Unreadable::TooLarge(limit));
        }
        Ok(())
    }

    /// The name of the part that `target` leads to from the part `base`.
    pub fn resolve(base: &str, target: &str) -> String {
        let folder = if target.starts_with('/') { None } else { base.rsplit_once('/') };
        let mut steps = Vec::new();
        for step in
            folder.map_or("", |(folder, _)| folder).split('/').chain(target.split(['/', '\\']))
        {
            match step {
                "" | "." => {}
                ".." => drop(steps.pop()),
                step => steps.push(step),
            }
        }
        steps.join("/")
    }
}

struct Part<'a, R> {
    bytes: R,
    room: &'a mut u64,
}

impl<R: Read> Read for Part<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(buffer)?;
        spend(self.room, read as u64)?;
        Ok(read)
    }
}

/// Some programs write `\` for `/`, or start names with one.
fn key(name: &str) -> String {
    name.trim_start_matches(['/', '\\']).replace('\\', "/").to_ascii_lowercase()
}

fn declared_entries(bytes: &mut dyn Seekable) -> io::Result<Option<u64>> {
    let size = bytes.seek(SeekFrom::End(0))?;
    bytes.seek(SeekFrom::Start(size.saturating_sub(TAIL_BYTES)))?;
    let mut tail = Vec::new();
    bytes.read_to_end(&mut tail)?;
    let field = |signature: &[u8], offset: usize| {
        tail.get(memchr::memmem::rfind(&tail, signature)? + offset..)
    };
    let short = field(b"PK\x05\x06", 10).and_then(<[u8]>::first_chunk).copied();
    Ok(match short.map(u16::from_le_bytes) {
        Some(u16::MAX) => {
            field(b"PK\x06\x06", 32).and_then(<[u8]>::first_chunk).copied().map(u64::from_le_bytes)
        }
        count => count.map(u64::from),
    })
}

fn check_entries(count: u64) -> Result<()> {
    if count > MAX_ENTRIES {
        return Err(Unreadable::TooLarge(format!("it has over {MAX_ENTRIES} parts")));
    }
    Ok(())
}

fn reason(error: ZipError) -> Unreadable {
    match error {
        ZipError::Io(error) => error.into(),
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Unreadable::Encrypted,
        error => Unreadable::damaged(error),
    }
}
