//! Opens a file or an attachment so that it can be read any number of times.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

use tempfile::{NamedTempFile, TempDir};

use crate::compression::Compression;
use crate::{ContainerKind, Result, TextReader, Unreadable};

/// The number of bytes at the start of a file that format detection looks at.
const HEAD_BYTES: u64 = 8 << 10;

/// The maximum size of the temporary copy that is made for a format that cannot be streamed.
const MAX_COPY_BYTES: u64 = 4 << 30;

/// A reader that can seek, as the ZIP and OLE libraries require.
pub trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

/// The content of a file or an attachment, with any gzip or zstd compression removed.
pub struct Input<'a> {
    name: &'a str,
    storage: Storage<'a>,
    compression: Option<Compression>,
    head: Vec<u8>,
    context: InputContext<'a>,
    /// A decompressed copy on disk, which is made when a reader first needs one.
    copy: OnceCell<NamedTempFile>,
    /// The cached result of [`Self::kind`].
    pub(crate) kind: OnceCell<Option<ContainerKind>>,
}

/// The settings that an attachment inherits from the file that contains it.
#[derive(Clone, Copy)]
struct InputContext<'a> {
    on_progress: &'a dyn Fn(),
    temp_root: Option<&'a Path>,
}

/// The place where the bytes are stored, which may still be compressed.
#[derive(Clone, Copy)]
enum Storage<'a> {
    /// An open file, its size when it was opened, and its path. Bytes appended later are ignored.
    File(&'a File, u64, Option<&'a Path>),
    Memory(&'a [u8]),
}

impl<'a> Input<'a> {
    /// Reads the first `size` bytes of an open file. `on_progress` is called at each read, and
    /// temporary copies go to the directory `temp_root`.
    pub fn from_file(
        name: &'a str,
        (file, size, path): (&'a File, u64, &'a Path),
        temp_root: &'a Path,
        on_progress: &'a dyn Fn(),
    ) -> Result<Self> {
        let context = InputContext { on_progress, temp_root: Some(temp_root) };
        Self::new(name, Storage::File(file, size, Some(path)), context)
    }

    /// Reads bytes in memory that do not belong to another input.
    pub fn from_bytes(name: &'a str, bytes: &'a [u8]) -> Result<Self> {
        Self::new(
            name,
            Storage::Memory(bytes),
            InputContext { on_progress: &|| (), temp_root: None },
        )
    }

    /// Reads bytes that this input contains, such as an attachment.
    pub fn nested<'b>(&'b self, name: &'b str, bytes: &'b [u8]) -> Result<Input<'b>> {
        Input::new(name, Storage::Memory(bytes), self.context)
    }

    fn new(name: &'a str, storage: Storage<'a>, context: InputContext<'a>) -> Result<Self> {
        let name = name.rsplit('/').next().unwrap_or(name);
        let mut input = Self {
            name,
            storage,
            compression: None,
            head: Vec::new(),
            context,
            copy: OnceCell::new(),
            kind: OnceCell::new(),
        };
        input.head = input.read_head()?;
        input.compression = Compression::detect(&input.head);
        if input.compression.is_some() {
            if input.has_extension(&["gz", "gzip", "zst", "zstd"]) {
                input.name = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
            }
            input.head = input.read_head()?;
        }
        Ok(input)
    }

    /// Returns the file name, without directories and without an extension such as `.gz`.
    pub fn name(&self) -> &str {
        self.name
    }

    /// Returns whether the name has one of these extensions, ignoring case.
    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        let actual = self.extension();
        extensions.iter().any(|extension| extension.eq_ignore_ascii_case(actual))
    }

    /// Returns whether the extension says little about the format. Programs export web pages and
    /// email as `.doc` or `.xls`, and downloads are saved under whatever name was expected.
    pub fn has_ambiguous_extension(&self) -> bool {
        self.extension().bytes().all(|byte| byte.is_ascii_digit())
            || self.has_extension(&["txt", "dat", "bin", "tmp", "download", "doc", "xls"])
    }

    /// Returns the first 8 KB of the content.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// Returns whether the file is compressed with gzip or zstd.
    pub fn is_compressed(&self) -> bool {
        self.compression.is_some()
    }

    /// Tells the watchdog that work is progressing. Every read does this automatically.
    pub fn report_progress(&self) {
        (self.context.on_progress)();
    }

    /// Returns a reader of the content from its start.
    pub fn stream(&self) -> Result<Box<dyn Read + '_>> {
        let stored = self.reader(self.storage);
        Ok(match self.compression {
            Some(compression) => Box::new(compression.decompress(stored, self.storage.size())?),
            None => Box::new(stored),
        })
    }

    /// Returns a reader of the content as UTF-8, or `None` if the content is binary.
    pub fn text(&self) -> Result<Option<TextReader<Box<dyn Read + '_>>>> {
        Ok(TextReader::open(self.stream()?)?)
    }

    /// Returns the whole content, or fails if it is larger than `max_bytes`.
    pub fn read_all(&self, max_bytes: u64) -> Result<Vec<u8>> {
        let too_large = || {
            Unreadable::TooLarge(format!(
                "files of its format are read up to {} MB",
                max_bytes >> 20
            ))
        };
        if self.storage.size() > max_bytes {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(self.storage.size() as usize);
        self.stream()?.take(max_bytes + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > max_bytes { Err(too_large()) } else { Ok(bytes) }
    }

    /// Returns a buffered reader of the content that can seek.
    pub fn seekable(&self) -> Result<Box<dyn Seekable + '_>> {
        let storage = match self.compression {
            Some(_) => {
                let file = self.copy()?.as_file();
                Storage::File(file, file.metadata()?.len(), None)
            }
            None => self.storage,
        };
        Ok(Box::new(BufReader::new(self.reader(storage))))
    }

    /// Returns the path of a file with this content, for a library that opens files itself.
    pub fn path(&self) -> Result<&Path> {
        match (self.storage, self.compression) {
            (Storage::File(_, _, Some(path)), None) => Ok(path),
            _ => Ok(self.copy()?.path()),
        }
    }

    /// Creates an empty directory that is deleted when the returned value is dropped.
    pub fn temp_dir(&self) -> Result<TempDir> {
        Ok(self.context.temp_root.map_or_else(TempDir::new, TempDir::new_in)?)
    }

    /// Returns the size of the file as it is stored, before decompression.
    pub fn stored_size(&self) -> u64 {
        self.storage.size()
    }

    fn extension(&self) -> &str {
        self.name.rsplit_once('.').map_or("", |(_, extension)| extension)
    }

    fn read_head(&self) -> Result<Vec<u8>> {
        let mut head = Vec::with_capacity(HEAD_BYTES as usize);
        self.stream()?.take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(head)
    }

    fn reader<'b>(&'b self, storage: Storage<'b>) -> PositionedReader<'b> {
        PositionedReader { storage, position: 0, on_progress: self.context.on_progress }
    }

    fn copy(&self) -> Result<&NamedTempFile> {
        if let Some(copy) = self.copy.get() {
            return Ok(copy);
        }
        let mut copy =
            self.context.temp_root.map_or_else(NamedTempFile::new, NamedTempFile::new_in)?;
        if io::copy(&mut self.stream()?.take(MAX_COPY_BYTES), &mut copy)? == MAX_COPY_BYTES {
            return Err(Unreadable::TooLarge(format!("it unpacks to {} GB", MAX_COPY_BYTES >> 30)));
        }
        Ok(self.copy.get_or_init(|| copy))
    }
}

impl Storage<'_> {
    fn size(self) -> u64 {
        match self {
            Self::File(_, size, _) => size,
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }
}

/// A reader with its own position, so that several readers can share one open file.
struct PositionedReader<'a> {
    storage: Storage<'a>,
    position: u64,
    on_progress: &'a dyn Fn(),
}

impl Read for PositionedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let remaining = self.storage.size().saturating_sub(self.position);
        let length = remaining.min(buffer.len() as u64) as usize;
        let buffer = &mut buffer[..length];
        let read = match self.storage {
            _ if length == 0 => 0,
            Storage::File(file, ..) => file.read_at(buffer, self.position)?,
            Storage::Memory(bytes) => (&bytes[self.position as usize..]).read(buffer)?,
        };
        self.position += read as u64;
        (self.on_progress)();
        Ok(read)
    }
}

impl Seek for PositionedReader<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.storage.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or_else(|| {
            Unreadable::damaged("it has an offset that lies before the start of the file")
        })?;
        Ok(self.position)
    }
}
