//! A file or an attachment, which can be read any number of times.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{
    BufReader, Read, Seek, SeekFrom, {self},
};
use std::os::unix::fs::FileExt;
use std::path::Path;

use tempfile::{NamedTempFile, TempDir};

use crate::packing::Packing;
use crate::{Kind, Result, TextReader, Unreadable};

/// What formats are told by.
const HEAD_BYTES: u64 = 8 << 10;

/// What may be written to a scratch file, for a format that cannot be read as a stream.
const MAX_COPY_BYTES: u64 = 4 << 30;

/// What the libraries for archives want.
pub trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

/// The content of a file or an attachment, with gzip or zstd taken off.
pub struct Input<'a> {
    name: &'a str,
    bytes: Bytes<'a>,
    packing: Option<Packing>,
    head: Vec<u8>,
    context: Context<'a>,
    copy: OnceCell<NamedTempFile>,
    kind: OnceCell<Option<Kind>>,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    on_progress: &'a dyn Fn(),
    scratch: Option<&'a Path>,
}

#[derive(Clone, Copy)]
enum Bytes<'a> {
    /// With its size when it was opened. What is appended later is left out.
    File(&'a File, u64, Option<&'a Path>),
    Memory(&'a [u8]),
}

impl<'a> Input<'a> {
    /// The first `size` bytes of an open file. `on_progress` is called at each read, and copies go
    /// to the folder `scratch`.
    pub fn of_file(
        name: &'a str,
        (file, size, path): (&'a File, u64, &'a Path),
        scratch: &'a Path,
        on_progress: &'a dyn Fn(),
    ) -> Result<Self> {
        let context = Context { on_progress, scratch: Some(scratch) };
        Self::new(name, Bytes::File(file, size, Some(path)), context)
    }

    /// Bytes that stand alone.
    pub fn of_bytes(name: &'a str, bytes: &'a [u8]) -> Result<Self> {
        Self::new(name, Bytes::Memory(bytes), Context { on_progress: &|| (), scratch: None })
    }

    /// Something that this one holds, such as an attachment.
    pub fn nested<'b>(&'b self, name: &'b str, bytes: &'b [u8]) -> Result<Input<'b>> {
        Input::new(name, Bytes::Memory(bytes), self.context)
    }

    fn new(name: &'a str, bytes: Bytes<'a>, context: Context<'a>) -> Result<Self> {
        let name = name.rsplit('/').next().unwrap_or(name);
        let (head, copy, kind) = Default::default();
        let mut input = Self { name, bytes, packing: None, head, context, copy, kind };
        input.head = input.read_head()?;
        input.packing = Packing::of(&input.head);
        if input.packing.is_some() {
            if input.has_extension(&["gz", "gzip", "zst", "zstd"]) {
                input.name = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
            }
            input.head = input.read_head()?;
        }
        Ok(input)
    }

    /// Without folders, and without the extension of its packing.
    pub fn name(&self) -> &str {
        self.name
    }

    /// Whether its name ends in one of these, in any case.
    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        let own = self.extension();
        extensions.iter().any(|extension| extension.eq_ignore_ascii_case(own))
    }

    /// Whether its name leaves open what it holds. Programs export pages and mail under the
    /// extensions of office files, and downloads are saved under the name that was expected.
    pub fn has_vague_name(&self) -> bool {
        self.extension().bytes().all(|byte| byte.is_ascii_digit())
            || self.has_extension(&["txt", "dat", "bin", "tmp", "download", "doc", "xls"])
    }

    /// Its first 8 KB.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// What a ZIP or OLE file holds. It is found out once, however many formats ask.
    pub fn kind(&self) -> Option<Kind> {
        *self.kind.get_or_init(|| Kind::of(self))
    }

    /// Whether it is inside gzip or zstd.
    pub fn is_packed(&self) -> bool {
        self.packing.is_some()
    }

    /// Tells the watchdog that work goes on. Reading does so by itself.
    pub fn show_progress(&self) {
        (self.context.on_progress)();
    }

    /// Its bytes from the start.
    pub fn stream(&self) -> Result<Box<dyn Read + '_>> {
        let stored = self.cursor(self.bytes);
        Ok(match self.packing {
            Some(packing) => Box::new(packing.unpack(stored, self.bytes.size())?),
            None => Box::new(stored),
        })
    }

    /// Its text from the start, as UTF-8; `None` if it is binary.
    pub fn text(&self) -> Result<Option<TextReader<Box<dyn Read + '_>>>> {
        Ok(TextReader::open(self.stream()?)?)
    }

    /// All its bytes, unless they are more than `most`.
    pub fn whole(&self, most: u64) -> Result<Vec<u8>> {
        let too_large = || {
            Unreadable::TooLarge(format!("files of its format are read up to {} MB", most >> 20))
        };
        if self.bytes.size() > most {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(self.bytes.size() as usize);
        self.stream()?.take(most + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > most { Err(too_large()) } else { Ok(bytes) }
    }

    /// Its bytes in any order, buffered.
    pub fn seekable(&self) -> Result<Box<dyn Seekable + '_>> {
        let bytes = match self.packing {
            Some(_) => {
                let file = self.copy()?.as_file();
                Bytes::File(file, file.metadata()?.len(), None)
            }
            None => self.bytes,
        };
        Ok(Box::new(BufReader::new(self.cursor(bytes))))
    }

    /// A path that has its bytes, for a library that opens files itself.
    pub fn path(&self) -> Result<&Path> {
        match (self.bytes, self.packing) {
            (Bytes::File(_, _, Some(path)), None) => Ok(path),
            _ => Ok(self.copy()?.path()),
        }
    }

    /// An empty folder, which goes when it is dropped.
    pub fn scratch_folder(&self) -> Result<TempDir> {
        Ok(self.context.scratch.map_or_else(TempDir::new, TempDir::new_in)?)
    }

    /// Its size as it is stored.
    pub fn stored_bytes(&self) -> u64 {
        self.bytes.size()
    }

    fn extension(&self) -> &str {
        self.name.rsplit_once('.').map_or("", |(_, extension)| extension)
    }

    fn read_head(&self) -> Result<Vec<u8>> {
        let mut head = Vec::with_capacity(HEAD_BYTES as usize);
        self.stream()?.take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(head)
    }

    fn cursor<'b>(&'b self, bytes: Bytes<'b>) -> Cursor<'b> {
        Cursor { bytes, position: 0, on_progress: self.context.on_progress }
    }

    fn copy(&self) -> Result<&NamedTempFile> {
        if let Some(copy) = self.copy.get() {
            return Ok(copy);
        }
        let mut copy =
            self.context.scratch.map_or_else(NamedTempFile::new, NamedTempFile::new_in)?;
        if io::copy(&mut self.stream()?.take(MAX_COPY_BYTES), &mut copy)? == MAX_COPY_BYTES {
            return Err(Unreadable::TooLarge(format!("it unpacks to {} GB", MAX_COPY_BYTES >> 30)));
        }
        Ok(self.copy.get_or_init(|| copy))
    }
}

impl Bytes<'_> {
    fn size(self) -> u64 {
        match self {
            Self::File(_, size, _) => size,
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }
}

/// It has a position of its own, so several can read one file.
struct Cursor<'a> {
    bytes: Bytes<'a>,
    position: u64,
    on_progress: &'a dyn Fn(),
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.bytes.size().saturating_sub(self.position);
        let length = left.min(buffer.len() as u64) as usize;
        let buffer = &mut buffer[..length];
        let read = match self.bytes {
            _ if length == 0 => 0,
            Bytes::File(file, ..) => file.read_at(buffer, self.position)?,
            Bytes::Memory(bytes) => (&bytes[self.position as usize..]).read(buffer)?,
        };
        self.position += read as u64;
        (self.on_progress)();
        Ok(read)
    }
}

impl Seek for Cursor<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.bytes.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position =
            position.ok_or_else(|| Unreadable::damaged("it points before its start"))?;
        Ok(self.position)
    }
}
