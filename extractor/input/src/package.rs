//! Reads a package, which is a ZIP file whose entries are the parts of one document.

use std::collections::HashMap;
use std::io::{self, Read, SeekFrom};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::compression::{charge, decompression_budget};
use crate::{Input, Result, Seekable, Unreadable, Xml};

/// The maximum number of parts. A presentation of a thousand slides has about five thousand.
const MAX_ENTRIES: u64 = 50_000;

/// The size of the end of a ZIP file that holds its end-of-directory records and its comment.
const TAIL_BYTES: u64 = 66 << 10;

/// Opening a part is charged as this many bytes, so that opening a small part repeatedly also
/// exhausts the budget.
const OPEN_COST_BYTES: u64 = 256;

/// An open package. All reads from its parts share one decompression budget.
pub struct Package<'a> {
    archive: ZipArchive<Box<dyn Seekable + 'a>>,
    /// The index in the archive of each part, by its normalised name.
    entries: HashMap<String, usize>,
    budget: u64,
}

/// A file in a ZIP archive.
pub struct Member {
    /// The path within the archive, with `/` between its components.
    pub path: String,
    /// The size after decompression, as the archive declares it.
    pub size: u64,
    index: usize,
}

impl<'a> Package<'a> {
    /// Opens the ZIP file and reads its list of parts.
    pub fn open(input: &'a Input<'_>) -> Result<Self> {
        let mut bytes = input.seekable()?;
        // The count is checked first, because the ZIP library loads the whole list into memory.
        check_entries(declared_entries(&mut bytes)?.unwrap_or(0))?;
        let archive = ZipArchive::new(bytes).map_err(|error| match error {
            ZipError::InvalidArchive(_) => Unreadable::damaged("it is not a complete ZIP file"),
            error => to_unreadable(error),
        })?;
        check_entries(archive.len() as u64)?;
        let names =
            archive.file_names_raw().map(|name| normalize_name(&String::from_utf8_lossy(name)));
        let entries = names.zip(0..).collect();
        Ok(Self { archive, entries, budget: decompression_budget(input.stored_size()) })
    }

    /// Returns whether the package has a part with this name, ignoring case.
    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(&normalize_name(name))
    }

    /// Returns a reader of one part. A missing part is reported as damage.
    pub fn part(&mut self, name: &str) -> Result<impl Read + use<'_, 'a>> {
        let Some(index) = self.entries.get(&normalize_name(name)) else {
            return Err(Unreadable::damaged(format_args!("its part {name:.120} is missing")));
        };
        charge(&mut self.budget, OPEN_COST_BYTES)?;
        Ok(PartReader {
            bytes: self.archive.by_index(*index).map_err(to_unreadable)?,
            budget: &mut self.budget,
        })
    }

    /// Returns the content of a part, or fails if it is larger than `max_bytes`.
    pub fn read_part(&mut self, name: &str, max_bytes: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.part(name)?.take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes {
            let limit = format!("its part {name:.120} has over {} MB", max_bytes >> 20);
            return Err(Unreadable::TooLarge(limit));
        }
        Ok(bytes)
    }

    /// Lists the files, without the directories, for a ZIP file that is an ordinary archive.
    pub fn members(&self) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        for (index, name) in self.archive.file_names().enumerate() {
            let entry = self.archive.by_index_data(index).map_err(to_unreadable)?;
            // macOS writes names in UTF-8 without setting the flag that says so.
            let path = match str::from_utf8(entry.name_raw()) {
                Ok(name) => name.replace('\\', "/"),
                Err(_) => name.map_err(to_unreadable)?.replace('\\', "/"),
            };
            if !path.ends_with('/') {
                members.push(Member { path, size: entry.size(), index });
            }
        }
        Ok(members)
    }

    /// Returns the content of a member. The caller decides whether its size is acceptable.
    pub fn read_member(&mut self, member: &Member) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let reader = self.archive.by_index(member.index).map_err(to_unreadable)?;
        if reader.take(member.size.saturating_add(1)).read_to_end(&mut bytes)? as u64 > member.size
        {
            return Err(Unreadable::damaged("it is larger than its archive declares"));
        }
        Ok(bytes)
    }

    /// Opens a part as XML.
    pub fn xml(&mut self, name: &str) -> Result<Xml<'_>> {
        Xml::new(self.part(name)?)
    }

    /// Checks the declared sizes of the parts, on behalf of a library that opens the file itself.
    ///
    /// The parts that `is_held` selects are those that the library keeps in memory, and may total
    /// `max_held_bytes`. The ZIP library never decompresses more than a part declares.
    pub fn check_sizes(
        &mut self,
        is_held: impl Fn(&str) -> bool,
        max_held_bytes: u64,
    ) -> Result<()> {
        let mut held_bytes = 0;
        for index in 0..self.archive.len() {
            let entry = self.archive.by_index_data(index).map_err(to_unreadable)?;
            charge(&mut self.budget, entry.size())?;
            if is_held(&normalize_name(&String::from_utf8_lossy(entry.name_raw()))) {
                held_bytes += entry.size();
            }
        }
        if held_bytes > max_held_bytes {
            let limit =
                format!("it has over {} MB of shared text and styles", max_held_bytes >> 20);
            return Err(Unreadable::TooLarge(limit));
        }
        Ok(())
    }

    /// Resolves the link `target` relative to the part `base`, and returns the name of a part.
    pub fn resolve(base: &str, target: &str) -> String {
        let directory = if target.starts_with('/') { None } else { base.rsplit_once('/') };
        let directory = directory.map_or("", |(directory, _)| directory);
        let mut components = Vec::new();
        for component in directory.split('/').chain(target.split(['/', '\\'])) {
            match component {
                "" | "." => {}
                ".." => drop(components.pop()),
                component => components.push(component),
            }
        }
        components.join("/")
    }
}

/// A reader of one part that charges what it reads to the package's budget.
struct PartReader<'a, R> {
    bytes: R,
    budget: &'a mut u64,
}

impl<R: Read> Read for PartReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(buffer)?;
        charge(self.budget, read as u64)?;
        Ok(read)
    }
}

/// Normalises a part's name. Some programs write `\` for `/`, or start names with a slash.
fn normalize_name(name: &str) -> String {
    name.trim_start_matches(['/', '\\']).replace('\\', "/").to_ascii_lowercase()
}

/// Returns the number of entries that the ZIP or ZIP64 end-of-directory record declares.
fn declared_entries(bytes: &mut dyn Seekable) -> io::Result<Option<u64>> {
    let size = bytes.seek(SeekFrom::End(0))?;
    bytes.seek(SeekFrom::Start(size.saturating_sub(TAIL_BYTES)))?;
    let mut tail = Vec::new();
    bytes.read_to_end(&mut tail)?;
    let field = |signature: &[u8], offset: usize| {
        tail.get(memchr::memmem::rfind(&tail, signature)? + offset..)
    };
    let zip32_count = field(b"PK\x05\x06", 10).and_then(<[u8]>::first_chunk).copied();
    Ok(match zip32_count.map(u16::from_le_bytes) {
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

fn to_unreadable(error: ZipError) -> Unreadable {
    match error {
        ZipError::Io(error) => error.into(),
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Unreadable::Encrypted,
        ZipError::CompressionMethodNotSupported(_) => Unreadable::Unsupported(
            "it is compressed with another method than deflate; pack it again".into(),
        ),
        error => Unreadable::damaged(error),
    }
}
